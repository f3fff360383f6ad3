"""What Project Gutenberg and Aozora Bunko add to a book."""

import re
from typing import Any

from storytok.sources.records import BadInput

_START = re.compile(
    r"\W*\*\*\* ?START OF (THE|THIS) (COPYRIGHTED )?PROJECT GUTENBERG|\*END\*? ?THE SMALL PRINT",
    re.IGNORECASE,
)
_END = re.compile(r"\s*(\*\*\* ?)?End of (the |this )?(COPYRIGHTED )?Project Gutenberg", re.I)
_CREDIT = re.compile(
    r"\s*((This )?(e-?(text|book) |file )?(was )?(produced|prepared|transcribed) (by|from) "
    r"|Note: Project Gutenberg)",
    re.IGNORECASE,
)
_HEADER_FIELD = re.compile(r"(Title|Author): *(\S.*)")
_LONGEST_CREDIT_LINES = 8

_LEGEND = "【テキスト中に現れる記号について】"
_COLOPHON = ("底本：", "底本:", "［＃本文終わり］")
_RULE = "-" * 20
_NOTE = re.compile(r"(※?)［＃([^［］]*)］")
_RUBY = re.compile(r"《[^《》]*》|｜")
_HEADING = re.compile(r"［＃[^［］]*([大中小])見出し］")


def gutenberg_body(lines: list[str], fields: dict[str, Any]) -> tuple[int, int]:
    """Return the range of `lines` between header and licence. Title and author go to `fields`."""
    start = next((n + 1 for n, line in enumerate(lines) if _START.match(line)), 0)
    if not start:
        return 0, len(lines)
    ends = [n for n in range(start, len(lines)) if _END.match(lines[n])]
    end = next((n for n in ends if "***" in lines[n]), ends[-1] if ends else len(lines))
    if any(_START.match(line) and "START OF" in line.upper() for line in lines[end:]):
        raise _several_books()
    for number in reversed(ends):  # older files say it in a sentence, just above the marker
        if number < end and sum(map(bool, lines[number:end])) <= _LONGEST_CREDIT_LINES // 2:
            end = number
    for field in filter(None, map(_HEADER_FIELD.match, lines[:start])):
        fields.setdefault(field[1].lower(), field[2].strip())
    marker_runs_on = lines[start - 1].count("***") == 1
    if marker_runs_on and start < end and lines[start].rstrip().endswith("***"):
        start += 1
    while start < end and (not lines[start].strip() or _CREDIT.match(lines[start])):
        ahead = [line.strip() for line in lines[start : min(end, start + _LONGEST_CREDIT_LINES)]]
        start += max(1, ahead.index("")) if "" in ahead else 1
    return start, end


def is_aozora(text: str) -> bool:
    """Chinese editions name their 底本 too, often at the top, and put titles in 《》."""
    return _LEGEND in text or ("\n底本：" in text and ("\n入力：" in text or "青空文庫" in text))


def strip_aozora(lines: list[str], fields: dict[str, Any]) -> tuple[dict[int, int], int]:
    """Remove legend, ruby and notes in place. Return headings' levels and the colophon's start."""
    end = next((n for n, line in enumerate(lines) if line.startswith(_COLOPHON)), len(lines))
    if any(_LEGEND in line for line in lines[end:]):
        raise _several_books()
    rules = [n for n in range(end) if lines[n].startswith(_RULE)][:2]
    legend = range(0)
    if len(rules) == 2 and any("記号について" in line for line in lines[rules[0] : rules[1]]):
        legend = range(rules[0], rules[1] + 1)
    levels = {}
    for number in range(end):
        line = "" if number in legend else lines[number]
        if heading := _HEADING.search(line):
            levels[number] = "大中小".index(heading[1]) + 1
        # Twice, since a note may quote a character that is itself a note.
        lines[number] = _NOTE.sub(_character, _NOTE.sub(_character, _RUBY.sub("", line)))
    if legend and lines[0].strip():  # title and author stand above the legend
        fields["title"] = lines[0].strip()
    return levels, end


def join_aozora(lines: list[str]) -> str:
    """Close the gaps that the legend and lines of notes have left."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _several_books() -> BadInput:
    """All that follows the first book's back matter would otherwise go with it."""
    return BadInput("several books", "it holds several books, end to end. Give each its own file.")


def _character(note: re.Match[str]) -> str:
    """A note after ※ gives the code of a character that Shift-JIS lacks. Others are layout."""
    try:
        if note[1] and (code := re.search(r"U\+([0-9A-Fa-f]{4,5})", note[2])):
            return chr(int(code[1], 16)).encode().decode()
        if note[1] and (code := re.search(r"(?<!\d)([12])-(\d\d?)-(\d\d?)", note[2])):
            plane = b"\x8f" if code[1] == "2" else b""
            return (plane + bytes(0xA0 + int(n) for n in code.groups()[1:])).decode("euc_jis_2004")
    except ValueError:
        pass
    return note[1]
