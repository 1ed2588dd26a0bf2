"""The metrics in a table of results, and how each is shown."""

import numpy as np
import pandas as pd

from benchmark_utils.report.races import Race, races_of
from benchmark_utils.report.results import values
from benchmark_utils.scoring.metrics import MEANINGS

_LABELS = {
    "suboptimality": "suboptimality",
    "excess": "excess over the optimum",
    "distance": "relative distance to the reference",
    "stationarity": "relative stationarity",
    "value": "objective value",
    "score": "score on the fitted data",
    "snr_db": "SNR (dB)",
    "misfit": "misfit",
    "test_loss": "loss on held-out samples",
    "test_score": "score on held-out samples",
}
# These judge the penalised objective, so they say nothing of a solver that ignores the penalty.
OF_THE_OBJECTIVE = ("suboptimality", "excess", "distance", "stationarity", "value")
# These fall to zero, or to rounding errors around it.
ERRORS = ("suboptimality", "excess", "distance", "stationarity")
_NO_METRICS = ("name", "passes", "bits", "residual_l1", "residual_l2")


def metrics_in(df: pd.DataFrame) -> list[str]:
    """The built-in metrics that have a value, then the user's."""
    names = [
        column.removeprefix("objective_") for column in df.select_dtypes("number") if column.startswith("objective_")
    ]
    known = [name for name in dict.fromkeys([*_LABELS, *names]) if name in names and name not in _NO_METRICS]
    return [name for name in known if df[f"objective_{name}"].notna().any()]


def is_users(metric: str) -> bool:
    return metric not in _LABELS


def label_of(metric: str) -> str:
    return _LABELS.get(metric, metric)


def is_logarithmic(race: Race, metric: str) -> bool:
    if metric in ERRORS:
        return True
    seen = values(race.rows, f"objective_{metric}")
    seen = seen[np.isfinite(seen)]
    return metric not in ("snr_db", "score", "test_score") and seen.size > 0 and 0 < 30 * seen.min() < seen.max()


def meanings_in(df: pd.DataFrame) -> dict[str, str]:
    """One line for each metric and counter. Those of a user's metrics come with the results."""
    stored = [entry.record.get("meanings", {}) for race in races_of(df).values() for entry in race.entries]
    meanings = MEANINGS | {name: line for found in stored for name, line in found.items()}
    counters = [name for name in ("passes", "bits") if np.isfinite(values(df, f"objective_{name}")).any()]
    return {name: meanings.get(name, "") for name in [*metrics_in(df), *counters]}
