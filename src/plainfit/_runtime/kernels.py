"""The decorators that turn plain functions and named tuples into machine code.

Compiled code never allocates: Python hands it every array that it needs. That keeps compilation
short and views free. Division follows NumPy, so 1 / 0 is infinite rather than an error.
"""

import inspect
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable

from plainfit._runtime.fingerprint import fingerprint
from plainfit._runtime.numba_private import (
    NO_REFERENCE_COUNTS,
    HelperCompiler,
    KernelCompiler,
    attach_cache,
    expose_method,
)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, **NO_REFERENCE_COUNTS}
# A helper would take from its caller any option that it leaves unset.
_CALLED = _OPTIONS | {"pipeline_class": HelperCompiler, "fastmath": False, "forceinline": False}
INLINED = _CALLED | {"forceinline": True}

_module_of_class: dict[str, str] = {}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    attach_cache(dispatcher, function)
    return cast(Function, dispatcher)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a function, at no cost. From Python it stays an ordinary function."""
    return cast(Function, register_jitable(**INLINED)(function))


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline`, for a long or seldom used function that is not worth copying into callers."""
    return cast(Function, register_jitable(**_CALLED)(function))


def vector_sums[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline`, but sums may be reordered and fused, so that their loops vectorise."""
    options = INLINED | {"fastmath": {"reassoc", "contract"}}
    return cast(Function, register_jitable(**options)(function))


def compiled_methods[Class: type](cls: Class) -> Class:
    """Let kernels call the methods of a NamedTuple, with positional arguments.

    This is how a kernel is generic. The class is part of the argument's type, so `loss.slope(r)`
    compiles to a separate, inlined and cached kernel for each class of loss, while the fields stay
    run-time values.
    """
    # Numba tells named tuples apart by their bare name, and would silently mix up twins.
    if _module_of_class.setdefault(cls.__name__, cls.__module__) != cls.__module__:
        raise TypeError(f"{cls.__name__} is already defined in {_module_of_class[cls.__name__]}.")
    fingerprint(cls.__module__)
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            expose_method(name, INLINED)
    return cls
