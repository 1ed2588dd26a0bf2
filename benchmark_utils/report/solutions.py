"""Showing what the solvers found: images as images, volumes as projections, and signals as curves."""

import math

import numpy as np

from benchmark_utils.report.axes import spacings_of
from benchmark_utils.report.colours import NO_MARKER
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.pictures import levels, picture, projections
from benchmark_utils.report.plot import PlotData, ReportPlot, dashed_trace, solver_trace, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.results import last
from benchmark_utils.report.style import write_list

_MOST_POINTS = 4096
# The share of a solution's range that the eye cannot see.
_INVISIBLE = 0.02
_PROJECTED = (
    "Seen along the first axis, with the view along the second below and the third beside it. "
    "Each line of sight shows the voxel that differs most from the background. "
)


def finishers(entries: list[Entry]) -> list[Entry]:
    """Those that stored a solution for the same data as the first, lowest objective first."""
    stored = [entry for entry in entries if entry.record]
    data = [(last(entry.curves[0], "base_seed"), last(entry.curves[0], "idx_rep")) for entry in stored]
    kept = [entry for entry, own in zip(stored, data, strict=True) if own == data[0]]
    return sorted(kept, key=lambda entry: np.nan_to_num(last(entry.curves[0], "objective_value"), nan=np.inf))


def phase(x: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Intensities lose the global phase, so `x` is turned to face `like`, and both so that their mean is real."""
    turned = x * np.exp(1j * (np.angle(np.vdot(x, like)) - np.angle(like.sum())))
    # The angle of a negative zero is π.
    return np.angle(turned + 0)


def outline(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices and values to draw. A long curve keeps each stretch's lowest and highest, so no peak is lost."""
    step = math.ceil(2 * y.size / _MOST_POINTS)
    stretches = np.pad(y, (0, -y.size % step), "edge").reshape(-1, step)
    kept = np.unique(np.arange(0, y.size, step) + np.array([stretches.argmin(axis=1), stretches.argmax(axis=1)]))
    return kept, y[kept]


def _is_invisible(difference: np.ndarray, span: float, layout: str) -> bool:
    """In a picture, one pixel in a hundred may differ by somewhat more."""
    most, largest = np.percentile(np.abs(difference), (99 if layout.endswith("image") else 100, 100))
    return bool(most <= _INVISIBLE * span and largest <= 8 * _INVISIBLE * span)


def alike(found: dict[Entry, np.ndarray], span: float, layout: str) -> list[list[Entry]]:
    groups: list[list[Entry]] = []
    for entry, x in found.items():
        for group in groups:
            if _is_invisible(x - found[group[0]], span, layout):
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


def scale_of(shown: np.ndarray, race: Race) -> tuple[float, float]:
    """Black and white. The rim of a complex image is hardly lit, so its few wild pixels must not set them."""
    low, high = np.percentile(shown, (0.5, 99.5) if race.is_complex and race.layout == "image" else (0, 100))
    return low, high


class SolutionPlot(ReportPlot):
    """Solutions that look the same share a panel. All panels have the scale of the truth, or else of the best."""

    type = "image"
    heading: str

    def part(self, x: np.ndarray, like: np.ndarray) -> np.ndarray:
        return np.abs(x) if np.iscomplexobj(like) else x

    @np.errstate(all="ignore")
    def show(self, race: Race) -> PlotData:
        if not (entries := finishers(race.drawn())):
            return {}
        record, note = entries[0].record, "Solutions that look the same are shown once."
        like = np.nan_to_num(record.get("truth", record["x"]))
        low, high = scale_of(self.part(like, like), race)
        found = {entry: np.nan_to_num(self.part(entry.record["x"], like)) for entry in entries}
        groups = alike(found, high - low or abs(high), race.layout)
        heading = self.heading.format(part="amplitude" if race.is_complex else race.layout)
        if race.layout == "signal":
            reach, traces = 3 * max(high, -low), []
            for group in groups:
                y, label = found[group[0]].clip(-reach, reach), write_list([entry.label for entry in group], most=3)
                traces.append(solver_trace(group[0], *outline(y.ravel())) | {"marker": NO_MARKER, "label": label})
            if "truth" in record:
                traces.append(dashed_trace("truth", "black", *outline(self.part(like, like).ravel())))
            axes = {"type": "scatter", "xlabel": "entry", "ylabel": "value", "scale": "linear"}
            return titled(heading, race, note) | axes | {"data": traces}
        given = {key: record[key] for key in ("truth", "observed") if key in record}
        cards, spacings, is_volume = [], spacings_of(record), race.layout == "volume"
        for label, x in (given | {_caption(group): group[0].record["x"] for group in groups}).items():
            shown = levels(self.part(x, like), low, high)
            image = projections(shown, np.nan_to_num(x), spacings) if is_volume else picture(shown, spacings)
            cards.append({"image": image, "label": label})
        note = f"Black is {low:.3g}, and white {high:.3g}. {_PROJECTED if is_volume else ''}{note}"
        return titled(heading, race, note) | {"data": cards, "ncols": 4}
