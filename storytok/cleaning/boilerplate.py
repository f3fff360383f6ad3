"""Which lines are a site's or an author's rather than the story's.

Recurring is not enough, since refrains, titles and short lines of dialogue recur too. A line goes
if its cues leave no doubt, if it has some and recurs, or if it has none but is long and comes back
in many chapters of a work, a little changed. Words of narration or of a game count against cues.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.cleaning.cues import SCORES
from storytok.cleaning.findings import ADDRESS, ADVERT, RECURRING, WATERMARK
from storytok.cleaning.lines import LONGEST, Lines, measure
from storytok.cleaning.recurring import (
    ANY_PLEA,
    EVERYWHERE,
    Counts,
    is_cued,
    is_thick_with_cues,
    scopes_of,
)
from storytok.story import Story
from storytok.text import marks

_PUBLISHING_SCORE, _ADDRESS_SCORE, _SURE_SCORE = map(
    SCORES.__getitem__, ("publishing", "addresses", "sure")
)
_MUCH, _MOSTLY, _NEARLY_ALL = 0.35, 0.5, 0.8
# With more letters to a point of its score, a line's cues are thin enough to be chance.
_LETTERS_A_POINT, _LETTERS_A_RECURRING_POINT = 8, 20
_FEWEST_TIMES, _FEWEST_UNCUED_LETTERS, _FEWEST_STORY_LETTERS = 3, 36, 18
_STORY_WORD_SCORE = 3  # taken off a line's score for each
# Points for a chapter's first or last line, for a work that pleads often, and enough to go.
_EDGE_POINTS, _HABIT_POINTS, _SUSPECT_POINTS = 2, 2, 9
_SHORTEST_CHAPTER = 1500  # characters
# In how many of the chapters a line must stand, with clear cues, one cue, hints, and none.
_CLEAR_SHARE, _DOUBTFUL_SHARE, _COMMON_SHARE, _UNCUED_SHARE = 0.0002, 0.02, 0.25, 0.5
_MANY_TIMES, _TURN_SHARE = 6, 0.1

_ADDRESS = re.compile(
    r"(?ai)(?:https?://|www\.)[!-~]+|[\w.+-]+@[\w-]+\.[\w.]+"
    r"|(?<![\w-])(?:[\w-]{1,40}[.。点點]){1,4}(?:com|net|org|info|io|cc|cn|tw|xyz|top|vip|gg|ru|jp|kr|co|tv|la|me)\b"
    r"(?:/[!-~]*)?|(?<!\w)/?r/\w{3,}"
)
# What adverts look like, whatever their words.
_SIGNS = (
    (re.compile(r"[|<>@#$€£¥%/=→←★☆⭐♥❤►▶☛®™\U0001f300-\U0001faff]"), 2),
    (
        re.compile(r"[©ⓒ]|\w\(\);|\d{3}[ -]?\d{3}[ -]?\d{2}"),
        3,
    ),  # a script's remains, a number to call
    (re.compile(r"(?<!\bM)(?<!\bMa)[a-z][A-Z][a-z]|[a-z]\d+[a-z]"), 2),  # BookHaven, n0vel
    (re.compile(r"[一-鿿]\W?[A-Za-z]{3}|[A-Za-z]{3}\W?[一-鿿]"), 2),
    (re.compile(r"(?i)[?？]\s?\w|\byou\b|你"), 1),  # "Tired? Try this", said to the reader
    (re.compile(r"[!！~～]|\w$"), 1),
)
# "[Level up!]" is story in its genre, and so is a dossier's "[Source]: ...".
_GAME_MESSAGE = re.compile(r"\W*[\[【](?:[^\]】]*[\]】][:：])?")
_LOGGED = re.compile(r"<[^\s<>]+> \w|\[\d\d?:\d\d[^\]]*\] ?\S+:|(?:From|To|C[Cc]): .*@")
_LABEL = re.compile(r"\s*\w+(?: \w+)?(?<![一-鿿]{6})(?:: |：)[^“「\"\n]")
_SENTENCE = re.compile(
    r"\s*(?:[(（【\[][^()（）【】\[\]]+[)）】\]]"
    r"|(?:[^.!?。！？(（【\[]|[.。](?=[a-zａ-ｚɢ-ʟᴀ-ᴢ𝐀-𝚣]))+(?:[.!?。！？]+[”」\"]?)?)"
)
SPEECH = re.compile(
    r"""[.,!?…。，！？—]\s?["”“»«’'」』]|["”“»«’'」』][,.。，]|^\W*["“„«»‘'「『][^"”“»«」』]*\W*$"""
    r"|^\s*[—–―-]\s?\w.*[.!?…]|^[—―] ?[^\W\d][^—―]*$"  # or an epigraph's source
)
_QUOTE = re.compile(f"[{''.join(sorted(set(marks.QUOTES) - set(marks.APOSTROPHES + '‘‚')))}]")
_STOPS = tuple(marks.SENTENCE_ENDS + "~～")
_TITLE = re.compile(
    r"(?i)\W*(?:第[\d\s〇零一二三四五六七八九十百千两]+[章回节節卷話话]|제\s?\d+\s?[장화]"
    r"|番外|\d{1,4}[.、] ?[^\W\d][^.!?。！]*$"
    r"|(?:episode|part|book|vol(?:ume|\.)?|arc|act) [\w-]+(?:$|[:,]| [–—-])"
    r"|(?:[\w.]+\s+){0,3}?(?:chap|cap[ií]t|kapit|глава|chương|bab|rozdział|bölüm|hoofdstuk)\w*"
    r"\.?(?:\.?$|\s+[\w-]+\s*(?:$|[.:：–—-])|\s+(?:\d+|[ivxlc]+)\b))"
)
_NO_TITLE = re.compile(r"(?i)\W*(?:end of|fin d|fim d|ende d|конец|\w+ \d+ (?:is|will|has) )")
# The storyteller's formulas of Chinese novels.
_FORMULA = re.compile("下[回文卷]|分解|[诗詩词詞][曰云]|[为為][证證]")

