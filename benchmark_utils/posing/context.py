"""What a dataset tells the metrics and the report, beside the problem and its truth."""

import dataclasses
from collections.abc import Sequence

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.problem import Problem


@dataclasses.dataclass(frozen=True)
class Context:
    """Solvers see none of it."""

    # The report's heading, in plain words.
    title: str = ""
    # The same loss on the measurements that the problem leaves out, with no penalty.
    held_out: Problem | None = None
    # A picture to show beside the restored ones.
    observed: Array | None = None
    # That of the axes' spacings, if they are lengths.
    unit: str = ""
    # A recording's samples a second, and how many of a kernel's taps read inputs from after the prediction.
    rate: float | None = None
    shift: int = 0
    # Whether a prediction needs its whole window recorded, and whether even one output's targets came in a column.
    drops_edges: bool = False
    has_output_axis: bool = False
    # The names of the inputs' columns, if they came in a data frame.
    channels: Sequence[str] = ()
    # Where `reg` was chosen on held-out data, each `reg` that was tried and its `test_score`.
    path: dict[str, list[float]] | None = None
    # The parameters that are not worth showing.
    omitted: Sequence[str] = ()
    # The first signal as a picture, to show above its labels and predictions.
    strip: Array | None = None
