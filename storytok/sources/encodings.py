"""Bytes -> text."""

import codecs
from collections.abc import Iterator

from storytok.sources.records import BadInput

# One lost byte makes a file invalid in these, and any one-byte encoding then seems to fit better.
_MULTIBYTE = ("gb18030", "cp950", "cp932", "euc_jis_2004", "cp949")
_BYTES_PER_FAULT = 100  # text in another encoding has more faults than this
_SAMPLE_BYTES = 200_000
_UNDECODED = "\udcff"
# Bytes that an encoding does not have stay invalid in UTF-8, so that their own record is refused.
MARK_FAULTS = "storytok.mark"
codecs.register_error(MARK_FAULTS, lambda error: (_UNDECODED, error.end))


def encoding_of(sample: bytes) -> str:
    """Return the encoding of a file that holds, or starts with, `sample`. It may be damaged."""
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"
    valid = sample.decode(errors="ignore")
    stray_bytes = len(sample) - len(valid.encode())
    # UTF-8 with a few stray bytes is damaged, and any other reading would garble all the rest.
    if b"\0" not in sample and (
        not stray_bytes or len(sample) - len(valid.encode("ascii", "ignore")) >= 3 * stray_bytes
    ):
        return "utf-8"
    encoding = _detected(sample)
    if encoding is None or not _is_multibyte(encoding):
        encoding = next(_damaged_multibyte(sample[:_SAMPLE_BYTES]), encoding)
    if encoding is None:
        raise BadInput(
            "binary file", "this is a binary file, not text. If it is text, name its --encoding."
        )
    return encoding


def _detected(sample: bytes) -> str | None:
    import chardet

    return chardet.detect(sample, prefer_superset=True)["encoding"]


def _is_multibyte(encoding: str) -> bool:
    return len("一".encode(encoding, "ignore")) > 1


def _damaged_multibyte(sample: bytes) -> Iterator[str]:
    """Yield the encodings that are detected once the few faults that they find are taken out."""
    high_bytes = len(sample) - len(sample.decode("ascii", "ignore"))
    for encoding in _MULTIBYTE:
        text = sample.decode(encoding, MARK_FAULTS)
        if 0 < text.count(_UNDECODED) <= 2 + high_bytes / _BYTES_PER_FAULT < high_bytes / 4:
            sound = "\n".join(line for line in text.split("\n") if _UNDECODED not in line)
            # A fault shows only where the garbled run ends, so a lone line is tried by its halves.
            middle = len(sample) // 2
            parts = [sound.encode(encoding, "ignore")]
            if len(sound) < len(text) / 4:
                parts = [
                    sample[: middle // 2],
                    sample[:middle],
                    sample[middle:],
                    sample[middle + 1 :],
                ]
            for part in parts:
                found = _detected(part) if not part.isascii() else None
                if found and _is_multibyte(found) and "一".encode(found) == "一".encode(encoding):
                    yield found


def decoded(data: bytes, encoding: str | None) -> str:
    """Return a whole file's text, without a byte order mark. Bytes that do not fit are marked."""
    if encoding is None and b"\0" not in data:  # spares finding out what is nearly always so
        try:
            return data.decode().removeprefix("\ufeff")
        except UnicodeDecodeError:
            pass
    return data.decode(encoding or encoding_of(data), MARK_FAULTS).removeprefix("\ufeff")


def damaged_lines(text: str) -> dict[int, str]:
    """Return the lines of `decoded` text that are not whole, by their index."""
    if _UNDECODED not in text:
        return {}
    return {index: line for index, line in enumerate(text.split("\n")) if _UNDECODED in line}


def undecodable(what: str, encoding: str | None) -> BadInput:
    return BadInput(
        "wrong encoding",
        f"{what} holds bytes that are not {encoding or 'UTF-8'} text. "
        "Mend them, or name the file's encoding, as in --encoding gb18030 or --encoding cp1252.",
    )
