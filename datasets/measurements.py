"""The user's matrix, and what was observed through it."""

from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, TEXT, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import read_array
from benchmark_utils.data.images import is_picture, load_image
from benchmark_utils.data.sizes import require_room_for_image
from benchmark_utils.data.starts import STARTS, start
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Intensity, Squared
from benchmark_utils.operators.matrix import Matrix


class Dataset(ProblemDataset):
    name = "measurements"
    parameters = {
        "matrix": [None],
        "observed": [None],
        "width": [None],
        "model": ["intensity"],
        "init": ["flat"],
        "truth": [None],
        "penalty": ["tv"],
        "reg": [5e-3],
    }
    rules = {
        "width": optional(COUNT),
        "model": one_of("intensity", "linear"),
        "init": one_of(*STARTS),
    } | dict.fromkeys(("matrix", "observed", "truth"), optional(TEXT))

    def check(self) -> None:
        if self.matrix or self.observed:
            design, observed, _ = self._read()
            if self.model == "intensity" and self.init == "flat":
                start(self.init, design, observed, np.random.default_rng(0))

    def get_data(self) -> dict[str, Any]:
        if not (self.matrix or self.observed):
            return {"problem": None}
        design, observed, truth = self._read()
        if self.model == "linear":
            return self.pose(design, Squared(np.stack([observed.real, observed.imag])[: len(design.planes)]), truth)
        return self.pose(
            design, Intensity(observed), truth, start(self.init, design, observed, self.random_generator())
        )

    def _read(self) -> tuple[Matrix, Array, Array | None]:
        if not (self.matrix and self.observed):
            raise BadInput("measurements: name a file for both matrix and observed.")
        matrix = read_array(self.matrix, allow_complex=True).values
        if matrix.ndim != 2:
            raise BadInput(f"{self.matrix} has shape {matrix.shape}; a matrix is (measurements, unknowns).")
        if not matrix.any():
            raise BadInput(f"{self.matrix} is all zeros.")
        (rows, unknowns), is_complex = matrix.shape, np.iscomplexobj(matrix)
        require_room_for_image(unknowns, rows, matrix.nbytes // 8, self.matrix)
        observed = read_array(self.observed, allow_complex=is_complex and self.model == "linear").values
        if observed.size != max(observed.shape):
            raise BadInput(f"{self.observed} has shape {observed.shape}; it must be one row or column.")
        if observed.size != rows:
            cause = "the matrix looks transposed" if observed.size == unknowns else "it needs one for each row"
            raise BadInput(
                f"{self.observed} has {observed.size} values, but {self.matrix} has shape {matrix.shape}: {cause}."
            )
        if self.model == "intensity" and observed.max() <= 0:
            raise BadInput(f"{self.observed} has no positive intensity. For linear measurements use model=linear.")
        if self.width and unknowns % self.width:
            raise BadInput(
                f"measurements: width must divide the {unknowns} columns of {self.matrix}; got {self.width}."
            )
        shape = (unknowns // self.width, self.width) if self.width else (unknowns,)
        planes = np.stack([matrix.real, matrix.imag]) if is_complex else matrix[None]
        return Matrix(planes, shape), observed.ravel(), self._read_truth(shape) if self.truth else None

    def _read_truth(self, shape: tuple[int, ...]) -> Array:
        truth = load_image(self.truth) if is_picture(self.truth) else read_array(self.truth).values
        is_flat = truth.size == max(truth.shape) or len(shape) == 1
        if truth.size != np.prod(shape) or not (is_flat or truth.shape == shape):
            raise BadInput(f"{self.truth} has shape {truth.shape}, but the unknowns have shape {shape}.")
        return truth
