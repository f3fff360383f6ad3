"""Which lines are a site's or an author's rather than the story's.

Recurring is not enough, since refrains, titles and short lines of dialogue recur too. A line goes
if its cues leave no doubt, if it has some and recurs, or if it has none but is long and comes back
in many chapters of a work, a little changed.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.cleaning.cues import SCORES
from storytok.cleaning.findings import ADDRESS, ADVERT, RECURRING, WATERMARK
from storytok.cleaning.lines import Lines, measure
from storytok.cleaning.recurring import EVERYWHERE, Counts, is_cued, scopes_of
from storytok.story import Story

_PUBLISHING_SCORE, _ADDRESS_SCORE, _SURE_SCORE = map(
    SCORES.__getitem__, ("publishing", "addresses", "sure")
)
_MUCH, _MOSTLY, _NEARLY_ALL = 0.35, 0.5, 0.8
# With more letters to a point of its score, a line's cues are thin enough to be chance.
_LETTERS_A_POINT, _LETTERS_A_RECURRING_POINT = 8, 20
_FEWEST_TIMES, _FEWEST_UNCUED_LETTERS, _FEWEST_STORY_LETTERS = 3, 36, 18
# In how many of the chapters a line must stand, with clear cues, one cue, hints, and none.
_CLEAR_SHARE, _DOUBTFUL_SHARE, _COMMON_SHARE, _UNCUED_SHARE = 0.0002, 0.02, 0.25, 0.5

_ADDRESS = re.compile(
    r"(?ai)(?:https?://|www\.)[!-~]+|[\w.+-]+@[\w-]+\.[\w.]+"
    r"|(?<![\w-])(?:[\w-]{1,40}[.。点點]){1,4}(?:com|net|org|info|io|cc|cn|tw|xyz|top|vip|gg|ru|jp|kr|co|tv|la|me)\b"
    r"(?:/[!-~]*)?|(?<!\w)/?r/\w{3,}"
)
# What adverts look like, whatever their words.
_SIGNS = (
    (re.compile(r"[|<>@#$€£¥%/=→←★☆♥❤►▶☛\U0001f300-\U0001faff]"), 2),
    (re.compile(r"(?<!\bM)(?<!\bMa)[a-z][A-Z][a-z]|[a-z]\d+[a-z]"), 2),  # BookHaven, n0vel
    (re.compile(r"[一-鿿]\W?[A-Za-z]{3}|[A-Za-z]{3}\W?[一-鿿]"), 2),
    (re.compile(r"[!！~～]|\w$"), 1),
)
# "[Level up!]" is story in its genre, and so is a dossier's "[Source]: ...".
_GAME_MESSAGE = re.compile(r"\W*[\[【](?:[^\]】]*[\]】][:：])?")
_SENTENCE = re.compile(
    r"\s*(?:[(（【\[][^()（）【】\[\]]+[)）】\]]|(?:[^.!?。！？(（【\[]|[.。](?=[a-zａ-ｚ]))+[.!?。！？]*)"
)
SPEECH = re.compile(
    r"""[.,!?…。，！？—]\s?["”“»«’'」』]|["”“»«’'」』][,.。，]|^\W*["“„«»‘'「『][^"”“»«」』]*\W*$"""
    r"|^\s*[—–―-]\s?\w.*[.!?…]"
)
_QUOTE = re.compile('["“”„«»「」]')
_TITLE = re.compile(
    r"(?i)\W*(?:第[\d\s〇零一二三四五六七八九十百千两]+[章回节節卷話话]|제\s?\d+\s?[장화]"
    r"|(?:[\w.]+\s+){0,3}?(?:chap|cap[ií]t|kapit|глава|chương|bab|rozdział|bölüm|hoofdstuk)\w*"
    r"\.?(?:\.?$|\s+[\w-]+\s*(?:$|[.:：–—-])|\s+(?:\d+|[ivxlc]+)\b))"
)
_CHAPTER_END = re.compile(r"(?i)\W*(?:end of|fin d|fim d|ende d|конец)")
# The storyteller's formulas of Chinese novels.
_FORMULA = re.compile("下[回文卷]|分解|[诗詩词詞][曰云]|[为為][证證]")

Found = tuple[int, int, int, str]  # story, start, end, step


class _Recurrence(NamedTuple):
    """In how many stretches lines like this one stand, and as a share of the chances."""

    times: int
    share: float
    varies: bool  # whether it is seldom the same to the letter


def boilerplate(stories: Sequence[Story], lines: Lines, counts: Counts) -> Iterator[Found]:
    rows, weights, cued = lines.rows, lines.weights, is_cued(lines)
    scopes = scopes_of(stories)[rows["story"]]
    is_hinted = rows["best_cue"] > SCORES["faint"]
    is_hinted &= weights <= rows["score"] * _LETTERS_A_RECURRING_POINT
    loosely, closely = _times(lines.keys, scopes, counts)
    in_work = np.where(is_hinted, loosely, closely)
    anywhere = np.zeros_like(in_work)
    anywhere[cued] = _times(lines.keys[cued], np.int64(EVERYWHERE), counts)[0]
    work_shares = in_work / counts.of(scopes).clip(min=1)
    all_shares = anywhere / counts.of(np.array([EVERYWHERE])).clip(min=1)

    is_common = (in_work > 1) & (work_shares >= _COMMON_SHARE)
    for number in np.flatnonzero(is_common | rows["has_dot"] | cued):
        row, varies = rows[number], False
        story, start, end = int(row["story"]), int(row["start"]), int(row["end"])
        if is_common[number] and stories[story].part is not None:
            same = counts.of(rows["exact"][[number]] ^ scopes[number])[0]
            varies = same < _NEARLY_ALL * in_work[number]
        recurrences = (
            _Recurrence(in_work[number], work_shares[number], varies),
            _Recurrence(anywhere[number], all_shares[number], False),
        )
        line = stories[story].text[start:end]
        step = row["exact"] and _verdict(line, row, weights[number], recurrences)
        may_hold_story = in_work[number] < 2 and (
            row["has_dot"] or row["best_cue"] >= _ADDRESS_SCORE
        )
        if may_hold_story and (spans := _watermarks(line)):
            yield from ((story, start + first, start + last, WATERMARK) for first, last in spans)
        elif step:
            yield story, start, end, step


