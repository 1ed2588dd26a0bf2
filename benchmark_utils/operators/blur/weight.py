"""The weight of a penalty on a blurred picture, from its noise and its scene's contrast."""

import math

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.blur.noise import Spectrum, split_spectrum
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem


class PictureWeight:
    def __init__(self, picture: Array, weights: Array, psf: Array) -> None:
        # A pixel that hardly counts may hold anything.
        is_known = weights > 0.05 * np.median(weights[weights > 0])
        # Where weights are inverse variances, the noise that is measured is that under their harmonic mean.
        self._weight = 1 / float(np.mean(1 / weights[is_known]))
        # The differences of three colours share one length.
        self._for_colours = 1.3 if picture.ndim > 2 else 1.0
        self._gain = gain = float(abs(psf).sum())
        self._level = float(picture.mean(where=is_known)) / gain
        one, power = np.ones(1), np.array([self._level**2 or 1.0])
        clean = Spectrum(one, gain**2 * one, power, gain**2 * power, 0 * one, power)
        self._spectrum = spectrum = split_spectrum(picture, is_known, psf) or clean
        # The share of each band's power that is the scene's.
        self._clarity = clarity = spectrum.blurred / (spectrum.blurred + spectrum.noise)
        # About the difference between neighbouring pixels of the scene, judged by the bands in which it shows.
        self._contrast = math.exp(np.average(np.log(spectrum.strength), weights=spectrum.share * clarity) / 2)
        # The noise's variance in the bands where it rivals the scene: elsewhere the weight changes little.
        rivalry = spectrum.share * clarity * (1 - clarity)
        self._variance = float(np.average(spectrum.noise, weights=rivalry)) if rivalry.any() else 0.0
        # For clean data: too light to move the answer, but enough to show in single precision and to fill gaps.
        for_gaps = 1e-3 * (1 - float(is_known.mean()))
        self._lightest = self._contrast * max((1e-5 + for_gaps) * gain**2, 1e-4 * float(np.square(psf).sum()))

    def reg(self, problem: Problem) -> float:
        penalty = problem.penalty.bare
        if isinstance(penalty, TV):
            reg = self._for_colours * self._for_tv() * (1.0 if penalty.name == "tv_iso" else 0.8)
        else:
            ratio = 0.0 if penalty.strong_convexity else getattr(penalty, "l1_ratio", 1.0)
            reg = 1 / (ratio / self._for_l1() + (1 - ratio) / self._for_l2())
        return reg * self._weight

    def huber_width(self) -> float:
        return 0.1 * self._contrast

    def _for_tv(self) -> float:
        """Variance over contrast, and less where the scene shows in few frequencies. Both constants are fitted."""
        shown = float(self._spectrum.share @ self._clarity)
        return max(4 * self._variance * shown**0.75 / self._contrast, self._lightest)

    def _for_l1(self) -> float:
        """About the noise that the blur's adjoint leaves in a pixel, so that an empty one stays empty."""
        noise = math.sqrt(self._spectrum.share @ (self._spectrum.gain * self._spectrum.noise))
        return max(noise, self._lightest)

    def _for_l2(self) -> float:
        """The weight with the least expected error. It shrinks the picture's mean too."""
        share, gain, scene, _, noise, _ = self._spectrum
        regs = self._gain**2 * np.geomspace(1e-6, 10, 141)
        errors = ((regs[:, None] ** 2 * scene + gain * noise) / (gain + regs[:, None]) ** 2) @ share
        return float(regs[np.argmin(errors + (self._level * regs / (self._gain**2 + regs)) ** 2)])
