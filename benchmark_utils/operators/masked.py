"""The Fourier transform of a real image behind each of a few masks, in float32 or float64.

Strips of columns are transformed down the image. A band of their frequencies is then transformed along it,
meets the loss and is transformed back, all while it is in the cache.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.addresses import call_at, entry_point, holds_entry
from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import (
    LINE,
    aligned_empty,
    aligned_zeros,
    imaginary,
    lanes_of,
    load,
    load_first,
    load_pair,
    real,
    store,
    store_first,
    store_pair,
    transpose,
)
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.fourier.panels import Plan, plan_for, transform, turn
from benchmark_utils.linalg.vectors import fill, total
from benchmark_utils.losses import TILE, Loss, Squared


@holds_entry
class Strips(NamedTuple):
    """Each array but `work` has a row for each strip of columns. `masks` and `field` hold panels."""

    entry: int
    down: Plan
    along: Plan
    masks: Array
    field: Array
    # The image, and the sum of what comes back.
    images: Array
    # Two panels for each part.
    work: Array


class Job(NamedTuple):
    """`x` goes to `z`, and `slope` to `result`, unless they are empty. If neither is, `loss` joins them."""

    x: Vector
    z: Array2D
    loss: Loss
    slope: Array2D
    result: Vector


def strips_for(masks: Array, dtype: Any) -> Strips:
    """`lay_out` has yet to fill in the masks."""
    (count, height, width), lanes = masks.shape, LINE // np.dtype(dtype).itemsize
    down, along = plan_for(height, dtype), plan_for(width, dtype)
    # One position more keeps the strips out of each other's cache sets.
    panels = aligned_empty((count + 2, -(-width // lanes), (down.natural.size + 1) * 2 * lanes), dtype)
    parts = count_parts(20.0 * height * width / lanes, min(height, width) // (2 * lanes))
    work = aligned_zeros((parts, 2, (max(down.natural.size, along.natural.size) + 1) * 2 * lanes), dtype)
    strips, flat = Strips(0, down, along, panels[2:], panels[0], panels[1], work), np.empty(0)

    def example() -> tuple[Any, ...]:
        return strips, Job(flat, flat[None], Squared(flat), flat[None], flat), flat

    return strips._replace(entry=entry_point(_through, dtype, example))


@jit
def lay_out(masks: Array, strips: Strips) -> None:
    """Copy the masks in, scaled to make the transform unitary."""
    lanes, scale = lanes_of(strips.field), 1.0 / math.sqrt(masks[0].size)
    for k in range(len(masks)):
        for top in range(0, masks.shape[1], lanes):
            for s in range(len(strips.field)):
                for i in range(top, min(top + lanes, masks.shape[1])):
                    row, line = masks[k, i, s * lanes : (s + 1) * lanes], strips.masks[k, s, 2 * i * lanes :]
                    for j in range(lanes):
                        value = row[j] if j < row.size else 0j
                        line[j], line[lanes + j] = scale * value.real, scale * value.imag


@kernel
def _copy_image(part: int, parts: int, strips: Strips, x: Vector, back: bool) -> None:
    lanes, height, width = lanes_of(strips.field), len(strips.down.roots), len(strips.along.roots)
    first, last = share(height, part, parts)
    for top in range(first, last, 4):
        for s in range(len(strips.images)):
            image, sums, left = strips.images[s], strips.images[s, height * lanes :], width - s * lanes
            for i in range(top, min(top + 4, last)):
                if back:
                    store_first(x, i * width + s * lanes, left, load(sums, i * lanes))
                else:
                    store(image, i * lanes, load_first(x, i * width + s * lanes, left, image))


@kernel
def _columns(part: int, parts: int, strips: Strips, k: int, back: bool) -> None:
    lanes, size = lanes_of(strips.field), len(strips.down.roots) * lanes_of(strips.field)
    first, last = share(len(strips.field), part, parts)
    for s in range(first, last):
        mask, panel, image, sums = strips.masks[k, s], strips.field[s], strips.images[s], strips.images[s, size:]
        for at in range(0, 0 if back else size, lanes):
            store_pair(panel, panel[lanes:], 2 * at, load_pair(mask, mask[lanes:], 2 * at) * load(image, at))
        transform(strips.down, panel, strips.work[part, 0], back)
        fill(sums[: size * (back and k == 0)], 0.0)
        for at in range(0, size if back else 0, lanes):
            value, factor = load_pair(panel, panel[lanes:], 2 * at), load_pair(mask, mask[lanes:], 2 * at)
            store(sums, at, load(sums, at) + real(value) * real(factor) + imaginary(value) * imaginary(factor))


@kernel
def _exchange(strips: Strips, panel: Array, tile: Array, z: Array2D, start: int, rows: int, reads: bool) -> None:
    lanes, width, lines = lanes_of(panel), len(strips.along.roots), strips.along.natural
    for c in range(2):
        for column in range(0, width, lanes):
            frequencies, at = strips.along.shuffled[column:], c * z.shape[1] + start + column
            if reads:
                for i in range(lanes):
                    store(tile, lines[i], load_first(z, at + i * width, (width - column) * (i < rows), tile))
                transpose(tile, 0, lines, panel, c * lanes, frequencies)
            else:
                transpose(panel, c * lanes, frequencies, tile, 0, lines)
                for i in range(rows):
                    store_first(z, at + i * width, width - column, load(tile, lines[i]))


@jit
def _rows(part: int, parts: int, strips: Strips, k: int, job: Job, costs: Vector) -> None:
    lanes, height, width = lanes_of(strips.field), len(strips.down.roots), len(strips.along.roots)
    panel, spare, cost = strips.work[part, 0], strips.work[part, 1], 0.0
    first, last = share(-(-height // lanes), part, parts)
    for top in range(first * lanes, last * lanes, lanes):
        start, rows = (k * height + top) * width, min(lanes, height - top)
        if job.x.size:
            turn(strips.field, strips.down.shuffled[top:], panel, strips.along, False)
            transform(strips.along, panel, spare, False)
            _exchange(strips, panel, spare, job.z, start, rows, False)
        end = start + rows * width if job.x.size and job.result.size else start
        for lo in range(start, end, TILE):
            cost += job.loss.evaluate(job.z, job.slope, lo, min(lo + TILE, end))
        if job.result.size:
            _exchange(strips, panel, spare, job.slope, start, rows, True)
            transform(strips.along, panel, spare, True)
            turn(strips.field, strips.down.shuffled[top:], panel, strips.along, True)
    costs[part] += cost


@jit
def _through(strips: Strips, job: Job, costs: Vector) -> None:
    parts = len(strips.work)
    if job.x.size:
        spread(_copy_image, parts, (strips, job.x, False))
    for k in range(len(strips.masks)):
        if job.x.size:
            spread(_columns, parts, (strips, k, False))
        spread(_rows, parts, (strips, k, job, costs))
        if job.result.size:
            spread(_columns, parts, (strips, k, True))
    if job.result.size:
        spread(_copy_image, parts, (strips, job.result, True))


@jit
def carry_out(strips: Strips, job: Job) -> float:
    """Return the cost, if the job has one."""
    costs = np.zeros(len(strips.work))
    call_at(strips.entry, (strips, job, costs))
    return total(costs)
