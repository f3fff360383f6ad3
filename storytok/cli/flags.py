"""Arguments and flags that commands share, and flags made from settings."""

import dataclasses
import functools
import typing
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import click

from storytok.config import Config, Options

Callback = Callable[..., None]


def _as_locations(_context: object, _parameter: object, inputs: Sequence[str]) -> Any:
    """In Python a list of strings may be stories; on the command line it never is."""
    from storytok.sources import locations

    return locations(inputs)


inputs_argument = click.argument(
    "inputs",
    nargs=-1,
    required=True,
    callback=_as_locations,
    help="Files, folders, globs or URLs; - for stdin.",
)
dataset_argument = click.argument("dataset", help="A dataset folder or URL.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


class _Setting(click.Option):
    def __init__(self, *arguments: Any, section: str, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.section = section


class Command(click.Command):
    """Lists its flags under the stage that they belong to."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[getattr(option, "section", "Options")].append(record)
        for section, records in sections.items():
            with formatter.section(section):
                formatter.write_dl(records)


def with_settings(*groups: type[Options]) -> Callable[[Callback], Callback]:
    """Give a command `-c` and the flags of `groups`, and pass it the result as `config`."""
    fields = {field.name: (group, field) for group in groups for field in dataclasses.fields(group)}
    flags = [(group, field) for group, field in fields.values() if "help" in field.metadata]

    def decorate(command: Callback) -> Callback:
        @functools.wraps(command)
        def run(config: str | None, **arguments: Any) -> None:
            values = {field.name: arguments.pop(field.name) for _, field in flags}
            given = {name: value for name, value in values.items() if value not in (None, ())}
            command(config=Config.load(config, **given), **arguments)

        for group, field in reversed(flags):
            _option(group, field)(run)
        return click.option("-c", "--config", metavar="FILE", help="A YAML file of settings.")(run)

    return decorate


def _option(group: type[Options], field: dataclasses.Field[Any]) -> Callable[[Callback], Callback]:
    """Flags arrive as text and `Config.load` checks them, exactly as it checks a file's keys."""
    origin, switch = typing.get_origin(field.type), field.type in (bool, bool | None)
    group = next(base for base in group.__mro__ if field.name in base.__annotations__)
    name = field.metadata["name"] or "--" + field.name.replace("_", "-")
    choices = typing.get_args(field.type) if origin is typing.Literal else ()
    shows_default = field.default and "Default" not in field.metadata["help"]
    return click.option(
        f"{name}/--no-{name[2:]}" if switch and field.default is not False else name,
        field.name,
        cls=_Setting,
        section=f"{group.__name__.removesuffix('Options')} options",
        help=field.metadata["help"] + (f" Default: {field.default}." if shows_default else ""),
        metavar="|".join(map(str, choices)) or "VALUE",
        is_flag=switch,
        multiple=origin is tuple,
        default=None,
    )
