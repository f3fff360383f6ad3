"""Story -> Story with tags."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from storytok.cast import as_cast
from storytok.config import Options, TagOptions
from storytok.errors import StorytokError
from storytok.paths import Location
from storytok.story import Story
from storytok.tagging.characters import has_speakers, warn_of_kept_speakers, without_speakers
from storytok.tagging.tagger import Tagger

__all__ = ["Tagger", "tag"]

_DEFAULTS = TagOptions()
_kept_tagger = lru_cache(maxsize=2)(Tagger)


def tag(
    text_or_story: str | Story,
    lang: str | None = None,
    cast: Sequence[str | Mapping[str, Any]] | Location | None = None,
    config: Options | Mapping[str, Any] | Location | None = None,
    **flags: Any,
) -> Story:
    """Return the story with each kind of tag, and each part of a brief, that it does not carry yet.

    The text is unchanged. `cast` is a YAML file of casts, or a list of names or of
    `{"name": ..., "aliases": [...], "control": ...}`.
    `flags` are the tagging settings, such as `tag="emotion,style"` or `taggers=["genre.tagger"]`.
    Settings are read anew on each call: for many stories, keep a `Tagger`.

    >>> tag("The lamp fell into the river, and the lamp went out.", "en").brief["keywords"][:2]
    ['lamp', 'river']
    """
    story = Story(text_or_story) if isinstance(text_or_story, str) else text_or_story
    if not isinstance(story, Story):
        raise StorytokError(
            f"tag() takes one str or Story, not a {type(story).__name__}. Call it on each story."
        )
    if lang is not None:
        story = story.replace(lang=lang)
    if isinstance(cast, Sequence) and not isinstance(cast, str):
        story = without_speakers(story).replace(cast=as_cast(cast))
        if cast and has_speakers(story):
            warn_of_kept_speakers("`cast`")
    elif cast is not None:
        flags["cast"] = cast
    options = TagOptions.load(config, **flags) if config is not None or flags else _DEFAULTS
    # Files, functions and keys may change from call to call; shipped models do not.
    may_change = options.cast or options.taggers or options.teachers or options.llm_url
    return (Tagger if may_change else _kept_tagger)(options).tag_all([story])[0]
