"""Records -> stories: which field means what."""

import re
from collections.abc import Sequence
from typing import Any

from storytok.cast import Cast, as_cast
from storytok.config import ReadOptions
from storytok.config.reading import listed, unescaped
from storytok.errors import StorytokError, suggestion
from storytok.kinds import INLINE_KINDS
from storytok.sources import field_names as names
from storytok.sources import limits, talks
from storytok.sources.cells import NO_VALUE, as_name, as_part, at_path, bad_field, parsed, shown
from storytok.sources.record_briefs import BriefFields
from storytok.sources.record_tags import ANCHORS, read_tags
from storytok.sources.records import BadInput, Tally
from storytok.sources.wrappers import records_within
from storytok.story import USER, Story, Tag, control_name

_NO_VALUE = set(map(str.lower, NO_VALUE))
_SEVERAL = re.compile("[,;|，；、]")
_ABSENT = object()  # a key that no record has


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
        self._kinds = self._claimed(options.tag_field, free)
        brief_paths = self._claimed(options.brief_field, free)
        for name in self._chosen:
            free.pop(control_name(name), None)
        mapped = {kind for _, kind in self._kinds}
        for kind in map(control_name, (*INLINE_KINDS, *options.controls, *options.tag_values)):
            if kind in free and kind not in mapped:
                self._kinds.append(([free.pop(kind)], kind))
        self._columns = [(free[k], k) for k in names.COLUMN_KINDS if k in free and k not in mapped]
        self._values = {
            control_name(kind): {control_name(str(theirs)): ours for theirs, ours in table.items()}
            for kind, table in options.tag_values.items()
        }

        self._find_texts({} if text_apart or self._chosen else free, bool(brief_paths))
        self._id, self._work, self._part, self._tags, self._cast = (
            free.get(name, _ABSENT) for name in ("id", "work", "part", "tags", "cast")
        )
        self._lang = free.get("lang", free.get("language", _ABSENT))
        self._briefs = BriefFields(free, brief_paths, has_reply=self._reply is not _ABSENT)
        self._has_tags = bool(self._kinds or self._columns or "tags" in free)
        self._has_more = (
            self._has_tags or self._briefs.exist or "cast" in free or names.SHIELDED in keys
        )

    def _claimed(self, mappings: tuple[str, ...], free: dict[str, Any]) -> list[tuple[Any, str]]:
        """Return the path and the new name of each FIELD=NAME that these records have."""
        found = []
        for mapping in listed(mappings):
            field, _, name = mapping.partition("=")
            if path := self._path(field):
                found.append((path, control_name(name or (path[-1] if path[1:] else field))))
            free.pop(control_name(field), None)
        return found

    def _find_texts(self, free: dict[str, Any], has_own_brief: bool) -> None:
        self._texts = [key for name, key in reversed(free.items()) if name in names.TEXT_NAMES]
        requests = [free[name] for name in names.REQUEST_NAMES if name in free]
        has_request = requests or has_own_brief
        replies = [
            free[n] for n in names.REPLY_NAMES if n in free and (has_request or n == "completion")
        ]
        self._request, self._reply = (*requests, _ABSENT)[0], (*replies, _ABSENT)[0]
        self._talk = next((free[name] for name in names.TALK_NAMES if name in free), _ABSENT)
        self._lists = [key for name, key in free.items() if name in names.LIST_NAMES]
        self._may_hold_several = bool(replies or self._lists) or self._talk is not _ABSENT
        self._texts = self._texts or replies
        self._text = self._texts[0] if len(self._texts) == 1 else _ABSENT

    def story(
        self, record: dict[Any, Any], tally: Tally, text: str | None = None
    ) -> Story | list[Any]:
        """Return the record's story, or the records within it. What is left becomes `meta`."""
        pop = record.pop
        if text is None:
            if self._may_hold_several:
                if inner := self._inner_records(record, tally):
                    return inner
                text = self._reply_in_text(record)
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
        if part is not None and not (type(part) is int and 0 <= part < 1 << 31):
            part = as_part(part)
        tags: tuple[Tag, ...] = ()
        cast: Cast = ()
        brief: dict[str, Any] = {}
        if self._has_more:
            if self._has_tags:
                tags = self._all_tags(record, text, tally)
            if self._cast in record:
                cast = _cast(pop(self._cast))
            if self._briefs.exist:
                brief = self._briefs.brief(record, tally)
            if type(record.get(names.SHIELDED)) is dict:
                _unshield(record, brief, tally)
        for value in record.values():
            if type(value) is dict or type(value) is list:
                limits.check_nesting(record)
                break
        return Story(
            text,
            id if id is None or (type(id) is str and id) else as_name(id, self._id),
            lang if lang is None or (type(lang) is str and lang) else as_name(lang, self._lang),
            work if work is None or (type(work) is str and work) else as_name(work, self._work),
            part,
            tags,
            cast,
            record,
            brief,
        )

    def check_columns(self) -> None:
        """Raise if no record with these keys can have a text."""
        if self._chosen:
            self._chosen_paths()
        elif not self._texts and self._talk is _ABSENT and not self._lists:
            raise self._no_text("no field has one of the usual names for a text")

    def _inner_records(self, record: dict[Any, Any], tally: Tally) -> list[Any]:
        if any(type(record[key]) in (list, dict) for key in self._lists):
            limits.check_nesting(record)
            if inner := records_within(record, names.STORY_NAMES, tally, is_file=False):
                return inner
        is_talk = type(record.get(self._reply)) is list and self._reply in self._texts
        if is_talk:  # TRL's form: the prompt and the completion are lists of messages
            if type(record.get(self._request)) is list:
                return talks.replies(record, [self._request, self._reply], tally)
            return talks.replies(record, [self._reply], tally)
        if record.get(self._talk) and all(
            not record[key] or talks.is_rendered(record[self._talk], record[key])
            for key in self._texts
        ):
            for key in self._texts:
                del record[key]
            return talks.replies(record, [self._talk], tally)
        return []

    def _reply_in_text(self, record: dict[Any, Any]) -> str | None:
        """Alpaca has a `text` too: its template, filled with the request and the reply."""
        text, request, reply = map(record.get, (self._text, self._request, self._reply))
        if not (type(text) is type(request) is type(reply) is str) or self._reply == self._text:
            return None
        is_template = request and reply and reply in str(text).partition(request)[2]
        return record.pop(self._reply) if is_template else None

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
        if self._chosen:
            paths = self._chosen_paths()
        elif not self._texts:
            raise self._no_text("no field has one of the usual names for a text")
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
                    raise self._no_text(f"{path[-1]!r} holds {shown(value)}, not a string")
                pieces.append(piece)
        return unescaped(self._options.join_with).join(filter(None, pieces))

    def _no_text(self, cause: str, hint: str = "") -> BadInput:
        listing = ", ".join(map(shown, self._keys[:40])) or "none"
        return BadInput(
            "no text",
            f"{cause}.{hint} The fields are: {listing}. "
            "Name the one with the text, or several to join, with --text-field A,B.",
        )

    def _all_tags(self, record: dict[Any, Any], text: str, tally: Tally) -> tuple[Tag, ...]:
        tags = self._placed_tags(record, text, tally) if self._tags in record else []
        whole = [(kind, self._value(_take(record, p), p[-1], kind)) for p, kind in self._kinds]
        for key, kind in self._columns:  # the name alone proves nothing: `mood` may be any text
            given = record.get(key)
            if type(given) is str and (value := control_name(given)) in names.COLUMN_KINDS[kind]:
                whole.append((kind, value))
                tally.used_fields.append(key)
                tally.column_kinds.add(kind)
        for kind, value in whole:
            if value:
                # The field overrules a tagger, and yields to a tag that the user placed.
                tags = [tag for tag in tags if tag.kind != kind or tag.source == USER]
                if not any(tag.kind == kind and not tag.start for tag in tags):
                    tags.insert(sum(not tag.start for tag in tags), Tag(kind, value))
        return tuple(tags)

    def _placed_tags(self, record: dict[Any, Any], text: str, tally: Tally) -> list[Tag]:
        given = parsed(record[self._tags])
        if given and (type(given) is not list or all(type(item) is str for item in given)):
            if type(given) is dict:
                raise bad_field(self._tags, 'is not a list. Write [{"kind": ..., "value": ...}]')
            return []  # keywords, as many collections have them
        del record[self._tags]
        anchors = parsed(record.pop(ANCHORS, None))
        return read_tags(given, text, anchors, tally) if given else []

    def _value(self, given: Any, key: Any, kind: str) -> str:
        if type(given) is list and len(given) <= 1:
            given = given[0] if given else None
        value = control_name(as_name(given, key) or "")
        if kind in self._values and value in self._values[kind]:
            return control_name(self._values[kind][value] or "")
        if kind in INLINE_KINDS and _SEVERAL.search(value):
            raise bad_field(key, f"holds {shown(given)}, and a story has one {kind} at a time")
        return "" if value in _NO_VALUE else value


def _take(record: dict[Any, Any], path: list[Any]) -> Any:
    return record.pop(path[0], None) if len(path) == 1 else at_path(record, path)


def _unshield(record: dict[Any, Any], brief: dict[str, Any], tally: Tally) -> None:
    shielded = record.pop(names.SHIELDED)
    record.update(shielded)
    for key in shielded:
        name = control_name(str(key))
        if names.BRIEF_NAMES.get(name, name) in brief:
            tally.used_fields.append(key)


def _cast(given: Any) -> Cast:
    try:
        return as_cast(parsed(given) or None)
    except StorytokError as error:
        raise bad_field("cast", f"is wrong. {str(error).rstrip('.')}") from None
