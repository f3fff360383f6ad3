"""Casts: who is in a work, under which names and with which control.

A cast comes from a file, a record or a call. `as_cast` checks all three and gives one form.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NotRequired, TypedDict

from storytok.errors import StorytokError, suggestion
from storytok.paths import Location, as_path, redacted, write_whole
from storytok.story import control_name

if TYPE_CHECKING:
    from yaml import Node


class Member(TypedDict):
    name: str
    aliases: NotRequired[list[str]]
    control: NotRequired[str]


Cast = Sequence[Member]

_KEYS = tuple(Member.__annotations__)
_FORM = 'A member is a name, or {"name": ..., "aliases": [...], "control": ...}.'
_EXAMPLE = """A cast file looks like this:
  my_novel:
    - name: Edith Marlow
      aliases: [Edith, Mrs. Marlow]
      control: protagonist"""
_HEADER = """\
# Casts by work. Correct the names, move aliases to the character they belong to, and change
# a control to any name of your own. A character without a control gets one from the tagger.
"""


def as_cast(given: object) -> tuple[Member, ...]:
    """Return the checked cast of a list of names or dicts. Checking twice changes nothing.

    >>> as_cast(["Tom", {"name": "Isabel", "aliases": "Issy, Bel", "control": "The Cook"}])
    ({'name': 'Tom'}, {'name': 'Isabel', 'aliases': ['Issy', 'Bel'], 'control': 'the_cook'})

    Other keys, which a dataset's records may have, are left out.
    """
    if given is None:
        return ()
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise StorytokError(f"A cast is a list of members, not {given!r:.80}. {_FORM}")
    members = []
    for number, member in enumerate(given, 1):
        try:
            members.append(_member(member))
        except ValueError as error:
            raise StorytokError(f"Member {number} of the cast: {error} {_FORM}") from None
    return tuple(members)


def controls_of(cast: object) -> list[str]:
    """Return the values of the kind `character` that a cast names."""
    return [member["control"] for member in as_cast(cast) if "control" in member]


def load_casts(path: Location) -> dict[str, list[Member]]:
    """Return the checked casts of a YAML file, by work."""
    import yaml

    where = redacted(path)
    try:
        # Read as nodes: every value stays text ("No", "1984"), and repeated keys can be seen.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        root = yaml.compose(as_path(path).read_bytes(), loader)
    except OSError as error:
        raise StorytokError(f"Cannot read the cast file {where}: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise StorytokError(f"{where} is not valid UTF-8 YAML: {error}") from error
    if root is None:
        return {}
    works = _entries(root, where, "expected works, each with a list of characters")
    return {work: _typed_cast(node, where) for work, node in works.items()}


def save_casts(casts: Mapping[str, Cast], path: Location) -> None:
    """Write casts by work as a file for people to correct and `load_casts` to read."""
    import yaml

    plain = {work: [dict(member) for member in cast] for work, cast in casts.items()}
    text = yaml.safe_dump(plain, allow_unicode=True, sort_keys=False, default_flow_style=None)
    try:
        write_whole(as_path(path), (_HEADER + text).encode())
    except OSError as error:
        raise StorytokError(f"Cannot write {redacted(path)}: {error.strerror}.") from error


def _member(given: object) -> Member:
    fields = given if isinstance(given, Mapping) else {"name": given}
    member = Member(name=_text(fields.get("name"), "`name`"))
    if not member["name"]:
        raise ValueError("this character has no `name`.")
    if (aliases := fields.get("aliases")) is not None:
        member["aliases"] = _aliases(aliases)
    if control := _text(fields.get("control"), "`control`"):
        member["control"] = control_name(unicodedata.normalize("NFKC", control).rstrip(".。"))
        if not member["control"]:
            raise ValueError(f"the control {control!r} needs a letter.")
    return member


def _aliases(given: object) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        listed = [_text(alias, "an alias") for alias in given]
    else:
        listed = _text(given, "`aliases`").split(",")
    # YAML does not split at the commas that a Chinese keyboard types.
    parts = (part for alias in listed for part in alias.replace("、", "，").split("，"))
    return [alias for part in parts if (alias := part.strip())]


def _text(given: object, what: str) -> str:
    if not isinstance(given, str | None):
        raise ValueError(f"{what} must be plain text.")
    return " ".join(unicodedata.normalize("NFC", given or "").split())


def _typed_cast(node: "Node", where: str) -> list[Member]:
    """A file is typed by hand, so a strange key or a repeated name is taken for a slip."""
    if _value(node, 0) is None:
        return []
    if _form(node) != "sequence":
        raise _mistake(node, where, f"expected a list of characters under the work. {_EXAMPLE}")
    cast: dict[str, Member] = {}
    owners: dict[str, str] = {}
    for item in node.value:
        member = _typed_member(item, where)
        name = member["name"]
        for alias in [name, *member.get("aliases", ())]:
            if (owner := owners.setdefault(alias, name)) != name:
                both = f"{owner!r} and {name!r}"
                raise _mistake(item, where, f"{alias!r} stands for both {both}. Keep one.")
        if cast.setdefault(name, member) is not member:
            raise _mistake(item, where, f"{name!r} is listed twice. Join the two.")
    return list(cast.values())


def _typed_member(node: "Node", where: str) -> Member:
    fields = {"name": node} if _form(node) == "scalar" else _entries(node, where, "expected a name")
    for key, value in fields.items():
        if key not in _KEYS:
            hint = suggestion(key.lower(), _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise _mistake(value, where, f"unknown key {key!r}.{hint}")
    try:
        member = _member({key: _value(value, 1) for key, value in fields.items()})
    except ValueError as error:
        raise _mistake(node, where, f"{error} {_EXAMPLE}") from None
    member.setdefault("aliases", [])
    return member


def _value(node: "Node", depth: int) -> object:
    """Return text, None, or a list of at most this depth. Anything else stays a node."""
    if _form(node) == "scalar":
        is_empty = not getattr(node, "style", None) and node.value in ("", "~", "null")
        return None if is_empty else node.value
    if _form(node) == "sequence" and depth:
        return [_value(item, depth - 1) for item in node.value]
    return node


def _entries(node: "Node", where: str, expected: str) -> dict[str, "Node"]:
    if _form(node) != "mapping":
        raise _mistake(node, where, f"{expected}. {_EXAMPLE}")
    entries = {}
    for key, value in node.value:
        if key.id != "scalar":
            raise _mistake(key, where, f"a key must be plain text. {_EXAMPLE}")
        if key.value in entries:  # as typed: it must equal a story's `work`
            raise _mistake(key, where, f"{key.value!r} is given twice. Join the two entries.")
        entries[key.value] = value
    return entries


def _mistake(node: "Node", where: str, what: str) -> StorytokError:
    return StorytokError(f"{where}, line {node.start_mark.line + 1}: {what}")


def _form(node: "Node") -> str:
    """Return "scalar", "sequence" or "mapping"."""
    return str(node.id)  # type: ignore[attr-defined]