Found = tuple[int, int, int, str]  # story, start, end, step


class _Recurrence(NamedTuple):
    """In how many stretches lines like this one stand, and as a share of the chances."""

    times: int
    share: float
    varies: bool = False  # whether it is seldom the same to the letter
    is_close: bool = False  # whether the others are all but the same


def boilerplate(stories: Sequence[Story], lines: Lines, counts: Counts) -> Iterator[Found]:
    rows, weights, cued = lines.rows, lines.weights, is_cued(lines)
    scopes = scopes_of(stories)[rows["story"]]
    chances = counts.of(scopes).clip(min=1)
    is_hinted = rows["best_cue"] > SCORES["faint"]
    is_hinted &= weights <= rows["score"] * _LETTERS_A_RECURRING_POINT
    is_edge = _is_edge(stories, lines)
    faintly, loosely, closely = _times(lines.keys, scopes, counts)
    # The more a line looks like an advert, the less it need look like the others.
    in_chapter = np.array([story.part is not None for story in stories], bool)[rows["story"]]
    is_hinted &= rows["score"] > _STORY_WORD_SCORE * rows["story_words"]
    is_odd = in_chapter & (rows["story_words"] == 0)
    is_odd &= is_hinted | is_edge | (weights <= rows["score"] * _LETTERS_A_RECURRING_POINT)
    in_work = np.select([is_odd, is_hinted], [faintly, loosely], closely)
    anywhere = np.zeros_like(in_work)
    anywhere[cued] = _times(lines.keys[cued], np.int64(EVERYWHERE), counts)[1]
    work_shares = in_work / chances
    all_shares = anywhere / counts.of(np.array([EVERYWHERE])).clip(min=1)

    # Those who plead in most chapters may never use the same words twice.
    thick = np.flatnonzero(is_thick_with_cues(lines))
    pleas = counts.of(scopes[thick] ^ ANY_PLEA)
    suspicion = _EDGE_POINTS * is_edge
    suspicion[thick[pleas >= np.maximum(_FEWEST_TIMES, _UNCUED_SHARE * chances[thick])]] += (
        _HABIT_POINTS
    )

    is_close = (closely > _FEWEST_TIMES) & (closely >= _UNCUED_SHARE * chances)
    is_common = (in_work > 1) & _is_common(in_work, work_shares) & (rows["exact"] != 0)
    varies = is_common & in_chapter
    varies[varies] = counts.of((rows["exact"] ^ scopes)[varies]) < _NEARLY_ALL * in_work[varies]
    for number in np.flatnonzero(is_common | rows["has_dot"] | cued):
        row = rows[number]
        story, start, end = int(row["story"]), int(row["start"]), int(row["end"])
        recurrences = (
            _Recurrence(in_work[number], work_shares[number], varies[number], is_close[number]),
            _Recurrence(anywhere[number], all_shares[number]),
        )
        line = stories[story].text[start:end]
        step = row["exact"] and _verdict(line, row, weights[number], recurrences, suspicion[number])
        may_hold_story = (row["has_dot"] or row["best_cue"] >= _ADDRESS_SCORE) and (
            in_work[number] < 2 or not step or _TITLE.match(line)
        )
        spans = _watermarks(line) if may_hold_story else []
        if (spans or step) and not _is_logged(stories[story].text, start, end):
            yield from ((story, start + first, start + last, WATERMARK) for first, last in spans)
            if step and not spans:
                yield story, start, end, step


