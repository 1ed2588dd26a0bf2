"""The normal equations, solved directly."""

import dataclasses
import functools
import math
from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import CONVOLUTION, LEAST_SQUARES, SMOOTH, Need
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.model import ROUNDING, Model
from benchmark_utils.operators.convolution.gram import LARGEST_FACTORED
from benchmark_utils.operators.convolution.normal import DenseNormal
from benchmark_utils.operators.convolution.ridge_inverse import ridge_inverse

SMALL = Need(
    f"channels × taps of at most {LARGEST_FACTORED}",
    lambda problem: math.prod(problem.design.shape[1:]) <= LARGEST_FACTORED,
)


class Solver(IterativeSolver):
    """One Cholesky factor of the Gram matrix serves every output. Conjugate gradients mend what it leaves."""

    name = "Cholesky"
    needs = (CONVOLUTION, LEAST_SQUARES, SMOOTH, Need("l2", lambda problem: problem.penalty.name == "l2"), SMALL)
    horizon = math.inf
    test_config = {"dataset": {"name": "simulated", "loss": "squared"}}

    def iterate(self, f: Model) -> Iterator[Vector]:
        gram = f if isinstance(f.operator, DenseNormal) else self.levelled
        assert isinstance(gram.operator, DenseNormal)
        inverse = ridge_inverse(gram.operator, f.reg / gram.weight)
        x, g = f.x0, f.gradient(f.x0)
        p = inverse(g)
        fall = first = dot(g, p)
        while f.running and fall > ROUNDING**2 * first:
            curved = f.gram_times(p) + f.reg * f.penalty.curve(x, p)
            x, g = x - fall / dot(p, curved) * p, g - fall / dot(p, curved) * curved
            yield x
            earlier, fall = fall, dot(g, z := inverse(g))
            p = z + fall / earlier * p

    @functools.cached_property
    def levelled(self) -> Model:
        """For weights that change too often to be part of a Gram matrix: they are made equal, or else left out."""
        problem = self.problem
        assert problem.weights is not None
        for weights in (np.sign(problem.weights), None):
            count = problem.design.output_shape[1] if weights is None else weights.sum()
            f = dataclasses.replace(problem, weights=weights, weight=1 / count).prepare(horizon=math.inf)
            if isinstance(f.operator, DenseNormal):
                break
        return f
