"""`storytok decode`"""

import re
import sys
from collections.abc import Sequence

import click
import msgspec

from storytok.cli.texts import (
    stdin_text,
    tokenizer_names,
    tokenizer_option,
)
from storytok.errors import StorytokError
from storytok.paths import as_path, redacted
from storytok.text.escaping import printable

_NUMBERS = re.compile(r"[-\d\s,\[\]]*")
_LIST = re.compile(r"\[([^\[\]]*)\]")


@click.command()
@click.argument(
    "ids", nargs=-1, help="Ids, or files with a line or a [list] of ids a story. Default: stdin."
)
@tokenizer_option
@click.option("--markup", is_flag=True, help="Spell specials and controls.")
@click.option("--json", "as_json", is_flag=True, help="Print tagged stories as JSONL.")
def decode(ids: Sequence[str], tokenizer: str | None, markup: bool, as_json: bool) -> None:
    """Turn ids back into text."""
    from storytok.tokenizer import Tokenizer

    tok = Tokenizer.load(*tokenizer_names([tokenizer]))
    for row in _rows(ids or ["-"]):
        if as_json:
            from storytok.sources import to_record

            for story in tok.decode_stories(row):
                print(msgspec.json.encode(to_record(story)).decode())
        else:
            text = tok.decode(row, markup=markup)
            # A pipe gets the text exactly, and one newline where the text ends without.
            text = printable(text) if sys.stdout.isatty() else text
            print(text, end="" if text.endswith("\n") else "\n")


def _rows(arguments: Sequence[str]) -> list[list[int]]:
    if "-" not in arguments and all(map(_NUMBERS.fullmatch, arguments)):
        return _parsed(" ".join(arguments), "The arguments")
    return [row for file in arguments for row in _parsed(_content(file), redacted(file))]


def _content(file: str) -> str:
    if file == "-":
        return stdin_text()
    if not as_path(file).is_file():
        raise StorytokError(
            f"{redacted(file)} is not a file. Give either ids, such as 5 17 9, or files of ids."
        )
    try:
        return as_path(file).read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise StorytokError(
            f"{redacted(file)} is not UTF-8 text. Save it as that; for a dataset's ids, use "
            "`storytok inspect`."
        ) from None


def _parsed(text: str, where: str) -> list[list[int]]:
    for number, line in enumerate(text.splitlines(), 1):
        for word in re.findall(r"[^\s,\[\]]+", line):
            if not re.fullmatch(r"-?[0-9]{1,18}", word):
                raise StorytokError(
                    f"{'stdin' if where == '-' else where}, line {number}: {word[:30]!r} is not an "
                    "id. Give whole numbers, as `storytok encode --ids` prints them."
                )
    # A list is one story, however many lines it takes.
    lines = _LIST.sub(lambda found: f"\n{' '.join(found[1].split())}\n", text).splitlines()
    return [row for line in lines if (row := list(map(int, re.findall(r"-?\d+", line))))]