def _is_common(times: Any, share: Any) -> Any:
    """For numbers or arrays. In a long work, adverts that take turns have a small share each."""
    return (share >= _COMMON_SHARE) | ((times >= _MANY_TIMES) & (share >= _TURN_SHARE))


def _is_edge(stories: Sequence[Story], lines: Lines) -> NDArray[np.bool_]:
    """Whether each line opens or closes a chapter, which is where sites and authors speak."""
    numbers = lines.rows["story"]
    is_first = np.diff(numbers, prepend=-1) != 0
    is_long = np.array([len(story.text) >= _SHORTEST_CHAPTER for story in stories], bool)
    return np.asarray((is_first | np.roll(is_first, -1)) & is_long[numbers])


def _is_logged(text: str, start: int, end: int) -> bool:
    """Whether a line is a turn in a chat, a mail's header, or a row of a status box."""
    if _LOGGED.match(text, start, end):
        return True
    label = _LABEL.match(text, start, end)
    if not label or measure([label[0]]).rows["score"].sum() >= _PUBLISHING_SCORE:
        return False
    before = text[max(0, start - LONGEST) : start].rstrip().rpartition("\n")[2]
    return bool(_LABEL.match(before) or _LABEL.match(text[end : end + LONGEST].lstrip()))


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
        elif _TITLE.match(sentence[0]) or (is_quoted and row["score"] < _PUBLISHING_SCORE):
            story_letters += _FEWEST_STORY_LETTERS
        elif row["best_cue"] <= SCORES["faint"] or row["story_words"]:
            story_letters += weight
    return spans if story_letters >= _FEWEST_STORY_LETTERS else []


def _times(
    keys: NDArray[np.int64], scopes: NDArray[np.int64] | np.int64, counts: Counts
) -> NDArray[np.int64]:
    """Return in how many stretches one of each line's keys stands, a third, and two thirds."""
    found = np.sort(counts.of(keys ^ np.reshape(scopes, (-1, 1))))
    third = found.shape[1] // 3
    return np.stack([found[:, -1], found[:, -third], found[:, -2 * third]])


