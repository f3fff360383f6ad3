"""Abbreviations whose full stop ends no sentence."""

# Titles, which stand before a name. With the language unknown, all of them count.
TITLES = (
    *("mr", "mrs", "ms", "dr", "st", "mt", "prof", "capt", "col", "gen", "rev", "lt", "sgt", "vs"),
    *("mme", "mlle", "mm", "sr", "sra", "srta", "dra", "hr", "fr"),
)
# Where only tokens are at hand, a word with a capital and at most this many letters counts.
LONGEST_GUESSED_TITLE = 3

_BY_LANGUAGE = {
    "da": "hr fr frk dr prof",
    "de": "dr v st",
    "en": "mr mrs ms dr prof capt col lt sgt rev st mme mlle mdlle",
    "es": "d sr sra srta dr ud vd",
    "fi": "hra rva tri prof",
    "fr": "m mme mlle dr",
    "is": "hr sr dr",
    "it": "sig dott prof avv ing",
    "nl": "dhr mevr mr dr prof",
    "no": "hr fr frk dr prof",
    "pl": "p dr prof ks",
    "pt": "d sr snr sra dr v",
    "sv": "hr dr prof",
    "tr": "dr prof sn",
}


def abbreviations(lang: str) -> list[str]:
    """Return a language's own, in lower case and without the stop."""
    return _BY_LANGUAGE.get(lang, "").split()
