"""The races of docs/performance.md. Name some of its parts to run only those."""

import functools
import itertools
import statistics
import sys

from scripts.interfaces import compare_interfaces
from scripts.measure import load_problem
from scripts.prox_race import race_proxes
from scripts.race import Rival, print_race_header, race

LBFGS = Rival("scipy-lbfgs", tuned={"memory": 20})
# Samples, channels, taps and outputs.
SHAPES = [
    (100_003, 1, 3, 1),
    (100_003, 1, 17, 1),
    (100_003, 1, 256, 1),
    (100_003, 1, 4096, 1),
    (20_011, 1, 3, 128),
    (60_000, 1, 64, 128),
    (30_011, 2, 1024, 16),
    (50_021, 5, 100, 3),
    (40_009, 8, 16, 8),
    (40_000, 16, 48, 64),
    (40_009, 64, 3, 1),
    (40_009, 64, 33, 1),
    (20_011, 64, 3, 128),
]


def deblurring(sizes: tuple[int, ...] = (128, 360, 1024)) -> None:
    print_race_header("TV deblurring, to an excess")
    for size, blur, reg in itertools.product(sizes, ("gaussian", "motion"), (1e-4, 1e-3, 1e-2)):
        rivals = [Rival("numpy-admm", "precision=32", {"rho": 20.0 if size < 300 else 39.0})]
        if size <= 128:
            rivals += [
                Rival("pyproximal-pd", "precision=32", {"step": 0.02}),
                Rival("sporco", "precision=32", {"rho": 20.0}),
                Rival("numpy-fista", "precision=32", {"inner": 5}),
            ]
        problem = load_problem("deblurring", size=size, blur=blur, reg=reg)
        race(f"{size}², {blur}, `reg={reg:g}`", problem, ["ADMM"], rivals, (1e-2, 1e-4), "excess")


def least_squares(penalty: str, shapes: list[tuple[int, int, int, int]] = SHAPES) -> None:
    print_race_header(f"Least squares under {penalty}: samples, channels × taps, outputs")
    leads = []
    for samples, channels, taps, outputs in shapes:
        sizes = {"n_samples": samples, "n_channels": channels, "taps": taps, "n_outputs": outputs}
        problem = load_problem("simulated", loss="squared", n_signals=1, penalty=penalty, **sizes)
        tuned = {} if penalty == "l2" else {"step": 1.0}
        rivals = [Rival("numpy-normal", "form=correlations", tuned), LBFGS if penalty == "l2" else Rival("numpy-fista")]
        # Beyond this, the lag matrix alone takes longer than the other rivals' whole runs.
        if channels * taps <= 256:
            rivals += [Rival("numpy-normal", "form=lags", tuned), Rival("sklearn"), Rival("mne")]
            rivals += [Rival("skglm")] * (outputs == 1)
        ours = ["PAMO", "AMO", "Cholesky"] if penalty == "l2" else ["ADMM", "APGM"]
        leads += [race(f"{samples:,}, {channels} × {taps:,}, {outputs}", problem, ours, rivals)[0].ratio]
    print(f"\nLeast lead {min(leads):.2g}×, median {statistics.median(leads):.2g}×")


def others() -> None:
    print_race_header("Other problems")
    smooth = [LBFGS, Rival("sklearn", "solver=lbfgs")]
    race("`digits`", load_problem("digits"), ["PAMO"], smooth)
    long = load_problem("simulated", n_samples=50_000, taps=256, correlation=0.95, reg=1e-4)
    race("logistic, 4 × 50,000, 256 taps", long, ["PAMO"], [LBFGS])
    for loss in ("logistic", "squared"):
        tiny = load_problem("simulated", n_signals=1, n_samples=500, taps=8, loss=loss)
        race(f"{loss}, 1 × 500, 8 taps", tiny, ["PAMO"], [Rival("sklearn"), Rival("numpy-normal"), LBFGS])
    counts = functools.partial(load_problem, "simulated", loss="poisson", n_samples=50_000, taps=64)
    race("poisson, 4 × 50,000, 64 taps", counts(), ["PAMO"], [LBFGS])
    race("the same, against scikit-learn and glum", counts(), ["PAMO"], [Rival("sklearn"), Rival("glum")])
    race("the same under `elastic_net`", counts(penalty="elastic_net"), ["PAMO"], [Rival("glum")])

    ours, searched = ["Homotopy", "APGM"], {"step": 1.4, "inner": 10}
    for title, precision in (("`phase_retrieval`, `tv`", 32), ("the same, with the rival in float64", 64)):
        fista = Rival("numpy-fista", f"precision={precision}", searched)
        race(title, load_problem("phase_retrieval"), ours, [fista], [1e-4])
    rivals = [Rival("numpy-fista", "precision=32", searched), Rival("pyproximal", tuned={"step": 0.45, "inner": 5})]
    race("`phase_retrieval`, `tv_iso`", load_problem("phase_retrieval", penalty="tv_iso"), ours, rivals, [1e-4])
    coded = load_problem("phase_retrieval", operator="coded_diffraction", size=256, penalty="tv_iso")
    race("`coded_diffraction`, 256², `tv_iso`", coded, ours, rivals, [1e-4])
    race_proxes()


PARTS = {
    "deblurring": deblurring,
    **{penalty: functools.partial(least_squares, penalty) for penalty in ("l2", "l1", "elastic_net")},
    "others": others,
    "interfaces": compare_interfaces,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()  # type: ignore[operator]