def _verdict(
    line: str, row: np.void, weight: int, recurrences: Iterable[_Recurrence], suspicion: int = 0
) -> str | None:
    score, best_cue, address = int(row["score"]), int(row["best_cue"]), 0
    if row["has_dot"] or row["symbols"]:
        address = sum(map(len, _ADDRESS.findall(unicodedata.normalize("NFKC", line))))
    if address and best_cue != _ADDRESS_SCORE:
        score, best_cue = score + _ADDRESS_SCORE, max(best_cue, _ADDRESS_SCORE)
    if best_cue < _ADDRESS_SCORE:
        score -= _STORY_WORD_SCORE * int(row["story_words"])
    is_sure = best_cue >= _PUBLISHING_SCORE and _is_sure(
        line, score, best_cue, weight, row["cue_share"]
    )
    recurs = any(
        r.times > 1 and _recurs_enough(line, score, best_cue, weight, r, suspicion)
        for r in recurrences
    )
    if suspicion and not recurs and score >= max(_PUBLISHING_SCORE, best_cue + 1):
        points = score + _signs(line) + suspicion
        is_sure |= points >= max(_SUSPECT_POINTS, weight / _LETTERS_A_POINT)
    has_address = address or best_cue == _ADDRESS_SCORE
    if not (address or is_sure or recurs):
        return None
    is_quoted = _QUOTE.match(line) and (row["story_words"] or _QUOTE.match(line.rstrip()[-1]))
    is_clear = has_address or (score >= _ADDRESS_SCORE and not is_quoted)
    if SPEECH.search(line) and not (is_clear and recurs):
        return None
    if address > _MOSTLY * len(line.strip()):
        return ADDRESS
    is_title = best_cue < _ADDRESS_SCORE and _TITLE.match(line) and not _NO_TITLE.match(line)
    if is_title or _FORMULA.search(line):
        return None
    return ADVERT if is_sure else RECURRING if recurs else None


def _signs(line: str) -> int:
    return sum(points for pattern, points in _SIGNS if pattern.search(line))


def _is_sure(line: str, score: int, best_cue: int, weight: int, cue_share: float) -> bool:
    """A cue is sure as a line, and not in "He turned to the next chapter"."""
    if score >= max(_SURE_SCORE, best_cue + _PUBLISHING_SCORE, weight / _LETTERS_A_POINT):
        return best_cue < _SURE_SCORE or cue_share >= _MUCH
    is_sentence = line.rstrip().endswith((".", "。"))
    return score >= _ADDRESS_SCORE and cue_share >= (_NEARLY_ALL if is_sentence else _MOSTLY)


def _recurs_enough(
    line: str, score: int, best_cue: int, weight: int, recurrence: _Recurrence, suspicion: int
) -> bool:
    """The stronger a line's cues, the less often it need recur."""
    times, share, varies, is_close = recurrence
    is_cued = score >= (_PUBLISHING_SCORE if best_cue >= _PUBLISHING_SCORE else _ADDRESS_SCORE)
    if is_cued and weight <= score * _LETTERS_A_RECURRING_POINT:
        if score >= 2 * _PUBLISHING_SCORE:
            return share >= _CLEAR_SHARE
        if times >= _FEWEST_TIMES and share >= _DOUBTFUL_SHARE:
            return True
    if not _is_common(times, share):
        return False
    points = score + _signs(line)
    # A refrain does not vary, and a heading has no stop.
    if points and varies and weight >= _FEWEST_STORY_LETTERS:
        points += 1 + suspicion * line.rstrip().endswith(_STOPS)
    enough = 2 if best_cue > SCORES["faint"] else 3
    if message := _GAME_MESSAGE.match(line):
        points, enough = score, _ADDRESS_SCORE if message[0][-1] in ":：" else enough + 1
    if times < _FEWEST_TIMES:
        enough += _PUBLISHING_SCORE // 2
    if points >= enough and weight <= points * _LETTERS_A_RECURRING_POINT:
        return True
    is_long = weight >= _FEWEST_UNCUED_LETTERS and not message and score >= 0
    return varies and is_long and is_close
