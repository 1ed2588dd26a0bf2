"""The memory that a run needs, so that one which cannot fit is refused before it starts."""

import functools
from pathlib import Path

import psutil

from benchmark_utils.errors import BadInput
from benchmark_utils.operators.convolution.gram import LARGEST_DENSE, LARGEST_FACTORED

# For each version of Linux's control groups: the folder, the limit's file, and the use that cannot be reclaimed.
_GROUPS = {"": ("", "memory.max", "anon"), "memory": ("memory", "memory.limit_in_bytes", "total_rss")}


@functools.cache
def _group_limits(root: Path) -> list[tuple[int, Path, str]]:
    """The limits of the container or cluster job that this process is in, and of those around it."""
    limits = []
    for listing in root.glob("proc/self/cgroup"):
        for _, controller, path in (line.split(":", 2) for line in listing.read_text().splitlines()):
            if controller in _GROUPS:
                mount, limit_name, use = _GROUPS[controller]
                for group in (Path(path), *Path(path).parents):
                    file = root / "sys/fs/cgroup" / mount / group.relative_to("/") / limit_name
                    if file.is_file() and (limit := file.read_text().strip()).isdigit() and int(limit) < 2**60:
                        limits.append((int(limit), file.with_name("memory.stat"), use))
    return limits


def available_memory(root: Path = Path("/")) -> int:
    """The bytes that this process may still take: the least that the machine, its container and `ulimit` leave."""
    rooms, process = [psutil.virtual_memory().available], psutil.Process()
    for limit, statistics, use in _group_limits(root):
        rooms.append(limit - int(dict(line.split() for line in statistics.read_text().splitlines())[use]))
    for kind, use in (("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")):
        if hasattr(psutil, kind) and (limit := process.rlimit(getattr(psutil, kind))[0]) != psutil.RLIM_INFINITY:
            rooms.append(limit - getattr(process.memory_info(), use))
    return max(0, min(rooms))


def require_memory(size: float, cause: str) -> None:
    """Refuse work that needs `size` bytes, before they are allocated."""
    available = available_memory()
    if size > available:
        raise BadInput(f"{cause} needs {size / 1e9:.3g} GB of memory; at most {available / 1e9:.3g} GB is available.")


def require_room_for_kernel(
    signals: int, samples: int, channels: int, taps: int, outputs: int, cause: str, folds: int = 0
) -> None:
    """The signals and their spectra, a dozen vectors of predictions, a few dozen of the kernel, and Gram matrices."""
    floats, width = signals * (samples + 2 * taps) * 4 * channels + 14 * outputs * signals * samples, channels * taps
    floats += (8 * (width <= LARGEST_FACTORED) + 4 * folds * (width <= LARGEST_DENSE)) * width**2
    require_memory(8 * (floats + (64 + 16 * folds) * outputs * width), cause)


def require_room_for_image(pixels: int, measurements: int, matrix_entries: int, cause: str) -> None:
    """The matrix, with the copies that a solver makes, and a few dozen vectors."""
    require_memory(8 * (8 * matrix_entries + 60 * pixels + 30 * measurements), cause)


def require_room_for_model(unknowns: int, cause: str) -> None:
    """The few dozen vectors of a general solver and of the test for its optimum. Small problems skip the asking."""
    if unknowns > 2**20:
        require_memory(8 * 50 * unknowns, cause)
