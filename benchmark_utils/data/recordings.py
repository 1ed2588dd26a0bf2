"""Reading a user's inputs and targets, as a row per sample."""

from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, file_name, read_array
from benchmark_utils.data.files import Loaded
from benchmark_utils.data.weights import known, read_weights
from benchmark_utils.errors import BadInput


class Recording(NamedTuple):
    inputs: Array
    targets: Array
    weights: Array | None
    # Of the trials, which follow one another.
    lengths: tuple[int, ...]
    # Samples a second, if a file says.
    rate: int | None
    # The samples at which an input was not recorded, if any.
    is_missing: Array | None
    has_output_axis: bool


def read_recording(inputs: Any, targets: Any, weights: Any, trials: Any, as_labels: bool) -> Recording:
    names = describe(inputs, "inputs"), describe(targets, "targets")
    has_gaps = weights is not None
    x = read_array(inputs, "inputs", allow_nan=has_gaps, allow_trials=True, keep_type=True)
    y = read_array(targets, "targets", as_labels=as_labels, allow_nan=has_gaps, allow_trials=True, keep_type=True)
    if x.rate and y.rate and x.rate != y.rate:
        raise BadInput(f"{names[0]} is sampled at {x.rate} Hz, but {names[1]} at {y.rate} Hz.")
    signals = _as_signals(x.values, names[0])
    count, samples, channels = signals.shape
    lengths = x.lengths or (y.lengths if count == 1 and y.lengths else (samples,) * count)
    shapes = [(count, samples), (count * samples,)] + [(len(lengths), lengths[0])] * (len(set(lengths)) == 1)
    rows = _as_rows(y, shapes, x.values.shape, channels, names)
    if y.lengths and y.lengths != lengths:
        raise BadInput(f"{names[0]} and {names[1]} have trials of different lengths.")
    weights = read_weights(weights, *shapes)
    if trials is not None:
        lengths = _split(lengths, trials)
    filled, is_missing = _fill_gaps(signals.reshape(-1, channels), weights, names[0])
    has_output_axis = y.values.ndim > 1 and y.values.shape[-1] == 1 and not as_labels and not file_name(targets)
    return Recording(
        filled, known(rows, weights, names[1]), weights, lengths, x.rate or y.rate, is_missing, has_output_axis
    )


def _fill_gaps(x: Array, weights: Array | None, name: str) -> tuple[Array, Array | None]:
    """No fitted window reads what fills a gap, but a value far from the rest would add to their rounding."""
    if weights is None or known(x, weights, name) is x:
        return x, None
    is_missing = np.isnan(x.sum(axis=1))
    return np.where(is_missing[:, None], x[~is_missing].mean(axis=0), x), is_missing


def _as_signals(x: Array, name: str) -> Array:
    """To (signals, samples, channels)."""
    if x.ndim > 3:
        raise BadInput(f"{name} has shape {x.shape}; inputs are at most (signals, samples, channels).")
    if x.ndim == 3:
        return x
    if x.size == max(x.shape):
        return x.reshape(1, -1, 1)
    if x.shape[1] > x.shape[0]:
        raise BadInput(
            f"{name} has shape {x.shape} and looks transposed: rows must be samples, and columns channels. "
            "For several signals, or more channels than samples, save it as (signals, samples, channels)."
        )
    return x[None]


def _as_rows(
    targets: Loaded, shapes: list[tuple[int, ...]], given: tuple[int, ...], channels: int, names: tuple[str, str]
) -> Array:
    y, (count, samples) = targets.values, shapes[0]
    leading = shapes if count == 1 or targets.lengths else shapes[:1]
    if any(y.shape[: len(axes)] == axes and y.ndim <= len(axes) + 1 for axes in leading):
        return y.reshape(count * samples, -1)
    is_transposed = samples in y.shape or (channels > 1 and channels in y.shape)
    raise BadInput(
        f"{names[0]} has shape {given}, that is {samples} samples a signal, but {names[1]} has shape {y.shape}: "
        + ("one of them looks transposed." if is_transposed and y.ndim > 1 else "the lengths must match.")
    )


def _split(lengths: tuple[int, ...], trials: Any) -> tuple[int, ...]:
    """Start another trial at each change of id."""
    ids = read_array(trials, "trials", as_labels=True, allow_trials=True).values.ravel()
    if ids.size != sum(lengths):
        raise BadInput(
            f"{describe(trials, 'trials')} has {ids.size} ids; it needs one for each of {sum(lengths)} samples."
        )
    ends = np.union1d(np.cumsum(lengths), np.flatnonzero(ids[1:] != ids[:-1]) + 1)
    return tuple(np.diff(ends, prepend=0).tolist())
