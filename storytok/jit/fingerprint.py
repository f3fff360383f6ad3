"""A hash of everything that is compiled into a kernel.

numba watches a kernel's own file alone, and would go on running helpers and constants that have
changed in other files. Here the names that a kernel uses are followed wherever they lead.
"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

_COMPILER = [f"{__package__}{module}" for module in ("", ".helpers", ".pipeline")]


def fingerprint(function: FunctionType) -> str:
    package, seen = function.__module__.partition(".")[0], set[int]()

    def describe(thing: Any) -> Iterator[bytes]:
        thing = getattr(thing, "py_func", thing)
        if isinstance(thing, np.ndarray):
            yield repr((thing.dtype, thing.shape)).encode() + thing.tobytes()
        elif isinstance(thing, tuple):
            yield from (part for member in thing for part in describe(member))
        elif isinstance(thing, int | float | str | bytes | np.generic | np.dtype):
            yield repr(thing).encode()
        elif id(thing) not in seen and _is_of(package, getattr(thing, "__module__", "")):
            seen.add(id(thing))
            yield _source_hash(thing.__module__)
            if isinstance(thing, FunctionType):
                yield from describe(tuple(_used_by(thing, package)))

    ways = map(_source_hash, _COMPILER)
    return xxhash.xxh3_128_hexdigest(b"\0".join([*ways, *describe(function)]))


def _used_by(function: FunctionType, package: str) -> Iterator[object]:
    names = list(_names(function.__code__))
    for name in names:
        found = function.__globals__.get(name)
        if isinstance(found, ModuleType) and _is_of(package, found.__name__):
            yield from map(vars(found).get, names)
        yield found
    yield function.__defaults__
    yield from (cell.cell_contents for cell in function.__closure__ or ())


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_of(package: str, module: str) -> bool:
    return module.partition(".")[0] == package


@cache
def _source_hash(module: str) -> bytes:
    return xxhash.xxh3_128_digest(Path(str(sys.modules[module].__file__)).read_bytes())
