"""Correlations by FFT, where a register's lanes are eight rows. Best for many taps and many rows."""

from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import inlined, jit, kernel
from benchmark_utils.compiler.lanes import DOUBLES, aligned_empty, imaginary, load_pair, pair, real, same, store_pair
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.fourier.panels import Plan, plan_for, transform
from benchmark_utils.linalg.vectors import fill

from .blocks import count_pairs, into_panel, lines_for, locate, read_block_of_inputs, read_block_of_row
from .rows import Data, added_up, room_for_sums, zeros

# Pairs of blocks mixed at a time.
_BATCH = 8


@jit
def _transform_inputs(part: int, parts: int, data: Data, plan: Plan, spectra: Array2D) -> None:
    (lines, offsets), length, channels = lines_for(plan), len(plan.roots), data.signals.shape[1]
    first, last = share(len(spectra), part, parts)
    for index in range(first, last):
        for side in range(2):
            for lane in range(DOUBLES):
                pair_index, d = divmod(index * DOUBLES + lane, channels)
                read_block_of_inputs(data, d, length, 2 * pair_index + side, lines[lane])
            into_panel(plan, lines, offsets, side, spectra[index], lines[:0], 0)
        transform(plan, spectra[index], lines[0], False)


@inlined
def _plus_product(total: Any, y: Any, spectra: Vector, at: int) -> Any:
    """`total + y * conj(x)`, for one number `x` of a panel."""
    re, im = same(spectra, spectra[np.uintp(at)]), same(spectra, spectra[np.uintp(at + DOUBLES)])
    return pair(real(total) + real(y) * re + imaginary(y) * im, imaginary(total) + imaginary(y) * re - real(y) * im)


@kernel
def _mix(panels: Array2D, spectra: Vector, places: Array, sums: Array2D) -> None:
    """At each frequency, `sums[d] += Σ panels[k] * conj(x)`, where the panel of `x` starts at `places[d, k]`."""
    re, im, stride = panels[0], panels[0, DOUBLES:], panels.shape[1]
    for d in range(0, len(sums) - 1, 2):
        one, other, first, second = sums[d], sums[d + 1], places[d], places[d + 1]
        for at in range(0, stride - 2 * DOUBLES, 4 * DOUBLES):
            next_at = at + 2 * DOUBLES
            p, q = load_pair(one, one[DOUBLES:], at), load_pair(other, other[DOUBLES:], at)
            r, s = load_pair(one, one[DOUBLES:], next_at), load_pair(other, other[DOUBLES:], next_at)
            for k in range(len(panels)):
                y, next_y = load_pair(re, im, k * stride + at), load_pair(re, im, k * stride + next_at)
                i, j = first[k] + at, second[k] + at
                p, q = _plus_product(p, y, spectra, i), _plus_product(q, y, spectra, j)
                r = _plus_product(r, next_y, spectra, i + 2 * DOUBLES)
                s = _plus_product(s, next_y, spectra, j + 2 * DOUBLES)
            store_pair(one, one[DOUBLES:], at, p)
            store_pair(other, other[DOUBLES:], at, q)
            store_pair(one, one[DOUBLES:], next_at, r)
            store_pair(other, other[DOUBLES:], next_at, s)
    if len(sums) % 2:
        one = sums[-1]
        for at in range(0, stride - 2 * DOUBLES, 2 * DOUBLES):
            p = load_pair(one, one[DOUBLES:], at)
            for k in range(len(panels)):
                p = _plus_product(p, load_pair(re, im, k * stride + at), spectra, places[-1, k] + at)
            store_pair(one, one[DOUBLES:], at, p)


@jit
def _correlate_groups(
    part: int, parts: int, data: Data, plan: Plan, spectra: Array2D, pairs: int, sums: Array, totals: Array
) -> None:
    (lines, offsets), length, channels, taps = lines_for(plan), len(plan.roots), data.signals.shape[1], data.taps
    batch, stride = min(max(2048 // length, min(channels, 4)), _BATCH, pairs), spectra.shape[1]
    panels, mixed, places = zeros(batch, stride), zeros(channels, stride), np.empty((channels, batch), np.int64)
    first, last = share(-(-data.rows // DOUBLES) * len(sums), part, parts)
    for task in range(first, last):
        group, piece = divmod(task, len(sums))
        (begin, end), top = share(pairs, piece, len(sums)), group * DOUBLES
        lanes = min(DOUBLES, data.rows - top)
        for start in range(begin, end, batch):
            count = min(batch, end - start)
            for k in range(count):
                for side in range(2):
                    place = locate(data, length, 2 * (start + k) + side)
                    for lane in range(lanes):
                        read_block_of_row(data, top + lane, length, place, lines[lane], totals[piece, top + lane])
                    following = place[0] * data.samples + place[1] + place[2]
                    into_panel(plan, lines, offsets, side, panels[k], data.targets[top : top + lanes], following)
                transform(plan, panels[k], lines[0], False)
                for d in range(channels):
                    index, lane = divmod((start + k) * channels + d, DOUBLES)
                    places[d, k] = index * stride + lane
            _mix(panels[:count], spectra.reshape(-1), places, mixed)
        for d in range(channels):
            transform(plan, mixed[d], lines[0], True)
            for lane in range(lanes):
                for k in range(taps):
                    sums[piece, top + lane, d * taps + k] = mixed[d, 2 * DOUBLES * k + lane] / length
            fill(mixed[d], 0.0)


@jit
def _by_rows(data: Data, plan: Plan, spectra: Array2D, pairs: int, slices: int, parts: int) -> tuple[Array, Array2D]:
    sums, totals = room_for_sums(data, slices)
    spread(_transform_inputs, count_parts(float(spectra.size), len(spectra)), (data, plan, spectra))
    spread(_correlate_groups, parts, (data, plan, spectra, pairs, sums, totals))
    return added_up(data, sums, totals)


def by_rows(data: Data, length: int, cost: float) -> tuple[Array, Array2D]:
    pairs, groups = count_pairs(len(data.signals), data.samples, data.taps, length), -(-data.rows // DOUBLES)
    spectra = aligned_empty((-(-pairs * data.signals.shape[1] // DOUBLES), (length + 1) * 2 * DOUBLES), float)
    # Few groups of rows are shared out by time too.
    slices = max(count_parts(cost, groups * pairs // (2 * _BATCH)) // groups, 1)
    return _by_rows(data, plan_for(length, np.float64), spectra, pairs, slices, count_parts(cost, groups * slices))
