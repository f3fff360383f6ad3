"""Keywords: a few telling words of a story, by shipped tables and the story alone."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from storytok.kinds import CAST, KEYWORDS
from storytok.tagging.annotator import Annotations, Annotator, Batch, fingerprint_of
from storytok.tagging.keywords.choosing import choose_keywords
from storytok.tagging.keywords.lexicon import TABLES, load_lexicon
from storytok.text import marks

FEWEST, MOST = 3, 5
_CHARACTERS_A_KEYWORD = 1400
# Of a longer text, so many characters are read, in stretches spread evenly over it.
_READ_CHARACTERS, _STRETCHES = 5000, 5
_LETTERS_A_SYLLABLE = 3  # of languages whose letters are syllables, as much is read in fewer
_BREAK = re.compile(rf"[\s\u200b{marks.WIDE_COMMAS}{marks.WIDE_SENTENCE_ENDS}]")


class Keywords(Annotator):
    fields = (KEYWORDS,)
    takes_any_length = True

    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        return {}

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(files=[TABLES])

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        lexicon = load_lexicon(batch.lang)
        width = _LETTERS_A_SYLLABLE if lexicon.shortest < _LETTERS_A_SYLLABLE else 1
        most = _READ_CHARACTERS // width
        texts = [text if len(text) <= most else _sample(text, most) for text in batch.texts]
        counts = [
            min(max(len(text) * width // _CHARACTERS_A_KEYWORD, FEWEST), MOST) for text in texts
        ]
        casts = batch.fields.get(CAST) or [None] * len(texts)
        names = [
            " ".join(cast.values()) if (cast := story.brief.get(CAST) or found) else ""
            for story, found in zip(batch.stories, casts, strict=True)
        ]
        return Annotations(fields={KEYWORDS: choose_keywords(texts, names, counts, lexicon)})


def _sample(text: str, characters: int) -> str:
    """Return stretches of the text that begin and end between words."""
    size, stretches = characters // _STRETCHES, []
    for number in range(_STRETCHES):
        start = number * len(text) // _STRETCHES
        opens = _BREAK.search(text, start, start + size)
        closes = _BREAK.search(text, start + size, start + 2 * size)
        if opens and closes:
            stretches.append(text[opens.end() : closes.start()])
    # A text with no breaks is cut within a word, which "_" bars from being a keyword.
    return "\n".join(stretches) or text[:characters] + "_"
