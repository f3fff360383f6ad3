"""What a story hides in an epoch: its controls, and parts of its brief.

Each story has a key for the epoch, and draws one number below DRAWS from it. Its controls of a
kind are hidden if that number is below the kind's threshold.

Each part of its brief draws a number of its own: every whole-story control, every field, and
every control that opens the text. A cast or a list of keywords that is shown is sometimes thinned.

People give few parts or none, which chance alone would hardly ever show. So the story's own
number can hide more. At 0.25, the lowest 3% hide the whole brief (and their controls, too), the
highest 3% do, and 9% in the middle are sparse: they hide each part with a chance of a half.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper
from storytok.kinds import OPENING_VALUES
from storytok.loading.corpus import Corpus
from storytok.loading.options import RowOptions, check_known
from storytok.loading.shuffle import scramble
from storytok.tokenizer.brief_ids import FIELD_MARKER, STORY_MARKER, TEXT, WHOLE_STORY

Numbers = NDArray[np.int64]

DRAWS = 2**32


class Hiding(NamedTuple):
    kind_of: NDArray[np.uint16]
    thresholds: Numbers  # by kind; kind 0 is text, and its threshold 0
    highest_threshold: int
    roles: NDArray[np.uint8]  # by id; see `brief_ids`
    part_thresholds: Numbers  # by the id that opens a part of a brief
    whole_threshold: int  # of the lowest draws, and of the highest
    sparse_threshold: int  # of the draws from the middle up
    story_marker: int
    hides_briefs: bool

    @staticmethod
    def of(corpus: Corpus, options: RowOptions) -> "Hiding":
        draws, brief_ids = DRAWS if corpus.is_train else 0, corpus.brief_ids
        shares = options.control_dropout
        if not isinstance(shares, dict):
            shares = dict.fromkeys(corpus.controls, shares)
        for kind in shares:
            check_known("kind of control", kind, corpus.controls)
        thresholds = np.array([0, *(round(shares.get(k, 0) * draws) for k in corpus.controls)])

        parts = _parts(corpus)
        shares = _part_shares(parts, corpus, options)
        least = min(shares.values(), default=0)
        whole, sparse = least**2, 2 * least**2 * (1 - least)
        spared = 1 - whole - sparse / 2  # a part's own draw makes up the rest of its share
        part_thresholds = np.zeros(corpus.vocab_size, np.int64)
        for part, share in shares.items():
            part_thresholds[parts[part]] = draws * (1 - (1 - share) / spared if spared else 1)
        if brief_ids:  # for the rest of a field that a stream has cut
            part_thresholds[brief_ids.story] = part_thresholds.max()
        return Hiding(
            kind_of=corpus.kind_of,
            thresholds=thresholds,
            highest_threshold=int(thresholds.max()),
            roles=brief_ids.roles if brief_ids else np.full(corpus.vocab_size, TEXT, np.uint8),
            part_thresholds=part_thresholds,
            whole_threshold=round(draws * whole / 2),
            sparse_threshold=round(draws * sparse),
            story_marker=brief_ids.story if brief_ids else 0,
            hides_briefs=bool(draws and any(shares.values())),
        )


def _parts(corpus: Corpus) -> dict[str, list[int]]:
    """Return the ids that open each part of a brief.

    A story's opening is always neutral and the narrator's unless it says otherwise, so hiding
    one of those kinds there would tell the model something false.
    """
    if corpus.brief_ids is None:
        return {}
    kinds = {kind: list(ids.values()) for kind, ids in corpus.controls.items()}
    parts = {kind: ids for kind, ids in kinds.items() if kind not in OPENING_VALUES}
    for field, marker in corpus.brief_ids.fields.items():
        parts.setdefault(field, []).append(marker)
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


@hot_helper
def _part_draw(key: int, opener: int) -> int:
    return scramble(key + (opener + 1) * DRAWS)


@hot_helper
def hides_part(key: int, opener: int, hiding: Hiding) -> bool:
    story, part, threshold = scramble(key), _part_draw(key, opener), hiding.part_thresholds[opener]
    is_whole = min(story, DRAWS - 1 - story) < hiding.whole_threshold
    is_sparse = (story - DRAWS // 2) % DRAWS < hiding.sparse_threshold
    return (threshold > 0) & ((part < threshold) | is_whole | (is_sparse & (part & 1 == 1)))


@hot_helper
def brief_end(tokens: Any, start: int, stop: int, roles: NDArray[np.uint8]) -> int:
    """Return the end of the brief that may stand at `start`, or `stop` if it goes on."""
    while start < stop and roles[tokens[start]] == WHOLE_STORY:
        start += 1
    if start < stop and roles[tokens[start]] == FIELD_MARKER:
        while start < stop and roles[tokens[start - 1]] != STORY_MARKER:
            start += 1
    return start


@helper
def put_brief(
    ids: Any, column: int, tokens: Any, start: int, stop: int, key: int, hiding: Hiding
) -> int:
    """Write what a story shows of the brief `tokens[start:stop]`. Returns the next column."""
    roles, has_fields = hiding.roles, False
    while start < stop:
        opener = np.int64(tokens[start])
        if opener == hiding.story_marker:
            if has_fields or not hiding.hides_briefs:
                ids[column] = opener
                column += 1
            break
        end, items = start + 1, 0
        if roles[opener] != WHOLE_STORY:
            # Names and keywords each begin with a control or a marker.
            while end < stop and (roles[tokens[end]] < WHOLE_STORY or tokens[end] == opener):
                items += roles[tokens[end]] == TEXT and roles[tokens[end - 1]] != TEXT
                end += 1
        part = opener if roles[opener] >= WHOLE_STORY else hiding.story_marker
        if not hides_part(key, part, hiding):
            draw = _part_draw(key, part)
            has_fields |= roles[opener] != WHOLE_STORY
            if items > 1 and draw >= DRAWS - hiding.part_thresholds[part]:
                column = _put_some(ids, column, tokens, start, end, items, scramble(draw), roles)
            else:
                for position in range(start, end):
                    ids[column + position - start] = tokens[position]
                column += end - start
        start = end
    return column


@hot_helper
def _put_some(
    ids: Any, column: int, tokens: Any, start: int, end: int, items: int, bits: int, roles: Any
) -> int:
    """Write one of a list's items, and each other one with a chance of a half."""
    certain, item, shown = bits % items, 0, True
    for position in range(start, end):
        opens_item = position + 1 < end and roles[tokens[position + 1]] == TEXT
        if opens_item and roles[tokens[position]] != TEXT:
            shown = item == certain or scramble(bits + item) & 1 == 1
            item += 1
        if shown:
            ids[column] = tokens[position]
            column += 1
    return column
