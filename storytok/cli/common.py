"""What the commands share: flags made from settings, and ways to print."""

import dataclasses
import functools
import inspect
import sys
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from storytok.config import Options
from storytok.text.escaping import printable as printable

if TYPE_CHECKING:
    from rich.console import Console


def _as_locations(inputs: list[str]) -> Any:
    """In Python a list of strings may be stories; on the command line it never is."""
    from storytok.sources import locations

    return locations(inputs)


Inputs = Annotated[
    list[str],
    typer.Argument(help="Files, folders, globs or URLs; - for stdin.", callback=_as_locations),
]
Dataset = Annotated[str, typer.Argument(help="A dataset folder or URL.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
Command = Callable[..., None]
_ConfigFile = Annotated[str | None, typer.Option("-c", "--config", help="A YAML file of settings.")]


def with_settings(*groups: type[Options]) -> Callable[[Command], Command]:
    """Give a command `-c` and the flags of `groups`, and pass it the result as `config`."""
    flags = {parameter.name: parameter for group in groups for parameter in _flags(group)}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: str | None, **arguments: Any) -> None:
            from storytok.config import Config

            given = {name: value for name in flags if (value := arguments.pop(name)) is not None}
            command(config=Config.load(config, **given), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "config"]
        parameters = [*own, _keyword("config", _ConfigFile), *flags.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flags(group: type[Options]) -> list[inspect.Parameter]:
    """Flags arrive as text and `Config.load` checks them, exactly as it checks a file's keys."""
    parameters = []
    for field in dataclasses.fields(group):
        if "help" not in field.metadata:
            continue
        origin = typing.get_origin(field.type)
        switch = field.type is bool
        name = field.metadata["name"] or "--" + field.name.replace("_", "-")
        if switch and field.default:
            name = f"{name}/--no-{name[2:]}"
        choices = typing.get_args(field.type) if origin is typing.Literal else ()
        option = typer.Option(
            name,
            help=field.metadata["help"],
            metavar="|".join(map(str, choices)) or ("" if switch else "VALUE"),
            show_default=str(field.default) if field.default else False,
            rich_help_panel=group.__name__.removesuffix("Options"),
        )
        kind = bool if switch else list[str] if origin is tuple else str
        parameters.append(_keyword(field.name, Annotated[kind | None, option]))
    return parameters


def _keyword(name: str, annotation: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=annotation)


def console() -> "Console":
    """Return a console for results that reads no markup, since users' text goes through it."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print labels on the left and figures on the right, as plain text that is never wrapped."""
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for label, *figures in cells:
        print(label.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    return printable(str(value))


def print_json(figures: object) -> None:
    sys.stdout.write(msgspec.json.format(msgspec.json.encode(figures).decode(), indent=1) + "\n")
