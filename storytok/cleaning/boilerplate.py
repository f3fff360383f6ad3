"""Which lines are a site's or an author's rather than the story's.

Recurring is not enough, since refrains, titles and short lines of dialogue recur too. A line goes
if its cues leave no doubt, if it has some and recurs, or if it has none but is long and comes back
in most chapters of a work, each time a little changed.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from storytok.cleaning.cues import SCORES
from storytok.cleaning.findings import ADDRESS, ADVERT, NOTE, RECURRING
from storytok.cleaning.lines import Lines
from storytok.cleaning.recurring import EVERYWHERE, Counts, candidates, scopes_of
from storytok.story import Story

_SURE_SCORE = SCORES["sure"]
_MOSTLY = 0.5
_LETTERS_A_POINT = 14  # more, and the cues are thin enough to be chance
_LETTERS_A_RECURRING_POINT = 45
_LONGEST_NOTE = 1500  # characters, for one of several paragraphs

_ADDRESS = re.compile(
    r"(?ai)(?:https?://|www\.)[!-~]+|[\w.+-]+@[\w-]+\.[\w.]+"
    r"|(?<![\w-])(?:[\w-]{1,40}\.){1,4}(?:com|net|org|info|io|cc|cn|tw|xyz|top|vip|gg|ru|jp|kr|co|tv|la|me)\b"
    r"(?:/[!-~]*)?"
)
_HAS_DOT = re.compile(r"[a-zａ-ｚ\d][.．][a-zａ-ｚ]{2}", re.IGNORECASE)
_SPEECH = re.compile(
    r"""^\W{0,3}?["“„«»‘'「『]|^\s*[—–―-]\s?\w.*[.!?…]|[.,!?…。，！？]["”“»’'」』]"""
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


def boilerplate(stories: Sequence[Story], lines: Lines, counts: Counts) -> Iterator[Found]:
    rows, weights, recurs = lines.rows, lines.weights, _recurs(stories, lines, counts)
    may_be_address = (rows["symbols"] > 0) | (
        8 * rows["blanks"] < rows["letters"] - rows["unspaced"]
    )
    is_cued = rows["score"] + SCORES["addresses"] >= _SURE_SCORE - 1
    for number in np.flatnonzero((recurs | may_be_address | is_cued) & (rows["exact"] != 0)):
        row = rows[number]
        story, start, end = int(row["story"]), int(row["start"]), int(row["end"])
        line = stories[story].text[start:end]
        if step := _verdict(line, row, weights[number], recurs[number]):
            yield story, start, end, step


def _verdict(line: str, row: np.void, weight: int, recurs: bool) -> str | None:
    score, best_cue, address = row["score"], row["best_cue"], 0
    if _HAS_DOT.search(line):
        address = sum(map(len, _ADDRESS.findall(unicodedata.normalize("NFKC", line))))
    if address and best_cue != SCORES["addresses"]:
        score, best_cue = score + SCORES["addresses"], max(best_cue, SCORES["addresses"])
    # "Next chapter" is sure as a line, and not in "He turned to the next chapter."
    is_dense = row["cue_share"] >= _MOSTLY or (
        score > best_cue + 1 and weight <= score * _LETTERS_A_POINT
    )
    is_sure = best_cue > 1 and score >= _SURE_SCORE and is_dense
    if not (address or is_sure or recurs) or _SPEECH.search(line):
        return None
    if address > _MOSTLY * len(line.strip()):
        return ADDRESS
    is_title = (
        best_cue < SCORES["addresses"] and _TITLE.match(line) and not _CHAPTER_END.match(line)
    )
    if is_title or _FORMULA.search(line):
        return None
    return ADVERT if is_sure else RECURRING if recurs else None


def _recurs(stories: Sequence[Story], lines: Lines, counts: Counts) -> NDArray[np.bool_]:
    rows, recurs = lines.rows, np.zeros(len(lines.rows), bool)
    scopes = scopes_of(stories)[rows["story"]]
    cued, uncued = candidates(stories, lines)
    cued &= lines.weights <= rows["score"] * _LETTERS_A_RECURRING_POINT

    def times(chosen: NDArray[np.bool_], scope: NDArray[np.int64]) -> NDArray[np.int64]:
        """In how many stretches half of a line's keys stand."""
        keys = lines.keys[chosen]
        found = np.sort(np.where(keys != 0, counts.of(keys ^ scope[:, None]), 0))
        return found[np.arange(len(keys)), -((np.count_nonzero(keys, axis=1) + 1) // 2)]

    score, best = rows["score"][cued], rows["best_cue"][cued]
    is_clear = (best > 1) & (score >= 4)
    for scope in (scopes[cued], np.full(len(score), EVERYWHERE)):
        share = np.where(is_clear, 0.0002, np.where(best > 1, 0.02, 0.1))
        fewest = np.maximum(np.where(is_clear, 2, 3), share * counts.of(scope))
        recurs[cued] |= (times(cued, scope) >= fewest) & ((best > 1) | (score >= 3))

    scope = scopes[uncued]
    like, same = times(uncued, scope), counts.of(rows["exact"][uncued] ^ scope)
    is_common = like >= np.maximum(4, counts.of(scope) / 2)
    recurs[uncued] = is_common & (2 * same <= like) & (rows["symbols"][uncued] == 0)
    return recurs


def notes(stories: Sequence[Story], lines: Lines) -> Iterator[Found]:
    for story, start, end in lines.rows[lines.rows["opens_note"]][
        ["story", "start", "end"]
    ].tolist():
        text = stories[story].text
        if _LABEL.match(text, start, end) and not _SPEECH.match(text[start : start + 4]):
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
