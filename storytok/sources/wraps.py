"""Finding and undoing hard wraps.

A wrap is a line break that the margin forced: the next word would not have fitted. A poet's
line ends before that, so verse is left alone.
"""

import itertools
import re
from typing import NamedTuple

from storytok.text import scripts
from storytok.text.marks import COLONS, DIALOGUE_DASHES, HYPHEN, QUOTES, SENTENCE_ENDS

_UNSPACED = re.compile(scripts.character_class(*scripts.WIDE_UNSPACED))
_HANGUL = re.compile(scripts.character_class(scripts.HANGUL))
_MARGINS = range(50, 135)  # in columns; most East Asian characters take two
_SAMPLE_LINES = 2000
_FULL = 0.8  # of the margin: wrapping by hand leaves lines as ragged as this
_SLACK = 0.94
_SHORTEST_STANZA = 4


class Margin(NamedTuple):
    characters: int
    unspaced: bool  # the script has no spaces, so a line may break anywhere
    blank_lines: bool  # paragraphs are set apart by blank lines


def find_margin(lines: list[str], *, expected: bool = False) -> Margin | None:
    """Return where the text was wrapped, or None if it was not. `expected` asks for less proof."""
    middle = max(0, (len(lines) - _SAMPLE_LINES) // 2)
    sample = [line.rstrip() for line in lines[middle : middle + _SAMPLE_LINES]]
    breaks = [(line, after) for line, after in itertools.pairwise(sample) if line and after]
    if not breaks:
        return None
    lengths = sorted(len(line) for line, _ in breaks)
    width = lengths[len(lengths) * 9 // 10]
    if not _MARGINS.start // 2 <= width < _MARGINS.stop:
        return None
    text = "".join(line for line, _ in breaks[:20])
    unspaced = len(_UNSPACED.findall(text)) > len(text) / 3
    wide = unspaced or len(_HANGUL.findall(text)) > len(text) / 3
    margin = Margin(width, unspaced, blank_lines=sample.count("") > len(sample) / 50)
    full = [(line, after) for line, after in breaks if _reach(line, after, margin) > _FULL]
    mid_sentence = sum(line[-1].isalnum() and _goes_on(after) for line, after in full)
    overlong = sum(len(line) > 1.25 * width for line in sample)
    if width * (1 + wide) not in _MARGINS or mid_sentence < max(1, 0.3 * len(full)):
        return None
    proven = mid_sentence >= 2 and len(full) >= 0.55 * len(breaks) and overlong <= len(breaks) / 50
    return margin if proven or expected else None


def unwrap(lines: list[str], margin: Margin) -> str:
    """Return the text with its wrapped lines joined."""
    pieces = []
    for blank, group in itertools.groupby(lines, key=lambda line: not line.strip()):
        block = [line.rstrip() for line in group]
        prose = not blank and _is_prose(block, margin)
        for index, line in enumerate(block):
            before = block[index - 1]
            if index and prose and _is_wrap(before, line, margin):
                pieces += [_gap(before, line.lstrip(), margin), line.lstrip()]
            else:
                pieces += ["\n", line]
    return "".join(pieces[1:])


def breaks_without_space(before: str, after: str) -> bool:
    """Whether a line break between these stands inside Chinese or Japanese text."""
    around = before[-2:] + after[:2]
    return not (before[-1:].isascii() or after[:1].isascii()) and bool(_UNSPACED.search(around))


def _gap(before: str, after: str, margin: Margin) -> str:
    if margin.unspaced and not (before[-1].isascii() and after[0].isascii()):
        return ""
    hyphenated = before.endswith(("-", "—")) and not before.rstrip("-—").endswith(" ")
    return "" if hyphenated or breaks_without_space(before, after) else " "


def _is_prose(block: list[str], margin: Margin) -> bool:
    reaches = [_reach(line, after, margin) for line, after in itertools.pairwise(block)]
    if margin.unspaced or not margin.blank_lines:
        return True
    if all(reach > _SLACK for reach in reaches):
        return not _is_long_verse(block)
    full = sum(reach > _FULL for reach in reaches)
    return 2 * full >= len(reaches) and (len(block) == 2 or any(map(_goes_on, block[1:])))


def _is_long_verse(block: list[str]) -> bool:
    """Verse may fill the margin too, but its lines open with capitals and mostly end in a mark."""
    if len(block) < _SHORTEST_STANZA or any(_goes_on(line) or line.isupper() for line in block):
        return False
    return sum(line[-1].isalnum() for line in block) <= len(block) / 4


def _is_wrap(line: str, after: str, margin: Margin) -> bool:
    if _indent(after) and (margin.unspaced or _indent(after) != _indent(line)):
        return False
    reach = _reach(line, after, margin)
    may_end_paragraph = line.rstrip(QUOTES)[-1:] in SENTENCE_ENDS + COLONS
    if may_end_paragraph and (margin.unspaced or not margin.blank_lines):
        opens_speech = (
            not margin.unspaced and after.lstrip()[0] in QUOTES + DIALOGUE_DASHES + HYPHEN
        )
        return reach > _SLACK and not opens_speech
    return reach > _FULL or (not margin.unspaced and reach > 0.5 and _goes_on(after))


def _reach(line: str, after: str, margin: Margin) -> float:
    """Return how far towards the margin the line would go with the next word on it."""
    word = 1 if margin.unspaced else 1 + len(after.split(None, 1)[0])
    return (len(line) + word) / margin.characters


def _goes_on(line: str) -> bool:
    first = line.lstrip()[0]
    return first.isalpha() and not first.isupper()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
