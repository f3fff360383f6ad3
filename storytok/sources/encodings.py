"""Bytes -> text."""

from storytok.sources.records import BadInput


def encoding_of(sample: bytes) -> str:
    """Return the encoding of a file that holds, or starts with, `sample`."""
    valid = sample.decode(errors="ignore")
    stray_bytes = len(sample) - len(valid.encode())
    # UTF-8 with a few stray bytes is damaged, and any other reading would garble all the rest.
    if b"\0" not in sample and (
        not stray_bytes or len(sample) - len(valid.encode("ascii", "ignore")) >= 3 * stray_bytes
    ):
        return "utf-8"
    import chardet

    encoding = chardet.detect(sample, prefer_superset=True)["encoding"]
    if encoding is None:
        raise BadInput(
            "binary file", "this is a binary file, not text. If it is text, name its --encoding."
        )
    return encoding


def decoded(data: bytes, encoding: str | None, *, now_utf8: bool = False) -> str:
    """Return a whole file's text, without a byte order mark.

    With `now_utf8`, the file was in `encoding` and `data` has been made UTF-8 from it.
    """
    codec = "utf-8" if now_utf8 else encoding or encoding_of(data)
    try:
        return data.decode(codec).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec, "ignore").count("\n") + 1
        raise undecodable(f"line {line}", encoding or codec) from None


def undecodable(what: str, encoding: str | None) -> BadInput:
    return BadInput(
        "wrong encoding",
        f"{what} holds bytes that are not {encoding or 'UTF-8'} text. "
        "Mend them, or name the file's encoding, as in --encoding gb18030 or --encoding cp1252.",
    )
