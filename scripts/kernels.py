"""Each kernel's share of what this machine's memory and arithmetic allow, on the threads in force."""

import math
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from benchmark_utils.operators.convolution import Convolution, cheapest_pass
from benchmark_utils.penalties.base import Accuracy
from benchmark_utils.problem import Problem
from benchmark_utils.report.style import write_cost
from scripts.measure import best_time, load_problem, print_header, print_row


def read_rate(megabytes: int) -> float:
    """Bytes a second that BLAS reads from a matrix of this size."""
    matrix, vector = np.ones((megabytes * 62, 2016)), np.ones(2016)
    return matrix.nbytes / best_time(lambda: matrix @ vector, 20)


def arithmetic_rate() -> float:
    """Float64 operations a second in BLAS's matrix product."""
    matrix = np.ones((1500, 1500))
    return 2 * 1500**3 / best_time(lambda: matrix @ matrix)


def time_gradient(problem: Problem, narrow: bool = False) -> float:
    f, x = problem.prepare(narrow), problem.x0 + 1e-3
    return best_time(lambda: f.data_term(np.negative(x, out=x)), 30)


def convolution_operations(design: Convolution) -> float:
    """Floating-point operations in a forward and an adjoint pass. A real FFT counts 2.5 n log2 n."""
    (outputs, channels, taps), signals = design.shape, len(design.signals)
    length = cheapest_pass(*design.shape, signals, design.samples)[0]
    if not length:
        return 4 * outputs * channels * taps * signals * design.samples
    blocks = signals * math.ceil(design.samples / (length - taps + 1))
    return 2 * (
        (blocks + channels) * outputs * 2.5 * length * math.log2(length) + 4 * blocks * outputs * channels * length
    )


def main() -> None:
    memory, cache, arithmetic = read_rate(400), read_rate(12), arithmetic_rate()
    print(f"Memory {memory / 1e9:.0f} GB/s, last-level cache {cache / 1e9:.0f} GB/s, {arithmetic / 1e9:.0f} GFLOP/s")
    print_header("Kernel", "Time", "Limit", "Share of it")

    def report(name: str, seconds: float, limit: str, work: float) -> None:
        rate = {"memory": memory, "cache": cache, "arithmetic": arithmetic}[limit]
        print_row(name, write_cost(seconds, "time"), limit, f"{work / rate / seconds:.0%}")

    dense = load_problem("phase_retrieval")
    report("Dense gradient, 3000 × 2500", time_gradient(dense), "memory", 8 * 3000 * 2500)
    report("The same from 16 bits", time_gradient(dense, narrow=True), "cache", 2 * 3000 * 2500)
    long: dict[str, Any] = {"loss": "squared", "n_samples": 50_000}
    for name, problem in {
        "Direct convolution gradient, 200,000 samples, 16 taps": load_problem("simulated", taps=16, **long),
        "FFT convolution gradient, 200,000 samples, 256 taps": load_problem("simulated", taps=256, **long),
        "`digits` gradient": load_problem("digits"),
    }.items():
        assert isinstance(problem.design, Convolution)
        report(name, time_gradient(problem), "arithmetic", convolution_operations(problem.design))
    wide = load_problem("simulated", taps=64, n_channels=64, **long)
    report("FFT convolution gradient, 64 channels, 64 taps", time_gradient(wide), "memory", 2 * 8 * 64 * 200_000)

    pixels, transform = 256**2, 5 * 256**2 * 16
    blur = load_problem("deblurring", size=256)
    report("Blur gradient, 256²", time_gradient(blur), "arithmetic", 2 * transform)
    diffraction = load_problem("phase_retrieval", operator="coded_diffraction", size=256)
    report("Coded diffraction gradient, 256², 2 masks", time_gradient(diffraction), "arithmetic", 4 * transform)
    v, penalty = np.random.default_rng(0).random(pixels), blur.penalty
    sweep = best_time(lambda: penalty.prox(v, 0.1, Accuracy(v, 1e-5, 100), np.zeros(penalty.dual_size))) / 100
    report("`tv_iso` prox, 256², one sweep", sweep, "cache", pixels * (5 * 4 + 2))

    given = {"matrix": LinearOperator((8, 8), np.asarray, np.asarray), "observed": np.ones(8), "model": "linear"}
    f = load_problem("measurements", **given, reg=0).prepare()
    call = best_time(lambda: [f.forward(f.x0) for _ in range(1000)]) / 1000
    print(f"\nA call to a Python operator that does nothing takes {write_cost(call, 'time')}")


if __name__ == "__main__":
    main()
