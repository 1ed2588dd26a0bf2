"""A kernel against its lag: a few channels as curves, and more as heat maps."""

import math
from typing import Any

import numpy as np

from benchmark_utils.report.colours import NO_MARKER, shade
from benchmark_utils.report.fits import path_of, score_of, write_scores
from benchmark_utils.report.plot import PlotData, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.solutions import alike, finishers, outline
from benchmark_utils.report.style import write_list, write_share

# One for each of the most channels that are drawn as curves.
_COLOURS = ("#1f5fd0", "#d55e00", "#009e73", "#b8439a")
# Other solutions join the best one as long as a figure has no more curves or maps than this.
_ROOM = 12
_MOST_MAPS, _MOST_COLUMNS = 64, 6
# The cells across and down all maps together, so that each has a pixel of its own on a page.
_CELLS = 384, 384
_NEXT_TO_NOTHING = 0.01


def _lags(race: Race) -> tuple[np.ndarray, float, str]:
    """The lag of each tap, their spacing, and their unit."""
    rate, taps = race.record.get("rate"), np.arange(race.record["x"].shape[2])
    return (taps - race.record.get("shift", 0)) / (rate or 1), 1 / (rate or 1), "s" if rate else "samples"


def _warning(race: Race) -> str:
    """Held-out samples judge where there are any, since any kernel explains a little of what it was fitted to."""
    scores = [
        (score_of(race, "test_score"), "the held-out samples"),
        (max(path_of(race).values(), default=math.nan), "the samples that cross-validation held out"),
        (score_of(race, "score"), "the data"),
    ]
    score, samples = next((pair for pair in scores if not math.isnan(pair[0])), (1, ""))
    if score >= _NEXT_TO_NOTHING:
        return ""
    lags, _, unit = _lags(race)
    return (
        f"This kernel explains next to nothing: {write_share(max(score, 0))} of {samples}. The response may lie "
        f"outside its lags, {lags[0]:.4g} to {lags[-1]:.4g} {unit} (change taps or shift), or reg may be far off."
    )


def _curves(race: Race, kernels: list[tuple[dict[str, Any], np.ndarray]], limit: float) -> dict[str, Any]:
    """One curve has its solver's colour. Of several, each channel has a hue, and each solution a shade."""
    lags, traces = _lags(race)[0], []
    for number, (style, x) in enumerate(kernels):
        for colour, index in zip(_COLOURS, np.ndindex(x.shape[:2]), strict=False):
            kept, y = outline(x[index].clip(-3 * limit, 3 * limit))
            trace = style | {"x": lags[kept].tolist(), "y": y.tolist(), "marker": NO_MARKER if y.size > 1 else 0}
            axes = zip(("output", "channel"), index, x.shape, strict=False)
            if names := [f"{name} {place}" for name, place, size in axes if size > 1]:
                label = ", ".join([*names, style["label"]] if number else names)
                trace |= {"label": label, "color": shade(colour, 0 if "dashed" in style else number), "thin": True}
            traces.append(trace)
    return {"type": "scatter", "data": traces, "ylabel": "value", "scale": "linear"}


def _peaks(z: np.ndarray, steps: list[int]) -> np.ndarray:
    """Each block's entry that is furthest from zero. A mean or a stride would lose a narrow peak."""
    high, low = z, z
    for axis, step in enumerate(steps):
        starts = np.arange(0, z.shape[axis], step)
        high, low = np.maximum.reduceat(high, starts, axis), np.minimum.reduceat(low, starts, axis)
    return np.where(high >= -low, high, low)


def _maps(race: Race, kernels: list[tuple[dict[str, Any], np.ndarray]], limit: float) -> dict[str, Any]:
    """A map for each output, or one of all outputs if they have a single channel."""
    best = kernels[0][1]
    rows = "channel" if best.shape[1] > 1 else "output"
    shown = np.sort(np.argsort(-np.abs(best).max(axis=(1, 2)), kind="stable")[:_MOST_MAPS])
    maps: list[tuple[str, np.ndarray]] = []
    for style, x in kernels:
        if min(x.shape[:2]) == 1:
            maps.append((style["label"], x.reshape(-1, x.shape[2])))
        else:
            maps += [(f"output {i}" + (f", {style['label']}" if kernels[1:] else ""), x[i]) for i in shown]
    columns = min(math.ceil(math.sqrt(len(maps))), _MOST_COLUMNS)
    if len(kernels) > 1:
        columns = len(maps) // len(kernels) if len(maps) <= 4 * len(kernels) else 3
    (tall, wide), (lags, spacing, _) = maps[0][1].shape, _lags(race)
    steps = [math.ceil(tall * math.ceil(len(maps) / columns) / _CELLS[1]), math.ceil(wide * columns / _CELLS[0])]
    digits = 3 - math.floor(math.log10(limit))
    data = [{"label": label, "z": _peaks(z, steps).clip(-limit, limit).round(digits)} for label, z in maps]
    notes = ["A cell shows the entry furthest from zero of those that it covers."] if max(steps) > 1 else []
    if rows == "channel" and len(shown) < len(best):
        notes.append(f"These are the {len(shown)} strongest of {len(best):,} outputs.")
    return {
        "type": "heatmap",
        "data": data,
        "ylabel": rows,
        "ncols": columns,
        "limit": limit,
        "xrange": [lags[0] - spacing / 2, lags[-1] + spacing / 2],
        "yrange": [-0.5, tall - 0.5],
        "cell": [steps[1] * spacing, steps[0]],
        "note": " ".join(notes),
    }


def kernel_plot(race: Race) -> PlotData:
    """The solution with the lowest objective and, as far as there is room, the truth and those that look different."""
    if not (entries := finishers(race.drawn())):
        return {}
    found = {entry: np.nan_to_num(entry.record["x"], posinf=0, neginf=0) for entry in entries}
    like = entries[0].record.get("truth", found[entries[0]])
    limit, (outputs, channels, _) = float(np.abs([like, found[entries[0]]]).max()) or 1.0, like.shape
    groups = alike(found, float(np.ptp(like)) or limit, race.layout)
    names = [write_list([entry.label for entry in group], most=3) for group in groups]
    kernels = [(first.style | {"label": name}, found[first]) for (first, *_), name in zip(groups, names, strict=True)]
    if "truth" in entries[0].record:
        kernels.insert(1, ({"label": "truth", "color": "black", "dashed": True}, like))
    is_few = outputs * channels <= len(_COLOURS)
    room = max(_ROOM // (outputs * channels if is_few else max(outputs if channels > 1 else 1, 3)), 1)
    plot = (_curves if is_few else _maps)(race, kernels[:room], limit)
    notes = [f"From {names[0]}.", plot.get("note", "")]
    if hidden := [style["label"] for style, _ in kernels[room:] if "dashed" not in style]:
        notes.append(f"Not shown, and different: {'; '.join(hidden)}.")
    heading = ": ".join(filter(None, ["Learnt kernels", write_scores(race)]))
    labels = {"xlabel": f"lag ({_lags(race)[2]})", "warning": _warning(race)}
    return plot | labels | titled(heading, race, " ".join(filter(None, notes)))
