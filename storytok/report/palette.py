"""One colour for each value, the same in charts and in stories."""

from itertools import cycle

from storytok.controls import Controls
from storytok.kinds import OPENING_VALUES
from storytok.report.figures import UNTAGGED

_QUIET = "#d5d9df"
WHEEL = "#2f6db5 #c8402f #2e8b57 #8a56b5 #c77700 #0f8b8d #b5487f #6b7a1e #7a5c3e #4f5fd0".split()
_MOODS = {"happy": "#e0a800", "sad": "#3b7dd8", "tense": "#d9483b", "mysterious": "#8a56b5"}
_MOODS |= {"neutral": "#9aa3b0", "open": "#9aa3b0"}


def colours(controls: Controls, kind: str) -> dict[str, str]:
    resting = OPENING_VALUES.get(kind, UNTAGGED)
    values = [value for value in controls[kind] if value != resting]
    chosen = dict(zip(values, cycle(WHEEL))) | {resting: _QUIET}
    if kind == "character" and "speaker" in chosen:
        chosen["speaker"] = "#6b7280"
    if kind in ("emotion", "mood", "ending"):
        chosen |= {mood: colour for mood, colour in _MOODS.items() if mood in values}
    return chosen
