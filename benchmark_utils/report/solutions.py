"""Showing what the solvers found: images as images, and signals as curves."""

import math
from typing import Any

import numpy as np
import pandas as pd

from benchmark_utils.report.colours import NO_MARKER
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.plot import ReportPlot, dashed_trace, solver_trace, titled
from benchmark_utils.report.races import Race, races_of
from benchmark_utils.report.results import last
from benchmark_utils.report.style import write_list

_LARGEST_SIDE, _MOST_POINTS = 512, 4096
# The share of a solution's range that the eye cannot see.
_INVISIBLE = 0.02


def is_kernel(race: Race) -> bool:
    return np.ndim(race.record.get("x", 0)) == 3


def is_complex(race: Race) -> bool:
    return np.iscomplexobj(race.record.get("x", 0))


def finishers(entries: list[Entry]) -> list[Entry]:
    """Those that stored a solution for the same data as the first, lowest objective first."""
    stored = [entry for entry in entries if entry.record]
    data = [(last(entry.curves[0], "base_seed"), last(entry.curves[0], "idx_rep")) for entry in stored]
    kept = [entry for entry, own in zip(stored, data, strict=True) if own == data[0]]
    return sorted(kept, key=lambda entry: np.nan_to_num(last(entry.curves[0], "objective_value"), nan=np.inf))


def enlarged(image: np.ndarray) -> np.ndarray:
    """Bring a picture near the size at which it is shown, keeping its pixels sharp."""
    side = max(image.shape[:2])
    if side > _LARGEST_SIDE:
        return image[:: math.ceil(side / _LARGEST_SIDE), :: math.ceil(side / _LARGEST_SIDE)]
    return image.repeat(max(300 // side, 1), axis=0).repeat(max(300 // side, 1), axis=1)


def phase(x: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Intensities lose the global phase, so `x` is turned to face `like`, and both so that their mean is real."""
    return np.angle(x * np.exp(1j * (np.angle(np.vdot(x, like)) - np.angle(like.sum()))))


def grey(x: np.ndarray, low: float, high: float) -> np.ndarray:
    return enlarged(np.clip((x - low) / (high - low or 1.0), 0, 1))


def outline(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices and values to draw. A long curve keeps each stretch's lowest and highest, so no peak is lost."""
    step = math.ceil(2 * y.size / _MOST_POINTS)
    stretches = np.pad(y, (0, -y.size % step), "edge").reshape(-1, step)
    kept = np.unique(np.arange(0, y.size, step) + np.array([stretches.argmin(axis=1), stretches.argmax(axis=1)]))
    return kept, y[kept]


def _is_invisible(difference: np.ndarray, span: float) -> bool:
    """In a picture, one pixel in a hundred may differ by somewhat more."""
    most, largest = np.percentile(np.abs(difference), (99 if difference.ndim == 2 else 100, 100))
    return bool(most <= _INVISIBLE * span and largest <= 8 * _INVISIBLE * span)


def alike(found: dict[Entry, np.ndarray], span: float) -> list[list[Entry]]:
    groups: list[list[Entry]] = []
    for entry, x in found.items():
        for group in groups:
            if _is_invisible(x - found[group[0]], span):
                group.append(entry)
                break
        else:
            groups.append([entry])
    return groups


def _caption(group: list[Entry]) -> str:
    snrs = np.array([last(entry.curves[0], "objective_snr_db") for entry in group])
    quality = " to ".join(dict.fromkeys(f"{snr:.1f}" for snr in (snrs.min(), snrs.max())))
    names = write_list([entry.label for entry in group], most=len(group))
    return f"{names}: {quality}\u00a0dB" if np.isfinite(snrs).all() else names


class SolutionPlot(ReportPlot):
    """Solutions that look the same share a panel, and all panels share a scale."""

    type = "image"
    heading: str

    def part(self, x: np.ndarray, like: np.ndarray) -> np.ndarray:
        return np.abs(x) if np.iscomplexobj(like) else x

    def _scale(self, race: Race) -> tuple[np.ndarray, float, float]:
        """The truth, or else the best solution, and the range of what is shown of it."""
        record = finishers(race.drawn())[0].record
        like = np.nan_to_num(record.get("truth", record["x"]))
        # The rim of a complex object is hardly lit, so its few wild pixels must not set the scale.
        shares = (0.5, 99.5) if is_complex(race) and like.ndim == 2 else (0, 100)
        low, high = np.percentile(self.part(like, like), shares)
        return like, low, high

    def plot(self, df: pd.DataFrame, problem: str) -> list[dict[str, Any]]:
        race = races_of(df)[problem]
        entries = finishers(race.drawn())
        if not entries:
            return []
        record, (like, low, high) = entries[0].record, self._scale(race)
        with np.errstate(all="ignore"):
            found = {entry: np.nan_to_num(self.part(entry.record["x"], like)) for entry in entries}
            groups = alike(found, high - low or abs(high))
        if like.ndim == 1:
            reach, truth, traces = 3 * max(high, -low), self.part(like, like), []
            for group in groups:
                y, label = found[group[0]].clip(-reach, reach), write_list([entry.label for entry in group], most=3)
                traces.append(solver_trace(df, group[0], *outline(y)) | {"marker": NO_MARKER, "label": label})
            return [*traces, dashed_trace("truth", "black", *outline(truth))] if "truth" in record else traces
        given = {key: self.part(record[key], like) for key in ("truth", "observed") if key in record}
        pictures = given | {_caption(group): found[group[0]] for group in groups}
        with np.errstate(all="ignore"):
            return [{"image": grey(np.nan_to_num(x), low, high), "label": label} for label, x in pictures.items()]

    def get_metadata(self, df: pd.DataFrame, problem: str) -> dict[str, Any]:
        race = races_of(df)[problem]
        x, note = race.record["x"], "Solutions that look the same are shown once."
        heading = self.heading.format(part="amplitude" if is_complex(race) else "image" if x.ndim == 2 else "signal")
        if x.ndim == 1:
            axes = {"type": "scatter", "xlabel": "entry", "ylabel": "value", "scale": "linear"}
            return titled(heading, race, note) | axes
        _, low, high = self._scale(race)
        return titled(heading, race, f"Black is {low:.3g}, and white {high:.3g}. {note}") | {"ncols": 4}
