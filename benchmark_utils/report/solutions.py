"""Showing what the solvers found: images as images, volumes as projections, and signals as curves."""

import functools
import math
from typing import Any

import numpy as np

from benchmark_utils.report.axes import spacings_of
from benchmark_utils.report.colours import NO_MARKER
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.fluorescence import is_fluorescence, own_scale, pixels_of, views_of
from benchmark_utils.report.pictures import levels, picture, projections, thinned, three_views
from benchmark_utils.report.plot import PlotData, ReportPlot, dashed_trace, solver_trace, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.results import last
from benchmark_utils.report.scans import in_the_dark, lit_part, lit_pixels, with_bar
from benchmark_utils.report.style import write_list

_MOST_POINTS = 4096
# The share of a solution's range that the eye cannot see.
_INVISIBLE = 0.02
_VIEWS = "along the first axis, with the view along the second below and the third beside it. "
_PROJECTED = f"Seen {_VIEWS}Each line of sight shows the voxel that differs most from the background. "
_UNLIT = "Hardly any light fell on what is blue. "
_ALIGNED = "The frames cannot tell a shift, a phase ramp or a factor, so those are matched to the first panel. "
_ONCE = "Solutions that look the same are shown once."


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


def colour_scale(record: dict[str, Any]) -> tuple[float, float]:
    """A photograph runs from 0 to 1, however far a solution overshoots. Arrays in other units keep their range."""
    like = record.get("truth", record["x"])
    if np.fmax.reduce(record.get("observed", like), axis=None) <= 2:
        return 0, 1
    return np.fmin.reduce(like, axis=None), np.fmax.reduce(like, axis=None)


def _given(record: dict[str, Any]) -> dict[str, np.ndarray]:
    return {key: record[key] for key in ("truth", "observed") if key in record}


def _fluorescence_cards(entries: list[Entry]) -> tuple[list[dict[str, Any]], str]:
    """Each on its own scale, and the note that gives those scales."""
    record = entries[0].record
    found = {entry: views_of(entry.record["x"]) for entry in entries}
    low, high = own_scale(found[entries[0]])
    groups = alike({entry: pixels_of(views).clip(low, high) for entry, views in found.items()}, high - low, "image")
    panels = [(key, key, views_of(x)) for key, x in _given(record).items()]
    panels += [(_caption(group), group[0].label, found[group[0]]) for group in groups]
    cards, scales, spacings, is_stack = [], [], spacings_of(record), record["x"].ndim == 3
    for label, name, views in panels:
        low, high = own_scale(views)
        shown = [levels(view, low, high) for view in views]
        image = three_views(shown, spacings) if is_stack else picture(shown[0], spacings)
        cards.append({"image": image, "label": label})
        scales.append(f"{name} " + " to ".join(f"{float(f'{end:.3g}'):g}" for end in (low, high)))
    note = f"Maximum projections {_VIEWS}" if is_stack else ""
    if "unit" in record:
        extents = " × ".join(f"{extent:.3g}" for extent in np.multiply(record["x"].shape, spacings))
        note += f"The field is {extents}\u00a0{record['unit']}. "
    note += (
        f"Each panel has its own scale, which its brightest spots exceed. From black to white: {'; '.join(scales)}. "
    )
    return cards, note


class SolutionPlot(ReportPlot):
    """Solutions that look the same share a panel. All but fluorescence have the scale of the truth or the best."""

    type = "image"
    heading: str

    def part(self, x: np.ndarray, like: np.ndarray) -> np.ndarray:
        return np.abs(x) if np.iscomplexobj(like) else x

    @np.errstate(all="ignore")
    def show(self, race: Race) -> PlotData:
        if not (entries := finishers(race.drawn())):
            return {}
        record, is_photograph = entries[0].record, race.layout == "colour image" and not race.is_complex
        # Of a photograph's millions of pixels, only those that are shown are worth copying.
        kept: Any = thinned if is_photograph else functools.partial(lit_part, record) if "lit" in record else np.asarray
        like = np.nan_to_num(kept(record.get("truth", record["x"])))
        heading = self.heading.format(part="amplitude" if race.is_complex else race.layout)
        if is_fluorescence(record, like):
            cards, note = _fluorescence_cards(entries)
            return titled(heading, race, note + _ONCE) | {"data": cards, "ncols": 4}
        counted = lit_pixels(record) if "lit" in record else ...
        low, high = colour_scale(record) if is_photograph else scale_of(self.part(like, like)[counted], race)
        found = {entry: np.nan_to_num(self.part(kept(entry.record["x"]), like)) for entry in entries}
        groups = alike(found, high - low or abs(high), race.layout)
        if race.layout == "signal":
            reach, traces = 3 * max(high, -low), []
            for group in groups:
                y, label = found[group[0]].clip(-reach, reach), write_list([entry.label for entry in group], most=3)
                traces.append(solver_trace(group[0], *outline(y.ravel())) | {"marker": NO_MARKER, "label": label})
            if "truth" in record:
                traces.append(dashed_trace("truth", "black", *outline(self.part(like, like).ravel())))
            axes = {"type": "scatter", "xlabel": "entry", "ylabel": "value", "scale": "linear"}
            return titled(heading, race, _ONCE) | axes | {"data": traces}
        cards, spacings, is_volume = [], spacings_of(record), race.layout == "volume"
        for label, x in (_given(record) | {_caption(group): group[0].record["x"] for group in groups}).items():
            shown = levels(self.part(kept(x), like), low, high)
            if is_volume:
                image, remark = projections(shown, np.nan_to_num(x), spacings), _PROJECTED
            else:
                image, remark = with_bar(in_the_dark(shown, record) if "lit" in record else shown, record)
            cards.append({"image": image, "label": label})
        remark += _UNLIT * ("lit" in record) + _ALIGNED * ("given_positions" in record and len(cards) > 1)
        note = f"Black is {low:.3g}, and white {high:.3g}. {remark}{_ONCE}"
        return titled(heading, race, note) | {"data": cards, "ncols": 4}
