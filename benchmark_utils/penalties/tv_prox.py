"""The prox of total variation on any grid, by Chambolle and Pock's accelerated primal-dual method.

In units of the weight, the problem is to minimise `Σ (u - v)² / 2m + TV(u)`, where a pixel's mobility `m` is one
unless it is given. The dual `p` lies in the unit ball. Sweeps run in float32 until the accuracy needs float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler import pages
from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import inlined, jit, kernel
from benchmark_utils.compiler.lanes import (
    across,
    aligned,
    aligned_together,
    inverse_root,
    lanes_of,
    larger,
    load,
    load_as,
    root,
    same,
    store,
)
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.linalg.vectors import EPSILON, assign, at_least, fill, largest_magnitude, sum_of_rows
from benchmark_utils.penalties.base import Accuracy
from benchmark_utils.penalties.grid import PADDING, Grid

_TILE = 1024
# The share of the strong convexity that shrinks the steps; the method allows up to 1.
_ACCELERATION = 0.4


class State(NamedTuple):
    """`v`, `u` and its extrapolation have a row for each channel, and `p` one for each axis and channel."""

    grid: Grid
    weight: float
    # The least value of a pixel: zero, or minus infinity.
    floor: float
    mobility: Array
    v: Array
    u: Array
    ahead: Array
    p: Array
    # The rows of `p` start with this many zeros, and the others end with as many.
    margin: int


@jit
def _margin(grid: Grid) -> int:
    return -(-grid.strides[-1] // PADDING) * PADDING


def dual_size(grid: Grid) -> int:
    """Room for a float64 dual, and for a flag that stays zero while it holds a float32 one."""
    return len(grid.sizes) * len(grid.channels) * (_margin(grid) + grid.links.shape[1]) + 1


def mobility_of(grid: Grid, values: Vector) -> Vector:
    """Each pixel's `m`, with the margin that a sweep reads."""
    return np.pad(values, (0, _margin(grid) + grid.links.shape[1] - grid.pixels), "edge")


def state_for(grid: Grid, least_mobility: float) -> State:
    """In float32, for a caller who writes one channel's `v` and `mobility` in place, and calls `denoise`.

    With no mobility that is never called, and only the pages of memory that the caller writes are taken.
    """
    length = _margin(grid) + grid.links.shape[1]
    mobility, v, u, ahead, p = aligned_together([(rows, length) for rows in (1, 1, 1, 1, len(grid.sizes))], np.float32)
    if least_mobility:
        mobility[0, grid.pixels :] = least_mobility
        v[0, grid.pixels :] = ahead[0, grid.pixels :] = u[:] = p[:] = 0
    return State(grid, 1.0, 0.0, mobility[0], v, u, ahead, p, _margin(grid))


@inlined
def _place(s: State, at: int, d: int, c: int) -> int:
    """Where the dual of a pixel's channel `c` along the axis `d` is."""
    return (d * len(s.grid.channels) + c) * s.p.shape[1] + s.margin + at


@inlined
def _difference(s: State, image: Array, at: int, d: int, c: int) -> Any:
    start, links = c * image.shape[1] + at, load_as(s.grid.links, d * s.grid.links.shape[1] + at, image)
    return (load(image, start + s.grid.strides[d]) - load(image, start)) * (links * same(image, s.grid.gains[d]))


@inlined
def _lag(s: State, at: int, c: int) -> Any:
    """From `u` to the image that the dual implies."""
    pull, start = same(s.p, 0.0), c * s.u.shape[1] + at
    for d in range(len(s.grid.sizes)):
        place = _place(s, at, d, c)
        pull = pull + same(s.p, s.grid.gains[d]) * (load(s.p, place) - load(s.p, place - s.grid.strides[d]))
    return load(s.v, start) - load(s.u, start) + (pull * load_as(s.mobility, at, s.p) if s.mobility.size else pull)


@inlined
def _raised(s: State, at: int, d: int, c: int, step: Any) -> Any:
    return load(s.p, _place(s, at, d, c)) + step * _difference(s, s.ahead, at, d, c)


@inlined
def _link_mobility(s: State, at: int) -> Any:
    """The largest mean of the two ends of a pixel's links."""
    most = same(s.p, 0.0)
    for d in range(len(s.grid.sizes)):
        most = larger(most, load_as(s.mobility, at + s.grid.strides[d], s.p))
    return same(s.p, 0.5) * (load_as(s.mobility, at, s.p) + most)


