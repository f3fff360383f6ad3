"""What a story hides in an epoch: its controls, and parts of its brief.

Each story draws one number below DRAWS an epoch. Its controls of a kind are hidden if that number
is below the kind's threshold.

The number also picks one of some thousands of patterns, which have a bit for each part of a brief:
every whole-story kind, every field, and every kind that opens the text. Each bit is drawn by
itself. But people give few parts or none, which chance alone would hardly ever show. So at 0.25,
the lowest 3% of the patterns hide the whole brief (those stories hide their controls too), the
highest 3% do, and 9% in the middle hide half of what they would show.
"""

from typing import Any, NamedTuple

import numpy as np

from storytok.jit import hot_helper
from storytok.kinds import CAST, KEYWORDS, OPENING_VALUES
from storytok.loading.corpus import Corpus
from storytok.loading.options import RowOptions, check_known
from storytok.loading.plan import Numbers
from storytok.loading.shuffle import scramble
from storytok.tokenizer.brief_ids import INLINE

DRAWS = 2**32
THRESHOLD, ROLE, BIT = range(3)  # the columns of `Hiding.controls`; see `brief_ids` for the roles
# A pattern's first bits say whether the cast and the keywords lose some of their items.
THIN_CAST, THIN_KEYWORDS = 1, 2
_PART_BITS = [1 << bit for bit in range(2, 63)]
_PATTERNS = 2**14


class Hiding(NamedTuple):
    controls: Numbers  # a line for each id from `first_id` on, and a last one for text
    first_id: int
    highest_threshold: int
    patterns: Numbers
    hides_briefs: bool
    story_marker: int
    list_markers: tuple[int, int]  # of the cast and the keywords

    @staticmethod
    def of(corpus: Corpus, options: RowOptions) -> "Hiding":
        draws, brief_ids = DRAWS if corpus.is_train else 0, corpus.brief_ids
        first_id, count = corpus.tokenizer.controls.first_id, len(corpus.tokenizer.controls.by_id)
        controls = np.zeros((count + 1, 3), np.int64)
        controls[:count, ROLE] = brief_ids.roles[first_id:][:count] if brief_ids else INLINE
        shares = options.control_dropout
        if not isinstance(shares, dict):
            shares = dict.fromkeys(corpus.controls, shares)
        for kind, share in shares.items():
            check_known("kind of control", kind, corpus.controls)
            lines = [id - first_id for id in corpus.controls[kind].values()]
            controls[lines, THRESHOLD] = round(share * draws)

        parts = _parts(corpus)
        shares = _part_shares(parts, corpus, options)
        for ids, bit in zip(parts.values(), _PART_BITS, strict=False):
            controls[np.array(ids) - first_id, BIT] = bit
        story, fields = (brief_ids.story, brief_ids.fields) if brief_ids else (0, {})
        hides_briefs = bool(draws and any(shares.values()))
        return Hiding(
            controls=controls,
            first_id=first_id,
            highest_threshold=int(controls[:, THRESHOLD].max()),
            patterns=_patterns(shares) if hides_briefs else np.zeros(_PATTERNS, np.int64),
            hides_briefs=hides_briefs,
            story_marker=story,
            list_markers=(fields.get(CAST, 0), fields.get(KEYWORDS, 0)),
        )


@hot_helper
def look_up(token: int, column: int, hiding: Hiding) -> int:
    """A table of all ids would be pushed out of the processor's cache by each batch."""
    line = min(np.uint64(token - hiding.first_id), np.uint64(len(hiding.controls) - 1))
    return hiding.controls[line, np.uint64(column)]  # type: ignore[no-any-return]


@hot_helper
def is_control(token: int, hiding: Hiding) -> bool:
    return bool(np.uint64(token - hiding.first_id) < np.uint64(len(hiding.controls) - 1))


@hot_helper
def pattern_number(draw: int) -> int:
    return draw // (DRAWS // _PATTERNS)


def _patterns(shares: dict[str, float]) -> Numbers:
    numbers: Any = np.arange(_PATTERNS)
    places = (numbers + 0.5) / _PATTERNS
    least = min(shares.values())
    whole, sparse = least**2, 2 * least**2 * (1 - least)
    is_whole, is_sparse = abs(places - 0.5) > (1 - whole) / 2, abs(places - 0.5) < sparse / 2
    spared = 1 - whole - sparse / 2
    patterns = np.zeros(_PATTERNS, np.int64)
    for place, ((part, share), bit) in enumerate(zip(shares.items(), _PART_BITS, strict=False)):
        draws: Any = scramble(numbers + (place + 1) * DRAWS)
        own = DRAWS * (1 - (1 - share) / spared) if spared else 0  # makes up the rest of its share
        patterns[(draws < own) | is_whole | (is_sparse & (draws % 2 == 1))] |= bit
        patterns[draws >= DRAWS - own] |= {CAST: THIN_CAST, KEYWORDS: THIN_KEYWORDS}.get(part, 0)
    return patterns


def cast_threshold(corpus: Corpus, options: RowOptions) -> int:
    """Return the share of the casts that are hidden, out of DRAWS."""
    shares = _part_shares(_parts(corpus), corpus, options)
    return round(DRAWS * shares.get(CAST, 0)) if corpus.is_train else 0


def _parts(corpus: Corpus) -> dict[str, list[int]]:
    """Return the ids that open each part of a brief.

    A story's opening is always neutral and the narrator's unless it says otherwise, so hiding
    one of those kinds there would tell the model something false.
    """
    if corpus.brief_ids is None:
        return {}
    parts = {field: [marker] for field, marker in corpus.brief_ids.fields.items()}
    for kind in [*corpus.whole_story_kinds, *corpus.controls]:
        if kind not in OPENING_VALUES:
            parts.setdefault(kind, []).extend(corpus.controls[kind].values())
    return parts


def _part_shares(
    parts: dict[str, list[int]], corpus: Corpus, options: RowOptions
) -> dict[str, float]:
    given = options.brief_dropout
    if isinstance(given, dict):
        for part in given:
            check_known("part of a brief", part, parts)
        shares = dict.fromkeys(parts, 0.0) | given
    else:
        shares = dict.fromkeys(parts, given)
    if isinstance(options.control_dropout, dict):  # a kind that it names is hidden anywhere
        for kind in corpus.whole_story_kinds:
            shares[kind] = max(shares[kind], options.control_dropout.get(kind, 0))
    return shares
