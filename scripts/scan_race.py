"""Race to a misfit on a measured scan: `python -m scripts.scan_race FRAMES POSITIONS PROBE MISFIT`."""

import importlib.util
import sys
from typing import Any

from benchmark_utils.scoring.agreement import Misfit
from scripts.measure import load_problem
from scripts.race import Race, Rival, print_outcome, print_race_header


def main(frames: Any, positions: Any, probe: Any, level: Any) -> None:
    problem = load_problem("ptychography", frames=frames, positions=positions, probe=probe)
    race = Race(problem, Misfit(problem), [float(level)], budget=30)
    rivals = {
        "the baseline": Rival("numpy-fista", "inner=1"),
        "the baseline, tuned": Rival("numpy-fista", "inner=1", {"step": 1.0}),
    }
    if importlib.util.find_spec("ptychi"):
        rivals["Pty-Chi"] = Rival("ptychi")
    print_race_header("To a misfit")
    for title, rival in rivals.items():
        print_outcome(f"against {title}", float(level), race.outcomes(["PAPGM", "APGM"], [rival])[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
