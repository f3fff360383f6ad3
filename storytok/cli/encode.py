"""`storytok encode`"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click
import msgspec

from storytok.cli.flags import (
    Command,
    with_settings,
)
from storytok.cli.printing import console
from storytok.cli.texts import (
    labelled_stories,
    text_option,
    texts_argument,
    tokenizer_names,
    tokenizer_option,
)
from storytok.config import Config, ReadOptions

if TYPE_CHECKING:
    from rich.text import Text

    from storytok.tokenizer import Tokenizer

_TEXT_STYLES = ("black on light_sky_blue1", "black on navajo_white1")
_CONTROL_STYLE = "bold white on purple4"


@click.command(cls=Command)
@texts_argument
@tokenizer_option
@text_option
@click.option("--markup", is_flag=True, help="Read <sad> as a control.")
@click.option("--bos", is_flag=True, help="Start with BOS.")
@click.option("--eos", is_flag=True, help="End with EOS.")
@click.option("--ids", "only_ids", is_flag=True, help="Print a line of ids a story.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line a story.")
@with_settings(ReadOptions)
def encode(
    texts: Sequence[str],
    tokenizer: str | None,
    as_text: bool,
    markup: bool,
    bos: bool,
    eos: bool,
    only_ids: bool,
    as_json: bool,
    config: Config,
) -> None:
    """Show a text's pieces, each above its id."""
    from storytok.tokenizer import Tokenizer

    tok = Tokenizer.load(*tokenizer_names([tokenizer], config))
    for _, stories in labelled_stories(texts, as_text, config):
        for story in stories:
            tagged = (story.tags or story.brief) and tok.controls
            ids = tok.encode(story if tagged else story.text, bos=bos, eos=eos, markup=markup)
            if as_json:
                record = {"ids": ids, "pieces": [shown(tok, id) for id in ids]}
                print(msgspec.json.encode(record).decode())
            elif only_ids:
                print(" ".join(map(str, ids)))
            else:
                screen = console()
                for lines in _lines(tok, ids, screen.width):
                    screen.print(*lines, sep="\n", soft_wrap=True)
                screen.print(f"{len(ids):,} tokens, {len(tok.decode(ids)):,} characters")


def shown(tok: "Tokenizer", id: int) -> str:
    """Return a piece's text with nothing invisible in it, and a split character as its bytes."""
    if not _is_text(tok, id):
        return "".join(map(_visible, tok.id_to_piece(id)))
    text = tok.vocabulary.piece_bytes[id].decode(errors="surrogateescape").replace(" ", "▁")
    return "".join(map(_visible, text))


def _is_text(tok: "Tokenizer", id: int) -> bool:
    return id < tok.vocabulary.size and bool(tok.vocabulary.piece_bytes[id])


def _visible(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"<0x{ord(character) & 0xFF:02X}>"
    return character if character.isprintable() else ascii(character)[1:-1]


def _lines(tok: "Tokenizer", ids: list[int], width: int) -> Iterator[tuple["Text", "Text"]]:
    """Yield lines of pieces, each with the line of ids that stands under it."""
    from rich.cells import cell_len
    from rich.text import Text

    above, below = Text(), Text(style="dim")
    for number, id in enumerate(ids):
        piece = shown(tok, id)
        cells = max(cell_len(piece), len(str(id)))
        if below and len(below) + cells >= width:
            yield above, below
            above, below = Text(), Text(style="dim")
        style = _TEXT_STYLES[number % 2] if _is_text(tok, id) else _CONTROL_STYLE
        above.append(piece + " " * (cells - cell_len(piece)), style).append(" ")
        below.append(str(id).ljust(cells + 1))
    if below:
        yield above, below
