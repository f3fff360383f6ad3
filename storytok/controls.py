"""The registry of controls: each kind's values, with their ids and spellings."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec

from storytok import kinds
from storytok.errors import StorytokError, suggestion
from storytok.paths import Location, redacted
from storytok.story import control_name

DEFAULT_VALUES: Mapping[str, tuple[str, ...]] = {
    kind: tuple(values) for kind, values in kinds.INLINE_KINDS.items()
}
OPENING_VALUES = kinds.OPENING_VALUES
FIRST_ID = 5  # in a learned vocabulary, controls follow the five specials
_MOST_LISTED = 40


class Control(NamedTuple):
    kind: str
    value: str
    id: int
    spelling: str


class UnknownControlError(StorytokError, KeyError):
    """Also a `KeyError`, so that `in` and `get` work as on any mapping."""

    def __str__(self) -> str:
        return str(self.args[0])


class Values(Mapping[str, int]):
    """One kind's ids by value. Any spelling of a value finds it: "Rising action"."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.ids: dict[str, int] = {}

    def __getitem__(self, value: str) -> int:
        found = self.ids.get(control_name(str(value)))
        if found is None:
            raise UnknownControlError(
                f"Unknown {self.kind} {value!r}.{suggestion(str(value), self)} "
                f"Known values: {_listed(self)}. {_how_to_add(self.kind, value)}"
            )
        return found

    def __contains__(self, value: object) -> bool:
        return control_name(str(value)) in self.ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return repr(self.ids)


class Controls(Mapping[str, Values]):
    """Ids by kind and value: `controls["emotion"]["sad"]`.

    Kinds come in the order in which their controls stand at one position. Ids count up from
    `first_id` in the order of adding, so none ever moves. They stay below `end_id` where a
    vocabulary has set ids aside, and have no limit where they are appended to one. `taken` says
    whether the vocabulary already uses a spelling.
    """

    def __init__(
        self,
        values: Mapping[str, Iterable[str]] = DEFAULT_VALUES,
        *,
        first_id: int = FIRST_ID,
        end_id: int | None = None,
        taken: Callable[[str], bool] = frozenset[str]().__contains__,
    ) -> None:
        self.first_id, self.end_id, self.taken = first_id, end_id, taken
        self.by_id: dict[int, Control] = {}
        self.by_spelling: dict[str, Control] = {}
        self._kinds: dict[str, Values] = {}
        self.update(values)

    def __getitem__(self, kind: str) -> Values:
        found = self._kinds.get(control_name(str(kind)))
        if found is None:
            raise UnknownControlError(
                f"Unknown kind of control {kind!r}.{suggestion(str(kind), self)} "
                f"Known kinds: {_listed(self)}. {_how_to_add(kind, 'VALUE')}"
            )
        return found

    def __contains__(self, kind: object) -> bool:
        return control_name(str(kind)) in self._kinds

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def __repr__(self) -> str:
        return f"Controls({self._kinds})"

    @property
    def next_id(self) -> int:
        return self.first_id + len(self.by_id)

    @property
    def spare(self) -> int | None:
        """How many more controls fit; None if there is no limit."""
        return None if self.end_id is None else self.end_id - self.next_id

    @property
    def has_briefs(self) -> bool:
        return kinds.MARKER in self._kinds and _has_markers(self._kinds[kinds.MARKER].ids)

    def add(self, kind: str, value: str) -> int:
        """Register a value, and its kind if that is new too. Returns its id."""
        self.update({kind: [value]})
        return self[kind][value]

    def update(self, values: Mapping[str, Iterable[str]] | Location) -> list[Control]:
        """Register values by kind, from a mapping or a YAML file. Returns those that are new.

        Either all are added or, if they do not fit, none.
        """
        given = _read_values(values) if isinstance(values, str | os.PathLike) else values
        if not isinstance(given, Mapping):
            raise StorytokError(
                f"Give values by kind, as in {{'genre': ['fable', 'myth']}}, not {given!r:.80}."
            )
        pairs = dict.fromkeys(
            (checked_name(kind), name) for kind, listed in given.items() for name in _names(listed)
        )
        new = [(kind, value) for kind, value in pairs if value not in self._kinds.get(kind, ())]
        if self.spare is not None and len(new) > self.spare:
            raise StorytokError(
                f"The tokenizer has {self.spare} spare ids, too few for {len(new)} new controls "
                f"({_listed(f'{kind}: {value}' for kind, value in new)}). Train one with these "
                "values under `controls`, or with a larger `spare_ids`."
            )
        markers = [value for kind, value in new if kind == kinds.MARKER]
        briefs = _has_markers({*markers, *self._kinds.get(kinds.MARKER, ())})
        return [self.restore(*pair, self._free_spelling(*pair, briefs=briefs)) for pair in new]

    def restore(self, kind: str, value: str, spelling: str) -> Control:
        """Give the next id to a control whose spelling is settled, as when loading."""
        control = Control(kind, value, self.next_id, spelling)
        if kind not in self._kinds:
            every = self._kinds | {kind: Values(kind)}
            self._kinds = {name: every[name] for name in DEFAULT_VALUES if name in every} | every
        self._kinds[kind].ids[value] = control.id
        self.by_id[control.id] = self.by_spelling[spelling] = control
        return control

    def _free_spelling(self, kind: str, value: str, *, briefs: bool) -> str:
        spelling = f"<{kind}:{value}>" if briefs and kind in kinds.BRIEF_KINDS else f"<{value}>"
        while spelling in self.by_spelling or self.taken(spelling):
            spelling = f"<{kind}:{spelling[1:]}"
        return spelling


def brief_values(common_languages: int | None = None) -> dict[str, list[str]]:
    """Return the controls and markers of briefs, with all listed languages or the commonest."""
    values = {kind: list(values) for kind, values in kinds.BRIEF_KINDS.items()}
    languages = values.pop("language")[:common_languages]
    return {kinds.MARKER: list(kinds.MARKERS), **values, "language": languages}


def _has_markers(values: Container[str]) -> bool:
    return all(marker in values for marker in kinds.MARKERS)


def checked_name(spelling: object) -> str:
    """Return `control_name` of a kind or value, if it can be one."""
    name = control_name(spelling) if isinstance(spelling, str) else ""
    # U+2581 stands for a space in a SentencePiece model.
    if not name or any(char < " " or char == "▁" or "\ud800" <= char <= "\udfff" for char in name):
        raise StorytokError(
            f"{spelling!r} cannot name a control. Use words, such as 'sun_wukong' or '悟空'."
        )
    return name


def _names(listed: object) -> list[str]:
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        return [checked_name(listed)]
    names = list(map(checked_name, listed))
    # A set's order changes from run to run, and the ids would change with it.
    return sorted(names) if isinstance(listed, set | frozenset) else names


def _read_values(where: Location) -> Mapping[str, Iterable[str]]:
    from storytok.config.options import read_yaml

    content = read_yaml(where, as_text=True)
    try:
        return msgspec.convert(content.get("controls", content), dict[str, list[str] | str])
    except msgspec.ValidationError as error:
        raise StorytokError(
            f"{redacted(where)} must list values by kind, as in `genre: [fable, myth]`: {error}."
        ) from None


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _MOST_LISTED} more" if len(every) > _MOST_LISTED else ""
    return ", ".join(every[:_MOST_LISTED]) + more or "none"


def _how_to_add(kind: str, value: str) -> str:
    return (
        f"To add it, call tokenizer.controls.add({kind!r}, {value!r}), or put "
        f"`controls: {{{kind}: [{value}]}}` in the config."
    )
