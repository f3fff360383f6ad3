"""Typed arrays, of numbers or of records.

numpy's own annotations say nothing of an array's items. `Array[Word]` is a plain numpy array, of
which the type checker knows that `words[3].start` is an int and `words["start"]` an array of them.
"""

from typing import TYPE_CHECKING, Annotated, ClassVar, Generic, Self, TypeVar, cast, overload

import numpy as np
from numpy.typing import DTypeLike

Item = TypeVar("Item")
Inner = TypeVar("Inner")

# Fields of records. A plain `int` has 64 bits.
Int16 = Annotated[int, np.uint16]
Int32 = Annotated[int, np.int32]
Float32 = Annotated[float, np.float32]


class Record:
    """The layout of an array's items, declared by annotations. It has no instances."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        fields = cls.__annotations__.items()
        layout = [(name, getattr(hint, "__metadata__", [hint])[0]) for name, hint in fields]
        cls.dtype = np.dtype(layout, align=True)


if TYPE_CHECKING:
    _Numpy = np.ndarray[tuple[int, ...], np.dtype[np.int64]]
    _Index = slice | list[int] | np.ndarray[tuple[int, ...], np.dtype[np.generic]]

    class Array(_Numpy, Generic[Item]):
        @overload  # type: ignore[override]
        def __getitem__(self, index: int) -> Item: ...
        @overload
        def __getitem__(self, index: _Index) -> Self: ...
        @overload
        def __getitem__(self, index: str) -> "Array[int]": ...
        @overload
        def __getitem__(self: "Array[Array[Inner]]", index: tuple[int, int]) -> Inner: ...
        @overload
        def __getitem__(
            self: "Array[Array[Array[Inner]]]", index: tuple[int, int, int]
        ) -> Inner: ...
        def __getitem__(self, index: object) -> object: ...
        def __setitem__(self, index: object, value: object) -> None: ...
else:

    class Array(Generic[Item]):
        pass


def empty(layout: type[Item], length: int, dtype: DTypeLike | None = None) -> Array[Item]:
    """Return unset records, ints or floats. Memory that is never written costs nothing."""
    return cast(Array[Item], np.empty(length, dtype or _dtype(layout)))


def zeros(layout: type[Item], length: int) -> Array[Item]:
    return cast(Array[Item], np.zeros(length, _dtype(layout)))


@overload
def grid(
    item: type[Item], rows: int, columns: int, /, *, dtype: DTypeLike
) -> Array[Array[Item]]: ...
@overload
def grid(
    item: type[Item], *shape: *tuple[int, int, int], dtype: DTypeLike
) -> Array[Array[Array[Item]]]: ...
def grid(item: type, *shape: int, dtype: DTypeLike) -> object:
    """Return zeros in two or three dimensions."""
    return np.zeros(shape, dtype)


def ints(values: object, dtype: DTypeLike = np.int64) -> Array[int]:
    return cast(Array[int], np.ascontiguousarray(values, dtype))


def _dtype(layout: type) -> DTypeLike:
    return layout.dtype if issubclass(layout, Record) else layout
