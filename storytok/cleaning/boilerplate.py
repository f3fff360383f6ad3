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
from storytok.cleaning.findings import ADDRESS, ADVERT, NOTE, RECURRING
from storytok.cleaning.lines import Lines
from storytok.cleaning.recurring import EVERYWHERE, Counts, is_cued, scopes_of
from storytok.story import Story
from storytok.text.marks import QUOTES

_PUBLISHING_SCORE, _ADDRESS_SCORE, _SURE_SCORE = map(
    SCORES.__getitem__, ("publishing", "addresses", "sure")
)
_MOSTLY, _MOSTLY_SAME = 0.5, 0.8
# With more letters to a point of its score, a line's cues are thin enough to be chance.
_LETTERS_A_POINT, _LETTERS_A_RECURRING_POINT = 8, 20
_FEWEST_TIMES, _FEWEST_UNCUED_LETTERS = 3, 36
# In how many of the chapters a line must stand, with clear cues, one cue, hints, and none.
_CLEAR_SHARE, _DOUBTFUL_SHARE, _COMMON_SHARE, _UNCUED_SHARE = 0.0002, 0.02, 0.3, 0.5
_LETTERS_A_BLANK = 8  # prose has fewer, and an address more
_LONGEST_NOTE = 1500  # characters, for one of several paragraphs

