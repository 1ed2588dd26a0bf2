"""Giving other libraries the threads that help them.

NumPy and SciPy each bring a BLAS whose idle threads spin. Left alone, the two pools fight over the cores and
L-BFGS runs ten times slower than on one thread.
"""

import contextlib
import functools
import sys
from collections.abc import Iterator

import scipy.fft
import threadpoolctl

from benchmark_utils.compiler.threads import available_threads


@functools.lru_cache(2)
def _pools(is_large: bool, modules: int) -> tuple[threadpoolctl.ThreadpoolController, ...]:
    """Those that keep their threads, and the rest. An import may load another, so `modules` counts them."""
    pools = threadpoolctl.ThreadpoolController()
    blas = [pool["filepath"] for pool in pools.info() if pool["user_api"] == "blas"]
    kept = [path for path in blas if is_large and (len(blas) == 1 or "numpy" in path)]
    rest = [pool["filepath"] for pool in pools.info() if pool["filepath"] not in kept]
    return pools.select(filepath=kept), pools.select(filepath=rest)


@contextlib.contextmanager
def best_threads(matrix_entries: int, fft_points: int = 0) -> Iterator[None]:
    """Leave threads only to NumPy's matrix products and SciPy's FFTs, and only where those are large."""
    kept, rest = _pools(matrix_entries > 2**20, len(sys.modules))
    workers = available_threads() if fft_points > 2**17 else 1
    with kept.limit(limits=available_threads()), rest.limit(limits=1), scipy.fft.set_workers(workers):
        yield