@inlined
def _ascend(s: State, lo: int, hi: int, tau: float, together: int) -> None:
    """Raise the dual, and bring it back to the ball that `together` axes share."""
    sigma, huber, one = same(s.p, 1.0 / (s.grid.bound * tau)), same(s.p, s.grid.huber / s.weight), same(s.p, 1.0)
    for at in range(lo, hi, lanes_of(s.p)):
        step = sigma / _link_mobility(s, at) if s.mobility.size else sigma
        least = one + step * huber
        for first in range(0, len(s.grid.sizes), together):
            squares = same(s.p, 0.0)
            for d in range(together):
                for c in range(len(s.grid.channels)):
                    p = _raised(s, at, first + d, c, step)
                    squares = squares + p * p
            scale = inverse_root(larger(squares, least * least))
            for d in range(together):
                for c in range(len(s.grid.channels)):
                    store(s.p, _place(s, at, first + d, c), scale * _raised(s, at, first + d, c, step))


@kernel
def _descend(s: State, lo: int, hi: int, share_of_way: float, momentum: float) -> None:
    pull, push, floor = same(s.p, share_of_way), same(s.p, momentum), same(s.p, s.floor)
    for c in range(len(s.grid.channels)):
        for at in range(lo, hi, lanes_of(s.p)):
            u = load(s.u[c], at)
            moved = larger(u + pull * _lag(s, at, c), floor)
            store(s.u[c], at, moved)
            store(s.ahead[c], at, moved + push * (moved - u))


