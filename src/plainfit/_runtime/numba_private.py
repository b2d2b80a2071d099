"""Every use of Numba's private API. Check this file before raising the bound on its version."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core.caching import NullCache
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.extending import overload

from plainfit._runtime.cache import read_entry, write_entry
from plainfit._runtime.fingerprint import fingerprint, has_source
from plainfit._runtime.progress import announce_compiling

# Otherwise each view and each call updates an atomic reference count that all threads share.
NO_REFERENCE_COUNTS = {"_nrt": False}

_SETTINGS = ("BOUNDSCHECK", "OPT", "DEBUGINFO_DEFAULT")
_exposed_methods: set[str] = set()

if hasattr(os, "register_at_fork"):
    # A fork during another thread's compilation would leave the lock held in the child.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def cpu_features() -> list[str]:
    """The instruction sets that Numba compiles for, such as "+avx2"."""
    chosen = numba.config.CPU_FEATURES
    return str(get_host_cpu_features() if chosen is None else chosen).split(",")


def expose_method(name: str, jit_options: dict[str, Any]) -> None:
    """Let kernels call `tuple.name(...)` on any named tuple whose class has such a method.

    Numba's `overload_method` would hold all methods of one name to one list of parameters.
    """
    if name in _exposed_methods:
        return
    _exposed_methods.add(name)

    def find_method(self: Any, *arguments: Any) -> Any:
        return getattr(getattr(self, "instance_class", None), name, None)

    overload(find_method, jit_options=jit_options, strict=False)(find_method)
    # On the base class of all tuples, so that a field of the same name comes first.
    base: Any = make_overload_method_template(types.BaseTuple, name, find_method, "never")

    @infer_getattr
    class AnyParameters(base):
        def _resolve(self, owner: Any, attribute: str) -> Any:
            method = super()._resolve(owner, attribute)
            if method is not None:
                checked = method.template.generic
                method.template.generic = lambda *call: checked(*call).replace(pysig=None)
            return method


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Give a kernel our disk cache.

    Numba's own misses edits to callees in other files, and raises when nothing is writable.
    """
    if function.__closure__ is None and has_source(function.__module__):
        dispatcher._cache = _SourceKeyedCache(function)


class _SourceKeyedCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.kernel = f"{function.__module__}.{function.__name__}"
        self.line = function.__code__.co_firstlineno  # Tells apart functions of one name.
        self.sources = fingerprint(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        code = read_entry(*self._key(signature, context.codegen()))
        if code is None:
            announce_compiling()
            return None
        rtsys.initialize(context)  # All that finished code needs of the slow `context.refresh()`.
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: CompileResult) -> None:
        # Dynamic globals are addresses, valid in this process only.
        if not result.library.has_dynamic_globals:
            write_entry(*self._key(signature, result.codegen), dumps(result._reduce()))

    def _key(self, signature: Any, codegen: Any) -> tuple[str, str, str]:
        # A generic kernel holds its arguments' methods, from modules that it need not import.
        classes = list(_tuple_classes(signature))
        variant = (
            (sys.version, numba.__version__, llvmlite.__version__, np.__version__),
            [repr(getattr(numba.config, setting)) for setting in _SETTINGS],
            codegen.magic_tuple(),
            [str(argument) for argument in signature],
            [cls.__module__ for cls in classes],
        )
        sources = self.line, self.sources, [fingerprint(cls.__module__) for cls in classes]
        return self.kernel, repr(variant), repr(sources)


def _tuple_classes(argument_types: Any) -> Iterator[type]:
    for argument in argument_types:
        if isinstance(argument, types.BaseNamedTuple):
            yield argument.instance_class
        if isinstance(argument, types.BaseTuple):
            yield from _tuple_classes(argument.types)
