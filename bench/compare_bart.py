#!/usr/bin/env python3
"""Time one CG iteration of mrirecon and of BART's pics on the same simulated scan, with the same maps.

Each figure is the difference between whole runs of two iteration counts, so that start-up and set-up cancel.
Needs NumPy, and the path of a BART that you have.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np


def seconds(command: list[str], folder: Path, repeats: int) -> float:
    """The median wall time of a command."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def error(folder: Path) -> float:
    """The relative RMS error of image.cfl against the truth, after fitting one complex scale."""
    image, truth = (np.fromfile(folder / name, np.complex64).astype(complex) for name in ("image.cfl", "k_truth.cfl"))
    fitted = image * np.vdot(image, truth) / np.vdot(image, image)
    return float(np.linalg.norm(fitted - truth) / np.linalg.norm(truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bart", required=True, type=os.path.abspath)
    parser.add_argument("--mrirecon", default="build/bin/mrirecon", type=os.path.abspath)
    parser.add_argument("--workload", default="radial2d", choices=["radial2d", "radial3d"])
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--iterations", nargs=2, type=int, default=[10, 40], metavar=("FEW", "MANY"))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    few, many = options.iterations

    ours = [options.mrirecon, "-q", "--device", options.device, "k.cfl", "--trajectory", "k_traj.cfl"]
    ours += ["--coil-maps", "k_maps.cfl", "--complex", "-o", "image.cfl", "--tolerance", "0", "--iterations"]
    bart = [options.bart, "pics", *(["-g", "--gpu-gridding"] if options.device == "cuda" else [])]
    bart += ["-d0", "-w1", "-l2", "-r0.01", "-t", "k_traj", "k", "k_maps", "image", "-i"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate = [options.mrirecon, "simulate", "-q", "--workload", options.workload, "--device", options.device]
        seconds([*simulate, "--write-coil-maps", "-o", "k.cfl"], folder, 1)
        print(f"{options.workload} on {options.device}, {len(os.sched_getaffinity(0))} cores")
        for program, command in (("mrirecon", ours), ("BART", bart)):
            short = seconds([*command, str(few)], folder, options.repeats)
            short_error = error(folder)
            long = seconds([*command, str(many)], folder, options.repeats)
            print(
                f"  {program:9}{1000 * (long - short) / (many - few):9.3f} ms an iteration;"
                f" with {few} iterations {short:.2f} s in all, error {short_error:.4f}"
            )


if __name__ == "__main__":
    main()
