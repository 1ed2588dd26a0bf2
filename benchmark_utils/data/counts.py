"""Checking a microscope's counts, and the size of its voxels."""

import math
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe
from benchmark_utils.data.stacks import Stack, read_stack, saturated
from benchmark_utils.data.weights import check_weights, known
from benchmark_utils.errors import BadInput


def weights_of(values: Array, source: Any, psf: Array) -> Array:
    """In float32: those from `source`, and zero where the detector was full or hot."""
    weights = np.ones(values.shape, np.float32)
    if source is not None:
        given = read_stack(source, "weights").values
        check_weights(given, describe(source, "weights"), values.shape, values.shape[-2:])
        # A mask in a picture's levels is a share of white.
        weights *= given / given.max() if given.dtype.type in (np.uint8, np.uint16) else given
    if (is_full := saturated(values)) is not None:
        weights[is_full] = 0
    # No image under this blur falls faster from its peak than a point's does.
    focus = psf.reshape(-1, *psf.shape[-2:])[psf.size // math.prod(psf.shape[-2:]) // 2]
    if beside := _brightest_neighbour(focus).flat[focus.argmax()]:
        noise = _noise(values)
        for plane, own in zip(*(each.reshape(-1, *each.shape[-2:]) for each in (values, weights)), strict=True):
            own[plane > 3 * focus.max() / beside * (_brightest_neighbour(plane) + 10 * noise)] = 0
    return weights


def _brightest_neighbour(plane: Array) -> Array:
    padded = np.pad(plane.astype(np.float32), 1)
    return np.maximum(np.maximum(padded[:-2, 1:-1], padded[2:, 1:-1]), np.maximum(padded[1:-1, :-2], padded[1:-1, 2:]))


def _noise(values: Array) -> float:
    """The spread of the darker half of the counts or, where photons are few, what one of them adds."""
    some = values.ravel()[:: values.size // 2**18 + 1].astype(float)
    median = np.nanmedian(some)
    step = some.min(where=some > median, initial=np.nanmax(values)) - median
    return float(max(some.std(where=some <= median), step))


def checked_counts(values: Array, weights: Array, background: float, is_poisson: bool, name: str) -> Array:
    """In float32, and zero where they have no weight."""
    if not weights.any():
        raise BadInput(f"{name}: every voxel that has a weight is saturated.")
    counts = known(values.ravel(), weights.ravel(), name).reshape(values.shape).astype(np.float32)
    counts[weights == 0] = 0
    if is_poisson and counts.min() < 0:
        raise BadInput(
            f"{name} has negative counts, down to {counts.min():g}. "
            "Give the raw stack, with the level that was subtracted as background; or give loss=squared."
        )
    if not 1e-12 < (peak := abs(counts).max()) < 1e12:
        raise BadInput(
            f"{name} {f'peaks at {peak:g}; scale it to lie between 1e-12 and 1e12' if peak else 'is all zeros'}."
        )
    _check_background(counts[weights > 0], background, name)
    return counts


def _check_background(counts: Array, background: float, name: str) -> None:
    """In a sparse specimen most voxels are background, so noise alone puts half of them below it, or more if faint."""
    if (below := np.mean(counts < background)) > 0.5 and background - np.median(counts) > _noise(counts):
        raise BadInput(
            f"{name}: background={background:g} is above {below:.0%} of the counts, whose median is "
            f"{np.median(counts):g}. It is the level of a voxel that holds nothing."
        )


def spacings_from(given: dict[str, Any], stack: Stack, name: str, blur: Stack | None, blur_name: str) -> dict[str, Any]:
    """`pixel` and `z_step` as they were given, or else as the stack's file or the blur's has them."""
    found = {}
    for key in ("pixel", "z_step")[: stack.values.ndim - 1]:
        own, blurs = getattr(stack, key), getattr(blur, key, None)
        # Two files with the same wrong label were still sampled alike.
        stated = [length for length in (given[key], own) if length]
        if blurs and stated and not any(math.isclose(blurs, length, rel_tol=0.02) for length in stated):
            raise BadInput(
                f"{blur_name} has {key}={blurs:g} µm, but {name} has {stated[0]:g}. "
                "Measure or resample the PSF at the stack's spacing."
            )
        found[key] = given[key] or own or blurs
    return found
