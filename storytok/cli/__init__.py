"""The `storytok` command. Each command's module imports its stage only when it runs."""

import errno
import gc
import importlib
import logging
import os
import sys

import click

from storytok.errors import StorytokError, suggestion
from storytok.paths import redacted
from storytok.text.escaping import printable
from storytok.version import __version__

# Each is the function of that name in the module of that name.
COMMANDS = [
    *("audit", "build", "train", "tag", "learn", "evaluate", "encode", "decode", "count"),
    *("compare", "inspect", "report", "verify", "export", "finetune", "write", "probe"),
]
_ADVICE = {
    **dict.fromkeys(
        (errno.ENOSPC, errno.EDQUOT),
        "Free some space and run the same command again; a build goes on from its finished work.",
    ),
    **dict.fromkeys((errno.EACCES, errno.EROFS), "Name another place, or change its permissions."),
}


class _Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command {cmd_name!r}.{suggestion(cmd_name, COMMANDS)}")
        command: click.Command = getattr(
            importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name
        )
        command.short_help = command.help  # which click would otherwise cut short
        return command


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__)
def _storytok() -> None:
    """Tag, tokenize and pack stories for language models."""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    logger, notices = logging.getLogger("storytok"), _Notices()
    logger.addHandler(notices)
    try:
        _storytok(arguments, prog_name="storytok")
    except (StorytokError, OSError) as error:
        print(f"error: {printable(_explained(error))}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(notices)


def _explained(error: Exception) -> str:
    if isinstance(error, StorytokError) or not isinstance(error, OSError) or not error.strerror:
        return str(error)
    place = f"{redacted(error.filename)}: " if error.filename else ""
    advice = _ADVICE.get(error.errno or 0, "")
    return f"{place}{error.strerror}. {advice}".rstrip()


def run_as_program() -> None:
    """`main`, with savings that are safe only in a process of our own."""
    # Imports make most of our objects, and stories form no cycles: collecting is wasted time.
    gc.set_threshold(200_000)
    # We use every core through processes; a pool of idle BLAS threads only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Its advice is for those who call it, and some is wrong for packed rows.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        main()
    finally:
        gc.freeze()  # spares the exit its last collections
