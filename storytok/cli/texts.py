"""What the commands that show and price tokens take: typed text, files or stdin."""

import sys
from collections.abc import Iterable, Iterator, Sequence

import click

from storytok.config import Config
from storytok.errors import StorytokError
from storytok.paths import redacted
from storytok.story import Story

TOKENIZER_HELP = "A tokenizer or dataset folder, a .model, a tokenizer.json or a Hub name."
texts_argument = click.argument(
    "texts", nargs=-1, help="Text, or files, folders and URLs of stories. Default: stdin, as text."
)
text_option = click.option(
    "--text", "as_text", is_flag=True, help="Take the arguments as text, even those like paths."
)
tokenizer_option = click.option("-t", "--tokenizer", help=TOKENIZER_HELP)
tokenizers_option = click.option(
    "-t", "--tokenizer", "tokenizers", multiple=True, help=f"{TOKENIZER_HELP} May be repeated."
)
_LONGEST_LABEL = 30


def tokenizer_names(given: Iterable[str | None], config: Config | None = None) -> list[str]:
    names = list(dict.fromkeys(filter(None, given)))
    if not names and not (config and config.tokenizer):
        raise StorytokError(f"Give --tokenizer. {TOKENIZER_HELP}")
    return names or [str(config and config.tokenizer)]


def labelled_stories(
    arguments: Sequence[str], as_text: bool, config: Config
) -> Iterator[tuple[str, Iterable[Story]]]:
    """Yield each argument's stories. Text is taken exactly, and files as `build` reads them."""
    from storytok.sources import locations, read
    from storytok.sources.inputs import classify_inputs

    if not arguments:
        yield "stdin", [Story(stdin_text())]
    for argument in arguments:
        if as_text or not classify_inputs([argument])[0]:
            shown = argument[:_LONGEST_LABEL] + "…" * (len(argument) > _LONGEST_LABEL)
            yield repr(shown), [Story(_checked(argument))]
            continue
        try:
            stories = read(locations([argument]), config)
        except StorytokError as error:
            raise StorytokError(f"{error} If this is the text itself, pass --text.") from None
        yield redacted(argument), stories


def stdin_text() -> str:
    if sys.stdin.isatty():
        print("Reading stdin; end it with Ctrl-D.", file=sys.stderr)
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise StorytokError(
            f"stdin is not UTF-8 at byte {error.start}. Convert it, or name the file instead."
        ) from None


def _checked(argument: str) -> str:
    try:
        argument.encode()
    except UnicodeEncodeError:
        raise StorytokError(f"The argument {argument!a} is not UTF-8. Put it in a file.") from None
    return argument
