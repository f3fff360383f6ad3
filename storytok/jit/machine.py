"""What kernels need from the processor and numba does not spell."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

_BYTE_POINTER = ir.IntType(8).as_pointer()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _BYTE_POINTER), [arguments[1]])


def _loader(bits: int) -> Callable[[Any, int], int]:
    def load(_: Any, buffer: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments)
            loaded = builder.load(builder.bitcast(address, ir.IntType(bits).as_pointer()), align=1)
            return builder.zext(loaded, ir.IntType(64))

        return types.int64(buffer, types.int64), generate

    return cast(Callable[[Any, int], int], intrinsic(load))


def _store64(_: Any, buffer: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.void(buffer, types.int64, types.int64), generate


def _prefetch(_: Any, buffer: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [_BYTE_POINTER], kind)
        address = _address(context, builder, signature, arguments)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep, data

    return types.void(buffer, types.int64), generate


def _at(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate  # type: ignore[no-untyped-call]


def _select(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


# Each takes an array or bytes, and an offset in bytes that need not be aligned.
load16, load32, load64 = _loader(16), _loader(32), _loader(64)
store64 = cast(Callable[[Any, int, int], None], intrinsic(_store64))
prefetch = cast(Callable[[Any, int], None], intrinsic(_prefetch))
# An array's first element, to index without the test for a negative index.
pointer = cast(Callable[[Any], Any], intrinsic(_at))
# `yes if condition else no`, never compiled to a branch.
select = cast(Callable[[bool, int, int], int], intrinsic(_select))
trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)
