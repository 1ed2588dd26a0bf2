"""Restore a blurred, noisy image: the convex test bed for proximal solvers."""

import math
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, TEXT, between, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.images import is_picture, load_image, resized_shape, sized_image
from benchmark_utils.data.sizes import require_room_for_image
from benchmark_utils.data.synthesis import predict, with_noise
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Squared
from benchmark_utils.operators.blur import Blur

_BELL = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)
BLURS = {"gaussian": np.outer(_BELL, _BELL), "motion": np.eye(9)}


class Dataset(ProblemDataset):
    name = "deblurring"
    parameters = {
        "image": ["camera"],
        "size": [128],
        "blur": ["gaussian"],
        "snr_db": [35.0],
        "penalty": ["tv_iso"],
        "reg": [1e-3],
    }
    rules = {"image": TEXT, "size": optional(COUNT), "blur": TEXT, "snr_db": optional(between(-100, 300))}
    test_config = {"size": 16}

    def check(self) -> None:
        pixels = math.prod(resized_shape(load_image(self.image), self.size))
        require_room_for_image(pixels, pixels, 0, f"deblurring: size={self.size}")
        self._load_blur()

    def get_data(self) -> dict[str, Any]:
        image = sized_image(self.image, self.size)
        design = Blur(self._load_blur(), image.shape, range(len(image)))
        return self.pose(
            design, Squared(with_noise(predict(design, image), self.snr_db, self.random_generator())), image
        )

    def _load_blur(self) -> Array:
        """Arrays are used as given. Pictures have no units, so they are scaled to add up to one."""
        if self.blur not in BLURS and "." not in self.blur:
            raise BadInput(f"deblurring: blur must be gaussian, motion or a file; got {self.blur!r}.")
        psf = BLURS[self.blur] if self.blur in BLURS else load_image(self.blur)
        if not psf.any():
            raise BadInput(f"{self.blur}: the blur is all zeros.")
        return psf / psf.sum() if self.blur in BLURS or is_picture(self.blur) else psf
