"""The memory that a run needs, so that one which cannot fit is refused before it starts."""

import psutil

from benchmark_utils.errors import BadInput


def require_memory(size: float, cause: str) -> None:
    """Refuse work that needs `size` bytes, before they are allocated."""
    available = psutil.virtual_memory().available
    if size > available:
        raise BadInput(f"{cause} needs {size / 1e9:.3g} GB of memory; at most {available / 1e9:.3g} GB is available.")


def require_room_for_kernel(signals: int, samples: int, channels: int, taps: int, outputs: int, cause: str) -> None:
    """The signals and their spectra, a dozen vectors of predictions, and a few dozen of the kernel."""
    floats = signals * (samples + 2 * taps) * 4 * channels + 14 * outputs * signals * samples
    require_memory(8 * (floats + 64 * outputs * channels * taps), cause)


def require_room_for_image(pixels: int, measurements: int, matrix_entries: int, cause: str) -> None:
    """The matrix, with a narrow copy and one in blocks, and a few dozen vectors."""
    require_memory(8 * (2.5 * matrix_entries + 60 * pixels + 30 * measurements), cause)
