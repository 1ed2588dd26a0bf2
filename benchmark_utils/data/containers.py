"""From lists, cell arrays, data frames and sparse matrices to one NumPy array."""

import numbers
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.files import make_room
from benchmark_utils.errors import BadInput


def as_array(data: Any) -> Array:
    """The data as numbers or text, copied only if they must be. Missing numbers become NaN."""
    if hasattr(type(data), "toarray"):
        make_room(data.shape, data.dtype.itemsize)
        return data.toarray()
    if hasattr(data, "mask") and np.ma.is_masked(data):
        return np.where(data.mask, np.nan, data.data)
    try:
        values = np.asarray(data)
    except ValueError:
        raise BadInput("its rows differ in length; one array is needed here.") from None
    # NumPy would turn a NaN in a list of text into the label "nan".
    if values.dtype.kind in "UT" and data is not values:
        values = np.asarray(data, dtype=object)
    return _from_objects(values) if values.dtype.kind in "OT" else values


def _from_objects(cells: Array) -> Array:
    import pandas as pd

    if any(np.size(cell) != 1 for cell in cells.flat if not np.isscalar(cell)):
        raise BadInput("holds cells that are empty or hold several values; one array is needed here.")
    items = [cell.item() if isinstance(cell, np.ndarray | np.generic) else cell for cell in cells.flat]
    is_missing = pd.isna(items)
    present = [item for item, missing in zip(items, is_missing, strict=True) if not missing]
    if all(isinstance(item, numbers.Number) for item in present):
        items = [np.nan if missing else item for item, missing in zip(items, is_missing, strict=True)]
        values = np.array(items)
        return (values.astype(float) if values.dtype == object else values).reshape(cells.shape)
    if not all(isinstance(item, str | bytes) for item in present):
        kinds = ", ".join(sorted({type(item).__name__ for item in present}))
        raise BadInput(f"holds values of type {kinds}; they must be all numbers, or all text for labels.")
    if is_missing.any():
        raise BadInput(f"holds text, and none at index {is_missing.argmax()} (from 0).")
    return np.array(items).reshape(cells.shape)


def column_names(data: Any) -> list[str]:
    """Those of a data frame, or of the first in a list of trials."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    return list(map(str, getattr(first, "columns", ())))


def split_trials(data: Any) -> list[Array]:
    """The trials in a list or cell array, or none. Nested lists of equal length are rows, not trials."""
    if getattr(data, "dtype", None) == np.dtype(object) and data.size == max(data.shape, default=0):
        data = list(np.asarray(data).flat)
    if not isinstance(data, list | tuple) or not all(isinstance(item, list | tuple) or np.ndim(item) for item in data):
        return []
    if all(isinstance(item, list | tuple) and len(item) == len(data[0]) for item in data):
        return []
    trials = [as_array(item) for item in data]
    # MATLAB wraps even a single number or label in an array.
    return trials if any(trial.size > 1 for trial in trials) else []


def join_trials(trials: list[Array]) -> tuple[Array, tuple[int, ...]]:
    """The trials end to end, and their lengths."""
    if all(trial.size == max(trial.shape) for trial in trials):
        trials = [trial.ravel() for trial in trials]
    first = trials[0]
    for number, trial in enumerate(trials, 1):
        if trial.size == 0:
            raise BadInput(f"trial {number} is empty.")
        if trial.shape[1:] != first.shape[1:]:
            raise BadInput(
                f"trial {number} has shape {trial.shape}, but trial 1 has shape {first.shape}: "
                + ("they look transposed; rows are samples." if len(trial) == len(first) else "the columns must match.")
            )
        if (trial.dtype.kind in "US") != (first.dtype.kind in "US"):
            raise BadInput(f"of trials 1 and {number}, one holds text and the other numbers.")
    return np.concatenate(trials), tuple(map(len, trials))
