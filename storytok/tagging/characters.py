"""Who speaks, by the rules in `speakers/` and with the user's casts."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from storytok.cast import controls_of, load_casts
from storytok.config import TagOptions
from storytok.kinds import INLINE_KINDS
from storytok.story import Story
from storytok.tagging import speakers
from storytok.tagging.annotator import Annotations, Annotator, Batch, fingerprint_of


class Characters(Annotator):
    def __init__(self, cast_file: str | None = None) -> None:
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

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        works = [[self.with_cast(story, batch.lang) for story in work] for work in batch.works]
        found = [chapter for work in speakers.find_speakers(works) for chapter in work]
        tags, casts = [chapter.tags for chapter in found], [chapter.cast for chapter in found]
        return Annotations({"character": tags}, {"cast": casts})

    def with_cast(self, story: Story, lang: str) -> Story:
        """Return the story as `speakers` reads it: in a base language, with the user's cast."""
        cast = story.cast or self._casts.get(story.work or "") or self._casts.get(story.id or "")
        return story.replace(lang=lang, cast=cast or ()) if cast or story.lang != lang else story
