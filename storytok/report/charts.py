"""Charts as plain SVG, so that the page needs no script. `Markup` escapes users' words."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle

from markupsafe import Markup

from storytok.report.figures import ARC_STEPS
from storytok.report.palette import WHEEL

_LEFT, _WIDTH, _TOP, _BELOW = 64, 620, 10, 44  # around and of the plot, in pixels
_BAR_STEP, _BAR_HEIGHT, _PLOT_HEIGHT = 22, 18, 180
_PANELS_A_ROW = 2
_BLUE = WHEEL[0]

Ticks = list[tuple[float, str]]  # a share of the axis, and its label
_PERCENTS: Ticks = [(step / 5, f"{step / 5:.0%}") for step in range(6)]


def bars(figures: Mapping[str, float], title: str) -> Markup:
    top, ticks = _scale(max(figures.values()), "g")
    stacks = {label: [(figure / top, _BLUE, f"{figure:.2f}")] for label, figure in figures.items()}
    return _stacked_bars(stacks, ticks, title)


def value_shares(by_language: Mapping[str, Counter[str]], colours: Mapping[str, str]) -> Markup:
    stacks = {
        lang: [
            (share := counts[value] / counts.total(), colour, f"{value}: {share:.1%}")
            for value, colour in colours.items()
            if counts[value]
        ]
        for lang, counts in by_language.items()
    }
    present = +sum(by_language.values(), Counter[str]())
    return _stacked_bars(stacks, _PERCENTS, "share of the text") + _legend(colours, present)


def length_histogram(bins: list[tuple[int, int, int]]) -> Markup:
    first, last = math.floor(math.log2(bins[0][0])), math.ceil(math.log2(bins[-1][1]))
    top, y_ticks = _scale(max(stories for *_, stories in bins), ",.10g")
    shapes = []
    for low, high, stories in bins:
        left, right = ((math.log2(edge) - first) / (last - first) for edge in (low, high))
        height, tip = _PLOT_HEIGHT * stories / top, f"{low:,} to {high - 1:,}: {stories:,}"
        shapes.append(_rect(left, right - left, _PLOT_HEIGHT - height, height, _BLUE, tip))
    return _chart(shapes, _powers(first, last), y_ticks, "stories by their tokens")


def moods_along_arc(steps: list[Counter[str]], colours: Mapping[str, str]) -> Markup:
    curves = {
        mood: [((n + 0.5) / ARC_STEPS, c[mood] / c.total()) for n, c in enumerate(steps) if +c]
        for mood in +sum(steps, Counter[str]())
        if mood != "neutral"
    }
    top, y_ticks = _scale(max((y for curve in curves.values() for _, y in curve), default=1), ".0%")
    shapes = [
        _curve([(x, y / top) for x, y in curve], colours[mood]) for mood, curve in curves.items()
    ]
    title = "share of the text, by the way through the story"
    return _chart(shapes, _PERCENTS, y_ticks, title) + _legend(colours, curves)


def curves_by_size(panels: Mapping[str, Mapping[str, list[tuple[int, float]]]], what: str) -> str:
    """Return a whole SVG file. Each panel has the same named curves, over a logarithmic axis."""
    points = [point for curves in panels.values() for one in curves.values() for point in one]
    first, last = int(math.log2(min(points)[0])), int(math.log2(max(points)[0])) + 1
    x_ticks, (top, y_ticks) = _powers(first, last), _scale(max(y for _, y in points), "g")
    colours = dict(zip(next(iter(panels.values())), cycle(WHEEL)))
    key = Markup('<text x="{}" y="{}" fill="{}">{}</text>')
    parts = [key.format(_LEFT, n * _BAR_STEP, colours[k], k) for n, k in enumerate(colours, 1)]
    width, height = _WIDTH + 2 * _LEFT, _PLOT_HEIGHT + _TOP + _BELOW
    below_keys = (len(colours) + 1) * _BAR_STEP
    for number, (title, curves) in enumerate(panels.items()):
        shapes = []
        for name, curve in curves.items():
            shares = [((math.log2(x) - first) / (last - first), y / top) for x, y in sorted(curve)]
            shapes += [_curve(shares, colours[name])]
            shapes += [_curve([point, point], colours[name], width=8) for point in shares]
        row, column = divmod(number, _PANELS_A_ROW)
        chart = _chart(shapes, x_ticks, y_ticks, f"{title}: {what}")
        panel = Markup('<svg x="{}" y="{}" width="{}" height="{}">{}</svg>')
        parts.append(panel.format(column * width, below_keys + row * height, width, height, chart))
    size = _PANELS_A_ROW * width, below_keys + math.ceil(len(panels) / _PANELS_A_ROW) * height
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" '
        'font-size="14"><rect width="100%" height="100%" fill="#fff"/>{}</svg>'
    ).format(*size, Markup().join(parts))


def _powers(first: int, last: int) -> Ticks:
    powers = range(first, last + 1, 1 + (last - first) // 12)
    return [((power - first) / (last - first), f"{2**power:,}") for power in powers]


def _scale(largest: float, spec: str) -> tuple[float, Ticks]:
    """Return a round end for an axis, and its ticks: 0.93 -> 1, with a tick every 0.2."""
    unit = 10 ** math.floor(math.log10(largest / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if largest <= 6 * unit * times)
    count = math.ceil(largest / step)
    return count * step, [(n / count, format(n * step, spec)) for n in range(count + 1)]


def _stacked_bars(
    stacks: Mapping[str, list[tuple[float, str, str]]], ticks: Ticks, title: str
) -> Markup:
    shapes = []
    for row, (label, parts) in enumerate(stacks.items()):
        left, top = 0.0, row * _BAR_STEP
        shapes.append(_text(-6, top + _BAR_HEIGHT / 2, label, "end"))
        for share, colour, tip in parts:
            shapes.append(_rect(left, share, top, _BAR_HEIGHT, colour, tip))
            left += share
    return _chart(shapes, ticks, [], title, height=len(stacks) * _BAR_STEP)


def _chart(
    shapes: list[Markup], x_ticks: Ticks, y_ticks: Ticks, title: str, height: int = _PLOT_HEIGHT
) -> Markup:
    box = f"{-_LEFT} {-_TOP} {_WIDTH + 2 * _LEFT} {height + _TOP + _BELOW}"
    caption = _text(_WIDTH / 2, height + _BELOW - 10, title, "middle")
    content = Markup().join([*_axes(x_ticks, y_ticks, height), *shapes, caption])
    return Markup('<svg role="img" aria-label="{}" viewBox="{}">{}</svg>').format(
        title, box, content
    )


def _axes(x_ticks: Ticks, y_ticks: Ticks, height: int) -> Iterator[Markup]:
    line = Markup('<path d="M{:.1f} {:.1f}{}" stroke="#e2e5ea"/>')
    for share, label in x_ticks:
        yield line.format(share * _WIDTH, 0, f"v{height}")
        yield _text(share * _WIDTH, height + 12, label, "middle")
    for share, label in y_ticks:
        yield line.format(0, (1 - share) * height, f"h{_WIDTH}")
        yield _text(-6, (1 - share) * height, label, "end")


def _curve(shares: list[tuple[float, float]], colour: str, width: float = 2.5) -> Markup:
    points = " ".join(f"{x * _WIDTH:.1f},{(1 - y) * _PLOT_HEIGHT:.1f}" for x, y in shares)
    return Markup(
        '<polyline points="{}" stroke="{}" stroke-width="{}" stroke-linecap="round" fill="none"/>'
    ).format(points, colour, width)


def _rect(left: float, width: float, top: float, height: float, colour: str, tip: str) -> Markup:
    return Markup(
        '<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" stroke="#fff" '
        'stroke-width=".5"><title>{}</title></rect>'
    ).format(left * _WIDTH, top, width * _WIDTH, height, colour, tip)


def _text(x: float, y: float, words: str, anchor: str) -> Markup:
    return Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>').format(
        x, y, anchor, words
    )


def _legend(colours: Mapping[str, str], present: Iterable[str]) -> Markup:
    key = Markup('<span><span class="swatch" style="background: {}"></span><bdi>{}</bdi></span>')
    keys = (key.format(colour, value) for value, colour in colours.items() if value in present)
    return Markup('<p class="legend">{}</p>').format(Markup(" ").join(keys))
