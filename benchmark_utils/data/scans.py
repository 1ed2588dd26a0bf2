"""Reading a ptychographic scan, or simulating one."""

import math
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.detector import measured_pixels, misexposed, refuse_inverted_mask
from benchmark_utils.data.files import listed
from benchmark_utils.data.images import sized_image
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.data.weights import known, read_weights
from benchmark_utils.errors import BadInput
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.operators.scan.recorded import Recorded, spot_width


def read_scan(frames: Any, positions: Any, probe: Any, weights: Any) -> Recorded:
    name = describe(frames, "frames")
    counts = _last_axes(read_array(frames, name, allow_nan=weights is not None, keep_type=True).values, 3)
    if counts.ndim != 3:
        raise BadInput(f"{name} has shape {counts.shape}; frames are (scans, height, width).")
    beam = read_probe(probe, counts.shape[1:])
    design = _geometry(beam, _read_positions(positions, len(counts), beam, name), name)
    masks = _read_masks(weights, counts, name)

    amplitudes = np.empty(counts.shape, np.float32)
    for j, frame in enumerate(counts):
        mask = masks[j % len(masks)]
        frame = known(frame.ravel(), mask.ravel(), f"{name}, frame {j}").reshape(mask.shape) * (mask > 0)
        if frame.min() < 0:
            raise BadInput(
                f"{name}: frame {j} (from 0) has a negative count, {frame.min():g}. Give such pixels zero weight."
            )
        amplitudes[j] = np.sqrt(frame, dtype=np.float32)
    if not amplitudes.any():
        raise BadInput(f"{name} is all zeros where it was measured.")
    if _is_centred(amplitudes.mean(axis=0) ** 2):
        for frame in (*amplitudes, *masks):
            frame[:] = np.fft.ifftshift(frame)
    return Recorded(design, amplitudes, None if (masks == 1).all() else masks.ravel())


def _read_masks(source: Any, counts: Array, name: str) -> Array:
    if (weights := read_weights(source, counts.shape[1:], counts.shape)) is None:
        return measured_pixels(counts, name).astype(float)
    masks = weights.reshape(-1, *counts.shape[1:])
    refuse_inverted_mask(counts, masks, describe(source, "weights"))
    return masks * measured_pixels(counts, name)


def well_exposed(scan: Recorded, name: str) -> tuple[Recorded, Array]:
    """The scan without its empty and overexposed frames, and their indices."""
    # A frame's level is its light, over what the mean frame has on the same pixels.
    light = np.einsum("jkl,jkl->j", scan.amplitudes, scan.amplitudes, dtype=float)
    pattern = scan.amplitudes.mean(axis=0, dtype=float) ** 2
    expected = np.resize(np.einsum("jkl,kl->j", scan.masks() > 0, pattern), light.shape)
    counted = np.flatnonzero(expected)
    odd = counted[misexposed(light[counted] / expected[counted], scan.design.corners[counted])]
    if not np.delete(light, odd).any():
        raise BadInput(f"{name}: every frame is empty but for {listed(list(map(str, odd)))} (from 0).")
    return scan.only(np.delete(np.arange(len(light)), odd)) if odd.size else scan, odd


def read_probe(source: Any, shape: tuple[int, ...]) -> Array:
    name = describe(source, "probe")
    probe = _last_axes(read_array(source, name, allow_complex=True).values, 2)
    if probe.shape != shape:
        raise BadInput(f"{name} has shape {probe.shape}; the probe must be the size of a frame, {shape}.")
    if not probe.any():
        raise BadInput(f"{name} is all zeros.")
    return probe / np.abs(probe).max() + 0j


def _last_axes(values: Array, count: int) -> Array:
    return values.reshape(values.shape[-count:]) if math.prod(values.shape[:-count]) == 1 else values


def _read_positions(source: Any, scans: int, probe: Array, frames: str) -> Array:
    name = describe(source, "positions")
    positions = _last_axes(read_array(source, name).values, 2)
    if positions.shape != (scans, 2):
        raise BadInput(
            f"{name} has shape {positions.shape}; the {scans} frames of {frames} need ({scans}, 2) positions."
        )
    span, width = np.ptp(positions, axis=0).max(), spot_width(probe)
    distinct, rounded = (len(np.unique(points, axis=0)) for points in (positions, np.rint(positions)))
    # Whole numbers are pixels. Others must move the spot by a fair share of its width, in steps that outlast rounding.
    least = 1 if (positions % 1 == 0).all() else max(1, width if rounded < 0.75 * distinct else width / 4)
    if scans > 1 and span < least:
        raise BadInput(
            f"{name} spans {span:.3g}, too little for a spot {width:.0f} pixels wide: the positions look to be in "
            f"{'metres' if span < 1e-3 else 'microns or millimetres'}. Divide them by the size of the object's pixel."
        )
    return positions


def _geometry(probe: Array, positions: Array, name: str) -> Ptychography:
    corners = np.rint(positions) - np.rint(positions).min(axis=0)
    (height, width), pixels = corners.max(axis=0) + probe.shape, len(corners) * probe.size
    cause = f"{name}, with positions that span {height:.0f} × {width:.0f} pixels,"
    if height * width > 100 * pixels:
        raise BadInput(f"{cause} would light under 1% of the object. Are the positions in pixels?")
    require_memory(12 * pixels + 800 * height * width, cause)
    return Ptychography(probe, corners.astype(np.int64), (int(height), int(width)))


def _is_centred(pattern: Array) -> bool:
    """Whether more light falls near the middle of a frame than near its corners."""
    rows, columns = (np.cos(2 * np.pi * np.arange(side) / side) for side in pattern.shape)
    return bool((pattern * (rows[:, None] + columns)).sum() < 0)


def simulate_scan(size: int, side: int, photons: float, generator: np.random.Generator) -> tuple[Array, ...]:
    """Counts, positions, the probe and the object: a defocused spot on a jittered raster over two pictures."""
    # The margin, which the probe barely lights, is empty space.
    margin = side // 4
    absorption, phase = (sized_image(name, size - 2 * margin) for name in ("phantom", "camera"))
    truth = np.pad((1 - 0.5 * absorption) * np.exp(1.5j * (phase - phase.max())), margin, constant_values=1)
    radii = np.hypot(*np.meshgrid(*[(np.arange(side) - (side - 1) / 2) / (side / 2)] * 2))
    probe = np.exp(-((radii / 0.75) ** 4) + 0.35j * side * radii**2)
    probe *= math.sqrt(photons / np.sum(np.abs(probe) ** 2))

    steps = np.linspace(0, size - side, math.ceil(5 * (size - side) / side) + 1)
    raster = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=2).reshape(-1, 2)
    # A regular raster cannot tell the object from itself times a pattern of the raster's period.
    jitter = generator.uniform(-side / 16, side / 16, raster.shape) * ((raster > 0) & (raster < size - side))
    corners = np.rint(raster + jitter).astype(int)
    waves = (np.fft.fft2(probe * truth[i : i + side, j : j + side], norm="ortho") for i, j in corners)
    return np.array([generator.poisson(np.abs(wave) ** 2) for wave in waves], np.float32), corners, probe, truth
