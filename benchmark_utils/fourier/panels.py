"""Fourier transforms of as many sequences at once as a register has lanes.

A panel holds, for each of `n` positions, a line of real parts and then a line of imaginary parts. It is
transformed in place, and its frequencies are left shuffled: a product or a transposition needs no order.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.addresses import call_at, entry_point, holds_entry
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import inlined, jit, kernel
from benchmark_utils.compiler.lanes import REGISTER, lanes_of, load_pair, over_i, pair, same, store_pair, transpose

# A panel of this many positions stays in the first-level cache.
_NEAR = 256


@holds_entry
class Plan(NamedTuple):
    """`natural[i]` is the offset of position `i` in a panel, and `shuffled[k]` that of frequency `k`.

    Both go on to whole pairs of registers, and the positions that this adds are never transformed.
    """

    entry: int
    radices: Array
    # The cosine and the negated sine of `2π k / n`.
    roots: Array
    natural: Array
    shuffled: Array


def plan_for(n: int, dtype: Any) -> Plan:
    radices, roots, order = _factorise(n)
    row = 2 * REGISTER // np.dtype(dtype).itemsize
    natural = np.arange(0, -(-n // row) * row * row, row)
    roots = roots.astype(dtype)
    entry = entry_point(_stage, dtype, lambda: (roots, roots[0], roots[0], 0, 0, 0, 0, False))
    return Plan(entry, radices, roots, natural, np.concatenate([row * order, natural[n:]]))


@jit
def _factorise(n: int) -> tuple[Array, Array, Array]:
    radices, count, left, odd = np.empty(64, np.int64), 0, n, 3
    while left > 1:
        while left % 2 and left % odd:
            odd += 2
        radices[count] = odd if left % 2 else 8 if left % 8 == 0 and left % 32 != 16 else 4 if left % 4 == 0 else 2
        left, count = left // radices[count], count + 1
    roots, order = np.empty((n, 2)), np.zeros(n, np.int64)
    for k in range(n):
        roots[k, 0], roots[k, 1] = math.cos(2 * math.pi * k / n), -math.sin(2 * math.pi * k / n)
        digits, span = k, n
        for radix in radices[:count]:
            span //= radix
            order[k], digits = order[k] + digits % radix * span, digits // radix
    return radices[:count], roots, order


class _Butterfly(NamedTuple):
    """Its legs are `step` apart from `first`. Leg `t` turns by the root `t * angle`, before or after the sums."""

    re: Array
    im: Array
    roots: Array
    first: int
    step: int
    angle: int
    turns_before: bool
    turns_after: bool


@inlined
def _root(roots: Array, k: int) -> Any:
    return pair(same(roots, roots[k, 0]), same(roots, roots[k, 1]))


@inlined
def _get(b: _Butterfly, leg: int) -> Any:
    value = load_pair(b.re, b.im, b.first + leg * b.step)
    return value * _root(b.roots, leg * b.angle) if leg and b.turns_before else value


@inlined
def _put(b: _Butterfly, leg: int, value: Any) -> None:
    value = value * _root(b.roots, leg * b.angle) if leg and b.turns_after else value
    store_pair(b.re, b.im, b.first + leg * b.step, value)


@inlined
def _four(b: _Butterfly, first: int, step: int) -> tuple[Any, Any, Any, Any]:
    p, q, r, s = _get(b, first), _get(b, first + step), _get(b, first + 2 * step), _get(b, first + 3 * step)
    return (p + r) + (q + s), (p - r) + over_i(q - s), (p + r) - (q + s), (p - r) - over_i(q - s)


@inlined
def _join(b: _Butterfly, leg: int, other: int, even: Any, odd: Any) -> None:
    _put(b, leg, even + odd)
    _put(b, other, even - odd)


@inlined
def _three(b: _Butterfly) -> None:
    p, q, r = _get(b, 0), _get(b, 1), _get(b, 2)
    _put(b, 0, p + (q + r))
    _join(b, 1, 2, p - (q + r) * same(b.roots, 0.5), over_i(q - r) * same(b.roots, math.sqrt(0.75)))


@inlined
def _five(b: _Butterfly) -> None:
    start, p, q, r, s = _get(b, 0), _get(b, 1), _get(b, 2), _get(b, 3), _get(b, 4)
    cos1, cos2 = same(b.roots, math.cos(0.4 * math.pi)), same(b.roots, math.cos(0.8 * math.pi))
    sin1, sin2 = same(b.roots, math.sin(0.4 * math.pi)), same(b.roots, math.sin(0.8 * math.pi))
    _put(b, 0, start + (p + s) + (q + r))
    _join(b, 1, 4, start + (p + s) * cos1 + (q + r) * cos2, over_i((p - s) * sin1 + (q - r) * sin2))
    _join(b, 2, 3, start + (p + s) * cos2 + (q + r) * cos1, over_i((p - s) * sin2 - (q - r) * sin1))


@inlined
def _small(b: _Butterfly, radix: int) -> None:
    if radix == 2:
        _join(b, 0, 1, _get(b, 0), _get(b, 1))
    elif radix == 3:
        _three(b)
    elif radix == 5:
        _five(b)
    elif radix == 4:
        p, q, r, s = _four(b, 0, 1)
        _put(b, 0, p)
        _put(b, 1, q)
        _put(b, 2, r)
        _put(b, 3, s)
    else:
        even, odd, half = _four(b, 0, 2), _four(b, 1, 2), same(b.roots, math.sqrt(0.5))
        _join(b, 0, 4, even[0], odd[0])
        _join(b, 1, 5, even[1], (over_i(odd[1]) + odd[1]) * half)
        _join(b, 2, 6, even[2], over_i(odd[2]))
        _join(b, 3, 7, even[3], (over_i(odd[3]) - odd[3]) * half)


@inlined
def _odd(b: _Butterfly, radix: int, spare: Array) -> None:
    """Opposite legs share their cosines and sines, so their sums and differences go to `spare` first."""
    row, turn, spare_im = 2 * lanes_of(spare), len(b.roots) // radix, spare[lanes_of(spare) :]
    start = total = _get(b, 0)
    for j in range(1, radix // 2 + 1):
        p, q = _get(b, j), _get(b, radix - j)
        store_pair(spare, spare_im, j * row, p + q)
        store_pair(spare, spare_im, (radix - j) * row, over_i(q - p))
        total = total + (p + q)
    _put(b, 0, total)
    for k in range(1, radix // 2 + 1):
        even, odd, angle = start, pair(same(spare, 0.0), same(spare, 0.0)), 0
        for j in range(1, radix // 2 + 1):
            angle += k * turn - (len(b.roots) if angle + k * turn >= len(b.roots) else 0)
            even = even + load_pair(spare, spare_im, j * row) * same(spare, b.roots[angle, 0])
            odd = odd + load_pair(spare, spare_im, (radix - j) * row) * same(spare, b.roots[angle, 1])
        _join(b, k, radix - k, even, odd)


@inlined
def _all_small(b: _Butterfly, count: int, legs: int, radix: int, before: bool, after: bool) -> None:
    """One flat loop. Each call has constants for the last three arguments, so it is compiled with no branches."""
    first, angle, row = b.first, 0, 2 * lanes_of(b.re)
    for _ in range(count):
        _small(_Butterfly(b.re, b.im, b.roots, first, b.step if before or after else row, angle, before, after), radix)
        first, angle = first + row, angle + b.angle
        if angle == legs * b.angle or not (before or after):
            first, angle = first + (radix - 1) * b.step, 0


@inlined
def _of_radix(b: _Butterfly, count: int, legs: int, radix: int) -> None:
    if b.turns_before:
        _all_small(b, count, legs, radix, True, False)
    elif b.turns_after:
        _all_small(b, count, legs, radix, False, True)
    else:
        _all_small(b, count, legs, radix, False, False)


@kernel
def _stage(roots: Array, panel: Array, spare: Array, lo: int, hi: int, span: int, radix: int, inverse: bool) -> None:
    """Split each `span` of the positions `lo:hi` into `radix` shorter ones, or undo that."""
    row, legs, stride = 2 * lanes_of(panel), span // radix, len(roots) // span
    # Exchanging the parts turns a transform into its inverse.
    re, im = (panel[row // 2 :], panel) if inverse else (panel, panel[row // 2 :])
    b = _Butterfly(re, im, roots, lo * row, legs * row, stride, inverse and legs > 1, not inverse and legs > 1)
    if radix == 8:
        _of_radix(b, (hi - lo) // 8, legs, 8)
    elif radix == 4:
        _of_radix(b, (hi - lo) // 4, legs, 4)
    elif radix == 2:
        _of_radix(b, (hi - lo) // 2, legs, 2)
    elif radix == 3:
        _of_radix(b, (hi - lo) // 3, legs, 3)
    elif radix == 5:
        _of_radix(b, (hi - lo) // 5, legs, 5)
    for block in range(lo, hi if radix % 2 and radix > 5 else lo, span):
        for j in range(legs):
            _odd(
                _Butterfly(re, im, roots, (block + j) * row, b.step, j * stride, b.turns_before, b.turns_after),
                radix,
                spare,
            )


@kernel
def _stages(plan: Plan, panel: Array, spare: Array, lo: int, size: int, first: int, last: int, inverse: bool) -> None:
    for count in range(first, last):
        index, span = first + last - 1 - count if inverse else count, 1
        for radix in plan.radices[index:]:
            span *= radix
        call_at(plan.entry, (plan.roots, panel, spare, lo, lo + size, span, plan.radices[index], inverse))


@kernel
def transform(plan: Plan, panel: Array, spare: Array, inverse: bool) -> None:
    """From natural positions to shuffled frequencies, or back; not normalised. `spare` is a panel to work in."""
    n = near = len(plan.roots)
    far = 0
    while near > _NEAR:
        near, far = near // plan.radices[far], far + 1
    _stages(plan, panel, spare, 0, n, 0, 0 if inverse else far, inverse)
    for lo in range(0, n, near):
        _stages(plan, panel, spare, lo, near, far, len(plan.radices), inverse)
    _stages(plan, panel, spare, 0, n, 0, far if inverse else 0, inverse)


@kernel
def turn(strips: Array, frequencies: Array, panel: Array, plan: Plan, back: bool) -> None:
    """Transpose the first register's worth of `frequencies` of each strip into the lanes of `panel`, or `back`."""
    lanes = lanes_of(panel)
    for s in range(len(strips)):
        for side in (0, lanes):
            if back:
                transpose(panel, 2 * s * lanes * lanes + side, plan.natural, strips[s], side, frequencies)
            else:
                transpose(strips[s], side, frequencies, panel, 2 * s * lanes * lanes + side, plan.natural)
