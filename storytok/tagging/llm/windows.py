"""Cuts a story into the windows that a language model reads, and numbers what is in them."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from storytok.story import Story
from storytok.tagging.server import rough_tokens
from storytok.tagging.speakers import find_quotations
from storytok.text.sentences import split_sentences

_PARAGRAPHS_A_WINDOW = 4  # at least: a longer paragraph is numbered as several
# A model's answer has an entry for each paragraph and quotation, which a window must allow for.
_TOKENS_AN_ENTRY = 12
_CHARACTERS_A_TOKEN = 4  # at most

Span = tuple[int, int]


class Window(NamedTuple):
    chapter: int  # its number in the work
    paragraphs: list[Span]  # they tile the window
    quotations: list[Span]  # those that begin in it

    @property
    def size(self) -> int:
        return self.paragraphs[-1][1] - self.paragraphs[0][0]

    @property
    def answer_tokens(self) -> int:
        return _TOKENS_AN_ENTRY * (len(self.paragraphs) + len(self.quotations))

    def numbered(self, text: str, most_tokens: int) -> str:
        """Return its text as in: [P1] He said, [Q1] “Run!”"""
        lines, starts = [], [start for start, _ in self.quotations]
        for number, (start, end) in enumerate(self.paragraphs, 1):
            first, last = bisect_left(starts, start), bisect_left(starts, end)
            before, *quoted = (text[a:b] for a, b in pairwise([start, *starts[first:last], end]))
            marked = [f"[Q{n}] {piece}" for n, piece in enumerate(quoted, first + 1)]
            line = "".join([f"[P{number}] ", before, *marked]).rstrip()
            lines.append(line[: _CHARACTERS_A_TOKEN * most_tokens])  # a text with no sentence ends
        return "\n".join(lines)


def windows_of(story: Story, chapter: int, most_tokens: int) -> Iterator[Window]:
    quotations = find_quotations(story)
    starts = [start for start, _ in quotations]
    window, tokens = Window(chapter, [], []), 0
    for start, end in _paragraphs(story.text, most_tokens // _PARAGRAPHS_A_WINDOW):
        own = quotations[bisect_left(starts, start) : bisect_left(starts, end)]
        more = max(rough_tokens(story.text[start:end]), _TOKENS_AN_ENTRY * (1 + len(own)))
        if window.paragraphs and tokens + more > most_tokens:
            yield window
            window, tokens = Window(chapter, [], []), 0
        window.paragraphs.append((start, end))
        window.quotations.extend(own)
        tokens += more
    if window.paragraphs:
        yield window


def _paragraphs(text: str, most_tokens: int) -> Iterator[Span]:
    split = split_sentences([text])
    sentences = pairwise([*split.starts.tolist(), len(text)])
    starts, tokens = [], 0
    for (start, end), opens in zip(sentences, split.opens_paragraph.tolist(), strict=True):
        if opens or tokens > most_tokens:
            starts.append(start)
            tokens = 0
        tokens += rough_tokens(text[start:end])
    return pairwise([*starts, len(text)])
