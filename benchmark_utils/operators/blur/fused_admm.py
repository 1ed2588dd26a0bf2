"""ADMM for a picture under total variation. An iteration is one sweep and one FFT, in float32 at first.

Weights, as of open borders, take a second split and a second FFT.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector, as_vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.lanes import aligned_together, aligned_zeros, lanes_of
from benchmark_utils.fourier.images import (
    Plane,
    Spectra,
    filter_image,
    plane_for,
    pose_deblurring,
    solve_image,
    spectrum_shape,
    write_laplacian,
    write_spectrum,
)
from benchmark_utils.linalg.vectors import assign, fill
from benchmark_utils.methods.balance import is_due, rebalanced, relaxation
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.blur.filter import wrap_around
from benchmark_utils.operators.blur.loss_split import LossSplit, loss_split_for, solve_split, write_power
from benchmark_utils.operators.blur.scene import typical_weight
from benchmark_utils.operators.blur.tv_sweep import SPACING, Images, Step, sweep
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem


class Iteration(Component):
    def set_up(self, observed: Vector, x: Vector) -> None:
        """The first plane of `images.x` comes with the blur of a point."""
        raise NotImplementedError

    def advance(self, k: int, earlier_rho: float, rho: float, earlier_mu: float, mu: float, keeps: bool) -> None:
        """`rho` weighs the penalty's split, and `mu` the loss's."""
        raise NotImplementedError


@jit
def _to_planes(planes: Array, pixels: Vector, colours: tuple[int, ...]) -> None:
    for c in range(len(colours)):
        plane, source = planes[c].reshape(-1), pixels[c:]
        for i in range(plane.size):
            plane[i] = source[i * len(colours)]


@jit
def _start(self: Any, x: Vector) -> None:
    images = self.images
    write_laplacian(self.plane, self.normal)
    _to_planes(images.x, x, images.colours)
    fill(images.rest.reshape(-1), 0.0)
    for rows in images.rows:
        fill(rows[0, 3, : lanes_of(rows) + images.x.shape[2] - 1], 1.0)


@jit
def _step(self: Any, k: int, earlier_rho: float, rho: float, mu: float) -> Step:
    threshold, given = self.reg / earlier_rho, relaxation(k - 1) if k else 1.0
    return Step(threshold, threshold + self.huber, self.isotropic, given, relaxation(k), rho, earlier_rho / rho, 1 / mu)


class _Periodic(Iteration):
    """`normal.data` holds each colour's bands in turn."""

    images: Images
    plane: Plane
    normal: Spectra

    def set_up(self, observed: Vector, x: Vector) -> None:
        planes, (data, power, stencil, levels, _), bands = self.images.x, self.normal, len(self.normal.power)
        write_spectrum(self.plane, planes[0].reshape(-1), data[:bands])
        _to_planes(planes, observed, self.images.colours)
        for c in range(len(planes) - 1, -1, -1):
            own = data[c * bands : (c + 1) * bands]
            assign(own.reshape(-1)[: own.size if c else 0], data.reshape(-1))
            pose_deblurring(self.plane, planes[c].reshape(-1), Spectra(own, power, stencil, levels, 0.0))
        _start(self, x)

    def advance(self, k: int, earlier_rho: float, rho: float, earlier_mu: float, mu: float, keeps: bool) -> None:
        data, power, stencil, levels, _ = self.normal
        sweep(self.images, _step(self, k, earlier_rho, rho, 1.0), keeps)
        for c in range(len(self.images.x)):
            pixels = self.images.x[c].reshape(-1)
            solve_image(self.plane, pixels, pixels, Spectra(data[c * len(power) :], power, stencil, levels, rho))


class _Weighted(Iteration):
    """`normal.data` is the blur's spectrum."""

    images: Images
    plane: Plane
    normal: Spectra
    split: LossSplit

    def set_up(self, observed: Vector, x: Vector) -> None:
        write_spectrum(self.plane, self.images.x[0].reshape(-1), self.normal.data)
        write_power(self.normal)
        _to_planes(self.split.observed, observed, self.images.colours)
        _start(self, x)
        for c in range(len(self.images.x)):
            filter_image(self.plane, self.images.x[c].reshape(-1), self.split.light[c], self.normal.data, False)

    def advance(self, k: int, earlier_rho: float, rho: float, earlier_mu: float, mu: float, keeps: bool) -> None:
        (data, power, stencil, levels, _), step = self.normal, _step(self, k, earlier_rho, rho, mu)
        sweep(self.images, step, keeps)
        for c in range(len(self.images.x)):
            normal = Spectra(data, power, stencil, levels, rho / mu)
            solve_split(self.plane, self.images.x[c].reshape(-1), self.split, c, normal, step, earlier_mu, mu)