@kernel
def _stretch(s: State, part: int, parts: int) -> tuple[int, int]:
    """The pixels that fall to one thread, in whole registers."""
    lo, hi = share(s.grid.links.shape[1] // PADDING, part, parts)
    return lo * PADDING, hi * PADDING


@kernel
def _sweep(part: int, parts: int, s: State, tau: float, theta: float) -> None:
    """Update both variables a tile at a time. The first `margin` pixels wait: they need the stretch before."""
    first, last = _stretch(s, part, parts)
    for lo in range(first, last, _TILE):
        hi = min(lo + _TILE, last)
        if s.grid.isotropic:
            _ascend(s, lo, hi, tau, len(s.grid.sizes))
        else:
            _ascend(s, lo, hi, tau, 1)
        _descend(s, max(lo, first + s.margin), hi, tau / (1.0 + tau), theta)


@kernel
def _start(part: int, parts: int, s: State, v: Vector) -> None:
    (lo, hi), count, scale = _stretch(s, part, parts), len(s.grid.channels), 1.0 / s.weight
    for c in range(count):
        source, target = v[lo * count + c :], s.v[c, lo : min(hi, s.grid.pixels)]
        for i in range(target.size):
            target[i] = scale * source[i * count]
        assign(s.u[c, lo:hi], s.v[c, lo:hi])
    _descend(s, lo, hi, 1.0, 0.0)


@inlined
def _cost(s: State, squares: Any) -> Any:
    length, huber = root(squares), s.grid.huber / s.weight
    beyond = larger(length - same(s.p, huber), same(s.p, 0.0))
    return beyond + same(s.p, 0.5 / huber if huber else 0.0) * (length - beyond) * (length - beyond)


@kernel
def _measure(part: int, parts: int, s: State, near: Vector, result: Vector, sums: Array2D) -> None:
    """Write `u` out, and sum the duality gap, the squared distance to `near`, and what bounds rounding."""
    (lo, hi), count, zero, half = _stretch(s, part, parts), len(s.grid.channels), same(s.p, 0.0), same(s.p, 0.5)
    gap, size, energy, distance = zero, zero, zero, 0.0
    for at in range(lo, hi, lanes_of(s.p)):
        own = squares = zero
        for d in range(len(s.grid.sizes)):
            for c in range(count):
                p, difference = load(s.p, _place(s, at, d, c)), _difference(s, s.u, at, d, c)
                own = own + p * (same(s.p, 0.5 * s.grid.huber / s.weight) * p - difference)
                squares, size = squares + difference * difference, size + larger(p, zero - p)
            if d + 1 == len(s.grid.sizes) or not s.grid.isotropic:
                own, squares = own + _cost(s, squares), zero
        for c in range(count):
            u, lag = load(s.u[c], at), _lag(s, at, c)
            held = larger(same(s.p, s.floor) - u - lag, zero)
            left = half * (lag - held) * (lag + held)
            own = own + (left / load_as(s.mobility, at, s.p) if s.mobility.size else left)
            size, energy = size + larger(u, zero - u), energy + u * u
        gap = gap + own
    x, out, m = near[lo * count :], result[lo * count :], s.mobility[lo:]
    for i in range(min(hi, s.grid.pixels) - lo):
        for c in range(count):
            out[i * count + c] = value = s.weight * s.u[c, lo:][i]
            distance += (value - x[i * count + c]) ** 2 / (m[i] if m.size else 1.0)
    sums[part, 0], sums[part, 1] = across(gap), distance / s.weight**2
    sums[part, 2], sums[part, 3] = across(size), across(energy)


@jit
def _count_parts(s: State) -> int:
    return count_parts(float(len(s.grid.channels) * s.grid.pixels), s.grid.pixels // (16 * s.margin))


@jit
def _advance(s: State, tau: float, sweeps: int) -> float:
    """Return the next step."""
    parts = _count_parts(s)
    for _ in range(sweeps):
        theta = 1.0 / math.sqrt(1.0 + 2.0 * _ACCELERATION * tau)
        spread(_sweep, parts, (s, tau, theta))
        for part in range(parts):
            first, last = _stretch(s, part, parts)
            _descend(s, first, min(first + s.margin, last), tau / (1.0 + tau), theta)
        tau *= theta
    return tau


@kernel
def _follow_dual(part: int, parts: int, s: State) -> None:
    lo, hi = _stretch(s, part, parts)
    _descend(s, lo, hi, 1.0, 0.0)


@jit
def denoise(s: State, sweeps: int) -> None:
    """Bring `u` towards the prox at `v`, from the last dual. Few sweeps do best with long steps of the dual."""
    spread(_follow_dual, _count_parts(s), (s,))
    _advance(s, 0.2, sweeps)


@jit
def _solve(
    grid: Grid, v: Vector, weight: float, floor: float, mobility: Vector, accuracy: Accuracy, dual: Array
) -> tuple[Vector, bool]:
    """Return the prox, computed in the precision of `dual`, and whether that precision was enough."""
    count, margin, epsilon = len(grid.channels), _margin(grid), np.finfo(dual.dtype).eps
    p = dual.reshape(len(grid.sizes) * count, -1)
    rows = aligned(pages.empty(3 * count * p.shape[1] + lanes_of(p), p.dtype)).reshape(3 * count, -1)
    for row in range(len(rows)):
        fill(rows[row, grid.pixels :], 0.0)
    s = State(grid, weight, floor, mobility, rows[:count], rows[count : 2 * count], rows[2 * count :], p, margin)
    parts, result = _count_parts(s), pages.empty(v.size)
    spread(_start, parts, (s, v))
    sums, tau, done = np.zeros((parts, 8)), 1.0, 0
    while True:
        sweeps = min(4 + done // 4, accuracy.sweeps - done)
        tau, done = _advance(s, tau, sweeps), done + sweeps
        spread(_measure, parts, (s, accuracy.near, result, sums))
        gap, distance, size, energy = sum_of_rows(sums)[:4]
        allowed, rounding = accuracy.slack * distance, 2.0 * epsilon * (size + epsilon * energy)
        needs_float64 = epsilon > EPSILON and allowed < rounding
        if needs_float64 or done >= accuracy.sweeps or not gap > max(allowed, rounding):
            return result, not needs_float64


@jit
def tv_prox(
    grid: Grid, v: Vector, weight: float, floor: float, mobility: Vector, accuracy: Accuracy, warm_start: Vector
) -> Vector:
    """`mobility` comes from `mobility_of`, or is empty."""
    peak = largest_magnitude(v)
    if weight <= 0.1 * EPSILON * peak:
        return at_least(v, floor)
    dual = warm_start[:-1]
    if warm_start[-1] == 0.0:
        narrow = dual.view(np.float32)[: dual.size]
        if weight < 1e15 * peak or not peak:
            result, was_enough = _solve(grid, v, weight, floor, mobility, accuracy, narrow)
            if was_enough:
                return result
        assign(dual, narrow.copy())
        warm_start[-1] = 1.0
    return _solve(grid, v, weight, floor, mobility, accuracy, dual)[0]
