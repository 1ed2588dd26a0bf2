"""What a learnt kernel expects of new inputs, laid out as the user's targets were."""

from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.containers import column_names
from benchmark_utils.data.files import listed
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.data.synthesis import predict
from benchmark_utils.data.trials import Trials, Window
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Loss
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.posing.context import Context


def forecast(inputs: Any, kernel: Array, intercept: Array | None, loss: Loss, context: Context) -> Array | list[Array]:
    (outputs, channels, taps), name = kernel.shape, describe(inputs, "inputs")
    x, rate, lengths = read_array(inputs, "inputs", allow_nan=True, allow_trials=True)
    if rate and context.rate and rate != context.rate:
        raise BadInput(f"{name} is sampled at {rate} Hz, but the kernel at {context.rate:g} Hz.")
    if (names := column_names(inputs)) != context.channels and sorted(names) == sorted(context.channels) != []:
        raise BadInput(
            f"{name} has its columns in another order than the fitted ones: {listed(list(context.channels))}."
        )
    if channels == 1 and x.ndim < 3 and x.size == max(x.shape):
        x = x.reshape(-1, 1)
    if x.ndim not in (2, 3) or x.shape[-1] != channels:
        raise BadInput(f"{name} has shape {x.shape}; the kernel needs (samples, {channels}), a column a channel.")

    window, rows = Window(taps, context.shift, context.drops_edges), x.reshape(-1, channels)
    trials = Trials(lengths or (x.shape[-2],) * (len(rows) // x.shape[-2]), window.gap)
    require_room_for_kernel(*trials.shape, channels, taps, outputs, name)
    is_missing = np.isnan(rows.sum(axis=1))
    rows[is_missing] = 0
    z = predict(Convolution(trials.lay_out(rows, by_signal=True), taps, trials.shape[1], outputs, window.shift), kernel)
    expected = loss.expected(z if intercept is None else z + intercept[:, None]).T[trials.places()]
    expected[~trials.has_window(window, is_missing)] = np.nan

    expected = expected.reshape(*x.shape[:-1], *[outputs] * (outputs > 1 or context.has_output_axis))
    return np.split(expected, np.cumsum(lengths[:-1])) if lengths else expected
