"""How near `reg=None` comes to the weight that brings the answer closest to the truth.

python -m scripts.default_weight [kernels] [pictures] [matrices] [scans] [stacks]
"""

import collections
import importlib
import sys

import numpy as np

from scripts.default_weight.case import errors
from scripts.measure import print_header, print_row

KINDS = ("kernels", "pictures", "matrices", "scans", "stacks")


def main(kinds: list[str]) -> None:
    ratios = collections.defaultdict(list)
    for kind in kinds:
        for case in importlib.import_module(f"scripts.default_weight.{kind}").cases():
            error, least, factor = errors(case)
            print(f"{case.group}, {case.name}: {error:.3g}; {least:.3g} at {factor:.2g} times reg", file=sys.stderr)
            ratios[case.group].append(error / least)
    print_header("Problems", "Count", "Median", "Mean", "Worst")
    for group, found in ratios.items():
        decibels = 20 * np.log10(found)
        summary = np.median(decibels), decibels.mean(), max(decibels)
        print_row(group, len(found), *(f"{10 ** (db / 20):.2f}× ({db:.2f} dB)" for db in summary))


if __name__ == "__main__":
    main(sys.argv[1:] or list(KINDS))
