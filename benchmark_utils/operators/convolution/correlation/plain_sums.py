"""Correlations by direct sums, a tile of samples at a time. Best for few taps and few channels."""

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import share, spread
from benchmark_utils.linalg.lagged import add_lagged_products

from .rows import Data, added_up, read_inputs, read_row, room_for_sums, zeros

TILE = 504


@kernel
def _add_totals(values: Vector, totals: Vector) -> None:
    total = energy = 0.0
    for t in range(values.size):
        total, energy = total + values[t], energy + values[t] * values[t]
    totals[0] += total
    totals[1] += energy


@jit
def _sum_tiles(part: int, parts: int, data: Data, sums: Array, totals: Array) -> None:
    (count, channels, _), samples = data.signals.shape, data.samples
    # A few rows at a time stay in the nearest caches. Beside few channels they may be longer, and stream better.
    height, width = (4, 4 * TILE) if channels <= 4 else (16, TILE)
    rows, others, tiles = zeros(height, width), zeros(channels, width + data.taps - 1), -(-samples // width)
    first, last = share(count * tiles, part, parts)
    for tile in range(first, last):
        m, lo = tile // tiles, tile % tiles * width
        size, start = min(width, samples - lo), m * samples + lo
        for d in range(channels):
            read_inputs(data, d, m, lo, others[d])
        for top in range(0, data.rows, height):
            bottom = min(top + height, data.rows)
            # Read where they lie, targets come from memory while the sums are made.
            if bottom <= len(data.targets) and channels <= 4 and not data.weights.size:
                add_lagged_products(data.targets[top:bottom], start, others, data.taps, size, sums[part, top:bottom])
                for row in range(top, bottom):
                    _add_totals(data.targets[row, start : start + size], totals[part, row])
                continue
            for row in range(top, bottom):
                read_row(data, row, m, lo, rows[row - top, :size], totals[part, row])
            add_lagged_products(rows, 0, others, data.taps, size, sums[part, top:bottom])


@jit
def directly(data: Data, parts: int) -> tuple[Array, Array2D]:
    sums, totals = room_for_sums(data, parts)
    spread(_sum_tiles, parts, (data, sums, totals))
    return added_up(data, sums, totals)
