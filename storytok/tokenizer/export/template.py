"""The chat template: a tokenizer's tables, and then `chat_template.jinja`."""

import json
import math
import sys
from collections.abc import Sequence
from importlib import resources
from itertools import pairwise
from typing import Any

from storytok.controls import Controls
from storytok.kinds import LENGTHS, OPENING_VALUES
from storytok.text.marks import COMMAS, QUOTES, SENTENCE_ENDS
from storytok.text.scripts import UNSPACED_LETTERS
from storytok.tokenizer.brief_ids import BriefIds

OPENING = "{%- set controls = "  # how each of our templates begins
_BEFORE_QUOTES = " " + SENTENCE_ENDS + COMMAS


def chat_template(controls: Controls, briefs: BriefIds | None, pieces: Sequence[bytes]) -> str:
    # The fewest words that `length_value` gives each value for.
    fewest = [0, *(math.isqrt(low * high) + 1 for low, high in pairwise(LENGTHS))]
    joined = _joined(pieces if controls else ())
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
        "unspaced": [
            (chr(first), chr(last) + chr(sys.maxunicode)) for first, last in UNSPACED_LETTERS
        ],
        "joined": joined,
        "tails": sorted(joined, key=len, reverse=True),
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


def _joined(pieces: Sequence[bytes]) -> dict[str, dict[str, int]]:
    """For each tail of a text that a piece may join to the next, return what can come next.

    That is a space before a word, or marks before a quotation mark, as in `."`.
    """
    joined: dict[str, dict[str, int]] = {" ": {}}
    for piece in sorted(piece.decode(errors="ignore") for piece in pieces):
        if piece.startswith(" ") and piece[1:2].strip():
            joined[" "][piece[1]] = 1
        if piece[:-1].strip() and piece[-1] in QUOTES and not piece[:-1].strip(_BEFORE_QUOTES):
            joined.setdefault(piece[:-1], {})[piece[-1]] = 1
    return joined
