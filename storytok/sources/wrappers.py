"""Objects that hold a collection, as {"content": "fairy tales", "stories": [...]} does."""

from collections.abc import Collection
from typing import Any

import xxhash

from storytok.sources.field_names import CHAPTER_LISTS, LIST_NAMES, SPLIT, TALK_NAMES
from storytok.sources.records import BadInput, Tally
from storytok.sources.splits import split_named
from storytok.story import control_name
from storytok.text.marks import QUOTES, SENTENCE_ENDS

_LONGEST_LABEL = 200
_STORY_LISTS = ("stories", "tales")


def records_within(
    value: dict[Any, Any], text_names: Collection[str], tally: Tally, *, is_file: bool
) -> list[Any] | None:
    """Return the records that an object holds, or None if it is one itself.

    Only in an object that is a whole file may their list have any name.
    """
    lists = {
        key: records
        for key, inner in value.items()
        if (is_file or _name(key) in LIST_NAMES) and (records := _records(key, inner, text_names))
    }
    own = "".join(v for key, v in value.items() if type(v) is str and _name(key) in text_names)
    if not lists and is_file:  # {"id 1": {...}, "id 2": {...}}
        keyed = {key: inner for key, inner in value.items() if _has_text(inner, text_names)}
        if len(keyed) == len(value) > 0 or (len(keyed) > 1 and is_label(own)):
            records = [{"id": key} | record for key, record in keyed.items()]
            return _unwrapped(records, {k: v for k, v in value.items() if k not in keyed}, tally)
    if not lists:
        return None
    if own and not _is_collection(own, lists, text_names, is_file):
        return None
    found = []
    for key, records in lists.items():
        if _name(key) in CHAPTER_LISTS:
            records = _as_chapters(_without_volumes(records, tally), value)
        found += _unwrapped(
            records, {SPLIT: split_named(str(key)) if len(lists) > 1 else None}, tally
        )
    return _unwrapped(found, {key: v for key, v in value.items() if key not in lists}, tally)


def _is_collection(
    own: str, lists: dict[Any, list[Any]], text_names: Collection[str], is_file: bool
) -> bool:
    """A story may have notes or comments, and a collection may have a text about itself."""
    stories = [records[0] for key, records in lists.items() if _name(key) in _STORY_LISTS]
    if stories and (is_label(own) or type(stories[0]) is dict):
        return True
    inner = sum(_length(record, text_names) for records in lists.values() for record in records)
    if inner > 2 * len(own) and any(_name(key) in CHAPTER_LISTS for key in lists):
        return True  # a blurb
    is_usual = any(
        _name(key) in LIST_NAMES or split_named(str(key)) or not _has_text(records[0], text_names)
        for key, records in lists.items()
    )
    has_records = any(type(records[0]) is dict for records in lists.values())
    if is_usual and is_label(own) and (is_file or (has_records and inner > len(own))):
        return True
    if len(own) >= inner or not is_file:
        return False
    raise BadInput(
        "no text",
        f"the object has a text, and more text in the list {next(iter(lists))!r}. Save the "
        "stories as a plain list, or this one story as a line of a .jsonl file.",
    )


def _records(key: Any, value: Any, text_names: Collection[str]) -> list[Any]:
    name = _name(key)
    if name in TALK_NAMES or (name in text_names and type(value) is not dict):
        return []
    if type(value) is dict and any(
        _name(k) in LIST_NAMES and _records(k, v, text_names) for k, v in value.items()
    ):
        return [value]  # a wrapper in its turn
    if type(value) is dict and name in LIST_NAMES:
        keyed = [{"id": id} | one for id, one in value.items() if _has_text(one, text_names)]
        return keyed if len(keyed) == len(value) else []
    if type(value) is not list:
        return []
    are_texts = name in LIST_NAMES and all(type(t) is str and not is_label(t) for t in value)
    has_records = any(_has_text(one, text_names) and "role" not in one for one in value)
    has_records |= name in CHAPTER_LISTS and any(map(_chapter_list, value))
    return value if name in _STORY_LISTS or are_texts or has_records else []


def _chapter_list(record: Any) -> Any:
    """Return the key under which a volume holds its chapters, or None."""
    fields = record.items() if type(record) is dict else ()
    return next((k for k, v in fields if type(v) is list and v and _name(k) in CHAPTER_LISTS), None)


def _without_volumes(records: list[Any], tally: Tally) -> list[Any]:
    chapters = []
    for record in records:
        if key := _chapter_list(record):
            chapters += _unwrapped(record[key], record | {key: None}, tally)
        else:
            chapters.append(record)
    return chapters


def _as_chapters(records: list[Any], book: dict[Any, Any]) -> list[Any]:
    """Give a book's chapters one work, so that they go to one split. Their own fields outrank."""
    names = {_name(key): v for key, v in book.items() if type(v) in (str, int) and v != ""}
    work = names.get("work", names.get("id"))
    if work is None:  # a title alone may be "Untitled"
        digest = xxhash.xxh3_64_hexdigest(ascii(records[0]).encode())
        work = f"{names.get('title', 'book')}-{digest}"
    records = [{"text": record} if type(record) is str else record for record in records]
    return [
        {"work": work, "part": part} | _filled(record) if type(record) is dict else record
        for part, record in enumerate(records, 1)
    ]


def _filled(record: dict[Any, Any]) -> dict[Any, Any]:
    """Parquet gives every chapter every field, if only as null."""
    return {key: v for key, v in record.items() if v is not None or key not in ("work", "part")}


def _unwrapped(records: list[Any], wrapper: dict[Any, Any], tally: Tally) -> list[Any]:
    """Give the records the wrapper's language and split. The rest of it is counted."""
    shared = {}
    for key, value in wrapper.items():
        if type(value) is str and _name(key) in ("lang", "language", SPLIT):
            shared[key] = value
        elif value is not None:
            tally.drop("around a list of stories", len(str(value)))
    if not shared:
        return records
    records = [{"text": record} if type(record) is str else record for record in records]
    return [shared | record if type(record) is dict else record for record in records]


def is_label(text: str) -> bool:
    """Whether a text is too slight to be a story: short, and not even a sentence."""
    is_sentence = text.rstrip().rstrip(QUOTES).endswith(tuple(SENTENCE_ENDS))
    return len(text) < _LONGEST_LABEL and not is_sentence


def _has_text(record: Any, text_names: Collection[str]) -> bool:
    return type(record) is dict and any(_name(key) in text_names for key in record)


def _length(record: Any, text_names: Collection[str]) -> int:
    if not _has_text(record, text_names):
        return len(str(record))
    return sum(len(str(text)) for key, text in record.items() if _name(key) in text_names)


def _name(key: Any) -> str:
    return control_name(str(key))
