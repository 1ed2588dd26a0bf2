"""Data files that ship inside other packages."""

import functools
import importlib.util
from pathlib import Path

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.errors import BadInput


@functools.cache
def packaged_table(package: str, file: str, delimiter: str | None = None) -> Array:
    """Read a table without importing its package, which takes seconds."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise BadInput(f"this dataset ships with {package}. Install it with: pip install {package}")
    return np.loadtxt(Path(spec.origin).parent / file, delimiter=delimiter)
