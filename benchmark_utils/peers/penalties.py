"""The penalties in NumPy, with their gradients and proxes."""

import math
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, as_vector
from benchmark_utils.penalties.base import Accuracy
from benchmark_utils.problem import Problem

NAMES = ("l2", "l1", "elastic_net", "tv", "tv_iso", "huber_tv")


def has_numpy_form(problem: Problem) -> bool:
    """Total variation has one only on a kernel, or on evenly spaced grey pixels."""
    is_even = problem.design.is_kernel or len(set(problem.design.axes)) == 1
    return problem.penalty.name in NAMES and (is_even or "tv" not in problem.penalty.name)


class NumpyPenalty:
    """Any other penalty, a user's above all, is left to its own prox."""

    def __init__(self, problem: Problem) -> None:
        self._penalty, penalty = problem.penalty, problem.penalty.bare
        self._design, self._is_positive, self.name = problem.design, problem.is_positive, penalty.name
        self.l1_ratio = getattr(penalty, "l1_ratio", 0.0)
        self._grid: Any = getattr(penalty, "grid", None)
        axes = [i for i, axis in enumerate(problem.design.axes) if axis.kind != "channel"]
        self._links = [((slice(None),) * axis + (np.s_[:-1],), (slice(None),) * axis + (np.s_[1:],)) for axis in axes]
        self._dual: Any = None
        self.is_known = has_numpy_form(problem)

    def shaped(self, x: Array) -> Array:
        """A view of the kernel or image."""
        part = x[: self._design.size]
        return (part.view(np.result_type(x, np.complex64)) if self._design.is_complex else part).reshape(
            self._design.shape
        )

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        if self._grid is None:
            taps = x[: self._design.size]
            return 0.5 * float(taps @ taps), taps
        differences, width = self._differences(self.shaped(x)), self._grid.huber
        slope = differences / np.maximum(np.abs(differences), width)
        return np.vdot(slope, differences - 0.5 * width * slope).real, self._divergence(slope).ravel().view(x.dtype)

    def prox(self, v: Array, weight: float | Array, inner: int) -> Array:
        """It overwrites `v`. The weight is one number, or one for each pixel. TV takes `inner` steps."""
        if not self.is_known:
            self._dual = np.zeros(self._penalty.dual_size) if self._dual is None else self._dual
            accuracy = Accuracy(as_vector(v), 0.0, inner)
            return self._penalty.prox(v, float(weight), accuracy, self._dual).astype(v.dtype, copy=False)
        image = self.shaped(v)
        if self._grid is not None and np.any(weight):
            image[:] = self._denoise(image, weight, inner)
            return v
        if self._is_positive:
            np.maximum(image, 0, out=image)
        if self.l1_ratio:
            size = np.abs(image)
            image *= np.maximum(size - weight * self.l1_ratio, 0) / np.maximum(size, 1e-37)
        if self.l1_ratio < 1:
            image /= 1 + weight * (1 - self.l1_ratio)
        return v

    def _differences(self, image: Array) -> Array:
        result = np.zeros((len(self._links), *image.shape), image.dtype)
        for out, (here, there) in zip(result, self._links, strict=True):
            np.subtract(image[there], image[here], out=out[here])
        return result

    def _divergence(self, p: Array) -> Array:
        result = -p.sum(axis=0)
        for row, (here, there) in zip(p, self._links, strict=True):
            result[there] += row[here]
        return result

    def _denoise(self, v: Array, weight: float | Array, inner: int) -> Array:
        """Beck and Teboulle's fast gradient projection, from the last call's dual."""
        widest = np.array(weight)
        for here, there in self._links if widest.ndim else ():
            widest[here] = np.maximum(widest[here], np.asarray(weight)[there])
        step, t = (1 / (4 * len(self._links) * widest)).astype(v.real.dtype), 1.0
        p = ahead = self._differences(0 * v) if self._dual is None else self._dual

        def primal(p: Array) -> Array:
            x = v - weight * self._divergence(p)
            return np.maximum(x, 0, out=x) if self._is_positive else x

        for _ in range(inner):
            earlier, p = p, self._differences(primal(ahead))
            p *= step
            p += ahead
            if self._grid.huber:
                p /= 1 + step * self._grid.huber
            if self._grid.isotropic:
                p *= 1 / np.maximum(np.sqrt(np.square(np.abs(p) if np.iscomplexobj(p) else p).sum(axis=0)), 1)
            elif np.iscomplexobj(p):
                p *= 1 / np.maximum(np.abs(p), 1)
            else:
                np.clip(p, -1, 1, out=p)
            lag, t = t - 1, 0.5 + math.sqrt(0.25 + t * t)
            ahead = p + lag / t * (p - earlier) if lag else p
        self._dual = p
        return primal(p)
