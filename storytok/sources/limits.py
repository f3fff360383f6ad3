"""How large input may be. Each limit is far above real use, and stated in docs/inputs.md."""

from typing import Any

from storytok.sources.records import BadInput

RECORD_BYTES = 256 << 20
NESTING = 100
EXPANSION = 500  # text compresses about fivefold
FREE_EXPANSION_BYTES = 64 << 20  # this much may come of an archive of any size


def too_large(hint: str = "Cut it into several stories.") -> BadInput:
    return BadInput("too large", f"one record is over the limit of {RECORD_BYTES >> 20} MB. {hint}")


def too_deep() -> BadInput:
    return BadInput("nested too deeply", f"the record is nested over {NESTING} levels. Flatten it.")


def check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(NESTING):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return
    raise too_deep()


def check_expansion(packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(FREE_EXPANSION_BYTES, EXPANSION * packed_bytes):
        raise BadInput(
            "expands too much",
            f"it unpacks to over {EXPANSION} times its size, which stories never do. "
            "If it is sound, unpack it first.",
        )
