"""Laying trials out as the signals of a convolution, and choosing the samples to fit and to score."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.errors import BadInput

# Rows transposed at a time, in numbers: few enough to stay in the cache.
_PIECE = 2**14


class Window(NamedTuple):
    """The inputs that a prediction reads. Beyond a trial's ends they are zero, unless such predictions are dropped."""

    taps: int
    shift: int
    drops_edges: bool

    @property
    def gap(self) -> int:
        """The zeros that keep it from reading a neighbouring trial."""
        return 0 if self.drops_edges else max(self.taps - 1 - self.shift, self.shift, 0)


@dataclasses.dataclass(frozen=True)
class Trials:
    """Trials of one length are separate signals. Others share one, each followed by `gap` zeros."""

    lengths: tuple[int, ...]
    gap: int = 0

    @functools.cached_property
    def shape(self) -> tuple[int, int]:
        """The signals, and the samples of each."""
        count = len(self.lengths)
        return (count, self.lengths[0]) if len(set(self.lengths)) == 1 else (1, sum(self.lengths) + count * self.gap)

    def lay_out(self, rows: Array, by_signal: bool = False) -> Array:
        """From a row per sample to (columns, signals × samples), or `by_signal` to (signals, columns, samples)."""
        (signals, samples), columns = self.shape, rows.shape[1]
        result = np.zeros((signals, columns, samples) if by_signal else (columns, signals, samples))
        step, target = max(_PIECE // columns, 16), result if by_signal else result.swapaxes(0, 1)
        trials = np.split(rows, np.cumsum(self.lengths[:-1], dtype=int))
        for trial, signal, start in zip(trials, *np.divmod(self.starts(), samples), strict=True):
            span = target[signal, :, start : start + len(trial)]
            for lo in range(0, len(trial), step):
                span[:, lo : lo + step] = trial[lo : lo + step].T
        return result if by_signal else result.reshape(columns, -1)

    def starts(self) -> Array:
        """Where each trial is laid out."""
        return np.cumsum([0, *self.lengths[:-1]]) + np.arange(len(self.lengths)) * self.gap * (self.shape[0] == 1)

    def places(self) -> Array:
        """Where each sample is laid out."""
        return np.concatenate([np.arange(n) + start for start, n in zip(self.starts(), self.lengths, strict=True)])

    def has_window(self, window: Window, is_missing: Array | None) -> Array:
        """Whether each sample's inputs are all known."""
        before, after = window.taps - 1 - window.shift, window.shift
        marks = np.ones(sum(self.lengths), bool)
        for start, length in zip(np.cumsum([0, *self.lengths[:-1]]), self.lengths, strict=True):
            mark = marks[start : start + length]
            if window.drops_edges:
                mark[: max(before, 0)] = mark[max(length - after, 0) :] = False
            if is_missing is not None:
                count, t = np.cumsum(np.append(0, is_missing[start : start + length])), np.arange(length)
                mark &= count[(t + after + 1).clip(0, length)] == count[(t - before).clip(0, length)]
        return marks

    def split(self, weights: Array | None, holdout: float) -> dict[str, Any]:
        """The `weights` and `held_out` of `pose`, given a weight for each sample."""
        weights = np.ones(sum(self.lengths)) if weights is None else weights
        parts = {"weights": weights}
        if holdout:
            is_late = np.concatenate([np.arange(n) >= n - math.floor(holdout * n) for n in self.lengths])
            parts = {"weights": weights * ~is_late, "held_out": weights * is_late}
            for part, use in zip(parts.values(), ("fit", "score"), strict=True):
                if not part.any():
                    raise BadInput(f"holdout={holdout:g} leaves no sample to {use}.")
        return {name: self.lay_out(part[:, None])[0] for name, part in parts.items()}
