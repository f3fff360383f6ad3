"""The `storytok` command. Each command's module imports its stage only when it runs."""

import gc
import importlib
import logging
import os
import sys

import typer

from storytok.cli.common import printable
from storytok.errors import StorytokError

# Each is the function of that name in the module of that name.
COMMANDS = (
    "build",
    "train",
    "tag",
    "learn",
    "encode",
    "decode",
    "count",
    "compare",
    "inspect",
    "report",
    "verify",
    "export",
)


def application(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Tag, tokenize and pack stories for language models.")(lambda: None)
    # Setting up the other commands would only slow this one's start.
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"storytok.cli.{name}"), name))
    return app


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    logger, notices = logging.getLogger("storytok"), _Notices()
    logger.addHandler(notices)
    try:
        application(arguments)(arguments, prog_name="storytok")
    except (StorytokError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(notices)


def run_as_program() -> None:
    """`main`, with savings that are safe only in a process of our own."""
    # Imports make most of our objects, and stories form no cycles: collecting is wasted time.
    gc.set_threshold(200_000)
    # We use every core through processes; a pool of idle BLAS threads only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        main()
    finally:
        gc.freeze()  # spares the exit its last collections
