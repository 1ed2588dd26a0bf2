"""Correlations by FFT, where a register's lanes are eight pairs of blocks. Best for many taps and few rows."""

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import DOUBLES, across, aligned_zeros, conjugate, load, load_pair, store_pair
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.fourier.panels import Plan, plan_for, transform
from benchmark_utils.linalg.vectors import fill

from .blocks import count_pairs, into_panel, lines_for, locate, read_block_of_inputs, read_block_of_row
from .rows import Data, added_up, room_for_sums


@kernel
def _add_correlation(panel: Vector, inputs: Vector, sums: Vector) -> None:
    for at in range(0, panel.size - 2 * DOUBLES, 2 * DOUBLES):
        product = load_pair(panel, panel[DOUBLES:], at) * conjugate(load_pair(inputs, inputs[DOUBLES:], at))
        store_pair(sums, sums[DOUBLES:], at, load_pair(sums, sums[DOUBLES:], at) + product)


@jit
def _correlate(
    part: int, parts: int, data: Data, plan: Plan, groups: int, room: Array, sums: Array, totals: Array
) -> None:
    (lines, offsets), length, channels = lines_for(plan), len(plan.roots), data.signals.shape[1]
    panels, mixed = room[part, : channels + 1], room[part, channels + 1 :]
    first, last = share(groups, part, parts)
    for group in range(first, last):
        # The inputs have a panel each, and the rows take turns in the last.
        for row in range(-channels, data.rows):
            panel = panels[channels + min(row, 0)]
            for side in range(2):
                for lane in range(DOUBLES):
                    block = 2 * (group * DOUBLES + lane) + side
                    if row < 0:
                        read_block_of_inputs(data, channels + row, length, block, lines[lane])
                    else:
                        fill(lines[lane, : data.taps - 1], 0.0)
                        read_block_of_row(
                            data, row, length, locate(data, length, block), lines[lane], totals[part, row]
                        )
                into_panel(plan, lines, offsets, side, panel, lines[:0], 0)
            transform(plan, panel, lines[0], False)
            for d in range(0 if row < 0 else channels):
                _add_correlation(panel, panels[d], mixed[row * channels + d])
    for index, panel in enumerate(mixed):
        transform(plan, panel, lines[0], True)
        lags = sums[part].reshape(-1, data.taps)[index]
        for k in range(data.taps):
            lags[k] = across(load(panel, 2 * DOUBLES * k)) / length


@jit
def _by_blocks(data: Data, plan: Plan, groups: int, room: Array) -> tuple[Array, Array2D]:
    sums, totals = room_for_sums(data, len(room))
    spread(_correlate, len(room), (data, plan, groups, room, sums, totals))
    return added_up(data, sums, totals)


def by_blocks(data: Data, length: int, cost: float) -> tuple[Array, Array2D]:
    groups = -(-count_pairs(len(data.signals), data.samples, data.taps, length) // DOUBLES)
    # Each part has sums of its own to transform back.
    shape = count_parts(cost, groups // 16), (data.rows + 1) * data.signals.shape[1] + 1, (length + 1) * 2 * DOUBLES
    return _by_blocks(data, plan_for(length, np.float64), groups, aligned_zeros(shape, float))
