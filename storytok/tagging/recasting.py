"""One control for each character of a work that was read a stretch at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping

from storytok.kinds import NARRATOR, SPEAKERS, UNNAMED
from storytok.story import Tag


def assign_controls(
    claims: Counter[tuple[str, str]], turns: Counter[str], fixed: Mapping[str, str]
) -> dict[str, str]:
    """Return controls by name: the `fixed` ones, then the strongest claims of (name, control).

    The busiest speakers of the rest get the numbered controls that are left.
    """
    controls = dict(fixed)
    for (name, control), _ in claims.most_common():
        if name not in controls and control not in controls.values():
            controls[name] = control
    free = [control for control in SPEAKERS if control not in controls.values()]
    others = [name for name, _ in turns.most_common() if name not in controls]
    return controls | dict(zip(others, free, strict=False))


def cast_of(tags: Iterable[Tag]) -> dict[str, str]:
    """Return names by control, of those whom some character tags name."""
    cast: dict[str, str] = {}
    for tag in tags:
        if tag.name and tag.value not in (NARRATOR, UNNAMED):
            cast.setdefault(tag.value, tag.name)
    return cast