_ADDRESS = re.compile(
    r"(?ai)(?:https?://|www\.)[!-~]+|[\w.+-]+@[\w-]+\.[\w.]+"
    r"|(?<![\w-])(?:[\w-]{1,40}\.){1,4}(?:com|net|org|info|io|cc|cn|tw|xyz|top|vip|gg|ru|jp|kr|co|tv|la|me)\b"
    r"(?:/[!-~]*)?"
)
_HAS_DOT = re.compile(r"[.．][a-zａ-ｚ]{2}", re.IGNORECASE)
# What adverts look like, whatever their words.
_SIGNS = (
    (re.compile(r"[|<>@#$€£¥%/=→←★☆♥❤►▶☛\U0001f300-\U0001faff]"), 2),
    (re.compile(r"(?<!\bM)(?<!\bMa)[a-z][A-Z][a-z]|[a-z]\d+[a-z]"), 2),  # BookHaven, n0vel
    (re.compile(r"[一-鿿]\W?[A-Za-z]{3}|[A-Za-z]{3}\W?[一-鿿]"), 2),
    (re.compile(r"[!！~～]"), 1),
)
_GAME_MESSAGE = re.compile(r"\W*[\[【]")  # "[Level up!]" is story in its genre
_SPEECH = re.compile(
    r"""[.,!?…。，！？—]\s?["”“»«’'」』]|["”“»«’'」』][,.。，]|^\W*["“„«»‘'「『][^"”“»«」』]*\W*$"""
    r"|^\s*[—–―-]\s?\w.*[.!?…]"
)
_TITLE = re.compile(
    r"(?i)\W*(?:第.{1,8}[章回节節卷話话]|제\s?\d+\s?[장화]"
    r"|(?:[\w.]+\s+){0,3}?(?:chap|cap[ií]t|kapit|глава|chương|bab|rozdział|bölüm|hoofdstuk)\w*"
    r"\.?(?:\W*$|\s+[\w-]+\s*(?:$|[.:：–—-])|\s+(?:\d+|[ivxlc]+)\b))"
)
_CHAPTER_END = re.compile(r"(?i)\W*(?:end of|fin d|fim d|ende d|конец)")
# The storyteller's formulas of Chinese novels.
_FORMULA = re.compile("下[回文卷]|分解|[诗詩词詞][曰云]|[为為][证證]")
_LABEL = re.compile(r"\W*[^:：\n]{2,28}?(?:\s*[:：】\]]|\s+[-–—]\s|\W*$)")
_ONLY_LABEL = re.compile(r"\W*[^:：】\]\n]{2,28}\W*")
_AFTER_BREAK = re.compile(r"(?:\A|\n)[^\w\n]*[-*_=~—─#]{3}[^\w\n]*\s*\Z")
_BREAK = re.compile(r"(?m)^[^\w\n]*(?:[-*_=~—─#] ?){3}[^\w\n]*$")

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
    in_work = np.where(is_hinted, *_times(lines.keys, scopes, counts))
    anywhere = np.zeros_like(in_work)
    anywhere[cued] = _times(lines.keys[cued], np.int64(EVERYWHERE), counts)[0]
    work_shares = in_work / counts.of(scopes).clip(min=1)
    all_shares = anywhere / counts.of(np.array([EVERYWHERE])).clip(min=1)

    is_common = (in_work >= _FEWEST_TIMES) & (work_shares >= _COMMON_SHARE)
    has_few_blanks = _LETTERS_A_BLANK * rows["blanks"] < rows["letters"] - rows["unspaced"]
    may_be_address = has_few_blanks | (rows["symbols"] > 0)
    for number in np.flatnonzero((is_common | may_be_address | cued) & (rows["exact"] != 0)):
        row, varies = rows[number], False
        story, start, end = int(row["story"]), int(row["start"]), int(row["end"])
        if is_common[number] and stories[story].part is not None:
            same = counts.of(rows["exact"][[number]] ^ scopes[number])[0]
            varies = same < _MOSTLY_SAME * in_work[number]
        recurrences = (
            _Recurrence(in_work[number], work_shares[number], varies),
            _Recurrence(anywhere[number], all_shares[number], False),
        )
        if step := _verdict(stories[story].text[start:end], row, weights[number], recurrences):
            yield story, start, end, step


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
    if _HAS_DOT.search(line):
        address = sum(map(len, _ADDRESS.findall(unicodedata.normalize("NFKC", line))))
    if address and best_cue != _ADDRESS_SCORE:
        score, best_cue = score + _ADDRESS_SCORE, max(best_cue, _ADDRESS_SCORE)
    # "Next chapter" is sure as a line, and not in "He turned to the next chapter."
    has_more = score >= best_cue + _PUBLISHING_SCORE and weight <= score * _LETTERS_A_POINT
    is_sure = score >= _SURE_SCORE and best_cue >= _PUBLISHING_SCORE
    is_sure &= has_more or row["cue_share"] >= _MOSTLY
    recurs = any(
        r.times > 1 and _recurs_enough(line, score, best_cue, weight, r) for r in recurrences
    )
    has_address = address or best_cue == _ADDRESS_SCORE
    if not (address or is_sure or recurs):
        return None
    if _SPEECH.search(line) and not (has_address and recurs):
        return None
    if address > _MOSTLY * len(line.strip()):
        return ADDRESS
    is_title = best_cue < _ADDRESS_SCORE and _TITLE.match(line) and not _CHAPTER_END.match(line)
    if is_title or _FORMULA.search(line):
        return None
    return ADVERT if is_sure else RECURRING if recurs else None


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
    if times < _FEWEST_TIMES or share < _COMMON_SHARE:
        return False
    if _GAME_MESSAGE.match(line):
        return best_cue > SCORES["faint"] and score > _PUBLISHING_SCORE
    points = score + sum(points for pattern, points in _SIGNS if pattern.search(line))
    is_hinted = points >= (2 if best_cue > SCORES["faint"] else 3)
    if is_hinted and weight <= points * _LETTERS_A_RECURRING_POINT:
        return True
    is_long = weight >= _FEWEST_UNCUED_LETTERS
    return varies and is_long and times > _FEWEST_TIMES and share >= _UNCUED_SHARE


def notes(stories: Sequence[Story], lines: Lines) -> Iterator[Found]:
    openings = lines.rows[lines.rows["opens_note"]]
    for story, start, end in openings[["story", "start", "end"]].tolist():
        text = stories[story].text
        if _LABEL.match(text, start, end) and text[start] not in QUOTES:
            yield story, start, _end_of_note(text, start, end), NOTE


def _end_of_note(text: str, start: int, end: int) -> int:
    """A note is its line, unless it is set apart: then it runs to a break or to the story's end."""
    is_heading = _ONLY_LABEL.fullmatch(text, start, end)
    if is_heading or start == 0 or _AFTER_BREAK.search(text[max(0, start - 80) : start]):
        next_break = _BREAK.search(text, end, end + _LONGEST_NOTE)
        last = next_break.start() if next_break else len(text)
        is_apart = next_break or (start > last - start and last - end < _LONGEST_NOTE)
        if is_apart and not any(map(_SPEECH.search, text[end:last].splitlines())):
            return len(text[:last].rstrip())
    if is_heading and (paragraph := re.compile(r"\s*.+").match(text, end)):
        return end if _SPEECH.search(paragraph[0].strip()) else paragraph.end()
    return end
