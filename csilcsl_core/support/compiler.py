"""All that depends on numba's insides. Imported by the first call of a kernel."""

# numba sets many of its attributes at run time.
# mypy: disable-error-code=attr-defined

import logging
import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core import config, serialize, types
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.runtime import _nrt_python
from numba.extending import lower_builtin, type_callable

from csilcsl_core import progress

from . import kernel_cache
from .kernels import add_in_any_order, popcount

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": True}
_TOOLS = (
    sys.implementation.cache_tag,
    numba.__version__,
    np.__version__,
    config.BOUNDSCHECK,
    int(config.OPT),
    Path(__file__).read_bytes(),
)


def for_python(function: Callable[..., Any]) -> Any:
    """A kernel that Python can call. Its machine code holds that of the kernels it calls."""
    dispatcher = CPUDispatcher(function, targetoptions={**_OPTIONS, "nogil": True})
    dispatcher._cache = _DiskCache(function)
    return dispatcher


def for_kernels(function: Callable[..., Any]) -> Any:
    """A kernel that only kernels can call, which compiles in a fraction of the time."""
    # A copy, because numba would take a recursive kernel's two forms for one.
    twin = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    return _Inner(twin, targetoptions={**_OPTIONS, "no_cpython_wrapper": True})


class _Inner(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Or else an argument that starts as a constant would be compiled for that value too.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _DiskCache(NullCache):
    """Takes the place of numba's cache, which does not see a change in a callee of another file,
    cannot be read where it cannot be written, and loads the whole compiler just to read.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if saved := kernel_cache.read(self._name(sig, target_context)):
            _link_runtime()
            return CompileResult._rebuild(target_context, *pickle.loads(saved))
        _announce()
        progress.report("Compiling for this computer (first start only)")
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses mean nothing to another process
            return
        *parts, environments = cres._reduce()
        # Those of numba's own functions are empty, yet loading them imports 12 MB of modules.
        needed = [e for e in environments if e.consts or "numba." not in e.globals["__name__"]]
        content = serialize.dumps((*parts, tuple(needed)))
        kernel_cache.write(self._name(sig, cres.target_context), content)

    def _name(self, sig: Any, context: Any) -> str:
        arguments = [(str(kind), getattr(kind, "fields", ())) for kind in sig]
        processor = context.codegen().magic_tuple()
        return kernel_cache.name_of(self._function, (_TOOLS, processor, arguments))


@cache
def _link_runtime() -> None:
    """Name the C functions that kernels call. numba's own way starts LLVM's optimiser too."""
    for name, address in _nrt_python.c_helpers.items():
        llvmlite.binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


@cache
def _announce() -> None:
    logging.getLogger("csilcsl").warning(
        "Compiling for this computer, which takes up to 20 seconds. Later starts will skip this."
    )


def _teach(function: Callable[..., Any], typer: Any, instruction: Any, *kinds: Any) -> None:
    """Let kernels call `function`, as one instruction of LLVM."""
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *kinds)(lambda _, builder, __, values: instruction(builder, *values))


_teach(
    popcount,
    lambda word: types.unliteral(word),
    lambda builder, word: builder.ctpop(word),
    types.Integer,
)
_teach(
    add_in_any_order,
    lambda total, term: types.float64(types.float64, types.float64),
    lambda builder, total, term: builder.fadd(total, term, flags=["reassoc"]),
    types.float64,
    types.float64,
)
