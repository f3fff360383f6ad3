"""The numbers behind the report. Counts are exact; shares of text come from a seeded sample."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.controls import Controls
from storytok.kinds import MARKER, OPENING_VALUES
from storytok.shards import Shards
from storytok.shards.index import Origin
from storytok.shards.manifest import LanguageCounts, Manifest, added
from storytok.tokenizer import Tokenizer

UNTAGGED = "(no tag)"
SEQ_LENS = (256, 1024, 4096)
ARC_STEPS = 10
FEW_EXAMPLES = 100
SAMPLE_TOKENS = 2_000_000  # for each language
_OPEN_ENDED = (MARKER, "language", "length")  # no dataset has all of their values
_PADDING_ROWS = 1024
# Two bins to each doubling of a story's length.
_LENGTH_EDGES = np.unique((2 ** np.arange(0, 48, 0.5)).round()).astype(np.int64)


class Sampled(NamedTuple):
    origin: Origin
    ids: NDArray[Any]


class Padding(NamedTuple):
    seq_len: int
    batches_of_32: int
    share: float
    uncut_stories: float  # the share that fits a row


@dataclass
class Shares:
    """Text tokens under each value."""

    by_kind: dict[str, dict[str, Counter[str]]]  # kind -> language -> value
    along_arc: list[Counter[str]]  # of emotions, for each step through a story


def sample(shards: Shards) -> Iterator[Sampled]:
    """Yield about `SAMPLE_TOKENS` of each language, so that small languages show too."""
    tokens = np.array([shards.manifest.languages[lang].tokens for lang in shards.languages])
    chances, random = SAMPLE_TOKENS / tokens.clip(min=1), np.random.default_rng(0)
    unseen = set(range(len(tokens)))
    for number, first in enumerate(shards.first_story[:-1].tolist()):
        langs = shards.shard_index(number)["lang"]
        chosen = random.random(len(langs)) < chances[langs]
        for lang, row in zip(*np.unique(langs, return_index=True), strict=True):
            chosen[row] |= lang in unseen  # a language of a few huge books may draw none
            unseen.discard(lang)
        for story in (first + np.flatnonzero(chosen)).tolist():
            yield Sampled(shards.origin(story), np.array(shards[story]))


def shares(stories: list[Sampled], tokenizer: Tokenizer) -> Shares:
    controls, briefs = tokenizer.controls, tokenizer.brief_ids
    kinds = list(controls)
    kind_of = np.full(tokenizer.vocab_size, -1)
    for control in controls.by_id.values():
        kind_of[control.id] = kinds.index(control.kind)
    result = Shares(
        defaultdict(lambda: defaultdict(Counter)), [Counter() for _ in range(ARC_STEPS)]
    )
    # A chapter's start and end are not a story's, so chapters count only if there is nothing else.
    has_whole = any(story.origin.part is None for story in stories)
    for origin, ids in stories:
        if briefs:
            ids = briefs.without_fields(ids.astype(np.int64))[0]
        for kind, value, start, stop, length in _stretches(ids[1:-1], kind_of, controls):
            result.by_kind[kind][origin.lang][value] += stop - start
            if kind == "emotion" and (origin.part is None or not has_whole) and length:
                _spread(result.along_arc, value, start / length, stop / length, length)
    return result


def _stretches(
    ids: NDArray[Any], kind_of: NDArray[Any], controls: Controls
) -> Iterator[tuple[str, str, int, int, int]]:
    """Yield (kind, value, start, stop, the story's length), counting text tokens only."""
    places = np.flatnonzero(kind_of[ids] >= 0)
    length = len(ids) - len(places)
    current = {kind: (OPENING_VALUES.get(kind, UNTAGGED), 0) for kind in controls}
    for before, (place, id) in enumerate(zip(places.tolist(), ids[places].tolist(), strict=True)):
        control = controls.by_id[id]
        yield control.kind, *current[control.kind], place - before, length
        current[control.kind] = control.value, place - before
    for kind, (value, start) in current.items():
        yield kind, value, start, length, length


def _spread(steps: list[Counter[str]], value: str, start: float, stop: float, length: int) -> None:
    for step in range(int(start * ARC_STEPS), min(ARC_STEPS, int(stop * ARC_STEPS) + 1)):
        overlap = min(stop, (step + 1) / ARC_STEPS) - max(start, step / ARC_STEPS)
        steps[step][value] += round(overlap * length)


def length_histogram(shards: Shards) -> list[tuple[int, int, int]]:
    """Return (shortest, longest + 1, stories) for each bin that holds any."""
    counts = sum(np.histogram(lengths, _LENGTH_EDGES)[0] for lengths in _lengths(shards))
    bins = zip(_LENGTH_EDGES[:-1], _LENGTH_EDGES[1:], np.asarray(counts), strict=True)
    return [(int(low), int(high), int(count)) for low, high, count in bins if count]


def padding(shards: Shards) -> Iterator[Padding]:
    """Measure the default packing on the first rows of a real, shuffled epoch."""
    from storytok.loading import StoryLoader

    for seq_len in SEQ_LENS:
        loader = StoryLoader(shards.files.given, shards.split, seq_len=seq_len, shuffle=True)
        batches = [batch for batch, _ in zip(loader, range(_PADDING_ROWS // 32), strict=False)]
        labels = np.concatenate([batch["labels"].numpy() for batch in batches])
        uncut = sum(int((lengths <= seq_len).sum()) for lengths in _lengths(shards))
        share = padding_lengths(labels).sum() / labels.size
        yield Padding(seq_len, len(loader), float(share), uncut / len(shards))


def padding_lengths(labels: NDArray[np.int64]) -> NDArray[np.intp]:
    """Padding is what follows a row's last target; its id cannot tell, since PAD may be EOS."""
    return np.asarray((labels[:, ::-1] >= 0).argmax(axis=1))


def tag_counts(manifest: Manifest) -> dict[str, dict[str, int]]:
    """Return the number of tags by kind and value, for the kinds in use."""
    total = LanguageCounts()
    for counts in manifest.languages.values():
        total.add(counts)
    return {
        kind: added(total.user_tags.get(kind, {}), total.automatic_tags.get(kind, {}))
        for kind in total.user_tags | total.automatic_tags
    }


def rare_values(manifest: Manifest, controls: Controls) -> dict[str, dict[str, int]]:
    """Return the values that a model will see too seldom to learn, by kind."""
    counts = tag_counts(manifest)
    rare = {
        kind: {
            value: counts[kind].get(value, 0)
            for value in values
            if counts[kind].get(value, 0) < FEW_EXAMPLES and value != OPENING_VALUES.get(kind)
        }
        for kind, values in controls.items()
        if kind in counts and kind not in _OPEN_ENDED
    }
    return {kind: values for kind, values in rare.items() if values}


def _lengths(shards: Shards) -> Iterator[NDArray[np.int64]]:
    return (shards.shard_index(number)["length"] for number in range(len(shards.entries)))
