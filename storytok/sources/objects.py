"""Python objects as input: strings, dicts and stories. They travel to workers as msgpack."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from storytok.sources import limits, records
from storytok.sources.collector import Collector
from storytok.sources.encodings import undecodable
from storytok.sources.field_names import SHIELDED
from storytok.sources.records import BadInput, Chunk, Tally
from storytok.story import Story

_RECORD, _STORY, _BAD, _TALLY = range(4)  # each item travels as (one of these, its content)
_PER_ITEM_BYTES = 100  # an item's share of the work, beyond its size


def cut_iterable(items: Iterable[Any], template: Chunk) -> Iterator[Chunk]:
    encode = msgspec.msgpack.Encoder(enc_hook=_plain, decimal_format="number").encode
    template = replace(template, format="objects")
    batch: list[msgspec.Raw] = []
    size, fault = 0, None
    try:
        for item in items:
            try:
                packed = encode(_with_form(item))
                if len(packed) > limits.RECORD_BYTES:
                    raise limits.too_large()
            except (BadInput, UnicodeEncodeError, RecursionError, OverflowError) as error:
                bad = _explained(error)
                packed = encode((_BAD, (bad.reason, bad.error)))
            batch.append(msgspec.Raw(packed))
            size += len(packed) + _PER_ITEM_BYTES
            if size >= records.CHUNK_BYTES:
                yield replace(template, size=size, data=encode(batch))
                batch, size = [], 0
    except BadInput as bad:
        fault = bad  # the records before it are sound
    if batch:
        yield replace(template, size=size, data=encode(batch))
    if fault:
        raise fault


def _with_form(item: Any) -> tuple[int, Any]:
    if isinstance(item, Story):
        if not isinstance(item.brief or {}, Mapping):
            raise BadInput(
                "bad field", "`brief` is not text by field, as in {'title': 'The Lamp'}."
            )
        return _STORY, asdict(item)
    if isinstance(item, BadInput):
        raise item
    return (_TALLY, item.dropped_characters) if isinstance(item, Tally) else (_RECORD, item)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    collector.unit = "record"
    items = msgspec.msgpack.decode(data, type=list[msgspec.Raw])
    number = 0
    for item in items:
        number += 1
        try:
            form, content = msgspec.msgpack.decode(item)
        except RecursionError:
            collector.reject(number, limits.too_deep())
            continue
        if form == _RECORD:
            collector.add(content, number)
        elif form == _TALLY:  # no record: what a JSON file held beside its records
            for reason, characters in content.items():
                collector.tally.drop(reason, characters)
            number -= 1
        elif form == _BAD:
            collector.reject(number, BadInput(*content))
        elif type(text := content.pop("text")) is str:
            content[SHIELDED] = content.pop("meta")
            collector.add_text(text, content, number)
        else:
            collector.add({"text": text}, number)
    return number


def half_character(error: UnicodeEncodeError) -> BadInput:
    code = ord(error.object[error.start])
    if 0xDC80 <= code <= 0xDCFF:  # how Python keeps bytes that it could not decode
        return undecodable("it", None)
    return BadInput(
        "broken character",
        f"it holds \\u{code:04x}, half of a character such as an emoji. Remove or complete it.",
    )


def _explained(error: Exception) -> BadInput:
    if isinstance(error, BadInput):
        return error
    if isinstance(error, UnicodeEncodeError):
        return half_character(error)
    if isinstance(error, RecursionError):
        return limits.too_deep()
    return BadInput("bad field", "it holds a number of over 64 bits. Make that a string.")


def _plain(value: Any) -> Any:
    """What msgpack has no form for: arrays, other mappings, and at worst anything's repr."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str.__str__(value)
    return value.tolist() if hasattr(value, "tolist") else {"repr": repr(value)}
