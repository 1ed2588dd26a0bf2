"""The distributed study over a limited link, and the link speed at which one-bit messages stop paying."""

import subprocess
import sys

import numpy as np
import yaml

from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.report.results import cost_to_reach
from benchmark_utils.report.style import write_cost
from scripts.measure import print_header, print_row, run
from scripts.namespaces import NEAR, bits_on_link, limit_link, two_hosts

STUDY = yaml.safe_load((ROOT / "configs/distributed.yml").read_text())
LEVEL = 1e-2
INSIDE = ["ip", "netns", "exec", NEAR]


def selections(kind: str) -> list[str]:
    """The study's datasets or solvers, as the command line takes them."""
    entries = (item for entry in STUDY[kind] for item in entry.items())
    return [f"{name}[{','.join(f'{key}={value}' for key, value in given.items())}]" for name, given in entries]


def traffic(solver: str, bits: float, environment: dict[str, str]) -> int:
    """What crosses the link while a solver sends `bits`. Unlike `benchopt run`, `solve` makes no replays."""
    code = f"from deconv_phase import solve; solve({selections('dataset')[0]!r}, {solver!r}, max_bits={bits}, tol=0)"
    before = bits_on_link()
    subprocess.run([*INSIDE, sys.executable, "-c", code], env=environment, check=True)
    return bits_on_link() - before


def main() -> None:
    workers = STUDY["solver"][0]["SPGM"]["n_workers"]
    print_header("Link", "Solver", "Bits a round", "Counted on the link", "A round", "Rounds to 1e-2", "Time to 1e-2")
    measured = {}
    with two_hosts(workers) as environment:
        for solver in selections("solver"):
            for megabits in (100, 1000):
                limit_link(megabits)
                curve = run(selections("dataset")[0], [solver], f"tol={LEVEL},budget=120", INSIDE, environment)
                end, bits = curve.iloc[-1], curve["objective_bits"].iloc[1]
                each = (end["time"] - curve["time"].iloc[1]) / (end["stop_val"] - 1)
                rounds, seconds = cost_to_reach(curve, LEVEL, "stop_val"), cost_to_reach(curve, LEVEL)
                # A run of one round tells how much traffic it takes to hand out the data.
                limit_link(10_000)
                share = (traffic(solver, 21 * bits, environment) - traffic(solver, bits, environment)) / (20 * bits)
                reached = (f"{rounds:.0f}", write_cost(seconds, "time")) if np.isfinite(rounds) else ("not reached", "")
                a_round = f"{bits:,.0f}", f"{share:.0%}", write_cost(each, "time")
                print_row(f"{megabits} Mbit/s", f"`{solver}`", *a_round, *reached)
            measured[solver] = rounds * bits, seconds - rounds * bits / 1e9
    (float_bits, float_work), *_, (vote_bits, vote_work) = measured.values()
    print(
        f"\nModel, time = work + bits / speed: the first and last solvers break even at "
        f"{(float_bits - vote_bits) / (vote_work - float_work) / 1e6:,.0f} Mbit/s"
    )


if __name__ == "__main__":
    main()
