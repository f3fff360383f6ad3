"""Records <-> stories: which field means what."""

import contextlib
import math
import re
import reprlib
from collections.abc import Sequence
from typing import Any

import msgspec

from storytok.cast import Cast, as_cast
from storytok.config import ReadOptions
from storytok.config.reading import listed, unescaped
from storytok.errors import StorytokError, suggestion
from storytok.sources import limits
from storytok.sources.records import BadInput
from storytok.story import USER, Story, Tag, control_name

TEXT_NAMES = frozenset(
    "text story content body story_text storytext full_text tale narrative passage document "
    "正文 内容 內容 故事 文本 本文 본문 texte texto текст histoire geschichte cuento".split()
)
_KINDS = ("style", "structure", "emotion", "character")
# Holds those keys of `Story.meta` that would be taken for something else on a record's top level.
SHIELDED = "_meta"
_CLAIMED = {"id", "lang", "language", "work", "part", "tags", "cast", *_KINDS, *TEXT_NAMES}
_NO_VALUE = {"n/a", "#n/a", "nan", "null"}  # how programs fill an empty cell
_SEVERAL = re.compile("[,;|，；、]")
_ABSENT = object()  # a key that no record has


class _GivenTag(msgspec.Struct, forbid_unknown_fields=True):
    """`Tag` as files have it: a column of tags has nulls for what was left out."""

    kind: str
    value: str
    start: int | None = None
    name: str | None = None
    source: str | None = None
    confidence: float | None = None


def to_record(story: Story) -> dict[str, Any]:
    """Return the JSONL record that reads back as `story`."""
    known = {"id": story.id, "lang": story.lang, "work": story.work, "part": story.part}
    record: dict[str, Any] = {key: value for key, value in known.items() if value is not None}
    for key, value in story.meta.items():
        if key == SHIELDED or control_name(str(key)) in _CLAIMED:
            record.setdefault(SHIELDED, {})[key] = value
        else:
            record[key] = value
    record["text"] = story.text
    if story.cast:
        record["cast"] = [dict(member) for member in story.cast]
    if story.tags:
        record["tags"] = msgspec.to_builtins(list(story.tags))
    return record


class Fields:
    """What each key means in the records that have exactly these `keys`."""

    def __init__(self, options: ReadOptions, keys: Sequence[Any], text_apart: bool = False) -> None:
        self._keys, self._options = keys, options
        ignored = {control_name(name) for name in listed(options.ignore_field)}
        spelled = {control_name(str(key)): key for key in reversed(keys)}
        self._key_of = spelled | {key: key for key in keys if key in spelled}
        free = {name: key for name, key in self._key_of.items() if name not in ignored}

        # The user's own choices come first, and take their fields away from the usual meanings.
        self._chosen = [] if text_apart else listed(options.text_field)
        self._kinds: list[tuple[list[Any], str]] = []
        for mapping in listed(options.tag_field):
            name, _, kind = mapping.partition("=")
            if path := self._path(name):
                self._kinds.append((path, control_name(kind or name)))
            free.pop(control_name(name), None)
        for name in self._chosen:
            free.pop(control_name(name), None)
        mapped = {kind for _, kind in self._kinds}
        for kind in map(control_name, (*_KINDS, *options.controls, *options.tag_values)):
            if kind in free and kind not in mapped:
                self._kinds.append(([free.pop(kind)], kind))
        self._values = {
            control_name(kind): {control_name(str(theirs)): ours for theirs, ours in table.items()}
            for kind, table in options.tag_values.items()
        }

        self._texts = [key for name, key in reversed(free.items()) if name in TEXT_NAMES]
        self._text = self._texts[0] if len(self._texts) == 1 and not self._chosen else _ABSENT
        self._id, self._work, self._part, self._tags, self._cast = (
            free.get(name, _ABSENT) for name in ("id", "work", "part", "tags", "cast")
        )
        self._lang = free.get("lang", free.get("language", _ABSENT))
        self._annotated = bool(self._kinds or {"tags", "cast"} & free.keys() or SHIELDED in keys)

    def story(self, record: dict[Any, Any], text: str | None = None) -> Story:
        """Return the record's story. What is left of `record` becomes its `meta`."""
        pop = record.pop
        if text is None:
            text = record.get(self._text)
            if type(text) is str:
                del record[self._text]
            else:
                text = self._find_text(record)
        if not record:
            return Story(text)
        id, lang, work = pop(self._id, None), pop(self._lang, None), pop(self._work, None)
        part = pop(self._part, None)
        for value in record.values():
            if type(value) is dict or type(value) is list:
                limits.check_nesting(record)
                break
        story = Story(
            text,
            id if id is None or (type(id) is str and id) else _word(id, self._id),
            lang if lang is None or (type(lang) is str and lang) else _word(lang, self._lang),
            work if work is None or (type(work) is str and work) else _word(work, self._work),
            part if part is None or (type(part) is int and 0 <= part < 1 << 31) else _part(part),
            (),
            (),
            record,
        )
        return self._annotate(story, record) if self._annotated else story

    def check_columns(self) -> None:
        """Raise if no record with these keys can have a text."""
        if self._chosen:
            self._chosen_paths()
        elif not self._texts:
            raise self._no_text("no field has one of the usual names for a text")

    def _path(self, name: str) -> list[Any]:
        """Return the keys that lead to a field: "Instruction.words" -> ["instruction", "words"]."""
        outer, *inner = (name,) if control_name(name) in self._key_of else name.split(".")
        key = self._key_of.get(control_name(outer), _ABSENT)
        return [] if key is _ABSENT else [key, *inner]

    def _chosen_paths(self) -> list[list[Any]]:
        paths = [self._path(name) for name in self._chosen]
        if not all(paths):
            name = self._chosen[paths.index([])]
            hint = suggestion(name, map(str, self._keys))
            raise self._no_text(f"there is no field {name!r}", hint)
        return paths

    def _find_text(self, record: dict[Any, Any]) -> str:
        self.check_columns()
        if self._chosen:
            paths = self._chosen_paths()
        else:
            strings = [key for key in self._texts if type(record[key]) is str]
            filled = [key for key in strings if record[key].strip()]
            if len(filled) > 1:
                raise self._no_text(f"{' and '.join(map(repr, filled))} could each be the text")
            paths = [(filled or strings or self._texts)[:1]]
        pieces = []
        for path in paths:
            value = _take(record, path)
            if value is None and len(paths) > 1:
                continue
            for piece in value if type(value) is list and self._chosen else [value]:
                if type(piece) is not str:
                    raise self._no_text(f"{path[-1]!r} holds {_shown(value)}, not a string")
                pieces.append(piece)
        return unescaped(self._options.join_with).join(filter(None, pieces))

    def _no_text(self, cause: str, hint: str = "") -> BadInput:
        names = ", ".join(map(_shown, self._keys[:40])) or "none"
        return BadInput(
            "no text",
            f"{cause}.{hint} The fields are: {names}. "
            "Name the one with the text, or several to join, with --text-field A,B.",
        )

    def _annotate(self, story: Story, record: dict[Any, Any]) -> Story:
        tags = _tags(record, self._tags, story.text)
        for path, kind in self._kinds:
            if value := self._value(_take(record, path), path[-1], kind):
                # The field overrules a tagger, and yields to a tag that the user placed.
                tags = [tag for tag in tags if tag.kind != kind or tag.source == USER]
                if not any(tag.kind == kind and not tag.start for tag in tags):
                    tags.append(Tag(kind, value))
        tags.sort(key=lambda tag: tag.start)
        cast = _cast(record.pop(self._cast, None))
        if type(record.get(SHIELDED)) is dict:
            record.update(record.pop(SHIELDED))
        return story.replace(tags=tuple(tags), cast=cast)

    def _value(self, given: Any, key: Any, kind: str) -> str:
        if type(given) is list and len(given) <= 1:
            given = given[0] if given else None
        value = control_name(_word(given, key) or "")
        if kind in self._values and value in self._values[kind]:
            return control_name(self._values[kind][value] or "")
        if kind in _KINDS and _SEVERAL.search(value):
            raise _bad_field(key, f"holds {_shown(given)}, and a story has one {kind} at a time")
        return "" if value in _NO_VALUE else value


