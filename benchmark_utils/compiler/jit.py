"""The project's one `jit` decorator, with a disk cache that cannot go stale."""

import contextlib
import inspect
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import caching

from benchmark_utils.compiler.generators import GeneratorCompiler
from benchmark_utils.compiler.sources import SHARED, function_hash

ROOT = SHARED.parent
_IS_INSTALLED = ROOT.parts[-2:] == ("deconv_phase", "benchmark")
CACHE = platformdirs.user_cache_path("deconv-phase") if _IS_INSTALLED else ROOT / "__cache__"

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Locator(caching._CacheLocator):
    """Numba goes by the text of a function's own file and by its line. This goes by the code that it depends on."""

    def __init__(self, function: Any, file: str) -> None:
        self._py_file, self._hash = file, function_hash(function)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(Path(numba.config.CACHE_DIR or CACHE / "numba"))

    def get_source_stamp(self) -> str:
        return self._hash

    def get_disambiguator(self) -> str:
        return self._hash


class _Index(caching.IndexDataCacheFile):
    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except (ImportError, AttributeError):
            # Another version of the benchmark compiled this function too, for types that this one lacks.
            return {}


class _Cache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = [_Locator]

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _Index
        # Numba numbers its data files, so two processes could give one name to different code.
        self._cache_file._data_name_pattern = f"{uuid.uuid4().hex}.{{number}}.nbc"

    def _guard_against_spurious_io_errors(self) -> contextlib.suppress:
        # A cache that is read-only or full costs only the time to compile again.
        return contextlib.suppress(OSError)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # The bytecode is left out, since a docstring renumbers its constants.
        signature, machine, (_, closure) = super()._index_key(signature, codegen)
        return signature, machine, closure


def jit_with(**options: Any) -> Callable[[Function], Function]:
    """Return `jit` with some of Numba's options changed."""

    def decorate(function: Function) -> Function:
        pipeline = {"pipeline_class": GeneratorCompiler} if inspect.isgeneratorfunction(function) else {}
        compiled = numba.njit(**_OPTIONS | pipeline | options)(function)
        source = Path(function.__code__.co_filename)
        if source.is_file() and source.suffix == ".py":
            compiled._cache = _Cache(function)
        return compiled

    return decorate


def jit(function: Function) -> Function:
    """Compile a function with Numba and cache it on disk."""
    return jit_with()(function)


def kernel(function: Function) -> Function:
    """Compile a loop that allocates nothing. Without reference counts, its slices are free."""
    return jit_with(_nrt=False, no_cpython_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """A `kernel` that becomes part of each caller, so that its values stay in registers."""
    return jit_with(_nrt=False, no_cpython_wrapper=True, forceinline=True)(function)
