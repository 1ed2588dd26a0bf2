"""What a second core adds to a whole run, and the memory that large problems take."""

import functools
import subprocess
import sys

from benchmark_utils.compiler.threads import threads
from benchmark_utils.problem import Problem
from benchmark_utils.report.style import write_cost
from scripts.measure import load_problem, median_times, print_header, print_row, time_to

LONG = "n_signals=10,n_samples=1000000,taps=1024,correlation=0.95,reg=1e-4"
# Title, dataset, solver and iterations.
CASES = [
    ("logistic, 10 million samples, 1,024 taps", f"simulated[{LONG}]", "PAMO", 8),
    ("logistic, 800,000 samples, 16 × 64 taps", "simulated[n_samples=200000,n_channels=16,taps=64]", "PAMO", 8),
    (
        "ridge, 400,000 samples, 16 × 48 taps, 64 outputs",
        "simulated[loss=squared,n_samples=100000,n_channels=16,taps=48,n_outputs=64]",
        "PAMO",
        6,
    ),
    ("dense phase retrieval, 7,680 × 6,400", "phase_retrieval[size=80]", "Homotopy", 30),
    ("coded diffraction, 1024²", "phase_retrieval[operator=coded_diffraction,size=1024]", "APGM", 10),
    ("deblurring, 1024²", "deblurring[size=1024]", "ADMM", 80),
    ("ptychography, 484 frames of 128²", "ptychography[size=660,frame_size=128,calibrate=0,reg=0.01]", "PAPGM", 8),
    ("ptychography, 4,761 frames of 128²", "ptychography[size=1860,frame_size=128,calibrate=0,reg=0.01]", "PAPGM", 8),
]
_SCAN = (
    "frames=r.integers(0, 9, (5000, 128, 128), 'u2'), positions=r.uniform(0, 700, (5000, 2)), "
    "probe=r.random((128, 128))"
)
_STACK = (
    "observed=r.poisson(20, (64, 512, 512)).astype('u2'), "
    "blur=np.einsum('i,j,k', *(np.hanning(side + 2)[1:-1] ** 4 for side in (33, 65, 65)))"
)
_PHOTOGRAPH = "observed=r.integers(0, 255, (3000, 4000, 3), 'u1'), blur=np.eye(9) / 9"
_SIGNALS = "inputs=r.normal(size=(400000, 16)), targets=r.normal(size=(400000, 64))"
# Title, the arrays, and the other arguments of `solve`.
MEMORY = [
    ("ridge, 400,000 samples, 16 × 48 taps, 64 outputs", _SIGNALS, "'signals', taps=48"),
    ("the same under `l1`", _SIGNALS, "'signals', taps=48, penalty='l1'"),
    ("ptychography, 5,000 frames of 128² in 16 bits", _SCAN, "'ptychography', calibrate=2, max_passes=6"),
    ("the same by `RAAR`", _SCAN, "'ptychography', 'RAAR', calibrate=2, max_passes=6"),
    ("the same, blind, with two modes", _SCAN, "'ptychography', modes=2, max_passes=12"),
    ("a stack of 64 × 512² in 16 bits, PSF 33 × 65²", _STACK, "'microscopy', budget=10"),
    ("a colour photograph of 12 megapixels in 8 bits", _PHOTOGRAPH, "'deblurring', budget=10"),
]


def run_time(problem: Problem, solver: str, iterations: int, count: int) -> float:
    with threads(count):
        return time_to(solver, problem, iterations)


def peak_memory(arrays: str, arguments: str) -> list[float]:
    """In a new process, the bytes of the data, and the most that the process has held."""
    code = (
        "import re, numpy as np; from deconv_phase import solve; r = np.random.default_rng(0); "
        f"data = dict({arrays}); solve({arguments}, **data); "
        "peak = re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]; "
        "print(sum(array.nbytes for array in data.values()), 1024 * int(peak))"
    )
    return [float(size) for size in subprocess.check_output([sys.executable, "-c", code]).split()]


def main() -> None:
    print_header("Problem", "Solver", "Iterations", "One thread", "Two threads", "Gain")
    for title, dataset, solver, iterations in CASES:
        one, two = median_times(functools.partial(run_time, load_problem(dataset), solver, iterations), (1, 2), 5)
        times = write_cost(one, "time"), write_cost(two, "time")
        print_row(title, f"`{solver}`", iterations, *times, f"{one / two:.2f}×")
    # The first call compiles, which takes memory of its own.
    bare = [peak_memory("inputs=r.normal(size=99), targets=r.normal(size=99)", "'signals'")[1] for _ in range(2)][1]
    print(f"\nA process that solves a tiny problem holds {bare / 1e6:.0f} MB")
    print_header("Through `solve`", "Data", "Peak of the process")
    for title, arrays, arguments in MEMORY:
        print_row(title, *(f"{size / 1e6:,.0f} MB" for size in peak_memory(arrays, arguments)))


if __name__ == "__main__":
    main()
