"""The types of a kernel's arguments as JSON, so that it can be compiled before it is called."""

# mypy: disable-error-code="no-untyped-call, attr-defined"

import importlib
from typing import Any

import numba
import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype
from numpy.lib.format import descr_to_dtype, dtype_to_descr


def described(kind: Any) -> Any:
    """A scalar is its name, and a tuple is a list. See `example` for the rest."""
    if isinstance(kind, types.Bytes):
        return "bytes"
    if isinstance(kind, types.Array):
        dtype = as_dtype(kind.dtype)
        flags = kind.layout + "r" * (not kind.mutable) + "a" * dtype.isalignedstruct
        return {"array": [dtype_to_descr(dtype), kind.ndim, flags]}
    if isinstance(kind, types.BaseNamedTuple):
        name = f"{kind.instance_class.__module__}:{kind.instance_class.__qualname__}"
        return {name: list(map(described, kind.types))}
    if isinstance(kind, types.BaseTuple):
        return list(map(described, kind.types))
    return str(kind)


def signature(descriptions: list[Any]) -> tuple[Any, ...]:
    return tuple(numba.typeof(example(one)) for one in descriptions)


def example(description: Any) -> Any:
    """Return a value of the described type."""
    if isinstance(description, str):
        return b"" if description == "bytes" else np.dtype(description).type()
    if isinstance(description, list):
        return tuple(map(example, description))
    ((name, members),) = description.items()
    if name != "array":
        return named(name)(*map(example, members))
    descr, dimensions, flags = members
    dtype = descr_to_dtype(descr)
    if "a" in flags:
        dtype = np.dtype([(field, dtype[field]) for field in dtype.names or ()], align=True)
    array = np.zeros((4,) * dimensions, dtype, order="F" if "F" in flags else "C")
    array.flags.writeable = "r" not in flags
    return array[..., ::2] if "A" in flags else array


def named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)
