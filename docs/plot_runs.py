#!/usr/bin/env python3
"""Draw the whole runs that `./run bench --json FILE` measured, by stage and beside BART. Needs Matplotlib."""

import argparse
import json
from pathlib import Path

from matplotlib import pyplot

GROUPS = {
    "reading": ("open", "read"),
    "coil maps": ("coil_maps",),
    "planning": ("plan", "open_device"),
    "solving": ("adjoint", "solve", "fill", "check"),
    "writing": ("deliver", "write"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    runs = json.loads(options.figures.read_text())["runs"][::-1]
    names = [run["name"] for run in runs]
    figure, (times, shares) = pyplot.subplots(1, 2, figsize=(11, 4.8), sharey=True, layout="constrained")

    times.plot([run["seconds"] for run in runs], names, "o", color="black", label="mrirecon")
    beside = [run for run in runs if "bart" in run]
    times.plot(
        [run["bart"]["seconds"] for run in beside], [run["name"] for run in beside], "D", color="grey", label="BART"
    )
    times.set(xscale="log", xlabel="Seconds from command to image")
    times.grid(alpha=0.3)

    left = [0.0] * len(runs)
    for group, stages in GROUPS.items():
        widths = [100 * sum(run["stages"].get(stage, 0) for stage in stages) / run["seconds"] for run in runs]
        shares.barh(names, widths, left=left, label=group)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    shares.barh(names, [max(100 - start, 0) for start in left], left=left, color="lightgrey", label="start and exit")
    shares.set(xlim=(0, 100), xlabel="Per cent of mrirecon's time")
    figure.legend(loc="outside upper center", ncols=8, frameon=False)
    figure.savefig(options.output, dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    main()
