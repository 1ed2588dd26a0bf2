"""Unnormalised transforms of 2-D arrays, for compiled code.

With `conjugate`, a spectrum is the conjugate of the usual one, which turns products into correlations.
The rows of a real transform's spectra may be longer than needed.
"""

import numpy as np
import rocket_fft

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit


@jit
def rfft_rows(values: Array, spectra: Array, conjugate: bool) -> None:
    rocket_fft.r2c(values, spectra[:, : values.shape[1] // 2 + 1], np.ones(1, np.int64), not conjugate, 1.0, 1)


@jit
def irfft_rows(spectra: Array, values: Array, conjugate: bool) -> None:
    rocket_fft.c2r(spectra[:, : values.shape[1] // 2 + 1], values, np.ones(1, np.int64), conjugate, 1.0, 1)
