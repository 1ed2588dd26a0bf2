"""Reading a ptychographic scan, or simulating one."""

import math
from typing import Any

import numpy as np
from scipy.ndimage import fourier_shift

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.beamline import Beamline
from benchmark_utils.data.detector import check_propagation, misexposed, read_masks
from benchmark_utils.data.files import listed
from benchmark_utils.data.images import sized_image
from benchmark_utils.data.positions import last_axes, read_design
from benchmark_utils.data.weights import known
from benchmark_utils.errors import BadInput
from benchmark_utils.operators.scan.geometry import fresnel_transfer, power_of
from benchmark_utils.operators.scan.probes import disc, with_modes
from benchmark_utils.operators.scan.recorded import Recorded


def read_scan(
    frames: Any,
    positions: Any,
    probe: Any,
    weights: Any,
    mask: Any = None,
    beamline: Beamline = Beamline(),  # noqa: B008
) -> Recorded:
    """With no probe, a small disc stands in for one."""
    name, may_have_gaps = describe(frames, "frames"), weights is not None or mask is not None
    counts = last_axes(read_array(frames, name, allow_nan=may_have_gaps, keep_type=True).values, 3)
    if counts.ndim != 3:
        raise BadInput(f"{name} has shape {counts.shape}; frames are (scans, height, width).")
    beam = disc(counts.shape[1:], 0.15) + 0j if probe is None else read_probe(probe, counts.shape[1:])
    masks = read_masks(weights, mask, counts, name)
    if probe is None or beamline.file:
        check_propagation(counts, masks, None if probe is None else beam, beamline.is_near, name)
    design = read_design(positions, beamline, beam, len(counts), name)

    amplitudes = np.empty(counts.shape, np.float32)
    for j, frame in enumerate(counts):
        own = masks[j % len(masks)]
        frame = known(frame.ravel(), own.ravel(), f"{name}, frame {j}").reshape(own.shape) * (own > 0)
        if frame.min() < 0:
            raise BadInput(
                f"{name}: frame {j} (from 0) has a negative count, {frame.min():g}. Give such pixels zero weight."
            )
        amplitudes[j] = np.sqrt(frame, dtype=np.float32)
    if not amplitudes.any():
        raise BadInput(f"{name} is all zeros where it was measured.")
    if not design.spreads and _towards_corners(amplitudes.mean(axis=0) ** 2) < 0:
        for frame in (*amplitudes, *masks):
            frame[:] = np.fft.ifftshift(frame)
    return Recorded(design, amplitudes, None if (masks == 1).all() else masks.ravel())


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
    """One mode, or several along a first axis."""
    name = describe(source, "probe")
    probe = last_axes(last_axes(read_array(source, name, allow_complex=True).values, 3), 2)
    if probe.shape[-2:] != shape or probe.ndim > 3:
        raise BadInput(f"{name} has shape {probe.shape}; the probe must be the size of a frame, {shape}.")
    if not probe.any(axis=(-2, -1)).all():
        raise BadInput(f"{name} {'has a mode that ' * bool(probe.any())}is all zeros.")
    if _towards_corners(power_of(probe.reshape(-1, *shape))) > 1.2:
        raise BadInput(f"{name} is centred at a corner and wraps around. Give numpy.fft.fftshift of it.")
    return probe / np.abs(probe).max() + 0j


def _towards_corners(pattern: Array) -> float:
    """From -2 if all the light falls at the middle of a frame, to 2 if it falls at its first corner."""
    rows, columns = (np.cos(2 * np.pi * np.arange(side) / side) for side in pattern.shape)
    return float(np.average(rows[:, None] + columns, weights=pattern))


def simulate_scan(
    size: int,
    side: int,
    photons: float,
    generator: np.random.Generator,
    modes: int = 1,
    stage_error: float = 0.0,
    spreads: tuple[float, ...] = (),
) -> tuple[Array, ...]:
    """Counts, positions, the probe and the object: a defocused spot on a jittered raster over two pictures.

    The stage misses each position by about `stage_error` along each axis. With `spreads`, the near field of a speckled
    beam is recorded.
    """
    # The margin, which the probe barely lights, is empty space.
    margin = side // 4
    absorption, phase = (sized_image(name, size - 2 * margin) for name in ("phantom", "camera"))
    truth = np.pad((1 - 0.5 * absorption) * np.exp(1.5j * (phase - phase.max())), margin, constant_values=1)
    radii = np.hypot(*np.meshgrid(*[(np.arange(side) - (side - 1) / 2) / (side / 2)] * 2))
    probe = np.exp(-((radii / 0.75) ** 4) + 0.35j * side * radii**2)
    if spreads:
        blur = np.exp(-30 * np.fft.fftfreq(side) ** 2)
        screen = np.fft.ifft2(np.fft.fft2(generator.normal(size=(side, side))) * np.outer(blur, blur)).real
        probe = np.exp(1j * screen / screen.std())
    probe = with_modes(probe, modes, 0.25)
    probe *= math.sqrt(photons / np.sum(np.abs(probe) ** 2))

    steps = np.linspace(0, size - side, math.ceil(5 * (size - side) / side) + 1)
    raster = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=2).reshape(-1, 2)
    # A regular raster cannot tell the object from itself times a pattern of the raster's period.
    jitter = generator.uniform(-side / 16, side / 16, raster.shape) * ((raster > 0) & (raster < size - side))
    corners = np.rint(raster + jitter).astype(int)
    frames, spectrum = np.empty((len(corners), side, side), np.float32), np.fft.fft2(truth)
    for frame, (i, j) in zip(frames, corners, strict=True):
        scene = np.fft.ifft2(fourier_shift(spectrum, generator.normal(0, stage_error, 2))) if stage_error else truth
        waves = np.fft.fft2(probe.reshape(-1, side, side) * scene[i : i + side, j : j + side], norm="ortho")
        if spreads:
            waves = np.fft.ifft2(waves * np.outer(*fresnel_transfer((side, side), spreads)), norm="ortho")
        frame[:] = generator.poisson(power_of(waves))
    return frames, corners, probe, truth