def _take(record: dict[Any, Any], path: list[Any]) -> Any:
    if len(path) == 1:
        return record.pop(path[0], None)
    value: Any = record
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return value


def _word(value: Any, key: Any) -> str | None:
    """Return a name or number as text. Tables spell 7 as 7.0, and nothing as NaN."""
    if type(value) is float:
        value = None if math.isnan(value) else int(value) if value.is_integer() else value
    if isinstance(value, dict | list):
        raise _bad_field(key, f"holds {_shown(value)}, not one name")
    return None if value is None else str(value).strip() or None


def _part(value: Any) -> int | None:
    word = _word(value, "part")
    if word is None:
        return None
    with contextlib.suppress(ValueError):
        if (number := float(word)).is_integer() and 0 <= number < 1 << 31:
            return int(number)
    raise _bad_field("part", f"holds {_shown(value)}, not a chapter's number")


def _tags(record: dict[Any, Any], key: Any, text: str) -> list[Tag]:
    given = _parsed(record.get(key))
    if given and (type(given) is not list or all(type(item) is str for item in given)):
        if type(given) is dict:
            raise _bad_field(key, 'is not a list. Write [{"kind": ..., "value": ...}]')
        return []  # keywords, as many collections have them: they stay in `meta`
    record.pop(key, None)
    try:
        checked = msgspec.convert(given or [], list[_GivenTag], strict=False)
    except msgspec.ValidationError as error:
        form = ", ".join(Tag.__struct_fields__)
        raise BadInput("bad tag", f"a tag is wrong: {error}. Its fields are {form}.") from None
    tags = []
    for tag in checked:
        kind, value, start = control_name(tag.kind), control_name(tag.value), tag.start or 0
        confidence = 1.0 if tag.confidence is None else tag.confidence
        if not kind or not value or not 0 <= confidence <= 1:
            raise BadInput("bad tag", "a tag needs a kind, a value and a confidence of 0 to 1.")
        if start and not 0 <= start < len(text):
            raise BadInput(
                "bad tag",
                f"the tag {kind}={value} starts at {start}, outside its story of {len(text)} "
                "characters. `start` counts characters from 0, not bytes.",
            )
        tags.append(Tag(kind, value, start, tag.name, tag.source or USER, confidence))
    return tags


def _cast(given: Any) -> Cast:
    try:
        return as_cast(_parsed(given) or None)
    except StorytokError as error:
        raise _bad_field("cast", f"is wrong. {str(error).rstrip('.')}") from None


def _parsed(value: Any) -> Any:
    """Return the list that a table's cell spells in JSON, and any other value as it is."""
    if type(value) is float and math.isnan(value):
        return None
    if type(value) is not str or not value.startswith(("[{", "[]", '["')):
        return value
    try:
        return msgspec.json.decode(value)
    except (ValueError, RecursionError) as error:
        raise BadInput("bad field", f"{_shown(value)} is not a JSON list: {error}.") from None


def _bad_field(key: Any, cause: str) -> BadInput:
    return BadInput("bad field", f"{key!r} {cause}. Mend it, or pass --ignore-field {key}.")


def _shown(value: Any) -> str:
    return "null" if value is None else reprlib.repr(value)
