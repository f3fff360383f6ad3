"""Vega-Lite charts, drawn ahead of time as SVG so that the page needs no script."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import vl_convert

from storytok.report.figures import ARC_STEPS

_WIDTH = 640
_STYLE = {
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": 400, "gridOpacity": 0.5},
    "legend": {"labelFontSize": 12, "title": None},
}
_PERCENT = {"type": "quantitative", "axis": {"format": "%"}, "title": "share of the text"}


def bars(figures: Mapping[str, float], title: str) -> str:
    rows = [{"label": label, "figure": figure} for label, figure in figures.items()]
    x = {"field": "figure", "type": "quantitative", "title": title, "axis": {"tickCount": 8}}
    return _svg(rows, "bar", {"x": x, "y": _labels("label")})


def length_histogram(bins: list[tuple[int, int, int]]) -> str:
    rows = [
        {"low": low, "high": high, "stories": stories, "zero": 0} for low, high, stories in bins
    ]
    scale = {"type": "log", "base": 2}
    x = {"field": "low", "type": "quantitative", "scale": scale, "title": "tokens in the story"}
    y = {"field": "stories", "type": "quantitative", "title": "stories"}
    encoding = {"x": x, "x2": {"field": "high"}, "y": y, "y2": {"field": "zero"}}
    return _svg(rows, {"type": "rect", "stroke": "white"}, encoding, height=180)


def value_shares(by_language: Mapping[str, Counter[str]], colours: Mapping[str, str]) -> str:
    order = {value: number for number, value in enumerate(colours)}
    rows = [
        {"lang": lang, "value": value, "share": count / counts.total(), "order": order[value]}
        for lang, counts in by_language.items()
        for value, count in (+counts).items()
    ]
    encoding = {
        "x": {"field": "share", "scale": {"domain": [0, 1], "nice": False}, **_PERCENT},
        "y": _labels("lang"),
        "color": _colour(rows, colours),
        "order": {"field": "order"},
    }
    return _svg(rows, "bar", encoding)


def moods_along_arc(steps: list[Counter[str]], colours: Mapping[str, str]) -> str:
    moods = [mood for mood in +sum(steps, Counter[str]()) if mood != "neutral"]
    rows = [
        {"place": (step + 0.5) / ARC_STEPS, "value": mood, "share": counts[mood] / counts.total()}
        for step, counts in enumerate(steps)
        for mood in moods
        if counts.total()
    ]
    x = {
        "field": "place",
        **_PERCENT,
        "title": "way through the story",
        "scale": {"domain": [0, 1]},
    }
    encoding = {"x": x, "y": {"field": "share", **_PERCENT}, "color": _colour(rows, colours)}
    return _svg(rows, {"type": "line", "point": True}, encoding, height=200)


def _labels(field: str) -> dict[str, Any]:
    return {"field": field, "type": "nominal", "sort": None, "title": None}


def _colour(rows: list[dict[str, Any]], colours: Mapping[str, str]) -> dict[str, Any]:
    present = {row["value"] for row in rows}
    values = [value for value in colours if value in present]
    scale = {"domain": values, "range": [colours[value] for value in values]}
    return {"field": "value", "type": "nominal", "scale": scale}


def _svg(rows: list[dict[str, Any]], mark: object, encoding: object, **size: int) -> str:
    """Users' words go in as data alone, which Vega escapes; never as fields or expressions."""
    spec = {"data": {"values": rows}, "mark": mark, "encoding": encoding, "config": _STYLE}
    return vl_convert.vegalite_to_svg(spec | {"width": _WIDTH, **size})
