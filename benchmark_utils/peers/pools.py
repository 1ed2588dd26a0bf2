"""Giving other libraries the threads that help them.

NumPy and SciPy each bring a BLAS whose idle threads spin. Left alone, the two pools fight over the cores and
L-BFGS runs ten times slower than on one thread.
"""

import contextlib
import functools
from collections.abc import Iterator

import scipy.fft
import threadpoolctl

from benchmark_utils.compiler.threads import available_threads


@functools.cache
def _pools_to_silence(is_large: bool) -> threadpoolctl.ThreadpoolController:
    pools = threadpoolctl.ThreadpoolController()
    blas = [pool["filepath"] for pool in pools.info() if pool["user_api"] == "blas"]
    kept = [path for path in blas if is_large and (len(blas) == 1 or "numpy" in path)]
    return pools.select(filepath=[pool["filepath"] for pool in pools.info() if pool["filepath"] not in kept])


@contextlib.contextmanager
def best_threads(matrix_entries: int, fft_points: int = 0) -> Iterator[None]:
    """Leave threads only to NumPy's matrix products and SciPy's FFTs, and only where those are large."""
    if available_threads() == 1:
        yield
        return
    workers = available_threads() if fft_points > 2**17 else 1
    with _pools_to_silence(matrix_entries > 2**20).limit(limits=1), scipy.fft.set_workers(workers):
        yield
