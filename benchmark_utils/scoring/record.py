"""What a result file keeps of a run's last iterate: enough to use it, and to draw every plot."""

import math
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.data.synthesis import predict
from benchmark_utils.posing.context import Context
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.reference import Reference
from benchmark_utils.scoring.user_scores import user_meanings
from benchmark_utils.scoring.versions import library_versions, provenance

# Raise this, and teach the report the older layout, whenever an entry changes its meaning.
FORMAT = 1


def final_record(
    problem: Problem, x: Vector, truth: Vector | None, reference: Reference, context: Context
) -> dict[str, Any]:
    design = problem.design
    record: dict[str, Any] = {"format": FORMAT, **design.solution(x), "reference_stationarity": reference.stationarity}
    record |= {"versions": library_versions(), "provenance": provenance(), "meanings": user_meanings()}
    record |= {"axes": [axis._asdict() for axis in design.axes], **design.for_report()}
    record |= {"title": context.title, "reg": problem.reg, "unsaid": list(context.omitted)}
    record |= {key: value for key in ("rate", "shift", "path", "unit") if (value := getattr(context, key))}
    if problem.is_convex and not problem.design.is_kernel:
        record["ranked_by"] = "excess"
    if truth is not None:
        record["truth"] = truth.view(record["x"].dtype).reshape(record["x"].shape)
    if context.observed is not None:
        record["observed"] = context.observed.astype(np.float32)
    if reference.conditioning:
        record["conditioning"] = dict(zip(("l", "L", "kappa"), reference.conditioning, strict=True))
    if problem.loss.is_even:
        record["measurements_per_unknown"] = design.output_shape[1] / math.prod(design.shape)
    if context.strip is not None:
        samples = np.s_[:, : context.strip.shape[1]]
        record["strip"] = {
            "signal": context.strip.astype(np.float32),
            "labels": problem.loss.targets[samples].copy(),
            "predictions": problem.loss.expected(predict(design, x)[samples]),
        }
    return record
