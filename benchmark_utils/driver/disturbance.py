"""Noticing that other programs took the cores."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

_TOLERATED_SHARE = 0.1


class Reading(NamedTuple):
    """Running totals, in seconds."""

    wall: float
    # For each of our threads, the time that it was ready to run but had no core.
    waits: dict[str, float]
    # The CPU time of all other processes.
    others: float


def read_machine() -> Reading:
    waits = {}
    for file in Path("/proc/self/task").glob("*/schedstat"):
        # A thread may end at any moment.
        with contextlib.suppress(OSError):
            waits[file.parent.name] = int(file.read_text().split()[1]) / 1e9
    cpu = psutil.cpu_times()
    return Reading(time.perf_counter(), waits, cpu.user + getattr(cpu, "nice", 0) + cpu.system - time.process_time())


class Watch:
    """Watches the machine from the moment it is made."""

    def __init__(self, read: Callable[[], Reading] = read_machine) -> None:
        self._read, self._start = read, read()

    def is_disturbed(self) -> bool:
        start, now = self._start, self._read()
        waited = sum(wait - start.waits.get(thread, 0.0) for thread, wait in now.waits.items())
        # Threads also wait for each other, and to wake up. Others cannot have taken more than they used.
        return min(waited, now.others - start.others) > _TOLERATED_SHARE * (now.wall - start.wall)
