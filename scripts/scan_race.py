"""Races on measured scans: `python -m scripts.scan_race DATASET MISFIT`, for a dataset as after `-d`."""

import sys

from benchmark_utils.adapter.loading import Unsuitable, make_solver
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.agreement import Misfit
from scripts.measure import load_problem
from scripts.race import Race, Rival, print_outcome, print_race_header

FIXED = {"NumPy": Rival("numpy-fista", "inner=1", {"step": 1.0})}
BLIND = {
    "NumPy with no subsets": Rival("numpy-joint", "subsets=1,inner=1"),
    "NumPy": Rival("numpy-joint", "inner=1", {"subsets": 8}),
    "NumPy at whole pixels": Rival("numpy-joint", "inner=1,whole_pixels=True", {"subsets": 8}),
}
LIBRARIES = {
    "Pty-Chi": Rival("ptychi", tuned={"batch": 8, "step": 1.0}),
    "cdtools": Rival("cdtools", tuned={"step": 0.01, "batch": 10}),
}


def main(problem: Problem, level: float, libraries: dict[str, Rival] = LIBRARIES) -> None:
    race, is_blind = Race(problem, Misfit(problem), [level], budget=30), not problem.design.is_linear
    print_race_header("To a misfit")
    for title, rival in ((BLIND if is_blind else FIXED) | libraries).items():
        try:
            make_solver(rival.name, problem)
        except Unsuitable:
            continue
        print_outcome(f"against {title}", level, race.outcomes([problem.design.default_solver(problem)], [rival])[0])


if __name__ == "__main__":
    main(load_problem(sys.argv[1]), float(sys.argv[2]))
