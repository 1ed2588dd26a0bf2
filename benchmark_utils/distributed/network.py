"""The two ends of a round over MPI. Rank 0 combines; block `k` lives on rank `1 + k % workers`."""

import os
import time

import numpy as np
from mpi4py import MPI

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.stochastic.rounds import Combine

WORLD = MPI.COMM_WORLD
WORKERS = range(1, WORLD.size)


def wait(requests: list[MPI.Request]) -> None:
    """MPI's own wait spins, which starves the ranks that share a core."""
    spin_until = time.perf_counter() + 2e-4
    while not MPI.Request.Testall(requests):
        if time.perf_counter() < spin_until:
            os.sched_yield()
        else:
            time.sleep(2e-5)


class Coordinator:
    """Counts the bits of every buffer that it receives or sends."""

    def __init__(self, upload_like: Array, batch: int) -> None:
        self.bits, self._uploads = 0, np.empty((batch, upload_like.size), upload_like.dtype)

    def exchange(self, uploads: list[Array], drawn: list[int], combine: Combine) -> Array:
        wait([WORLD.Irecv(row, WORKERS[k % len(WORKERS)]) for row, k in zip(self._uploads, drawn, strict=True)])
        download = combine(self._uploads)
        wait([WORLD.Isend(download, worker) for worker in WORKERS])
        self.bits += 8 * (self._uploads.nbytes + len(WORKERS) * download.nbytes)
        return download


class Worker:
    def __init__(self, download_like: Array) -> None:
        self._download = np.empty_like(download_like)

    def exchange(self, uploads: list[Array], drawn: list[int], combine: Combine) -> Array:
        wait([*(WORLD.Isend(upload, 0) for upload in uploads), WORLD.Irecv(self._download, 0)])
        return self._download
