"""The races on microscope stacks, on the threads that the process is given: `python -m scripts.stack_races`."""

import collections
import math
import sys
from collections.abc import Callable, Iterable

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.data.psfs import widefield
from benchmark_utils.driver.clock import Sample
from benchmark_utils.driver.run import flatten
from benchmark_utils.problem import Problem
from deconv_phase import run_solver, solve
from scripts.default_weight import stacks
from scripts.default_weight.case import Case
from scripts.measure import load_problem, print_header, print_row
from scripts.race import Race, Rival, print_outcome, print_race_header

# Planes, pixels along a side, and the specimen.
STACKS = ((64, 64, "cells"), (40, 201, "nuclei"), (64, 512, "filaments"))
RIVALS = ("numpy-rl", "numpy-aem")
PSFS = ((8, 14, 14), (32, 64, 64))


def stack(depth: int, size: int, specimen: str, extent: tuple[int, ...], **more: float) -> tuple[str, Problem]:
    psf = widefield(1.2, 0.52, 1.33, 0.1, 0.25, extent)
    sizes = {"depth": depth, "size": size, "pixel": 0.1, "z_step": 0.25}
    problem = load_problem("microscopy", specimen=specimen, blur=psf, photons=500, background=5, **sizes, **more)
    return f"{depth} × {size}², PSF {psf.shape[0]} × {psf.shape[1]}²", problem


def over_value_at(problem: Problem, solver: str, iteration: int) -> Callable[[Vector], float]:
    """How far, relatively, a value is above the one that a solver has after so many iterations."""
    f, values = problem.prepare(), []

    def keep(sample: Sample) -> bool:
        values.append(f.value(problem.feasible(flatten(sample.result["x"], problem))))
        return False

    run_solver(solver, problem, keep, first=iteration)
    return lambda x: f.value(x) / values[0] - 1


def divergence(shapes: tuple[tuple[int, int, str], ...] = STACKS, rivals: tuple[str, ...] = RIVALS) -> None:
    print_race_header("With no penalty, to the divergence that numpy-rl has after 50 iterations")
    for title, problem in (stack(*each, extent, reg=0) for each in shapes for extent in PSFS):
        race = Race(problem, over_value_at(problem, "numpy-rl", 50), [1e-9], budget=100)
        for rival in rivals:
            print_outcome(title, 0.0, race.outcomes(["AEM"], [Rival(rival)])[0])


def total_variation(shapes: tuple[tuple[int, int, str], ...] = STACKS[:1]) -> None:
    print_race_header("Under tv_iso at the default weight, to an excess")
    for title, problem in (stack(*each, extent) for each in shapes for extent in PSFS):
        race = Race(problem, over_value_at(problem, "AEM", 700), [1e-3], budget=100)
        rival = Rival("numpy-aem", tuned={"period": 24})
        print_outcome(title, 1e-3, race.outcomes(["AEM"], [rival])[0])


def least_error(solver: str, case: Case) -> float:
    """That of the best iterate, which only someone who knew the truth could stop at."""
    problem, errors = load_problem(case.dataset, **case.parameters, reg=0), []

    def score(sample: Sample) -> bool:
        errors.append((case.error(problem.design.in_view(sample.result["x"])), sample.iteration))
        return sample.iteration < min(2 * min(errors)[1] + 10, 3000) and sample.seconds < 3

    run_solver(solver, problem, score)
    return min(errors)[0]


def pictures(cases: Iterable[Case] = ()) -> None:
    print("\nThe default's gain in decibels over Richardson-Lucy at its best")
    gains = collections.defaultdict(list)
    for case in cases or stacks.cases():
        error = case.error(solve(case.dataset, **case.parameters).x)
        gains[case.group].append(
            [20 * math.log10(least_error(rival, case) / error) for rival in ("RichardsonLucy", "skimage-rl")]
        )
    print_header("Problems", "Won", "Mean", "Worst", "Mean over `skimage-rl`")
    for group, (ours, theirs) in ((group, np.transpose(gains[group])) for group in gains):
        print_row(
            group, f"{sum(ours > 0)} of {ours.size}", *(f"{db:+.1f}" for db in (ours.mean(), ours.min(), theirs.mean()))
        )


PARTS = {"divergence": divergence, "total_variation": total_variation, "pictures": pictures}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()  # type: ignore[operator]
