"""Xu and Kamilov's experiment: recover an image from the intensities of random measurements."""

import math
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, POSITIVE, SOURCE, between, one_of, optional
from benchmark_utils.data.arrays import describe
from benchmark_utils.data.images import load_image, resized_shape, sized_image
from benchmark_utils.data.sizes import require_room_for_image
from benchmark_utils.data.starts import STARTS, start
from benchmark_utils.data.synthesis import predict, with_noise
from benchmark_utils.losses import Amplitude, Intensity
from benchmark_utils.operators.base import Design
from benchmark_utils.operators.matrix import Matrix
from benchmark_utils.operators.matrix.complex_field import ComplexField
from benchmark_utils.operators.scan.diffraction import CodedDiffraction

# How many real matrices each operator stores.
PLANES = {"gaussian": 1, "complex_gaussian": 2, "coded_diffraction": 0}


class Dataset(ProblemDataset):
    """Recover an image from the intensities of random measurements, whose signs or phases are lost."""

    name = "phase_retrieval"
    parameters = {
        "image": ["phantom"],
        "size": [50],
        "ratio": [1.2],
        "operator": ["gaussian"],
        "loss": ["intensity"],
        "field": ["real"],
        "snr_db": [None],
        "init": ["flat"],
        "penalty": ["tv"],
        "reg": [5e-3],
    }
    rules = {
        "image": SOURCE,
        "size": optional(COUNT),
        "ratio": POSITIVE,
        "operator": one_of(*PLANES),
        "loss": one_of("intensity", "amplitude"),
        "field": one_of("real", "complex"),
        "snr_db": optional(between(-100, 300)),
        "init": one_of(*STARTS),
    }
    omitted = ("loss", "field")
    test_config = {"size": 8, "ratio": 4}

    def check(self) -> None:
        pixels = math.prod(resized_shape(load_image(self.image, "image"), self.size))
        rows = self._count_measurements(pixels)
        cause = f"phase_retrieval: size={self.size}, ratio={self.ratio}, operator={self.operator}"
        require_room_for_image(pixels, rows, PLANES[self.operator] * rows * pixels, cause)

    def get_data(self) -> dict[str, Any]:
        generator, image = self.random_generator(), sized_image(self.image, self.size, "image")
        design = self._draw_design(image.shape, generator)
        if self.field == "complex":
            # The phase is the same picture, upside down, over a quarter turn.
            image = image * np.exp(0.5j * np.pi * image[::-1] / (abs(image).max() or 1))
        intensities = with_noise(np.square(predict(design, image)).sum(axis=0), self.snr_db, generator)
        loss = Intensity(intensities) if self.loss == "intensity" else Amplitude.of_intensities(intensities)
        picture, ratio = f"{len(image)}×{image.shape[1]} {describe(self.image, 'image')}", intensities.size / image.size
        title = f"Phase retrieval, {picture}, {ratio:.3g} measurements per pixel"
        return self.pose(design, loss, image, start(self.init, design, intensities, generator), title=title)

    def _count_measurements(self, pixels: int) -> int:
        return max(round(self.ratio * pixels), 1) if PLANES[self.operator] else math.ceil(self.ratio) * pixels

    def _draw_design(self, shape: tuple[int, ...], generator: np.random.Generator) -> Design:
        pixels, planes = math.prod(shape), PLANES[self.operator]
        rows = self._count_measurements(pixels)
        if not planes:
            masks = generator.choice(np.array([1, 1j, -1, -1j]), (rows // pixels, *shape))
            return CodedDiffraction(masks, self.field == "complex")
        matrix = Matrix(generator.normal(0, 1 / math.sqrt(planes * rows), (planes, rows, pixels)), shape)
        return ComplexField(matrix) if self.field == "complex" else matrix
