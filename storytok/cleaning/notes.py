"""Authors' and translators' notes, which open with a label."""

import re
from collections.abc import Iterator, Sequence

from storytok.cleaning.boilerplate import SPEECH, Found
from storytok.cleaning.findings import NOTE
from storytok.cleaning.lines import Lines
from storytok.story import Story
from storytok.text.marks import QUOTES

_LONGEST_NOTE = 1500  # characters, for one of several paragraphs
_LABEL = re.compile(r"\W*[^:：\n]{2,28}?(?:\s*[:：】\]]|\s+[-–—]\s|\W*$)")
_ONLY_LABEL = re.compile(r"\W*[^:：】\]\n]{2,28}\W*")
_AFTER_BREAK = re.compile(r"(?:\A|\n)[^\w\n]*[-*_=~—─#]{3}[^\w\n]*\s*\Z")
_BREAK = re.compile(r"(?m)^[^\w\n]*(?:[-*_=~—─#] ?){3}[^\w\n]*$")


def notes(stories: Sequence[Story], lines: Lines) -> Iterator[Found]:
    openings = lines.rows[lines.rows["opens_note"]]
    for story, start, end in openings[["story", "start", "end"]].tolist():
        text = stories[story].text
        if _LABEL.match(text, start, end) and text[start] not in QUOTES:
            yield story, start, _end_of_note(text, start, end), NOTE


def _end_of_note(text: str, start: int, end: int) -> int:
    """A note is its line, unless it is set apart: then it runs to a break or to the story's end."""
    is_heading = _ONLY_LABEL.fullmatch(text, start, end)
    if is_heading or start == 0 or _AFTER_BREAK.search(text[max(0, start - 80) : start]):
        next_break = _BREAK.search(text, end, end + _LONGEST_NOTE)
        last = next_break.start() if next_break else len(text)
        is_apart = next_break or (
            start > 0 and last - end < _LONGEST_NOTE and (is_heading or start > last - start)
        )
        if is_apart and not any(map(SPEECH.search, text[end:last].splitlines())):
            return len(text[:last].rstrip())
    if is_heading and (paragraph := re.compile(r"\s*.+").match(text, end)):
        return end if SPEECH.search(paragraph[0].strip()) else paragraph.end()
    return end
