"""`storytok train`"""

from collections.abc import Iterator
from typing import Annotated

import typer

from storytok.cli.common import AsJson, Inputs, print_json, print_table, printable, with_settings
from storytok.config import Config, ReadOptions, TrainOptions
from storytok.errors import StorytokError
from storytok.paths import as_path, redacted
from storytok.story import Story

_MEASURED_CHARACTERS = 500_000  # of each language


@with_settings(TrainOptions, ReadOptions)
def train(
    inputs: Inputs,
    out: Annotated[str, typer.Option("-o", "--out", help="The tokenizer folder to write.")],
    config: Config,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the tokenizer in that folder.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Learn a tokenizer, and show how it serves each language."""
    from storytok.sources import read
    from storytok.text.language import base_code, identify
    from storytok.tokenizer import Tokenizer
    from storytok.tokenizer.measures import TextsByLanguage, measure

    _check_folder(out, overwrite or config.overwrite)
    measured = TextsByLanguage(_MEASURED_CHARACTERS)

    def stories() -> Iterator[Story]:
        for story in read(inputs, config):
            lang = base_code(story.lang or identify(story.text))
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
    from storytok.tokenizer.storage import FILES, SETTINGS

    folder, shown = as_path(out), redacted(out)
    if file := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise StorytokError(f"{redacted(file)} is a file. Name a new or empty folder.")
    entries = {entry.name for entry in folder.iterdir()} if folder.is_dir() else set()
    entries = {name for name in entries if not name.startswith(".")}
    if others := sorted(entries - set(FILES) if SETTINGS in entries else entries):
        raise StorytokError(
            f"{shown} holds other files, such as {others[0]}. Name a new or empty folder."
        )
    if entries and folder.name == "tokenizer" and (folder.parent / "manifest.json").is_file():
        raise StorytokError(
            f"{shown} belongs to a dataset, whose ids need it. Name another folder."
        )
    if entries and not overwrite:
        raise StorytokError(f"{shown} holds a tokenizer. Pass --overwrite to replace it.")
