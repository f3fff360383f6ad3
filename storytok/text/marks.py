"""Punctuation by role, across scripts.

Stored ids, a tokenizer's pieces and a saved loader's order depend on these sets. So a set is
never changed for one user's sake: that user adds to it, or takes from it, where it is used.
"""

FULL_STOP = "."
ELLIPSIS = "…"
EXCLAMATIONS = "!?"
WIDE_SENTENCE_ENDS = "。！？｡"  # these need no space after them
WIDE_FULL_STOP = "．"  # ends a sentence, but also stands in numbers
SENTENCE_ENDS = (
    FULL_STOP + EXCLAMATIONS + ELLIPSIS + WIDE_SENTENCE_ENDS + WIDE_FULL_STOP + "।॥؟۔።‼⁇⁈⁉"
)

NARROW_COMMAS = ",;،"
WIDE_COMMAS = "，、；"
COMMAS = NARROW_COMMAS + WIDE_COMMAS
COLONS = ":："

OPENING_QUOTES = "„‚「『〝"
CLOSING_QUOTES = "」』〞〟"
# These open in one language and close in another, or do both.
TWO_WAY_QUOTES = "\"'“”‘’«»‹›＂"
QUOTES = OPENING_QUOTES + CLOSING_QUOTES + TWO_WAY_QUOTES
STRAIGHT_QUOTES = '"＂'
# The two-way marks that have one role in Chinese and Japanese.
WIDE_OPENING_QUOTES = "“‘"
WIDE_CLOSING_QUOTES = "”’"
APOSTROPHES = "'’"

CLOSING_BRACKETS = ")]）】》"
EMPHASIS = "_*"  # in plain text
HYPHEN = "-"
DIALOGUE_DASHES = "—–―"

LINE_BREAKS = "\n\u2028\u2029"
NO_BREAK_SPACES = "\xa0\u202f"
