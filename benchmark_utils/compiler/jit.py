"""The project's one `jit` decorator, with a disk cache that cannot go stale."""

import functools
import hashlib
import re
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "__cache__"

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^\s*(?:from|import) (benchmark_utils[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)


@functools.cache
def _imported_files(source: Path) -> list[Path]:
    modules = []
    for module, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    files = (ROOT / f"{module.replace('.', '/')}.py" for module in modules)
    return [file for file in files if file.is_file()]


@functools.cache
def source_hash(*sources: Path) -> str:
    """Hash these files and every shared module that they import, however indirectly."""
    files = list(sources)
    for file in files:
        files += [found for found in dict.fromkeys(_imported_files(file)) if found not in files]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def jit_with(**options: Any) -> Callable[[Function], Function]:
    """Return `jit` with some of Numba's options changed."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(**_OPTIONS | options)(function)
        source = Path(function.__code__.co_filename)
        if source.is_file() and source.suffix == ".py":
            _cache_in(compiled, source_hash(source))
        return compiled

    return decorate


def _cache_in(compiled: Any, folder: str) -> None:
    # Numba watches only a function's own file, so the folder's name tracks its callees.
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(chosen or CACHE / "numba") / folder)
    compiled.enable_caching()
    numba.config.CACHE_DIR = chosen
    # Numba numbers its data files, so two processes could give one name to different code.
    compiled._cache._cache_file._data_name_pattern = f"{uuid.uuid4().hex}.{{number}}.nbc"


def jit(function: Function) -> Function:
    """Compile a function with Numba and cache it on disk."""
    return jit_with()(function)


def kernel(function: Function) -> Function:
    """Compile a loop that allocates nothing. Without reference counts, its slices are free."""
    return jit_with(_nrt=False, no_cpython_wrapper=True)(function)
