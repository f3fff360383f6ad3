"""Punctuation by role, across scripts."""

SENTENCE_ENDS = ".!?…。！？｡．।॥؟۔።‼⁇⁈⁉"
OPENING_QUOTES = "„‚「『〝"
CLOSING_QUOTES = "」』〞〟"
# These open in one language and close in another, or do both.
TWO_WAY_QUOTES = "\"'“”‘’«»‹›＂"
QUOTES = OPENING_QUOTES + CLOSING_QUOTES + TWO_WAY_QUOTES
APOSTROPHES = "'’"
DIALOGUE_DASHES = "—–―"
