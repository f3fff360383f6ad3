"""Who speaks, by the rules in `speakers/` and with the user's casts."""

import logging
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from storytok.cast import Cast, as_cast, controls_of, load_casts
from storytok.config import TagOptions
from storytok.kinds import CAST, INLINE_KINDS, NARRATOR, UNNAMED
from storytok.paths import redacted
from storytok.story import USER, Story
from storytok.tagging import speakers
from storytok.tagging.annotator import Annotations, Annotator, Batch, fingerprint_of
from storytok.tagging.recasting import cast_of


class Characters(Annotator):
    fields = (CAST,)
    takes_any_length = True

    def __init__(self, cast_file: str | None = None) -> None:
        self._cast_file = cast_file
        self._casts = load_casts(cast_file) if cast_file else {}

    @classmethod
    def chosen_by(cls, options: TagOptions) -> Sequence[Annotator]:
        return [cls(options.cast)]

    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        named = [control for cast in self._casts.values() for control in controls_of(cast)]
        return {"character": [*INLINE_KINDS["character"], *named]}

    @cached_property
    def fingerprint(self) -> str:
        shipped = Path(speakers.__file__).parent.rglob("*")
        files = sorted(file for file in shipped if file.suffix in (".toml", ".npz", ".txt"))
        return fingerprint_of(self._casts, files=files)

    def prepared(self, stories: list[Story], wanted: Collection[str]) -> list[Story]:
        if self._casts:
            stories = [without_speakers(s) if self._cast_in_file(s) else s for s in stories]
            if any(has_speakers(s) and self._cast_in_file(s) for s in stories):
                warn_of_kept_speakers(f"The cast in {redacted(self._cast_file)}")
        if CAST in wanted:
            stories = [self._named(s) if s.tags and CAST not in s.brief else s for s in stories]
        return stories

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        works = [[self.with_cast(story, batch.lang) for story in work] for work in batch.works]
        found = [chapter for work in speakers.find_speakers(works) for chapter in work]
        tags, casts = [chapter.tags for chapter in found], [chapter.cast for chapter in found]
        return Annotations({"character": tags}, {CAST: casts})

    def with_cast(self, story: Story, lang: str) -> Story:
        """Return the story as `speakers` reads it: in a base language, with the user's cast."""
        if self._casts and not story.cast and (cast := self._cast_in_file(story)):
            return story.replace(lang=lang, cast=cast)
        return story if story.lang == lang else story.replace(lang=lang)

    def _named(self, story: Story) -> Story:
        """Return the story with the cast of the character tags that it came with."""
        voices = [tag for tag in story.tags if tag.kind == "character"]
        cast = cast_of(voices)
        if voices and (members := story.cast or self._cast_in_file(story)):
            used = {tag.value for tag in voices} - {NARRATOR, UNNAMED}
            listed = {m["control"]: m["name"] for m in as_cast(members) if m.get("control") in used}
            cast = listed | cast
        return story.replace(brief={**story.brief, CAST: cast}) if cast else story

    def _cast_in_file(self, story: Story) -> Cast | None:
        return self._casts.get(story.work or "") or self._casts.get(story.id or "")


def has_speakers(story: Story) -> bool:
    return any(tag.kind == "character" and tag.value != NARRATOR for tag in story.tags)


@cache  # once in a process
def warn_of_kept_speakers(cast: str) -> None:
    logging.getLogger("storytok").warning(
        f"{cast} is not applied to stories whose speakers you placed yourself, as in markup: those "
        "stay. To have them found anew, delete their character tags, and in markup also the "
        "`cast` line and `character` from the `tagged` line."
    )


def without_speakers(story: Story) -> Story:
    """Return the story less its speakers from an earlier run, unless the user has placed some."""
    sources = {tag.source for tag in story.tags if tag.kind == "character"}
    if not sources or USER in sources:
        return story
    tags = tuple(tag for tag in story.tags if tag.kind != "character")
    return story.replace(tags=tags, brief={f: v for f, v in story.brief.items() if f != CAST})
