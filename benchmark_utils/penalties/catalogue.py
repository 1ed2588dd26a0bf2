"""The penalties by name."""

import inspect
import math
from collections.abc import Callable
from typing import Any

from benchmark_utils.penalties.base import Penalty
from benchmark_utils.penalties.norms import L1L2, L2, ElasticNet
from benchmark_utils.penalties.total_variation import HUBER_WIDTH, TV

# Each is built from the shape of the kernel or image, and its number of real entries: twice as many if it is
# complex. It also gets its `axes` and the dataset's parameters, if it names them.
PENALTIES: dict[str, Callable[..., Penalty]] = {
    "l2": lambda shape, size: L2(),
    "l1": lambda shape, size: ElasticNet(1.0, size // math.prod(shape)),
    "elastic_net": lambda shape, size, l1_ratio=0.5: ElasticNet(l1_ratio, size // math.prod(shape)),
    "l1_l2": lambda shape, size: L1L2(size // math.prod(shape)),
    "tv": lambda shape, size, axes=None: TV(shape, size, axes),
    "tv_iso": lambda shape, size, axes=None: TV(shape, size, axes, isotropic=True),
    "huber_tv": lambda shape, size, axes=None, huber_width=HUBER_WIDTH: TV(shape, size, axes, huber=huber_width),
}


def make_penalty(name: str, shape: tuple[int, ...], size: int, parameters: dict[str, Any]) -> Penalty:
    named = list(inspect.signature(PENALTIES[name]).parameters)[2:]
    return PENALTIES[name](shape, size, **{key: parameters[key] for key in named if parameters.get(key) is not None})
