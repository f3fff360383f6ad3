"""The chat template: a tokenizer's tables, and then `chat_template.jinja`."""

import json
import math
from collections.abc import Sequence
from importlib import resources
from itertools import pairwise
from typing import Any

from storytok.controls import Controls
from storytok.kinds import LENGTHS, OPENING_VALUES
from storytok.text.scripts import UNSPACED_LETTERS
from storytok.tokenizer.brief_ids import BriefIds

OPENING = "{%- set controls = "  # how each of our templates begins


def chat_template(controls: Controls, briefs: BriefIds | None, pieces: Sequence[bytes]) -> str:
    # The fewest words that `length_value` gives each value for.
    fewest = [0, *(math.isqrt(low * high) + 1 for low, high in pairwise(LENGTHS))]
    tables: dict[str, Any] = {
        "controls": {
            kind: {value: controls.by_id[id].spelling for value, id in values.items()}
            for kind, values in controls.items()
        },
        "typed": {one.spelling[1:-1]: [one.kind, one.value] for one in controls.by_id.values()},
        "opening": OPENING_VALUES,
        "whole_story": list(briefs.kinds) if briefs else [],
        "fields": list(briefs.fields) if briefs else [],
        "lengths": list(zip(fewest, map(str, LENGTHS), strict=True)) if briefs else [],
        "unspaced": [(chr(first), chr(last + 1)) for first, last in UNSPACED_LETTERS],
        "joined_to_space": dict.fromkeys(_joined_to_space(pieces) if controls else (), 1),
    }
    head = [
        f"{{%- set {name} = {json.dumps(table, ensure_ascii=False)} %}}\n"
        for name, table in tables.items()
    ]
    body = resources.files(__package__).joinpath("chat_template.jinja").read_text(encoding="utf-8")
    return "".join([*head, body])


def controls_in(template: str) -> list[tuple[str, str, str]]:
    """Return the kind, value and spelling of each control that one of our templates lists."""
    table, _ = json.JSONDecoder().raw_decode(template, len(OPENING))
    return [(kind, *pair) for kind, values in table.items() for pair in values.items()]


def _joined_to_space(pieces: Sequence[bytes]) -> list[str]:
    """Return the characters that follow the space in some piece that starts with one."""
    starts = {piece[1:5] for piece in pieces if piece.startswith(b" ")}
    return sorted({start.decode(errors="ignore")[:1].strip() for start in starts} - {""})
