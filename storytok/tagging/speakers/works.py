"""Tags whole works, so that a character keeps one control through all chapters.

Short works are read many to a block. A long one is read in windows, and the characters who got a
control in one window are the cast of the next, so memory does not grow with its length.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from storytok.cast import Cast, as_cast
from storytok.story import Story, Tag, in_batches
from storytok.tagging.speakers.analysis import Work, analyse
from storytok.tagging.speakers.language import Language, language_code, load_language
from storytok.tagging.speakers.members import carried_cast
from storytok.tagging.speakers.tags import (
    SOURCE,
    SPAN_CONFIDENCE,
    Attribution,
    Speakers,
    attribute,
    speakers_by_chapter,
)

_BLOCK_CHARACTERS = 1 << 18  # so that a block's arrays stay in the processor's cache
WINDOW_CHARACTERS = 1 << 20


class Piece(NamedTuple):
    chapter: int
    start: int
    text: str


def find_speakers(works: Sequence[Sequence[Story]]) -> list[list[Speakers]]:
    """Return the speakers of each chapter of each work. A story by itself is a work of one.

    Uses `text`, `lang` and `cast`. A chapter starts in the narrator's voice, with no tag.
    A work's result depends on that work alone.
    """
    parts = [(number, part) for number, work in enumerate(works) for part in parted_by_cast(work)]
    results: list[list[Speakers]] = [[]] * len(parts)
    lengths = [sum(map(len, part.chapters)) + len(part.chapters) for _, part in parts]
    waiting: dict[str | None, list[int]] = {}
    for index, (number, part) in enumerate(parts):
        lang = works[number][0].lang
        if lengths[index] > WINDOW_CHARACTERS:
            results[index] = _speakers_of_long_work(part, load_language(language_code(lang)))
        else:
            waiting.setdefault(lang, []).append(index)
    for lang, indexes in waiting.items():
        language = load_language(language_code(lang))
        for block in in_batches(indexes, _BLOCK_CHARACTERS, size=lengths.__getitem__):
            chosen = [parts[index][1] for index in block]
            chapters = iter(speakers_by_chapter(attribute(chosen, language)))
            for index, part in zip(block, chosen, strict=True):
                results[index] = list(islice(chapters, len(part.chapters)))
    found: list[list[Speakers]] = [[] for _ in works]
    for (number, _), result in zip(parts, results, strict=True):
        found[number] += result
    return found


def character_tags(stories: Sequence[Story]) -> list[list[Tag]]:
    """Return the character tags of stories that each stand alone."""
    return [speakers.tags for (speakers,) in find_speakers([[story] for story in stories])]


def find_quotations(story: Story) -> list[tuple[int, int]]:
    """Return where each stretch of speech starts and ends, with its marks."""
    spans, language = [], load_language(language_code(story.lang))
    for piece in _pieces([story.text]):
        analysis = analyse([Work([piece.text])], language)
        words, utterances, shift = analysis.words, analysis.utterances, piece.start - 1
        starts, ends = words["start"][utterances["first"]], words["end"][utterances["last"]]
        spans += [
            (a + shift, b + shift) for a, b in zip(starts.tolist(), ends.tolist(), strict=True)
        ]
    return spans


def parted_by_cast(chapters: Sequence[Story]) -> list[Work]:
    """Return the chapters as one work with their casts joined, or as several if those disagree."""
    if len(chapters) == 1 and not chapters[0].cast:  # the usual case, by the million
        return [Work([chapters[0].text])]
    parts: list[Work] = []
    texts: list[str] = []
    cast: Cast = ()
    given: object = ()
    for chapter in chapters:
        if chapter.cast and chapter.cast != given:
            given, own = chapter.cast, as_cast(chapter.cast)
            if _disagree(cast, own):
                parts.append(Work(texts, cast, True))
                texts, cast = [], ()
            cast = _joined(cast, own) if cast else own
        texts.append(chapter.text)
    return [*parts, Work(texts, cast, bool(cast))] if texts else []


def _disagree(one: Cast, other: Cast) -> bool:
    """Whether the two give one name different controls, or one control different names."""
    old, new = (
        {(m["name"], m["control"]) for m in cast if "control" in m} for cast in (one, other)
    )
    names, controls = {name for name, _ in old}, {control for _, control in old} - {"speaker"}
    return any(name in names or control in controls for name, control in new - old)


def _joined(one: Cast, other: Cast) -> Cast:
    members = {member["name"]: member for member in one}
    for member in other:
        known = members.get(member["name"], member)
        aliases = dict.fromkeys([*known.get("aliases", ()), *member.get("aliases", ())])
        members[member["name"]] = known | member | {"aliases": list(aliases)}
    return list(members.values())


def read_in_windows(work: Work, language: Language) -> Iterator[tuple[list[Piece], Attribution]]:
    pieces: list[Piece] = []
    cast, size = work.cast, 0
    for piece in _pieces(work.chapters):
        if pieces and size + len(piece.text) > WINDOW_CHARACTERS:
            attribution = attribute(
                [Work([p.text for p in pieces], cast, work.is_cast_given)], language
            )
            yield pieces, attribution
            cast, pieces, size = carried_cast(attribution), [], 0
        pieces.append(piece)
        size += len(piece.text) + 1
    yield pieces, attribute([Work([p.text for p in pieces], cast, work.is_cast_given)], language)


def _speakers_of_long_work(work: Work, language: Language) -> list[Speakers]:
    found = [Speakers([], {}) for _ in work.chapters]
    for pieces, attribution in read_in_windows(work, language):
        for piece, more in zip(pieces, speakers_by_chapter(attribution), strict=True):
            _append(found[piece.chapter], piece, more)
    return found


def _append(whole: Speakers, piece: Piece, more: Speakers) -> None:
    tags, indent = more.tags, len(piece.text) - len(piece.text.lstrip())
    if whole.tags and indent < len(piece.text):  # the piece starts in the narrator's voice
        if not tags or tags[0].start > indent:
            tags = [Tag("character", "narrator", indent, None, SOURCE, SPAN_CONFIDENCE), *tags]
        last = whole.tags[-1]
        tags = tags[(tags[0].value, tags[0].name) == (last.value, last.name) :]
    whole.tags.extend(replace(tag, start=piece.start + tag.start) for tag in tags)
    whole.cast.update(more.cast | whole.cast)


def _pieces(chapters: Sequence[str]) -> Iterator[Piece]:
    """Yield the chapters, with those longer than a window cut where a paragraph starts."""
    for number, text in enumerate(chapters):
        start = 0
        while len(text) - start > WINDOW_CHARACTERS:
            middle, limit = start + WINDOW_CHARACTERS // 2, start + WINDOW_CHARACTERS
            ends = (text.rfind(gap, middle, limit) for gap in ("\n\n", "\n", ". ", "。", " "))
            stop = next((end + 1 for end in ends if end >= 0), limit)
            yield Piece(number, start, text[start:stop])
            start = stop
        yield Piece(number, start, text[start:])
