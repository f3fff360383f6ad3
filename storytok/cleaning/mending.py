"""Restoring text that was garbled on its way: mojibake, stray HTML and spaced punctuation."""

import difflib
import html
import re
from collections.abc import Iterator

from storytok.edits import Edit, substitute
from storytok.story import Story

_BLOCK_TAGS = "p|div|h[1-6]|blockquote|li|ul|ol|tr|table|pre|center|hr|section|article|body|html"
_INLINE_TAGS = "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|img|td|th|cite|code|del|ins|q|wbr"
# Only names that HTML has, and attributes with values: "<sad>" and "a <b or c> d" are text.
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>"""
_COMMENT = r"<!--(?:(?!<!--).)*?-->"
_HTML = (
    rf"(?is){_COMMENT}|<(?P<code>script|style)\b[^<>]*>(?:(?!<(?P=code)).)*?</(?P=code)>"
    rf"|(?P<block>(?:</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}(?:\s|{_COMMENT})*)+)"
    rf"|(?P<br><br{_ATTRIBUTES}\n?)"
    rf"|</?(?:{_INLINE_TAGS}){_ATTRIBUTES}|(?P<entity>&#?\w{{1,32}};)"
)

# cp1252 has no character for the last byte of ”, so TinyStories and others lost it.
_CUT_QUOTE = "â€(?![\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ])\ufffd?"
# Its dashes were garbled, and then had their quotation marks straightened.
_STRAIGHTENED_DASH = r'(?<=[\w ])â€"(?=[\w ])'
_NON_ASCII_RUN = r"[^\0-\x7f]+"
_LONGEST_DIFF = 2000

_SPACED_STOP = r"[^\W\d] [.,](?: |$)"
_SPACING = (
    (r" ?<newline> ?", "\n"),
    (r"`` ?", '"'),
    (r" ?''", '"'),
    (r"(?<=\w) (?=(?i:n['’]t|['’](?:s|m|d|ll|re|ve))\b)", ""),
    (r"(?<=\w) ’ (?=(?i:s|t|m|d|ll|re|ve)\b)", "’"),
    (r"(?i)(?<=\b(?:gon|wan)) (?=na\b)|(?<=\bgot) (?=ta\b)", ""),
    (r"(?<=\S) (?=[.,!?;:%)\]”…])|(?<=[(\[“‘]) |(?<=\$) (?=\d)", ""),
    (r"\* ([^*\n]{1,200}?) \*", r"*\1*"),
)


def html_edits(text: str) -> list[Edit]:
    def plain(match: re.Match[str]) -> str:
        if match["entity"]:
            return html.unescape(match[0]).replace("\r", "\n")
        return "\n\n" if match["block"] else "\n" if match["br"] else ""

    edits = (Edit(*match.span(), plain(match)) for match in re.finditer(_HTML, text))
    return [edit for edit in edits if edit.new != text[edit.start : edit.end]]


def without_mojibake(line: str) -> str:
    from ftfy import badness, fix_encoding

    def mended(run: re.Match[str]) -> str:
        return fix_encoding(run[0]) if badness.is_bad(run[0]) else run[0]

    if "â€" not in line and not badness.is_bad(line):
        return line
    line = re.sub(_CUT_QUOTE, "â€\x9d", re.sub(_STRAIGHTENED_DASH, "â€”", line))
    # A line that mixes garbled and sound marks is mended run by run.
    return re.sub(_NON_ASCII_RUN, mended, fix_encoding(line))


def differences(old: str, new: str, offset: int) -> Iterator[Edit]:
    """Yield small edits that turn `old` into `new`, so that tags between them stay in place."""
    old_words, new_words = (re.findall(r"[ -~]+|[^ -~]+", text) for text in (old, new))
    if len(old_words) > _LONGEST_DIFF and len(old_words) != len(new_words):
        yield Edit(offset, offset + len(old), new)
        return
    steps = [("replace", n, n + 1, n, n + 1) for n in range(len(old_words))]
    if len(old_words) != len(new_words):
        steps = [*difflib.SequenceMatcher(None, old_words, new_words).get_opcodes()]
    for _, old_start, old_end, new_start, new_end in steps:
        before, after = "".join(old_words[old_start:old_end]), "".join(new_words[new_start:new_end])
        if before != after:
            yield Edit(offset, offset + len(before), after)
        offset += len(before)


def is_tokenized(text: str) -> bool:
    """Whether most full stops and commas stand apart from their words, as in WritingPrompts."""
    opening = text[:600]
    if " ." not in opening and " ," not in opening and "<newline>" not in opening:
        return False
    spaced = len(re.findall(_SPACED_STOP, opening))
    is_marked = "<newline>" in opening or "`` " in opening
    return spaced + 2 * is_marked > max(1, 2 * len(re.findall(r"[^\W\d][.,] ", opening)))


def detokenized(story: Story) -> Story:
    for pattern, new in _SPACING:
        story = substitute(pattern, new, story)
    return story
