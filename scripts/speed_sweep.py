"""Races away from the headline table: another seed, odd sizes, other shapes and natural images."""

from scripts.measure import load_problem
from scripts.race import Rival, print_race_header, race
from scripts.speed_table import LBFGS

SEED = 7
# Loss, signals, samples, channels, taps, correlation.
KERNELS = [
    ("logistic", 3, 10_007, 1, 3, 0.99),
    ("logistic", 1, 100_003, 1, 4096, 0.99),
    ("logistic", 2, 20_011, 64, 33, 0.0),
    ("multinomial", 5, 3001, 7, 21, 0.9),
    ("logistic", 37, 101, 3, 129, 0.9),
]
IMAGES = [
    ("phase_retrieval[image=camera,size=41,ratio=2.5,penalty=tv_iso,reg=1e-3]", 1e-4),
    ("phase_retrieval[image=coins,size=47,ratio=3,operator=complex_gaussian,penalty=tv_iso,reg=1e-4]", 1e-4),
    ("phase_retrieval[image=astronaut,size=131,ratio=3,operator=coded_diffraction,penalty=tv_iso]", 1e-4),
    ("ptychography", 1e-4),
    ("deblurring[image=coffee,size=301,blur=motion]", 1e-4),
    ("deblurring[image=cat,size=200,borders=open,positive=True]", 1e-4),
    ("deblurring[image=text,size=211,penalty=l1]", 1e-4),
    ("deblurring[image=moon,size=127,penalty=huber_tv]", 1e-8),
]


def main() -> None:
    print_race_header("Signals × samples, channels × taps")
    for loss, signals, samples, channels, taps, correlation in KERNELS:
        sizes = {"n_signals": signals, "n_samples": samples, "n_channels": channels, "taps": taps}
        problem = load_problem("simulated", seed=SEED, loss=loss, correlation=correlation, **sizes)
        # With thousands of unknowns, one fit on the lag matrix takes longer than all the other runs.
        rivals = [LBFGS, *[Rival("sklearn")] * (channels * taps < 400)]
        title = f"{loss}, {signals} × {samples:,}, {channels} × {taps}, correlation {correlation}"
        race(title, problem, ["PAMO", "AMO"], rivals)
    for dataset, level in [("spikes", 1e-8), *IMAGES]:
        problem = load_problem(dataset, seed=SEED)
        fista = Rival("numpy-fista", "" if level < 1e-6 else "precision=32", {"step": 1.0, "inner": 10})
        rivals = [LBFGS, Rival("sklearn"), Rival("numpy-admm", tuned={"rho": 20.0}), fista]
        race(f"`{dataset}`", problem, ["PAMO", "ADMM", "APGM", "Homotopy", "PAPGM"], rivals, [level])


if __name__ == "__main__":
    main()
