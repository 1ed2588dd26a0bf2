"""The array that a user gives for a parameter: the name of a file, or data in memory."""

import importlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.containers import as_array, join_trials, split_trials
from benchmark_utils.data.files import Loaded, make_room, naming, once, reading
from benchmark_utils.data.user_code import python_file, resolve
from benchmark_utils.errors import BadInput

# The module in `formats` for each suffix. They are imported when needed, since their libraries are slow to load.
FORMATS = {
    **dict.fromkeys((".npy", ".npz"), "numpy_files"),
    ".mat": "matlab",
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".cxi", ".nxs", ".nx"), "hdf5"),
    **dict.fromkeys((".wav", ".flac", ".aif", ".aiff"), "sound"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "tables"),
}


def file_name(source: Any) -> str:
    """The name that `source` is, or nothing for data in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else ""


def describe(source: Any, label: str) -> str:
    """How a message names a source: a file as it was typed, and data in memory by their parameter."""
    return file_name(source) or label or "the array"


def read_array(
    source: Any,
    label: str = "",
    *,
    allow_complex: bool = False,
    as_labels: bool = False,
    allow_nan: bool = False,
    allow_trials: bool = False,
    allow_sparse: bool = False,
    keep_type: bool = False,
) -> Loaded:
    """Return a new C-ordered array of finite float64 or complex128 values.

    `as_labels` keeps integers and text as they are; a text label is never missing. `allow_nan` lets NaN and empty
    cells through. `allow_trials` joins a list or cell array of trials along time. `allow_sparse` leaves a sparse
    matrix so. `keep_type` copies nothing: it gives a read-only view in the stored type and order.
    """
    rate = lengths = None
    name = describe(source, label)
    if python_file(source):
        source = resolve(source)
    elif file_name(source):
        source, rate, _ = _read_file(name, as_labels, allow_nan)
    with naming(name):
        if allow_sparse and scipy.sparse.issparse(source):
            return Loaded(_checked_sparse(source))
        if allow_trials and (trials := split_trials(source)):
            values, lengths = join_trials(trials)
        else:
            values = as_array(source)
        return Loaded(checked(values, allow_complex, as_labels, allow_nan, keep_type), rate, lengths)


def _checked_sparse(matrix: Any) -> Any:
    try:
        # SciPy trusts the indices of a compressed matrix, and so do our products.
        matrix = matrix.copy()
        getattr(matrix, "check_format", bool)()
    except ValueError as error:
        raise BadInput(f"is not a valid sparse matrix ({error}). Its indices must count from 0.") from None
    matrix = scipy.sparse.csr_array(matrix)
    if not np.isfinite(matrix.data).all():
        raise BadInput("holds NaN or infinity.")
    return matrix


def _read_file(name: str, as_labels: bool, allow_nan: bool) -> Loaded:
    file, _, key = name.partition("::")
    kind = FORMATS.get(Path(file).suffix.lower())
    reader: Any = kind and importlib.import_module(f"benchmark_utils.data.formats.{kind}")
    with reading(file) as path:
        if kind is None:
            raise BadInput(f"unknown format. Use one of {', '.join(FORMATS)}.")
        if kind == "tables":
            return Loaded(reader.read_table(path, key.strip(), as_labels, allow_nan))
        # An HDF5 file may draw on others, whose changes `once` would miss.
        return reader.read(path, key.strip()) if kind == "hdf5" else once(reader.read, path, key.strip())


def checked(
    values: Array,
    allow_complex: bool = False,
    as_labels: bool = False,
    allow_nan: bool = False,
    keep_type: bool = False,
) -> Array:
    values, kind = np.atleast_1d(values), values.dtype.kind
    if values.size == 0:
        raise BadInput("the array is empty.")
    if as_labels and kind in "biuUS":
        return values.copy()
    if kind not in "biufc":
        raise BadInput(f"holds text, dates or records ({values.dtype}), not numbers. Text is read only as labels.")
    if kind == "c" and not allow_complex:
        raise BadInput("holds complex values where real ones are needed.")
    if keep_type:
        values = values.astype(values.dtype.newbyteorder("="), copy=False).view()
        values.flags.writeable = False
    else:
        make_room(values.shape, 16 if kind == "c" else 8)
        values = values.astype(np.complex128 if kind == "c" else np.float64, order="C")
    if kind in "fc" and not (is_good := ~np.isinf(values) if allow_nan else np.isfinite(values)).all():
        where = np.unravel_index(np.argmin(is_good), values.shape)
        raise BadInput(f"{'NaN' if np.isnan(values[where]) else 'infinity'} at index {list(map(int, where))} (from 0).")
    return values
