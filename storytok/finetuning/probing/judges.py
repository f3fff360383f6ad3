"""Reading what a model wrote. No judge shares a model or a rule with the taggers."""

import re
from collections.abc import Sequence

import torch

from storytok.briefs import spaced
from storytok.errors import StorytokError
from storytok.finetuning.models import device, load_pretrained, mixed_precision
from storytok.paths import Location, redacted
from storytok.text import marks

_SENTENCE = re.compile(rf"[^{marks.SENTENCE_ENDS}\n]*\w[^{marks.SENTENCE_ENDS}\n]*\W*")
_QUOTES = re.escape(marks.QUOTES.translate(str.maketrans("", "", marks.APOSTROPHES + "‘")))
# Speech that ends in a full stop has no tag: what follows it is the next sentence.
_SPEECH = re.compile(rf"\s*[{_QUOTES}][^{_QUOTES}\n]*[^{_QUOTES}\n.][{_QUOTES}],? *([^\n.]*)")
_TEXTS_AT_ONCE = 32


class Sentiment:
    """A classifier from the Hub, with a label that starts with "pos" and one with "neg"."""

    def __init__(self, where: Location) -> None:
        self._model = load_pretrained("AutoModelForSequenceClassification", where).to(device())
        self._tokenizer = load_pretrained("AutoTokenizer", where)
        labels = {name.lower()[:3]: id for id, name in self._model.config.id2label.items()}
        if not {"pos", "neg"} <= labels.keys():
            raise StorytokError(
                f"The judge {redacted(where)} has no labels for positive and negative. Name a "
                "sentiment classifier."
            )
        self._positive, self._negative = labels["pos"], labels["neg"]

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> list[float]:
        """Return the mean over each text's sentences of the chance that it is positive."""
        parts = [sentences(text) or [text] for text in texts]
        distinct = sorted({one for part in parts for one in part}, key=lambda one: (len(one), one))
        scores: dict[str, float] = {}
        with mixed_precision(self._model):
            for start in range(0, len(distinct), _TEXTS_AT_ONCE):
                some = distinct[start : start + _TEXTS_AT_ONCE]
                inputs = self._tokenizer(some, padding=True, truncation=True, return_tensors="pt")
                logits = self._model(**inputs.to(self._model.device)).logits.float()
                odds = logits[:, self._positive] - logits[:, self._negative]
                scores.update(zip(some, odds.sigmoid().tolist(), strict=True))
        return [sum(scores[one] for one in part) / len(part) for part in parts]


def sentences(text: str) -> list[str]:
    return [found.strip() for found in _SENTENCE.findall(text)]


def holds(text: str, word: str) -> bool:
    """Whether the text has this whole word, in any case."""
    pattern = re.escape(word) if spaced(word) == word else rf"(?<!\w){re.escape(word)}(?!\w)"
    return bool(re.search(pattern, text, re.IGNORECASE))


def tagged_speaker(text: str, names: Sequence[str]) -> str | None:
    """Return who is named after the speech that opens `text`: `"Hi," said Tom` or `Tom said`."""
    if speech := _SPEECH.match(text):
        for name in names:
            lead = r"(?:\w+ )?(?:(?:the|his|her|their) )?" if spaced(name) != name else ""
            if re.match(rf"{lead}{re.escape(name)}(?![a-z'’])", speech[1], re.IGNORECASE):
                return name
    return None
