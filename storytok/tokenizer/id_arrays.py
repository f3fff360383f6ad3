"""Turning the ids that a user hands in into a checked array."""

import array
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from storytok.errors import StorytokError
from storytok.jit import kernel

_NO_TARGET = -100


def checked_ids(ids: ArrayLike, vocab_size: int) -> NDArray[np.int64]:
    """Take one id or a list, array or tensor of them."""
    checked = _as_array(ids)
    stray = _first_stray(checked, vocab_size)
    if stray >= 0:
        refuse_id(checked[stray], vocab_size)
    return checked


def refuse_id(id: int, vocab_size: int) -> NoReturn:
    hint = " Labels hold it where there is no target; decode input_ids." if id == _NO_TARGET else ""
    raise StorytokError(
        f"Id {id} is out of range: this tokenizer has ids 0 to {vocab_size - 1}.{hint}"
    )


def _as_array(ids: Any) -> NDArray[np.int64]:
    if type(ids) is list:
        with suppress(
            TypeError, OverflowError
        ):  # numpy is four times slower, but tells what is wrong
            return np.frombuffer(array.array("Q", ids), np.int64)
    try:
        given = np.atleast_1d(ids.cpu() if hasattr(ids, "cpu") else ids)
    except ValueError:  # rows of different lengths
        given = np.array(ids, object)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise StorytokError(
            f"decode takes one sequence of whole numbers, not {given.dtype} of shape "
            f"{given.shape}. Decode a batch row by row."
        )
    return given.astype(np.int64)


@kernel
def _first_stray(ids: NDArray[np.int64], vocab_size: int) -> int:
    for at in range(len(ids)):
        if not 0 <= ids[at] < vocab_size:
            return at
    return -1
