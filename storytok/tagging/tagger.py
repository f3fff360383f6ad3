"""Runs each kind's tagger over a batch of stories and merges their tags."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from storytok.config import TagOptions
from storytok.config.values import comma_parts
from storytok.errors import StorytokError, suggestion
from storytok.paths import as_path
from storytok.story import Story, Tag, control_name
from storytok.tagging import speakers
from storytok.tagging.builtin import MEANINGS, builtin_model
from storytok.tagging.decisions import RESTING_VALUES, Choice, Found, passage_tags, story_tags
from storytok.tagging.model import Floats, Model
from storytok.tagging.passages import Passages
from storytok.tagging.speakers.roles import CONTROLS
from storytok.tagging.structure import SECTIONS, structure_tags
from storytok.text.language import UNKNOWN, base_code, identify

if TYPE_CHECKING:
    from storytok.tagging.teachers import Labeller

BUILT_IN_KINDS = ("style", "structure", "emotion", "character")
_BLOCK_CHARACTERS = 250_000  # keeps a block's arrays in the processor's cache
_FEWEST_STYLE_FEATURES = 40  # about 20 words: the built-in style of anything shorter is a guess
_DATA_SUFFIXES = (".tagger", ".toml", ".npz")
_START = attrgetter("start")


class Tagger:
    """Adds tags to stories. Models load on first use. A user's tagger replaces the built-in one."""

    def __init__(self, options: TagOptions) -> None:
        self._options = options

    def tag_all(self, stories: list[Story]) -> list[Story]:
        """Return the stories with their language, and tags of each kind that they lack."""
        if not self._kinds:
            return stories
        stories = [s if s.lang else s.replace(lang=identify(s.text)) for s in stories]
        added: list[list[Tag]] = [[] for _ in stories]
        for lang, kinds, numbers in self._blocks(stories):
            tag_lists = [added[number] for number in numbers]
            block = _Block([stories[number].text for number in numbers])
            for kind in kinds:
                if kind == "character" and kind not in self._own:
                    members = [self._as_speakers_need(stories[number], lang) for number in numbers]
                    for tags, more in zip(tag_lists, speakers.character_tags(members), strict=True):
                        tags += more
                else:
                    for owner, tag in zip(*self._find(kind, lang, block), strict=True):
                        tag_lists[owner].append(tag)
        return [
            story.replace(tags=tuple(sorted((*story.tags, *tags), key=_START))) if tags else story
            for story, tags in zip(stories, added, strict=True)
        ]

    def values(self) -> dict[str, list[str]]:
        """Return, by kind, every value that the models and the cast file can give."""
        members = [member for cast in self._casts.values() for member in cast]
        named = [control_name(member["control"]) for member in members if member.get("control")]
        values = {kind: list(meanings) for kind, meanings in MEANINGS.items()}
        values |= {"structure": list(SECTIONS), "character": ["narrator", *CONTROLS, *named]}
        for kind, classifiers in self._own.items():
            values[kind] = [
                value
                for classifier in classifiers
                for value in classifier.values
                if classifier.scope == "passage" or value not in RESTING_VALUES
            ]
        return {kind: list(dict.fromkeys(values[kind])) for kind in self._kinds}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the kinds, and of the content of every model and cast file."""
        options = self._options
        digest = xxhash.xxh3_64(repr(self._kinds).encode())
        if self._kinds:
            shipped = Path(__file__).parent.rglob("*")
            files = sorted(file for file in shipped if file.suffix in _DATA_SUFFIXES)
            for file in (*files, *map(as_path, options.taggers)):
                digest.update(file.read_bytes())
            taught = [c for own in self._own.values() for c in own if not isinstance(c, Model)]
            digest.update(repr([self._casts, *(t.identity for t in taught)]).encode())
        return digest.hexdigest()

    @cached_property
    def _own(self) -> dict[str, list["Model | Labeller"]]:
        """The user's classifiers by kind."""
        classifiers: list[Model | Labeller] = list(map(Model.load, self._options.taggers))
        if self._options.teachers:
            from storytok.tagging import teachers  # only those who have one pay for the import

            classifiers += map(teachers.Labeller, self._options.teachers)
        by_kind = defaultdict(list)
        for classifier in classifiers:
            by_kind[classifier.kind].append(classifier)
        return dict(by_kind)

    @cached_property
    def _kinds(self) -> tuple[str, ...]:
        if self._options.no_tag:
            return ()
        known = tuple(dict.fromkeys((*BUILT_IN_KINDS, *self._own)))
        asked = [control_name(kind) for kinds in self._options.tag for kind in comma_parts(kinds)]
        for kind in asked:
            if kind and kind not in known:
                raise StorytokError(
                    f"No tagger for the kind {kind!r}.{suggestion(kind, known)} There are taggers "
                    f"for {', '.join(known)}; `storytok learn` makes others."
                )
        return tuple(kind for kind in known if kind in asked or not asked)

    @cached_property
    def _casts(self) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        return speakers.load_casts(self._options.cast) if self._options.cast else {}

    def _blocks(self, stories: list[Story]) -> Iterator[tuple[str, list[str], list[int]]]:
        """Yield (language, kinds wanted, story numbers) for stories that can go together."""
        groups = defaultdict(list)
        for number, story in enumerate(stories):
            carried = frozenset(tag.kind for tag in story.tags) if story.tags else ()
            groups[story.lang, story.part is None, carried].append(number)
        for (lang, is_whole, carried), numbers in groups.items():
            lang, left_out = base_code(lang), {*carried, "" if is_whole else "structure"}
            kinds = [kind for kind in self._kinds if kind not in left_out]
            first = characters = 0
            for last, number in enumerate(numbers, 1):
                characters += len(stories[number].text)
                if characters >= _BLOCK_CHARACTERS or last == len(numbers):
                    yield lang, kinds, numbers[first:last]
                    first, characters = last, 0

    def _as_speakers_need(self, story: Story, lang: str) -> Story:
        cast = story.cast or self._casts.get(story.work or "") or self._casts.get(story.id or "")
        return story.replace(lang=lang, cast=cast or ()) if cast or story.lang != lang else story

    def _find(self, kind: str, lang: str, block: "_Block") -> Found:
        classifier: Model | Labeller | None
        if kind in self._own:
            fitting = (c for c in self._own[kind] if lang in (*c.langs, UNKNOWN) or not c.langs)
            classifier = next(fitting, None)
        elif kind == "structure":
            return structure_tags(block.passages, block.tension(lang))
        else:
            classifier = builtin_model(kind, lang)
        if classifier is None:
            return Found([], [])
        probabilities, source = block.probabilities(classifier), "classifier"
        if not isinstance(classifier, Model):
            source = "teacher"
            if partner := classifier.partner(lang):
                others = block.probabilities(partner)
                probabilities = classifier.blend(probabilities, partner, others)
        elif kind == "style" and kind not in self._own:
            sizes = np.bincount(block.passages.owners, block.passages.sizes, len(probabilities))
            probabilities = np.where(sizes[:, None] < _FEWEST_STYLE_FEATURES, 0, probabilities)
        choice = Choice(kind, classifier.values, classifier.thresholds, source)
        decide = story_tags if classifier.scope == "story" else passage_tags
        return decide(choice, block.passages, probabilities)


class _Block:
    """Texts of one language, with the work that several kinds share."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._answers: dict[int, Floats] = {}

    @cached_property
    def passages(self) -> Passages:
        return Passages(self._texts)

    def probabilities(self, classifier: "Model | Labeller") -> Floats:
        if id(classifier) not in self._answers:
            self._answers[id(classifier)] = classifier.probabilities(self.passages)
        return self._answers[id(classifier)]

    def tension(self, lang: str) -> Floats:
        model = builtin_model("emotion", lang)
        if model is None:
            return np.zeros(len(self.passages))
        return np.ascontiguousarray(self.probabilities(model)[:, model.values.index("tense")])
