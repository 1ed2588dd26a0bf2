"""How good a problem's fit is, and which fit of a sweep is best."""

import dataclasses
import math

import numpy as np
import pandas as pd

from benchmark_utils.adapter.names import as_typed
from benchmark_utils.report.races import Race, races_of
from benchmark_utils.report.style import write_share, write_value
from benchmark_utils.report.sweeps import Sweep, problem_sweeps

NAMES = {"score": "score", "test_score": "held-out score", "snr_db": "SNR"}


def score_of(race: Race, metric: str) -> float:
    """That of the solver that came nearest to the optimum: the best score of all solvers would favour early stops."""
    best = min(race.entries, key=lambda entry: np.nan_to_num(entry.final("objective_value"), nan=math.inf))
    return best.final(f"objective_{metric}")


def write_scores(race: Race) -> str:
    scores = {metric: score for metric in NAMES if math.isfinite(score := score_of(race, metric))}
    return ", ".join(
        f"{NAMES[metric]} " + (f"{score:.1f}\u00a0dB" if metric == "snr_db" else write_share(score))
        for metric, score in scores.items()
    )


def path_of(race: Race) -> dict[float, float]:
    """The held-out score of each weight that cross-validation tried."""
    path = race.record.get("path", {"reg": [], "test_score": []})
    return {reg: score for reg, score in zip(path["reg"], path["test_score"], strict=True) if not math.isnan(score)}


def judge_of(sweep: Sweep[Race]) -> str | None:
    """The metric that tells the better fit. Any other parameter than `reg` may change the truth, and so the SNR."""
    metrics = ["test_score", "snr_db"] if sweep.parameter == "reg" else ["test_score"]
    return next((m for m in metrics if sum(math.isfinite(score_of(race, m)) for race in sweep.members) > 1), None)


def best_of(sweep: Sweep[Race], metric: str) -> Race:
    return max(sweep.members, key=lambda race: np.nan_to_num(score_of(race, metric), nan=-math.inf))


@dataclasses.dataclass
class Verdict:
    """What a sweep of `reg` says. `best` is None if the results cannot tell."""

    name: str
    sweep: Sweep[Race]
    best: Race | None
    heading: str
    text: str

    @property
    def subject(self) -> str:
        return as_typed(f"{self.sweep.members[0].title} ({self.sweep.family}).")


def _verdict(name: str, sweep: Sweep[Race]) -> Verdict:
    count, best = len(sweep.members), next(filter(path_of, sweep.members), None)
    if metric := judge_of(sweep):
        best = best_of(sweep, metric)
        text = f"It has the best {NAMES[metric]} of {count} weights."
        if best.reg and sweep.is_at_edge(best):
            side = "heavier" if best.reg == max(race.reg for race in sweep.members) else "lighter"
            text += f" No {side} one was tried, and one may be better still."
    elif best:
        text = "Cross-validation chose this weight. To compare it with the others here, add holdout=0.2."
    else:
        remedy = "Give a truth to compare with, or use reg=None, which follows the noise."
        if any(race.layout == "kernel" for race in sweep.members):
            remedy = "Set holdout=0.2, or use reg=None, which is chosen by cross-validation."
        text = f"No fit has a held-out score or an SNR, and the fitted data always favour the lightest. {remedy}"
        return Verdict(name, sweep, None, f"These results cannot tell which of {count} weights is best", text)
    return Verdict(name, sweep, best, f"The best fit: reg={write_value(best.reg)}, {write_scores(best)}", text)


def verdicts(df: pd.DataFrame) -> list[Verdict]:
    """One for each problem, if the run sweeps `reg` on all of them, and nothing else."""
    sweeps = problem_sweeps(df)
    swept = {race.name for sweep in sweeps.values() for race in sweep.members}
    if swept != set(races_of(df)) or any(sweep.parameter != "reg" for sweep in sweeps.values()):
        return []
    return [_verdict(name, sweep) for name, sweep in sweeps.items()]
