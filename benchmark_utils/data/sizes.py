"""The memory that a run needs, so that one which cannot fit is refused before it starts."""

from benchmark_utils.errors import require_memory


def require_room_for_kernel(signals: int, samples: int, channels: int, taps: int, outputs: int, cause: str) -> None:
    """The signals and their spectra, a dozen vectors of predictions, and a few dozen of the kernel."""
    floats = signals * (samples + 2 * taps) * 4 * channels + 14 * outputs * signals * samples
    require_memory(8 * (floats + 64 * outputs * channels * taps), cause)


def require_room_for_image(pixels: int, measurements: int, matrix_entries: int, cause: str) -> None:
    """The matrix, with a narrow copy and one in blocks, and a few dozen vectors."""
    require_memory(8 * (2.5 * matrix_entries + 60 * pixels + 30 * measurements), cause)
