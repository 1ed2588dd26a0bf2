"""The penalties by name."""

from collections.abc import Callable

from benchmark_utils.penalties.base import Penalty
from benchmark_utils.penalties.norms import L1, L1L2, L2
from benchmark_utils.penalties.total_variation import TV, HuberTV, IsotropicTV

# Each is built from the shape of the kernel or image, and the number of unknowns.
PENALTIES: dict[str, Callable[[tuple[int, ...], int], Penalty]] = {
    "l2": lambda shape, size: L2(),
    "l1": lambda shape, size: L1(),
    "l1_l2": lambda shape, size: L1L2(),
    "tv": TV,
    "tv_iso": IsotropicTV,
    "huber_tv": HuberTV,
}
