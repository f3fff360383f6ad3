"""Parts of a kernel, compiled once for the types that they are annotated with.

numba's own way, `register_jitable`, compiles a function anew for each literal, each width of
integer and each kind of caller, and optimises it again inside each caller. Here its code goes
straight into the kernel's, which is optimised once: kernels of many parts compile in half the time.
This uses numba's internals; `tests/test_jit.py` fails when they change.
"""

# mypy: disable-error-code="no-untyped-call"

from collections.abc import Callable
from typing import Any, TypeVar, get_args, get_origin
from weakref import WeakKeyDictionary

import numpy as np
from numba import types
from numba.core import compiler
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from storytok.jit.pipeline import ShortPipeline

Function = TypeVar("Function", bound=Callable[..., Any])

_SCALARS: dict[Any, Any] = {
    int: types.int64,
    bool: types.boolean,
    float: types.float64,
    np.uint64: types.uint64,
}
_RESULTS: dict[Any, Any] = {None: types.none, Any: types.int64, **_SCALARS}


def helper(function: Function) -> Function:
    """A part of kernels that allocates nothing. Called from Python, it is plain Python.

    Arguments annotated `int`, `bool`, `float` or `np.uint64` are converted to that. The result must
    be annotated as one of those, a tuple of them, or None; `Any` is an integer that Python may
    get an array of.
    """
    return _declared(function, forceinline=False)


def hot_helper(function: Function) -> Function:
    """Like `helper`, for one in a hot loop, where passing arrays would cost the most."""
    return _declared(function, forceinline=True)


def _declared(function: Function, forceinline: bool) -> Function:
    *parameters, result = function.__annotations__.values()
    compiled: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()  # by kernel, signature

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            if keywords or len(arguments) != len(parameters):
                return None
            return _type_of(result)(*map(_SCALARS.get, parameters, arguments))

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        library = context.active_code_library
        known = compiled.setdefault(library, {})
        if signature not in known:
            flags: Any = compiler.Flags()
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.forceinline, flags.error_model = forceinline, "numpy"
            contexts = context.typing_context, context, library
            compiling = ShortPipeline(*contexts, signature.args, signature.return_type, flags, {})
            known[signature] = compiling.compile_extra(function).fndesc
            # Once it is inlined into all its callers, it need not be kept.
            library._final_module.get_function(
                known[signature].mangled_name
            ).linkage = "linkonce_odr"
        return context.call_internal(builder, known[signature], signature, arguments)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def _type_of(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple([_SCALARS[member] for member in get_args(annotation)])
    return _RESULTS[annotation]
