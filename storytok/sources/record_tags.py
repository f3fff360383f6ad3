"""A record's `tags`: checking them, and keeping them on their words when the text was edited.

A tag's place is a count of characters, which any edit before it spoils. So a written record has
`tag_anchors`: the length and checksum of the text, and the words at each tag's start.
"""

import re
from operator import attrgetter
from typing import Any

import msgspec
import xxhash
from msgspec.structs import replace

from storytok.kinds import OPENING_VALUES
from storytok.sources.records import BadInput, Tally
from storytok.story import USER, Story, Tag, control_name

ANCHORS = "tag_anchors"
_WORDS = re.compile(r"\s*[^\n]{0,20}")
_START = attrgetter("start")
_HOW_TO_EDIT = "To edit the text and its tags together, use `storytok tag --markup`."


class _GivenTag(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """`Tag` as files have it: a column of tags has nulls for what was left out."""

    kind: str
    value: str
    start: int | None = None
    name: str | None = None
    source: str | None = None
    confidence: float | None = None


class _Anchors(msgspec.Struct):
    length: int
    checksum: str
    words: str  # a line a tag, "START WORDS", with ¶ for a line end: one string reads fastest
    tagger: str | None = None  # the fingerprint of a tagger that has nothing to add
    count: int = 0  # of the tags then


def anchors_of(story: Story, tagger: str | None) -> dict[str, Any] | None:
    """Return what lets the tags be found again, and what spares tagging the story again."""
    text = story.text
    starts = {tag.start for tag in story.tags if tag.start or _opens_speech(tag)}
    if not starts and not tagger:
        return None
    words = "\n".join([f"{start} {_words_at(text, start)}" for start in sorted(starts)])
    anchors = {"length": len(text), "checksum": _checksum(text), "words": words}
    return anchors | {"tagger": tagger, "count": len(story.tags)} if tagger else anchors


def read_tags(given: Any, text: str, anchors: Any, tally: Tally) -> list[Tag]:
    """Return a record's tags in the order of their places."""
    try:
        if type(given[0]) is not Tag:
            given = list(map(_without_nulls, msgspec.convert(given, list[_GivenTag], strict=False)))
        anchors = msgspec.convert(anchors or None, _Anchors | None, strict=False)
    except msgspec.ValidationError as error:
        form = ", ".join(Tag.__struct_fields__)
        raise BadInput("bad tag", f"a tag is wrong: {error}. Its fields are {form}.") from None
    tags = sorted(_checked(given), key=_START)
    if anchors is None:
        _check_between_words(tags, text)
    elif anchors.length != len(text) or anchors.checksum != _checksum(text):
        tags = sorted(_followed(tags, text, anchors), key=_START)
    elif anchors.tagger and anchors.count == len(tags):
        tally.taggers.append(anchors.tagger)
    for tag in tags[:1] + tags[-1:]:
        if tag.start and not 0 <= tag.start < len(text):
            raise BadInput(
                "bad tag",
                f"the tag {tag.kind}={tag.value} starts at {tag.start}, outside its story of "
                f"{len(text)} characters. `start` counts characters from 0, not bytes.",
            )
    return tags


def _checked(tags: list[Tag]) -> list[Tag]:
    # A book has thousands of tags but few distinct names, so only those are looked at.
    names = {tag.kind for tag in tags} | {tag.value for tag in tags}
    if not all(map(control_name, names)) or [t for t in tags if not 0.0 <= t.confidence <= 1.0]:
        raise BadInput("bad tag", "a tag needs a kind, a value and a confidence of 0 to 1.")
    if all(control_name(name) == name for name in names):
        return tags
    return [
        replace(tag, kind=control_name(tag.kind), value=control_name(tag.value)) for tag in tags
    ]


def _without_nulls(tag: _GivenTag) -> Tag:
    confidence = 1.0 if tag.confidence is None else tag.confidence
    return Tag(tag.kind, tag.value, tag.start or 0, tag.name, tag.source or USER, confidence)


def _followed(tags: list[Tag], text: str, anchors: _Anchors) -> list[Tag]:
    """Move each tag to its words. A start without an anchor was set by the user, and stays."""
    lines = (line.partition(" ") for line in anchors.words.split("\n"))
    words_at = {int(start): words for start, _, words in lines if start.isdecimal()}
    text = text.replace("\n", "¶")
    placed = [tag for tag in tags if tag.start or _opens_speech(tag)]
    anchored = [tag for tag in placed if tag.start in words_at]
    astray = sum(not text.startswith(words_at[tag.start], tag.start) for tag in anchored)
    if astray <= (len(placed) - len(anchored)) // 2:  # whoever edited the text moved the tags too
        return tags
    moved: dict[int, int] = {}
    earliest = shift = 0
    for tag in anchored:
        if tag.start not in moved:
            likely = (tag.start + shift, tag.start + len(text) - anchors.length)
            start = moved[tag.start] = _find(tag, words_at[tag.start], text, earliest, likely)
            earliest, shift = start + 1, start - tag.start
    return [
        replace(tag, start=moved.get(tag.start, tag.start))
        if tag.start or _opens_speech(tag)
        else tag
        for tag in tags
    ]


def _find(tag: Tag, words: str, text: str, earliest: int, likely: tuple[int, int]) -> int:
    for start in likely:
        if start >= earliest and text.startswith(words, start):
            return start
    start = text.find(words, earliest)
    if start >= 0 and text.find(words, start + 1) < 0:
        return start
    fate = "are gone" if start < 0 else "stand in several places"
    raise BadInput(
        "edited after tagging",
        f"the text was edited after tagging, and the words of the tag {tag.kind}={tag.value} at "
        f"{tag.start} ({words!r}) {fate}. Delete that tag, or all of `tags`. {_HOW_TO_EDIT}",
    )


def _check_between_words(tags: list[Tag], text: str) -> None:
    """Without anchors, the one sign of an edit is a tagger's tag in the middle of a word."""
    for tag in tags:
        if tag.source != USER and 0 < tag.start < len(text):
            pair = text[tag.start - 1 : tag.start + 1]
            if pair.isalpha() and pair.islower() and pair < "\u0530":  # Latin, Greek, Cyrillic
                raise BadInput(
                    "edited after tagging",
                    f"the tag {tag.kind}={tag.value} at {tag.start} stands inside a word, so the "
                    f"text was edited after tagging. Delete `tags` to tag it anew. {_HOW_TO_EDIT}",
                )


def _opens_speech(tag: Tag) -> bool:
    """At 0, other tags belong to the story's start, whatever words stand there."""
    return tag.kind == "character" and tag.value != OPENING_VALUES["character"]


def _words_at(text: str, start: int) -> str:
    return _WORDS.match(text, start)[0].replace("\n", "¶")  # type: ignore[index]


def _checksum(text: str) -> str:
    # Python's strings turn into UTF-16 nearly twice as fast as into UTF-8.
    return xxhash.xxh3_64_hexdigest(text.encode("utf-16"))