def _watermarks(line: str) -> list[tuple[int, int]]:
    """Return the sentences and brackets that are adverts, if there is story beside them."""
    sentences = list(_SENTENCE.finditer(line))
    if len(sentences) < 2:
        return []
    measured, spans, story_letters = measure([sentence[0] for sentence in sentences]), [], 0
    for row, weight in zip(measured.rows, measured.weights, strict=True):
        sentence = sentences[row["story"]]
        is_quoted = len(_QUOTE.findall(line, 0, sentence.start())) % 2 or _QUOTE.search(sentence[0])
        if not is_quoted and _verdict(sentence[0], row, weight, ()):
            spans.append(sentence.span())
        elif row["best_cue"] <= SCORES["faint"]:
            story_letters += weight
    return spans if story_letters >= _FEWEST_STORY_LETTERS else []


def _times(
    keys: NDArray[np.int64], scopes: NDArray[np.int64] | np.int64, counts: Counts
) -> NDArray[np.int64]:
    """Return in how many stretches a third of each line's keys stand, and two thirds."""
    found = np.sort(counts.of(keys ^ np.reshape(scopes, (-1, 1))))
    third = found.shape[1] // 3
    return np.stack([found[:, -third], found[:, -2 * third]])


def _verdict(
    line: str, row: np.void, weight: int, recurrences: Iterable[_Recurrence]
) -> str | None:
    score, best_cue, address = int(row["score"]), int(row["best_cue"]), 0
    if row["has_dot"] or row["symbols"]:
        address = sum(map(len, _ADDRESS.findall(unicodedata.normalize("NFKC", line))))
    if address and best_cue != _ADDRESS_SCORE:
        score, best_cue = score + _ADDRESS_SCORE, max(best_cue, _ADDRESS_SCORE)
    is_sure = best_cue >= _PUBLISHING_SCORE and _is_sure(
        line, score, best_cue, weight, row["cue_share"]
    )
    recurs = any(
        r.times > 1 and _recurs_enough(line, score, best_cue, weight, r) for r in recurrences
    )
    has_address = address or best_cue == _ADDRESS_SCORE
    if not (address or is_sure or recurs):
        return None
    is_clear = has_address or (score >= _ADDRESS_SCORE and not _QUOTE.match(line))
    if SPEECH.search(line) and not (is_clear and recurs):
        return None
    if address > _MOSTLY * len(line.strip()):
        return ADDRESS
    is_title = best_cue < _ADDRESS_SCORE and _TITLE.match(line) and not _CHAPTER_END.match(line)
    if is_title or _FORMULA.search(line):
        return None
    return ADVERT if is_sure else RECURRING if recurs else None


def _is_sure(line: str, score: int, best_cue: int, weight: int, cue_share: float) -> bool:
    """A cue is sure as a line, and not in "He turned to the next chapter"."""
    if score >= max(_SURE_SCORE, best_cue + _PUBLISHING_SCORE, weight / _LETTERS_A_POINT):
        return best_cue < _SURE_SCORE or cue_share >= _MUCH
    is_sentence = line.rstrip().endswith((".", "。"))
    return score >= _ADDRESS_SCORE and cue_share >= (_NEARLY_ALL if is_sentence else _MOSTLY)


def _recurs_enough(
    line: str, score: int, best_cue: int, weight: int, recurrence: _Recurrence
) -> bool:
    """The stronger a line's cues, the less often it need recur."""
    times, share, varies = recurrence
    if best_cue >= _PUBLISHING_SCORE and weight <= score * _LETTERS_A_RECURRING_POINT:
        if score >= 2 * _PUBLISHING_SCORE:
            return share >= _CLEAR_SHARE
        if times >= _FEWEST_TIMES and share >= _DOUBTFUL_SHARE:
            return True
    if share < _COMMON_SHARE:
        return False
    points = score + sum(points for pattern, points in _SIGNS if pattern.search(line))
    enough = 2 if best_cue > SCORES["faint"] else 3
    if message := _GAME_MESSAGE.match(line):
        points, enough = score, _ADDRESS_SCORE if message[0][-1] in ":：" else enough
    if times < _FEWEST_TIMES:
        enough += _PUBLISHING_SCORE // 2
    if points >= enough and weight <= points * _LETTERS_A_RECURRING_POINT:
        return True
    is_long = weight >= _FEWEST_UNCUED_LETTERS and not message
    return varies and is_long and times > _FEWEST_TIMES and share >= _UNCUED_SHARE
