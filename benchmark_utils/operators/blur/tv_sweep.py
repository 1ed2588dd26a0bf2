"""All of an ADMM iteration on a picture's total variation, but its linear solve, in one sweep over the pixels."""

from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import inlined, jit, kernel
from benchmark_utils.compiler.lanes import inverse_root, lanes_of, larger, load, load_first, same, store, store_first
from benchmark_utils.compiler.threads import share, spread
from benchmark_utils.linalg.vectors import add_to, assign

# One row in so many can be kept, to see how far the split has moved.
SPACING = 8


class Step(NamedTuple):
    """The split's state is `s = rest + relaxation * K x`. Its prox `u` shrinks it by `threshold` beyond the `knee`."""

    threshold: float
    knee: float
    isotropic: bool
    relaxation: float
    next_relaxation: float
    # The weight from now on, and the last one's ratio to it.
    rho: float
    stretch: float
    scale: float


class Images(NamedTuple):
    # Its length is part of the type, so loops over the colours are unrolled.
    colours: tuple[int, ...]
    # (colours, rows, columns).
    x: Array
    # (rows, colours, two directions, whole registers).
    rest: Array
    # For each part and colour, after one register: pulls across, two rows of pulls down, and ones up to the last link
    # across. Then the row of `x` below the part, which the next part overwrites.
    rows: Array
    # (kept rows, `u` and the multiplier, colours, two directions, columns).
    kept: Array


@inlined
def _state(images: Images, i: int, j: int, c: int, rows: Array, is_last: bool, step: Step) -> tuple[Any, Any, Any]:
    """`s` across and down, and which of these pixels have a link across."""
    x, lanes, width = images.x, lanes_of(images.x), images.x.shape[2]
    here, below, rest = x[c, i], rows[c, 4] if is_last else x[c, i + 1], images.rest[i, c]
    if j + lanes < width:
        centre, right, under, has_right = load(here, j), load(here, j + 1), load(below, j), same(x, 1.0)
    else:
        centre, under = load_first(here, j, width - j, x), load_first(below, j, width - j, x)
        has_right = load(rows[0, 3], j + lanes)
        wrapped = (load(rows[0, 3], j - 1 + lanes) - has_right) * same(x, here[0])
        right = load_first(here, j + 1, width - j - 1, x) + wrapped
    relaxation = same(x, step.relaxation)
    return load(rest[0], j) + relaxation * (right - centre), load(rest[1], j) + relaxation * (under - centre), has_right


@inlined
def _shrink_row(images: Images, i: int, rows: Array, is_last: bool, step: Step, isotropic: bool, keeps: bool) -> None:
    x, lanes, (_, height, width) = images.x, lanes_of(images.x), images.x.shape
    threshold, knee, has_below = same(x, step.threshold), same(x, step.knee**2), same(x, 1.0 * (i + 1 < height))
    left_over, stretch = same(x, 1.0 - step.next_relaxation), same(x, step.stretch)
    for j in range(0, width, lanes):
        a, b, has_right = _state(images, i, j, 0, rows, is_last, step)
        aa, bb = a * a, b * b
        for c in range(1, len(images.colours)):
            other_a, other_b, _ = _state(images, i, j, c, rows, is_last, step)
            aa, bb = aa + other_a * other_a, bb + other_b * other_b
        aa, bb = has_right * aa, has_below * bb
        share_a = threshold * inverse_root(larger(aa + bb if isotropic else aa, knee))
        share_b = share_a if isotropic else threshold * inverse_root(larger(bb, knee))
        for c in range(len(images.colours)):
            if c:
                a, b, _ = _state(images, i, j, c, rows, is_last, step)
            cut_a, cut_b = has_right * share_a * a, has_below * share_b * b
            u_a, u_b, cut_a, cut_b = a - cut_a, b - cut_b, stretch * cut_a, stretch * cut_b
            store(images.rest[i, c, 0], j, left_over * u_a + cut_a)
            store(images.rest[i, c, 1], j, left_over * u_b + cut_b)
            store(rows[c, 0], j + lanes, u_a - cut_a)
            store(rows[c, 1 + i % 2], j + lanes, u_b - cut_b)
            if keeps:
                kept, rho = images.kept[i // SPACING], same(x, step.rho)
                store_first(kept[0, c, 0], j, width - j, u_a)
                store_first(kept[0, c, 1], j, width - j, u_b)
                store_first(kept[1, c, 0], j, width - j, rho * cut_a)
                store_first(kept[1, c, 1], j, width - j, rho * cut_b)


@inlined
def _pull_row(pulled: Array, rows: Array, i: int, is_first: bool, weight: float) -> None:
    across, down, above, lanes, width = rows[0], rows[1 + i % 2], rows[2 - i % 2], lanes_of(rows), pulled.size
    rho, has_above = same(rows, weight), same(rows, 0.0 if is_first else 1.0)
    across[lanes - 1] = across[lanes + width - 1]
    for j in range(lanes, width + lanes, lanes):
        total = rho * (load(across, j - 1) - load(across, j) + (has_above * load(above, j) - load(down, j)))
        if j <= width:
            store(pulled, j - lanes, total)
        else:
            store_first(pulled, j - lanes, width + lanes - j, total)


@kernel
def _sweep(part: int, parts: int, images: Images, step: Step, keeps: bool) -> None:
    """A part's first row still lacks the pull from above."""
    rows, (first, last) = images.rows[part], share(len(images.rest), part, parts)
    for i in range(first, last):
        if step.isotropic and not (keeps and i % SPACING == 0):
            _shrink_row(images, i, rows, i + 1 == last, step, True, False)
        else:
            _shrink_row(images, i, rows, i + 1 == last, step, step.isotropic, keeps and i % SPACING == 0)
        for c in range(len(images.colours)):
            _pull_row(images.x[c, i], rows[c], i, i == first, step.rho * step.scale)


@jit
def sweep(images: Images, step: Step, keeps: bool) -> None:
    """Update the split from `x`, and replace `x` by `scale * Kᵀ(rho u - multiplier)`."""
    parts, (colours, height, width) = len(images.rows), images.x.shape
    for part, c in np.ndindex(parts, colours):
        assign(images.rows[part, c, 4, :width], images.x[c, share(height, part, parts)[1] % height])
    spread(_sweep, parts, (images, step, keeps))
    for part, c in np.ndindex(parts, colours):
        end = share(height, part, parts)[1]
        add_to(
            images.x[c, end % height], step.rho * step.scale, images.rows[part, c, 2 - end % 2, lanes_of(images.x) :]
        )
