"""`storytok train`"""

from collections.abc import Iterator

import click

from storytok.cli.flags import (
    Command,
    inputs_argument,
    json_option,
    with_settings,
)
from storytok.cli.printing import print_json, print_table
from storytok.config import Config, ReadOptions, TrainOptions
from storytok.errors import StorytokError
from storytok.paths import as_path, redacted
from storytok.story import Story
from storytok.text.escaping import printable

_MEASURED_CHARACTERS = 500_000  # of each language


@click.command(cls=Command)
@inputs_argument
@click.option("-o", "--out", metavar="FOLDER", required=True, help="The tokenizer folder to write.")
@click.option("--overwrite", is_flag=True, help="Replace the tokenizer in that folder.")
@json_option
@with_settings(TrainOptions, ReadOptions)
def train(inputs: list[str], out: str, overwrite: bool, as_json: bool, config: Config) -> None:
    """Learn a tokenizer, and show how it serves each language."""
    from storytok.sources import read
    from storytok.text.language import language_of
    from storytok.tokenizer import Tokenizer
    from storytok.tokenizer.measures import TextsByLanguage, measure

    _check_folder(out, overwrite or config.overwrite)
    measured = TextsByLanguage(_MEASURED_CHARACTERS)

    def stories() -> Iterator[Story]:
        for story in read(inputs, config):
            lang = language_of(story)
            measured.offer(lang, story.text)
            yield story.replace(lang=lang)

    tok = Tokenizer.train(stories(), config=config)
    tok.save(out)
    languages = measure(tok, measured.texts)
    if as_json:
        figures = {"algorithm": config.algorithm, "vocab_size": tok.vocab_size}
        print_json(figures | {"languages": languages})
        return
    print_table(
        ("language", "chars/token", "byte tokens", "round trip"),
        [
            (lang, m.characters_per_token, f"{m.byte_tokens:.2%}", f"{m.round_trips}/{m.texts}")
            for lang, m in languages.items()
        ],
    )
    print(printable(f"\n{redacted(out)}: {config.algorithm}, vocabulary of {tok.vocab_size:,}"))


def _check_folder(out: str, overwrite: bool) -> None:
    """Refuse before the long work starts."""
    from storytok.tokenizer.file_names import FILES, SETTINGS
    from storytok.tokenizer.storage import check_destination

    folder, shown = as_path(out), redacted(out)
    check_destination(folder)
    entries = {entry.name for entry in folder.iterdir()} if folder.is_dir() else set()
    entries = {name for name in entries if not name.startswith(".")}
    if others := sorted(entries - set(FILES) if SETTINGS in entries else entries):
        raise StorytokError(
            f"{shown} holds other files, such as {others[0]}. Name a new or empty folder."
        )
    if entries and not overwrite:
        raise StorytokError(f"{shown} holds a tokenizer. Pass --overwrite to replace it.")
