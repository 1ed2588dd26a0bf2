"""The user's matrix or operator, and what was observed through it."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.loading import make_solver
from benchmark_utils.adapter.parameters import COUNT, OPERATOR, SOURCE, one_of, optional
from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.images import is_picture, load_image
from benchmark_utils.data.matrices import read_design
from benchmark_utils.data.starts import STARTS, start
from benchmark_utils.data.user_code import resolve
from benchmark_utils.data.weights import known, read_weights
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Amplitude, Intensity, Squared
from benchmark_utils.operators.base import Design
from benchmark_utils.posing.units import huber_width_for
from benchmark_utils.posing.validation import Choice, cross_validate
from benchmark_utils.problem import Problem


class Dataset(ProblemDataset):
    """Recover a signal or image from what was measured through a given matrix or operator."""

    name = "measurements"
    parameters = {
        "matrix": [None],
        "observed": [None],
        "weights": [None],
        "width": [None],
        "height": [None],
        "model": ["intensity"],
        "field": ["real"],
        "init": ["flat"],
        "truth": [None],
        "penalty": ["tv"],
        "reg": [None],
    }
    rules = {
        "matrix": optional(OPERATOR),
        "width": optional(COUNT),
        "height": optional(COUNT),
        "model": one_of("intensity", "amplitude", "linear"),
        "field": one_of("real", "complex"),
        "init": one_of(*STARTS),
    } | dict.fromkeys(("observed", "weights", "truth"), optional(SOURCE))
    omitted = ("weights", "field", "height")
    _choice: Choice | None = None

    def check(self) -> None:
        if self.matrix is not None or self.observed is not None:
            design, observed, weights, _ = self._given
            if self.model != "linear" and self.init == "flat":
                start(self.init, design, observed, np.random.default_rng(0), weights)

    def get_data(self) -> dict[str, Any]:
        if self.matrix is None and self.observed is None:
            return {"problem": None}
        design, observed, weights, truth = self._given
        title = f"{observed.size:,} {self.model} measurements in {describe(self.observed, 'observed')}"
        if self.model == "linear":
            rows = np.stack([observed.real, observed.imag])[: design.output_shape[0]]
            return self.pose(design, Squared(rows), truth, weights=weights, title=title)
        loss = Intensity(observed) if self.model == "intensity" else Amplitude.of_intensities(observed)
        x0 = start(self.init, design, observed, self.random_generator(), weights)

        # A start may be random, and the defaults must not follow the repetition.
        @functools.cache
        def usual_start() -> Vector:
            return start(self.init, design, observed, np.random.default_rng(0), weights)

        def choose(problem: Problem) -> Choice:
            if self._choice is None:
                self._choice = cross_validate(
                    dataclasses.replace(problem, x0=problem.feasible(usual_start())), make_solver
                )
            return self._choice

        defaults: dict[str, Any] = {"default_reg": choose, "default_width": lambda _: huber_width_for(usual_start())}
        return self.pose(design, loss, truth, x0, weights=weights, title=title, **defaults)

    @functools.cached_property
    def _given(self) -> tuple[Design, Array, Array | None, Array | None]:
        if self.matrix is None or self.observed is None:
            raise BadInput("measurements: name a file for both matrix and observed.")
        design = read_design(self.matrix, self.height, self.width, self.field == "complex")
        rows, unknowns, name = design.output_shape[1], math.prod(design.shape), describe(self.observed, "observed")
        is_linear, given = self.model == "linear", resolve(self.matrix)
        observed = read_array(self.observed, name, allow_complex=is_linear, allow_nan=self.weights is not None).values
        if np.iscomplexobj(observed) and design.output_shape[0] == 1:
            raise BadInput(f"{name} holds complex values, which a real matrix gives only with field=complex.")
        # A matrix may come from a language that flattens by columns. An operator does so by rows, and may know them.
        shaped = tuple(getattr(given, "dimsd", observed.shape)) if hasattr(given, "matvec") else ()
        if observed.size != max(observed.shape) and observed.shape != shaped and len(shaped) != 1:
            raise BadInput(f"{name} has shape {observed.shape}; it must be {shaped or 'one row or column'}.")
        if observed.size != rows:
            cause = "the matrix looks transposed" if observed.size == unknowns else "it needs one for each row"
            matrix = f"{describe(self.matrix, 'matrix')} has shape {(rows, unknowns)}"
            raise BadInput(f"{name} has {observed.size} values, but {matrix}: {cause}.")
        weights = read_weights(self.weights, (rows,), observed.shape)
        observed = known(observed.ravel(), weights, name)
        if self.model != "linear" and (observed if weights is None else observed * weights).max() <= 0:
            raise BadInput(f"{name} has no positive intensity. For linear measurements use model=linear.")
        return design, observed, weights, None if self.truth is None else self._read_truth(design)

    def _read_truth(self, design: Design) -> Array:
        name, shape = describe(self.truth, "truth"), design.shape
        if is_picture(self.truth):
            truth = load_image(self.truth, name)
        else:
            truth = read_array(self.truth, name, allow_complex=design.is_complex).values
        is_flat = truth.size == max(truth.shape) or len(shape) == 1
        if truth.size != np.prod(shape) or not (is_flat or truth.shape == shape):
            raise BadInput(f"{name} has shape {truth.shape}, but the unknowns have shape {shape}.")
        return truth
