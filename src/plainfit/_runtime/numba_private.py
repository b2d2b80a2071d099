"""Every use of Numba's private API. Check this file before raising the bound on its version."""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
from numba.core.compiler import Compiler, CompileResult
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


class KernelCompiler(Compiler):
    """Pauses garbage collection, which would scan the growing IR for a fifth of the time."""

    def compile_extra(self, function: Any) -> Any:
        was_enabled = gc.isenabled()
        try:
            gc.disable()
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class HelperCompiler(Compiler):
    """For a function that only kernels call. It has no Python objects, so it cannot `print`."""

    def __init__(self, typing: Any, target: Any, _library: Any, *rest: Any, **named: Any) -> None:
        super().__init__(typing, target, _LinkedOnly(target.codegen(), "helper"), *rest, **named)


class _LinkedOnly(JITCodeLibrary):
    """IR that each calling kernel copies. It gets no machine code of its own.

    It is simplified here, once for all its callers. Inlining and vectorising wait for the kernel,
    or they would be done again at every level of nested helpers.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)
        for variable in module.global_variables:
            if variable.name.startswith("_ZN08NumbaEnv"):
                variable.linkage = "linkonce_odr"  # So that callers leave it out.

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)  # There is no machine code to tell.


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
        if b"NRT_" in code:  # All that finished code may need of the slow `context.refresh()`.
            rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(code), referenced_envs=())

    def save_overload(self, signature: Any, result: CompileResult) -> None:
        # Dynamic globals are addresses, valid in this process only.
        if not result.library.has_dynamic_globals:
            *parts, _ = result._reduce()  # The last is its callees' globals, which none reads.
            write_entry(*self._key(signature, result.codegen), dumps(parts))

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
