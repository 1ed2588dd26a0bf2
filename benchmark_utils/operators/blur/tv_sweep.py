"""All of an ADMM iteration on a picture's total variation, but its linear solve, in one sweep over the pixels."""

from typing import NamedTuple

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


class Images(NamedTuple):
    x: Array
    # (rows, two directions, whole registers).
    rest: Array
    # For each part, after one register: pulls across, two rows of pulls down, and ones up to the last link across.
    # Then the row of `x` below the part, which the next part overwrites.
    rows: Array
    # (kept rows, `u` and the multiplier, two directions, columns).
    kept: Array


@inlined
def _shrink_row(images: Images, i: int, below: Array, rows: Array, step: Step, isotropic: bool, keeps: bool) -> None:
    x, rest, lanes, width = images.x, images.rest[i], lanes_of(images.x), images.x.shape[1]
    here, across, down = x[i], rows[0], rows[1 + i % 2]
    one, relaxation, stretch = same(x, 1.0), same(x, step.relaxation), same(x, step.stretch)
    threshold, knee, has_below = same(x, step.threshold), same(x, step.knee**2), same(x, 1.0 * (i + 1 < len(x)))
    left_over, first = same(x, 1.0 - step.next_relaxation), same(x, here[0])
    for j in range(0, width, lanes):
        if j + lanes < width:
            centre, right, under, has_right = load(here, j), load(here, j + 1), load(below, j), one
        else:
            centre, under = load_first(here, j, width - j, x), load_first(below, j, width - j, x)
            has_right = load(rows[3], j + lanes)
            right = load_first(here, j + 1, width - j - 1, x) + (load(rows[3], j - 1 + lanes) - has_right) * first
        a, b = load(rest[0], j) + relaxation * (right - centre), load(rest[1], j) + relaxation * (under - centre)
        aa, bb = has_right * a * a, has_below * b * b
        cut_a = threshold * inverse_root(larger(aa + bb if isotropic else aa, knee))
        cut_b = cut_a if isotropic else threshold * inverse_root(larger(bb, knee))
        cut_a, cut_b = has_right * cut_a * a, has_below * cut_b * b
        u_a, u_b, cut_a, cut_b = a - cut_a, b - cut_b, stretch * cut_a, stretch * cut_b
        store(rest[0], j, left_over * u_a + cut_a)
        store(rest[1], j, left_over * u_b + cut_b)
        store(across, j + lanes, u_a - cut_a)
        store(down, j + lanes, u_b - cut_b)
        if keeps:
            kept, rho = images.kept[i // SPACING], same(x, step.rho)
            store_first(kept[0, 0], j, width - j, u_a)
            store_first(kept[0, 1], j, width - j, u_b)
            store_first(kept[1, 0], j, width - j, rho * cut_a)
            store_first(kept[1, 1], j, width - j, rho * cut_b)
    across[lanes - 1] = across[lanes + width - 1]


@kernel
def _sweep(part: int, parts: int, images: Images, step: Step, keeps: bool) -> None:
    """A part's first row still lacks the pull from above."""
    rows, lanes, (height, width) = images.rows[part], lanes_of(images.x), images.x.shape
    first, last = share(height, part, parts)
    for i in range(first, last):
        below = images.x[i + 1] if i + 1 < last else rows[4]
        if step.isotropic and not (keeps and i % SPACING == 0):
            _shrink_row(images, i, below, rows, step, True, False)
        else:
            _shrink_row(images, i, below, rows, step, step.isotropic, keeps and i % SPACING == 0)
        across, down, above, pulled = rows[0], rows[1 + i % 2], rows[2 - i % 2], images.x[i]
        rho, has_above = same(rows, step.rho), same(rows, 1.0 * (i > first))
        for j in range(lanes, width + lanes, lanes):
            total = rho * (load(across, j - 1) - load(across, j) + (has_above * load(above, j) - load(down, j)))
            if j <= width:
                store(pulled, j - lanes, total)
            else:
                store_first(pulled, j - lanes, width + lanes - j, total)


@jit
def sweep(images: Images, step: Step, keeps: bool) -> None:
    """Update the split from `x`, and replace `x` by `Kᵀ(rho u - multiplier)`."""
    parts, height = len(images.rows), len(images.x)
    for part in range(parts):
        assign(images.rows[part, 4, : images.x.shape[1]], images.x[share(height, part, parts)[1] % height])
    spread(_sweep, parts, (images, step, keeps))
    for part in range(parts):
        end = share(height, part, parts)[1]
        add_to(images.x[end % height], step.rho, images.rows[part, 2 - end % 2, lanes_of(images.x) :])
