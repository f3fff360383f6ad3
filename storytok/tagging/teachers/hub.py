"""A Hugging Face model as a teacher. Its architecture decides how it is asked.

- An entailment model says whether "This text is <meaning>." follows from the text.
- Any other classifier answers with its own labels, which the values or their meanings name.
- A sentence encoder learns a small head from the examples or, with none, from the meanings.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from storytok.errors import StorytokError, import_extra
from storytok.story import control_name
from storytok.tagging.answers import remembered
from storytok.tagging.model import Floats, softmax
from storytok.tagging.regression import fit_softmax

_MOST_TOKENS = 256
_MOST_CHARACTERS = 3000
_BATCH = 16
_HEAD_PENALTY = 0.3
_SIMILARITY_SCALE = 20  # turns cosines into scores


def hub_judge(
    model: "HubModel", meanings: Mapping[str, str], examples: Mapping[str, Sequence[str]]
) -> Callable[[list[str]], Floats]:
    if not model.is_classifier:
        return _by_embedding(model, meanings, examples)
    labels = [control_name(label) for _, label in sorted(model.config.id2label.items())]
    if "entailment" in labels:
        return _by_entailment(model, meanings, labels.index("entailment"))
    return _by_own_labels(model, meanings, labels)


def _by_entailment(
    model: "HubModel", meanings: Mapping[str, str], entailment: int
) -> Callable[[list[str]], Floats]:
    def judge(texts: list[str]) -> Floats:
        claims = [f"This text is {meaning}." for meaning in meanings.values()]
        return softmax(np.column_stack([model.run(texts, c)[:, entailment] for c in claims]))

    return judge


def _by_own_labels(
    model: "HubModel", meanings: Mapping[str, str], labels: list[str]
) -> Callable[[list[str]], Floats]:
    names = [
        {value, *map(control_name, re.split(r",| or ", meaning))}
        for value, meaning in meanings.items()
    ]
    belongs = np.array([[label in own for own in names] for label in labels])
    if not belongs.any():
        raise StorytokError(
            f"{model.name} answers with {', '.join(labels)}, and none is among the teacher's "
            f"values. Use those, or map yours to them: values: {{{next(iter(meanings))}: "
            f"{labels[0]}, ...}}."
        )

    def judge(texts: list[str]) -> Floats:
        scores = model.run(texts)
        if model.config.problem_type == "multi_label_classification":
            shares: Floats = 1 / (1 + np.exp(-scores))
        else:
            shares = softmax(scores)
        by_value: Floats = shares @ belongs
        return by_value.clip(0, 1)

    return judge


def _by_embedding(
    model: "HubModel", meanings: Mapping[str, str], examples: Mapping[str, Sequence[str]]
) -> Callable[[list[str]], Floats]:
    def embed(texts: list[str]) -> Floats:
        vectors = model.run(texts)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.column_stack([vectors, np.ones(len(texts))])

    if not any(examples.values()):
        head = embed(list(meanings.values())).T * _SIMILARITY_SCALE
    else:
        groups = [examples.get(value) or [meaning] for value, meaning in meanings.items()]
        inputs = embed([text for group in groups for text in group])
        targets = np.repeat(np.eye(len(groups)), list(map(len, groups)), axis=0)
        # A few examples count for as much as a few hundred, or the head would never be sure.
        targets *= max(1, 200 / len(targets))
        prior = np.zeros((inputs.shape[1], len(groups)))
        penalties = np.full(len(prior), _HEAD_PENALTY)
        head = fit_softmax(inputs.__matmul__, inputs.T.__matmul__, targets, prior, penalties)
    return lambda texts: softmax(embed(texts) @ head)


class HubModel:
    """Gives a classifier's logits or an encoder's mean vector. Weights load only if needed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._library = import_extra("transformers", extra="transformers", purpose="This teacher")
        self.config = self._load(self._library.AutoConfig)
        architecture = "".join(self.config.architectures or ())
        self.is_classifier = "SequenceClassification" in architecture
        if re.search("CausalLM|LMHead|ConditionalGeneration", architecture):
            raise StorytokError(
                f"{name} writes text. To use it as a teacher, serve it behind an "
                "OpenAI-compatible URL and give that as `url`."
            )

    def run(self, texts: list[str], claim: str | None = None) -> Floats:
        # A folder's files can change under the same name; a Hub model has a commit.
        files = [(file.name, file.stat().st_mtime_ns) for file in sorted(Path(self.name).glob("*"))]
        question = json.dumps([self.name, getattr(self.config, "_commit_hash", None), files, claim])
        texts = [text[:_MOST_CHARACTERS] for text in texts]
        answers = remembered(question, texts, lambda new: self._compute(new, claim))
        return np.array([np.frombuffer(answer or b"", "<f4") for answer in answers], dtype=float)

    def _compute(self, texts: list[str], claim: str | None) -> Iterator[tuple[str, bytes]]:
        import torch

        tokenizer, network = self._parts
        texts = sorted(texts, key=len)
        for first in range(0, len(texts), _BATCH):
            batch = texts[first : first + _BATCH]
            inputs = tokenizer(
                batch,
                None if claim is None else [claim] * len(batch),
                padding=True,
                truncation="only_first",
                max_length=min(_MOST_TOKENS, tokenizer.model_max_length),
                return_tensors="pt",
            ).to(network.device)
            with torch.inference_mode():
                outputs = network(**inputs)[0].float()
            if not self.is_classifier:
                mask = inputs["attention_mask"][..., None]
                outputs = (outputs * mask).sum(1) / mask.sum(1)
            for text, row in zip(batch, outputs.cpu().numpy(), strict=True):
                yield text, row.astype("<f4").tobytes()

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import torch

        library = self._library
        library.logging.disable_progress_bar()
        auto = (
            library.AutoModelForSequenceClassification if self.is_classifier else library.AutoModel
        )
        network = self._load(auto).to("cuda" if torch.cuda.is_available() else "cpu")
        return self._load(library.AutoTokenizer), network.eval()

    def _load(self, auto: Any) -> Any:
        try:
            return auto.from_pretrained(self.name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise StorytokError(
                f"Cannot load the teacher {self.name!r}. Give a Hugging Face name or a folder. "
                f"({str(error).splitlines()[0]})"
            ) from error
