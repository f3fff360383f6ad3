"""Scores a tagger's tags against corrected ones."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from storytok.kinds import CAST, NARRATOR, OPENING_VALUES, ROLES, UNNAMED
from storytok.story import Story, Tag
from storytok.tagging.annotator import in_force
from storytok.tagging.decisions import RESTING_VALUES
from storytok.tagging.examples import is_labelled
from storytok.tagging.passages import Passages
from storytok.tagging.recasting import cast_of
from storytok.tagging.scores import Score, score_of, score_values

ANY, SPEECH, SPEAKER = "any value", "speech", "speaker's name"
_NOT_JUDGED = ("language", "length", "chapter")  # these are counted or given, and never corrected
_WORD = re.compile(r"\w")


class KindScores(NamedTuple):
    unit: str  # what is counted
    scores: dict[str, Score]  # by value
    baseline: Score  # of always giving the commonest value, or the commonest speaker


def kinds_to_score(corrected: Sequence[Story], offered: Sequence[str]) -> list[str]:
    carried = {tag.kind for story in corrected for tag in story.tags}
    return [kind for kind in offered if kind in carried and kind not in _NOT_JUDGED]


def score_kind(kind: str, corrected: Sequence[Story], tagged: Sequence[Story]) -> KindScores:
    """`tagged` has the same texts. Stories that were never labelled for the kind are left out."""
    pairs = [pair for pair in zip(corrected, tagged, strict=True) if is_labelled(pair[0], kind)]
    corrected, tagged = [right for right, _ in pairs], [given for _, given in pairs]
    if kind == "character":
        return _score_speakers(corrected, tagged)
    changes = any(tag.start for story in (*corrected, *tagged) for tag in _of(kind, story))
    by_passage = changes or kind in OPENING_VALUES
    truths, answers = [], []
    for right, given in zip(corrected, tagged, strict=True):
        places = _middles(right.text) if by_passage else [0]
        truths += [_value(tag) for tag in in_force(_of(kind, right), places)]
        answers += [_value(tag) for tag in in_force(_of(kind, given), places)]
    counts = Counter(filter(None, truths))
    values = [value for value, _ in counts.most_common()]
    values += sorted({*filter(None, answers)} - {*values})
    scores = score_values(truths, answers, values)
    hits = sum(truth == answer != "" for truth, answer in zip(truths, answers, strict=True))
    overall = score_of(hits, counts.total(), len(answers) - answers.count(""))
    baseline = score_of(max(counts.values(), default=0), counts.total(), len(truths))
    return KindScores("passages" if by_passage else "stories", {ANY: overall, **scores}, baseline)


def _score_speakers(corrected: Sequence[Story], tagged: Sequence[Story]) -> KindScores:
    """Numbered controls are arbitrary, so speakers are compared by name where they have one."""
    counts: dict[str, Counter[str]] = {row: Counter() for row in (SPEAKER, SPEECH, *ROLES)}
    commonest = 0

    def count(row: str, labelled: object, given: object, same: bool = True) -> None:
        right = bool(labelled and given and same)
        counts[row].update(right=right, labelled=bool(labelled), given=bool(given))

    for right, given in zip(corrected, tagged, strict=True):
        truths, answers = _of("character", right), _of("character", given)
        true_cast = {**cast_of(truths), **right.brief.get(CAST, {})}
        given_cast = {**cast_of(answers), **given.brief.get(CAST, {})}
        places = _stretches(right.text, truths, answers)
        speakers: Counter[str] = Counter()
        for truth, answer in zip(in_force(truths, places), in_force(answers, places), strict=True):
            count(SPEECH, truth and truth.value != NARRATOR, answer and answer.value != NARRATOR)
            name = truth and (truth.name or true_cast.get(truth.value))
            who = name or _control(truth)
            said = answer and (answer.name if name else answer.name and answer.value)
            if who or not truth or truth.value != UNNAMED:  # else nobody knows who is right
                same = _same_person(who, said or "") if name else who == said
                count(SPEAKER, who, said, same)
                speakers.update([who] if who else [])
        commonest += max(speakers.values(), default=0)
        for role in ROLES:
            holder, guess = true_cast.get(role, ""), given_cast.get(role, "")
            count(role, holder, guess, _same_person(holder, guess))
    scores = {row: score_of(c["right"], c["labelled"], c["given"]) for row, c in counts.items()}
    lines = scores[SPEAKER].labelled
    return KindScores("lines; roles by story", scores, score_of(commonest, lines, lines))


def _stretches(text: str, truths: list[Tag], answers: list[Tag]) -> list[int]:
    """Return a place in each stretch of words in which neither list has a tag."""
    cuts = sorted({len(text), *(tag.start for tag in (*truths, *answers))})
    return [
        word.start() for start, end in pairwise(cuts) if (word := _WORD.search(text, start, end))
    ]


def _control(tag: Tag | None) -> str:
    return tag.value if tag and tag.value not in (NARRATOR, UNNAMED) else ""


def _same_person(one: str, other: str) -> bool:
    """Whether one name is within the other, as "Crow" is within "the crow"."""
    # A Han character counts as a word.
    first, second = ({*re.findall(r"[\u3400-\u9fff]|\w+", n.casefold())} for n in (one, other))
    return bool(first and second) and (first <= second or second <= first)


def _of(kind: str, story: Story) -> list[Tag]:
    return sorted((tag for tag in story.tags if tag.kind == kind), key=attrgetter("start"))


def _middles(text: str) -> list[int]:
    return [(a + b) // 2 for a, b in pairwise([*Passages([text]).places.tolist(), len(text)])]


def _value(tag: Tag | None) -> str:
    return "" if tag is None or tag.value in RESTING_VALUES else tag.value
