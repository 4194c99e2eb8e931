#!/usr/bin/env python3
"""Compare mrirecon's T1 and T2 maps of a simulated scan with SciPy's least squares on the same images.

SciPy's decay has the exact mean of a Rician magnitude. Needs NumPy and SciPy.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

optimize = importlib.import_module("scipy.optimize")
special = importlib.import_module("scipy.special")

TIMES = {"t2": np.arange(1, 9) * 15.0, "t1": 50 + 70.0 * np.arange(8) ** 2}


def fit_t2(samples: Any, noise: float) -> float:
    def residuals(p: Any) -> Any:
        x = (p[0] * np.exp(-TIMES["t2"] / p[1]) / (2 * noise)) ** 2
        return noise * np.sqrt(np.pi / 2) * ((1 + 2 * x) * special.i0e(x) + 2 * x * special.i1e(x)) - abs(samples)

    start = [abs(samples[0]), 80]
    return float(optimize.least_squares(residuals, start, bounds=(0, np.inf), x_scale="jac", ftol=1e-12).x[1])


def fit_t1(samples: Any, _noise: float) -> float:
    values = (samples * np.exp(-0.5j * np.angle(np.sum(samples**2)))).real

    def residuals(p: Any) -> Any:
        return p[0] - p[1] * np.exp(-TIMES["t1"] / p[2]) - values

    return float(optimize.least_squares(residuals, [values[-1], 2 * values[-1], 900], x_scale="jac", ftol=1e-12).x[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mrirecon", default="build/bin/mrirecon", type=os.path.abspath)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def mrirecon(words: str) -> None:
            subprocess.run([options.mrirecon, *words.split(), "-q", "--device", options.device], cwd=folder, check=True)

        for kind, flags, fit in (("t2", "--decay --te", fit_t2), ("t1", "--ti", fit_t1)):
            times = ",".join(map(str, TIMES[kind]))
            mrirecon(f"simulate --matrix 64 --acceleration 1 --snr 100 {flags} {times} -o scan.h5")
            mrirecon("scan.h5 --pipeline direct --combine maps --complex -o images.cfl")
            mrirecon(f"scan.h5 --pipeline {kind} --report report.json -o map.cfl")
            noise = json.loads((folder / "report.json").read_text())["choices"]["image_noise"]
            images = np.fromfile(folder / "images.cfl", np.complex64).astype(complex).reshape(8, -1)
            ours, m0 = (np.fromfile(folder / file, np.complex64).real for file in ("map.cfl", "map_m0.cfl"))
            tissue = np.flatnonzero(m0 > 20 * noise)
            gaps = np.array([abs(ours[voxel] / fit(images[:, voxel], noise) - 1) for voxel in tissue])
            print(f"{kind}: {len(gaps)} voxels differ by {np.median(gaps):.4%} in the median, {gaps.max():.4%} at most")


if __name__ == "__main__":
    main()
