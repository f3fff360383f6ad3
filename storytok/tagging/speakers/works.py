"""Tags whole works, so that a character keeps one control through all chapters."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from storytok.story import Story, Tag
from storytok.tagging.speakers.analysis import analyse
from storytok.tagging.speakers.language import language_code, load_language
from storytok.tagging.speakers.tags import character_tags


class Speakers(NamedTuple):
    tags: list[Tag]
    cast: dict[str, str]  # names by control, of those who speak in this story


def find_speakers(works: Sequence[Sequence[Story]]) -> list[list[Speakers]]:
    """Return the speakers of each chapter of each work. A story by itself is a work of one."""
    wholes = [work[0].replace(text="\n\n".join(c.text for c in work)) for work in works]
    found = []
    for work, tags in zip(works, character_tags(wholes), strict=True):
        chapters, start, starts = [], 0, [tag.start for tag in tags]
        for chapter in work:
            stop = start + len(chapter.text)
            own = tags[bisect_left(starts, start) : bisect_left(starts, stop)]
            own = [replace(tag, start=tag.start - start) for tag in own] if start else own
            own = own[1:] if own and own[0].value == "narrator" else own
            cast = {tag.value: tag.name for tag in own if tag.name and tag.value != "speaker"}
            chapters.append(Speakers(own, cast))
            start = stop + 2
        found.append(chapters)
    return found


def find_quotations(story: Story) -> list[tuple[int, int]]:
    """Return where each stretch of speech starts and ends, with its marks."""
    analysis = analyse([story], load_language(language_code(story.lang)))
    starts = analysis.words["start"][analysis.utterances["first"]] - 1
    ends = analysis.words["end"][analysis.utterances["last"]] - 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
