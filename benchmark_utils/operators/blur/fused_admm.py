"""ADMM for a periodic blur under total variation. An iteration is one sweep and one FFT, in float32 at first."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.lanes import aligned_together, aligned_zeros, lanes_of
from benchmark_utils.fourier.images import (
    Plane,
    Spectra,
    plane_for,
    pose_deblurring,
    solve_image,
    spectrum_shape,
    write_spectrum,
)
from benchmark_utils.linalg.vectors import assign, fill
from benchmark_utils.methods.balance import is_due, rebalanced, relaxation
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.blur.tv_sweep import SPACING, Images, Step, sweep
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem


class Iteration(Component):
    def set_up(self, psf: Array2D, observed: Vector, x: Vector) -> None:
        raise NotImplementedError

    def advance(self, k: int, earlier_rho: float, rho: float, keeps: bool) -> None:
        raise NotImplementedError


class _Deblurring(Iteration):
    images: Images
    plane: Plane
    normal: Spectra
    reg: float
    huber: float
    isotropic: bool

    def set_up(self, psf: Array2D, observed: Vector, x: Vector) -> None:
        images, pixels = self.images, self.images.x.reshape(-1)
        fill(pixels, 0.0)
        wrap_around(psf, images.x)
        write_spectrum(self.plane, pixels, self.normal.data)
        assign(pixels, observed)
        pose_deblurring(self.plane, pixels, self.normal)
        fill(images.rest.reshape(-1), 0.0)
        assign(pixels, x)
        for rows in images.rows:
            fill(rows[3, : lanes_of(rows) + images.x.shape[1] - 1], 1.0)

    def advance(self, k: int, earlier_rho: float, rho: float, keeps: bool) -> None:
        images, threshold, given = self.images, self.reg / earlier_rho, relaxation(k - 1) if k else 1.0
        sweep(
            images,
            Step(threshold, threshold + self.huber, self.isotropic, given, relaxation(k), rho, earlier_rho / rho),
            keeps,
        )
        (data, power, stencil, levels, _), pixels = self.normal, images.x.reshape(-1)
        solve_image(self.plane, pixels, pixels, Spectra(data, power, stencil, levels, rho))


def _prepare(problem: Problem, x: Array, dtype: Any) -> _Deblurring:
    design, grid = problem.design, problem.penalty.fields["grid"]
    assert isinstance(design, Blur)
    (height, width), plane = design.shape, plane_for(design.shape, dtype)
    bands, _, _, lanes = spectrum_shape(plane)
    padded = -(-width // lanes) * lanes
    spectra = [(bands, width, 2, lanes), (bands, width, 1, lanes), (1, width, 1, lanes), (bands, 1, 1, lanes)]
    shapes = [(height, width), (height, 2, padded), *spectra]
    pixels, rest, data, power, stencil, levels = aligned_together(shapes, dtype)
    rows = aligned_zeros((len(plane.work), 5, padded + lanes), dtype)
    state = _Deblurring(
        images=Images(pixels, rest, rows, np.empty((-(-height // SPACING), 2, 2, width), dtype)),
        plane=plane,
        normal=Spectra(data, power, stencil, levels, 0.0),
        reg=problem.reg,
        huber=grid.huber,
        isotropic=grid.isotropic,
    )
    state.set_up(np.require(design.psf, float, ["C", "W"]), problem.loss.targets[0], x)
    problem.ledger[0] += 1
    return state


@jit
def _measure(x: Array2D) -> tuple[float, float]:
    """The typical size of a pixel, and that of the differences which weigh most in the penalty."""
    lengths = squares = energy = 0.0
    for i in range(0, len(x) - 1, SPACING):
        row, below = x[i], x[i + 1]
        for j in range(row.size - 1):
            square = (row[j + 1] - row[j]) ** 2 + (below[j] - row[j]) ** 2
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
    design, is_plain = problem.design, problem.weights is None and problem.weight == 1 and problem.loss.is_quadratic
    is_picture = isinstance(design, Blur) and min(design.shape) > 1
    return is_plain and is_picture and type(problem.penalty) is TV and problem.reg > 0


def fused_admm(problem: Problem) -> Iterator[Array]:
    size, edge = _measure(problem.x0.reshape(problem.design.shape))
    balance = rho = problem.reg / (edge if edge > 0 else size or 1.0)
    # Float32 must hold the squares of the pixels and of the blur's gain.
    is_narrow = 1e-8 < size < 1e8 and 1e-12 < rho < 1e12
    state, snapshot = _prepare(problem, problem.x0, np.float32 if is_narrow else np.float64), None
    for k in itertools.count():
        # A light weight at first lets the picture sharpen before the penalty holds it.
        earlier_rho, rho, keeps = rho, balance * min(0.55 + k / 14, 1.15), k >= 8 and is_due(k)
        state.advance(k, earlier_rho, rho, keeps)
        problem.ledger[0] += 1
        yield state.images.x
        if keeps and snapshot is not None:
            primal, dual = _ways(state.images.kept, snapshot)
            balance *= rebalanced(rho, dual, primal) / rho
            # Rounding would now be much of each step.
            if is_narrow and primal < 2e-6 * k * size:
                narrow, state, is_narrow = state.images, _prepare(problem, state.images.x, np.float64), False
                state.images.rest[:] = narrow.rest[:, :, : state.images.rest.shape[2]]
                state.images.kept[:] = narrow.kept
        snapshot = state.images.kept.copy() if keeps else snapshot
