"""Whether a scan's positions run along the axes of its frames, judged by which arrangement fits them."""

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.errors import BadInput
from benchmark_utils.operators.scan.calibration import joint_fit, patch_of
from benchmark_utils.operators.scan.probes import search
from benchmark_utils.operators.scan.recorded import Recorded

# Whether the columns are swapped, and then the sign of each.
Arrangement = tuple[bool, int, int]
_GIVEN: Arrangement = False, 1, 1
_ALL = [(swaps, row, column) for swaps in (False, True) for row in (1, -1) for column in (1, -1)]
# Steps of a fit, and the ratio of costs that is a lead. By luck, a poor probe may give one lead but rarely both.
_GLANCE, _FIT = (8, 1.03), (60, 1.12)


def check_axes(scan: Recorded, name: str) -> None:
    patch = patch_of(scan)
    squares = patch.masks() * (
        0.1 * (patch.amplitudes - patch.amplitudes.mean(axis=0)) ** 2 + 1e-4 * patch.amplitudes**2
    )
    # Fits that explain nearly all that changes between frames are equally good.
    floor = 0.5 * squares.sum()

    def cost(arrangement: Arrangement, steps: int, probe: Array = patch.design.probe) -> float:
        return floor + joint_fit(_arranged(patch.under(probe), arrangement), steps).cost

    glances = {arrangement: cost(arrangement, _GLANCE[0]) for arrangement in _ALL}
    best = min(glances, key=glances.__getitem__)
    if glances[_GIVEN] <= _GLANCE[1] * glances[best]:
        return
    swaps, row, column = best
    # Reversing both axes only turns and conjugates the object, if the same is done to the probe.
    twin = swaps, -row, -column
    # It may be the probe's phase that misleads. A flat one cannot tell twins apart.
    probes = [patch.design.probe] if twin == _GIVEN else [patch.design.probe, np.abs(patch.design.probe) + 0j]
    if min(cost(_GIVEN, _FIT[0], probe) for probe in probes) <= _FIT[1] * cost(best, _FIT[0]):
        return
    advice = ""
    if twin == _GIVEN and scan.design.spreads:
        advice = " If the positions are right, check the sign of focus, or give propagation=far."
    elif twin == _GIVEN:
        advice = " If the positions are right, the probe is defocused the wrong way: give probe[::-1, ::-1].conj()."
    elif glances[twin] <= _FIT[1] * glances[best]:
        advice = _as_good(twin)
    raise _refusal(best, name, advice)


def check_axes_with_no_probe(scan: Recorded, unexplained: float, name: str) -> None:
    """In the far field. If the best guess at the probe foretells the frames poorly, each arrangement gets its own."""
    if unexplained < 0.3:
        return
    shares = {other: search(_arranged(scan, other)).unexplained for other in _ALL[1:] if other[1] == 1}
    swaps, row, column = best = min(shares, key=shares.__getitem__)
    if shares[best] < 0.6 * min(unexplained, 1):
        raise _refusal(best, name, _as_good((swaps, -row, -column)))


def _arranged(scan: Recorded, arrangement: Arrangement) -> Recorded:
    swaps, *signs = arrangement
    return scan.at(scan.design.corners[:, :: -1 if swaps else 1] * signs)


def _as_good(twin: Arrangement) -> str:
    return f" {_written(twin)} fits as well, and turns the object half a turn and negates its phase."


def _refusal(best: Arrangement, name: str, advice: str) -> BadInput:
    swaps, row, column = best
    fault = "their axes swapped" if swaps else "both axes reversed" if row == column else "one axis reversed"
    remedy = f"Give {_written(best)}, as rows and columns along those of a frame."
    if name.endswith("/translation"):
        remedy = "Correct the translations, or the detector's basis_vectors."
        advice = advice if advice.startswith(" If") else ""
    return BadInput(f"{name}: the frames fit these positions far better with {fault}. {remedy}{advice}")


def _written(arrangement: Arrangement) -> str:
    swaps, *signs = arrangement
    return "positions" + "[:, ::-1]" * swaps + f" * {signs}" * (signs != [1, 1])