def _prepare(problem: Problem, x: Vector, dtype: Any) -> Any:
    design, grid = cast(Blur, problem.design), problem.penalty.fields["grid"]
    (height, width), plane, colours = design.extent, plane_for(design.extent, dtype), len(grid.channels)
    bands, _, _, lanes = spectrum_shape(plane)
    padded, posed = -(-width // lanes) * lanes, bands * (colours if problem.weights is None else 1)
    spectra = [(posed, width, 2, lanes), (bands, width, 1, lanes), (1, width, 1, lanes), (bands, 1, 1, lanes)]
    pixels, rest, *normal = aligned_together([(colours, height, width), (height, colours, 2, padded), *spectra], dtype)
    rows = aligned_zeros((len(plane.work), colours, 5, padded + lanes), dtype)
    kept = np.empty((-(-height // SPACING), 2, colours, 2, width), dtype)
    fields: dict[str, Any] = {"images": Images(grid.channels, pixels, rest, rows, kept), "plane": plane}
    fields |= {
        "normal": Spectra._make([*normal, 0.0]),
        "reg": problem.reg,
        "huber": grid.huber,
        "isotropic": grid.isotropic,
    }
    if problem.weights is None:
        state: Iteration = _Periodic(**fields)
    else:
        state = _Weighted(**fields, split=loss_split_for(problem.weights.reshape(-1, colours).T, plane))
    pixels[0] = 0
    wrap_around(design.psf, pixels[0])
    state.set_up(problem.loss.targets[0], x)
    problem.ledger[0] += 1
    return state


@jit
def _measure(x: Array, colours: int) -> tuple[float, float]:
    """The typical size of a pixel, and that of the differences which weigh most in the penalty."""
    lengths = squares = energy = 0.0
    for i in range(0, len(x) - 1, SPACING):
        row, right, below = x[i], x[i, colours:], x[i + 1]
        for j in range(right.size):
            square = colours * ((right[j] - row[j]) ** 2 + (below[j] - row[j]) ** 2)
            lengths, squares, energy = lengths + math.sqrt(square), squares + square, energy + row[j] ** 2
    return math.sqrt(energy * SPACING / x.size), squares / lengths


@jit
def _ways(kept: Array, earlier: Array) -> tuple[float, float]:
    """How far an entry of `u` has typically moved, and one of the multiplier."""
    totals = np.zeros(2)
    for i in range(2 * len(kept)):
        now, then, total = kept[i // 2, i % 2].reshape(-1), earlier[i // 2, i % 2].reshape(-1), 0.0
        for j in range(now.size):
            total += (np.float64(now[j]) - then[j]) ** 2
        totals[i % 2] += 2 * total / kept.size
    return math.sqrt(totals[0]), math.sqrt(totals[1])


def applies_to(problem: Problem) -> bool:
    design, is_plain = problem.design, problem.weight == 1 and problem.loss.is_quadratic and problem.reg > 0
    is_picture = isinstance(design, Blur) and design.psf.ndim == 2 and min(design.shape) > 1
    return is_plain and is_picture and type(problem.penalty) is TV


def fused_admm(problem: Problem) -> Iterator[Array]:
    design = cast(Blur, problem.design)
    size, edge = _measure(problem.x0.reshape(design.shape[0], -1), math.prod(design.shape[2:]))
    balance = rho = problem.reg / (edge if edge > 0 else size or 1.0)
    # Float32 must hold the squares of the pixels and of the blur's gain.
    is_narrow = 1e-8 < size < 1e8 and 1e-12 < rho < 1e12
    state, snapshot = _prepare(problem, problem.x0, np.float32 if is_narrow else np.float64), None
    # The loss's split does best between the penalty's weight and the data's.
    weight = 1.0 if problem.weights is None else typical_weight(design.in_view(problem.weights)[::SPACING])
    gain, mu = float(abs(design.psf).sum()), 0.0
    for k in itertools.count():
        # A light weight at first lets the picture sharpen before the penalty holds it.
        earlier_rho, rho, keeps = rho, balance * min(0.55 + k / 14, 1.15), k >= 8 and is_due(k)
        earlier_mu, mu = mu, min(1.3 * math.sqrt(rho * weight) / gain, weight)
        state.advance(k, earlier_rho, rho, earlier_mu or mu, mu, keeps)
        problem.ledger[0] += 1 if problem.weights is None else 2
        yield (x := state.images.x.transpose(1, 2, 0))
        if keeps and snapshot is not None:
            primal, dual = _ways(state.images.kept, snapshot)
            balance *= rebalanced(rho, dual, primal) / rho
            # Rounding would now be much of each step.
            if is_narrow and primal < 2e-6 * k * size:
                narrow, state, is_narrow = state, _prepare(problem, as_vector(x), np.float64), False
                state.images.rest[:] = narrow.images.rest[..., : state.images.rest.shape[3]]
                state.images.kept[:] = narrow.images.kept
                if problem.weights is not None:
                    state.split.rest[:] = narrow.split.rest
        snapshot = state.images.kept.copy() if keeps else snapshot
