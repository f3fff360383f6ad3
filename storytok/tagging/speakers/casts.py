"""Cast files: who is in each work, under which names and with which control."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from storytok.errors import StorytokError, suggestion
from storytok.paths import Location, as_path, redacted, write_whole
from storytok.story import control_name

Cast = Sequence[Mapping[str, Any]]

_KEYS = ("name", "aliases", "control")
_EXAMPLE = """A cast file looks like this:
  my_novel:
    - name: Edith Marlow
      aliases: [Edith, Mrs. Marlow]
      control: protagonist"""
_HEADER = """\
# Casts by work. Correct the names, move aliases to the character they belong to, and change
# a control to any name of your own. A character without a control gets one in each story.
"""


def load_casts(path: Location) -> dict[str, list[dict[str, Any]]]:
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
    return {work: _cast(node, where) for work, node in works.items()}


def save_casts(casts: Mapping[str, Cast], path: Location) -> None:
    """Write casts by work as a file for people to correct and `load_casts` to read."""
    import yaml

    plain = {work: [dict(member) for member in cast] for work, cast in casts.items()}
    text = yaml.safe_dump(plain, allow_unicode=True, sort_keys=False, default_flow_style=None)
    try:
        write_whole(as_path(path), (_HEADER + text).encode())
    except OSError as error:
        raise StorytokError(f"Cannot write {redacted(path)}: {error.strerror}.") from error


def _mistake(node: Any, where: str, what: str) -> StorytokError:
    return StorytokError(f"{where}, line {node.start_mark.line + 1}: {what}")


def _is_empty(node: Any) -> bool:
    return bool(node.id == "scalar" and not node.style and node.value in ("", "~", "null"))


def _text(node: Any, where: str, what: str) -> str:
    if node.id != "scalar":
        raise _mistake(node, where, f"{what} must be plain text. {_EXAMPLE}")
    return "" if _is_empty(node) else " ".join(unicodedata.normalize("NFC", node.value).split())


def _entries(node: Any, where: str, expected: str) -> dict[str, Any]:
    if node.id != "mapping":
        raise _mistake(node, where, f"{expected}. {_EXAMPLE}")
    entries = {}
    for key_node, value in node.value:
        _text(key_node, where, "a key")
        key = key_node.value  # as typed: it must equal a story's `work`
        if key in entries:
            raise _mistake(key_node, where, f"{key!r} is given twice. Join the two entries.")
        entries[key] = value
    return entries


def _cast(node: Any, where: str) -> list[dict[str, Any]]:
    if _is_empty(node):
        return []
    if node.id != "sequence":
        raise _mistake(node, where, f"expected a list of characters under the work. {_EXAMPLE}")
    cast: dict[str, dict[str, Any]] = {}
    owners: dict[str, str] = {}
    for item in node.value:
        member = _member(item, where)
        for alias in [member["name"], *member["aliases"]]:
            if (owner := owners.setdefault(alias, member["name"])) != member["name"]:
                both = f"{owner!r} and {member['name']!r}"
                raise _mistake(item, where, f"{alias!r} stands for both {both}. Keep one.")
        if cast.setdefault(member["name"], member) is not member:
            raise _mistake(item, where, f"{member['name']!r} is listed twice. Join the two.")
    return list(cast.values())


def _member(node: Any, where: str) -> dict[str, Any]:
    fields = {"name": node} if node.id == "scalar" else _entries(node, where, "expected a name")
    for key, value in fields.items():
        if key not in _KEYS:
            hint = suggestion(key.lower(), _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise _mistake(value, where, f"unknown key {key!r}.{hint}")
    name = _text(fields["name"], where, "`name`") if "name" in fields else ""
    if not name:
        raise _mistake(node, where, f"this character has no `name`. {_EXAMPLE}")
    member: dict[str, Any] = {"name": name, "aliases": []}
    if "aliases" in fields:
        member["aliases"] = _aliases(fields["aliases"], where)
    if "control" in fields and (control := _text(fields["control"], where, "`control`")):
        member["control"] = control_name(unicodedata.normalize("NFKC", control).rstrip(".。"))
        if not member["control"]:
            raise _mistake(fields["control"], where, f"the control {control!r} needs a letter.")
    return member


def _aliases(node: Any, where: str) -> list[str]:
    if node.id == "sequence":
        listed = [_text(item, where, "an alias") for item in node.value]
    else:
        listed = _text(node, where, "`aliases`").split(",")
    # YAML does not split at the commas that a Chinese keyboard types.
    parts = (part for alias in listed for part in alias.replace("、", "，").split("，"))
    return [alias for part in parts if (alias := part.strip())]
