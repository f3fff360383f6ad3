"""Keeping users' text from steering a terminal."""

_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey; newlines and tabs stay."""
    return text.translate(_ESCAPES)
