"""Races away from the headline table: another seed, odd sizes, other shapes and natural images."""

from scripts.race import LBFGS, print_race, print_race_header, race

SEED = 7
# Loss, signals, samples, channels, taps, correlation.
KERNELS = [
    ("squared", 3, 10_007, 1, 3, 0.0),
    ("logistic", 3, 10_007, 1, 3, 0.99),
    ("squared", 1, 100_003, 1, 17, 0.99),
    ("squared", 1, 100_003, 1, 4096, 0.0),
    ("logistic", 1, 100_003, 1, 4096, 0.99),
    ("squared", 2, 20_011, 64, 3, 0.0),
    ("squared", 2, 20_011, 64, 3, 0.99),
    ("logistic", 2, 20_011, 64, 33, 0.0),
    ("squared", 2, 20_011, 64, 33, 0.99),
    ("multinomial", 5, 3001, 7, 21, 0.9),
    ("logistic", 37, 101, 3, 129, 0.9),
    ("squared", 1, 301, 5, 11, 0.9),
]
IMAGES = [
    ("phase_retrieval[image=camera,size=41,ratio=2.5,penalty=tv_iso,reg=1e-3]", 1e-4),
    ("phase_retrieval[image=coins,size=47,ratio=3,operator=complex_gaussian,penalty=tv_iso,reg=1e-4]", 1e-4),
    ("phase_retrieval[image=astronaut,size=131,ratio=3,operator=coded_diffraction,penalty=tv_iso]", 1e-4),
    ("deblurring[image=coffee,size=301,blur=motion]", 1e-6),
    ("deblurring[image=text,size=211,penalty=l1]", 1e-4),
    ("deblurring[image=moon,size=127,penalty=huber_tv]", 1e-8),
]


def main() -> None:
    print_race_header()
    for loss, signals, samples, channels, taps, correlation in KERNELS:
        shape = f"n_signals={signals},n_samples={samples},n_channels={channels},taps={taps}"
        # With thousands of unknowns, one fit on the lag matrix takes longer than all the other runs.
        solvers = ["AMO", "PAMO", LBFGS] + ["sklearn"] * (channels * taps < 1000)
        times = race(f"simulated[loss={loss},{shape},correlation={correlation}]", solvers, 1e-8, 6, 3, SEED)
        print_race(f"{loss}, {signals} × {samples:,}, {channels} × {taps} taps, correlation {correlation}", 1e-8, times)
    for dataset, level in [("spikes", 1e-8), *IMAGES]:
        solvers = ["AMO", "PAMO", "PGM", "APGM", "Homotopy", LBFGS, "sklearn", "pyproximal[inner=[2,5,15]]"]
        print_race(f"`{dataset}`", level, race(dataset, solvers, level, 2, 3, SEED))


if __name__ == "__main__":
    main()
