"""The error that a user's mistake raises."""

import difflib
import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, cast


class StorytokError(ValueError):
    """A mistake in the input or settings. The message says where, what and how to fix it."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" when one of `known` is close to `word`, else ""."""
    names = list(known)
    cutoff = 0.75 if len(word) > 3 else 0.65  # one slip in three letters leaves two thirds
    close = difflib.get_close_matches(word, names, n=1, cutoff=cutoff)
    close = close or [name for name in names if name.startswith(f"{word}_")]  # its first word
    return f" Did you mean {close[0]!r}?" if close else ""


def check_format_version(what: str, version: int, newest: int) -> None:
    """Refuse stored data that a later storytok wrote."""
    if version > newest:
        raise StorytokError(
            f"{what} has format version {version}, and this storytok reads up to {newest}. "
            "Upgrade storytok."
        )


def import_function(name: str, setting: str) -> Callable[..., Any]:
    """Return the function that a setting names as "module:function"."""
    if (here := str(Path.cwd())) not in sys.path:  # as `python -m` has it, and a command does not
        sys.path.append(here)
    try:
        return cast(Callable[..., Any], pkgutil.resolve_name(name))
    except (ImportError, AttributeError, ValueError) as error:
        raise StorytokError(
            f"{setting} names {name!r}, which cannot be found: {error}. Write MODULE:FUNCTION, for "
            "a module that is installed or in this folder."
        ) from error


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say which of storytok's extras brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise StorytokError(
            f"{purpose} needs {module}, which could not be imported ({error}). "
            f'Install storytok with its "{extra}" extra: pip install ".[{extra}]"'
        ) from error
