#!/usr/bin/env python3
"""Time mrirecon and BART's pics on the same simulated scan, with the same maps.

For sense it times one CG iteration, and for cs the way to an image of equal error. A solver's time is the difference
between whole runs of two iteration counts, so that start-up and set-up cancel; for cs, mrirecon's is from its report.
Needs NumPy, and the path of a BART that you have.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

import measure


def seconds(command: list[str], folder: Path, repeats: int) -> float:
    return measure.measure([command], folder, repeats).seconds


def error(folder: Path) -> float:
    return measure.error(folder / "image.cfl", folder / "k_truth.cfl")


def compare_sense(ours: list[str], bart: list[str], folder: Path, options: argparse.Namespace) -> None:
    few, many = options.iterations
    for program, command in (
        ("mrirecon", [*ours, "--tolerance", "0", "--iterations"]),
        ("BART", [*bart, "-w1", "-l2", "-r0.01", "-i"]),
    ):
        short = seconds([*command, str(few)], folder, options.repeats)
        short_error = error(folder)
        long = seconds([*command, str(many)], folder, options.repeats)
        print(
            f"  {program:9}{1000 * (long - short) / (many - few):9.3f} ms an iteration;"
            f" with {few} iterations {short:.2f} s in all, error {short_error:.4f}"
        )


def compare_cs(ours: list[str], bart: list[str], folder: Path, options: argparse.Namespace) -> None:
    """mrirecon keeps its default lambda. BART gets the best of several for each number of iterations."""
    for limit in (["--iterations", "4"], ["--iterations", "8"], []):
        times = []
        for _ in range(options.repeats):
            seconds([*ours, "--pipeline", "cs", "--report", "report.json", *limit], folder, 1)
            report = json.loads((folder / "report.json").read_text())
            times.append(report["stage_seconds"]["solve"])
        count = report["solves"][0]["iterations"]
        print(f"  mrirecon {count:4} iterations {statistics.median(times):8.4f} s, error {error(folder):.4f}")
    bart = [*bart, "-S", "-e", "-l1"]
    seconds([*bart, "-r0.001", "-i1"], folder, 1)
    start = seconds([*bart, "-r0.001", "-i1"], folder, options.repeats)
    for count in options.iterations:
        runs = []
        for strength in options.lambdas:
            taken = seconds([*bart, f"-r{strength}", f"-i{count + 1}"], folder, 1)
            runs.append((error(folder), strength, taken - start))
        least, strength, _ = min(runs)
        taken = statistics.median(run[2] for run in runs)
        print(f"  BART     {count:4} iterations {taken:8.3f} s, error {least:.4f} at lambda {strength}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bart", required=True, type=os.path.abspath)
    parser.add_argument("--mrirecon", default="build/bin/mrirecon", type=os.path.abspath)
    parser.add_argument("--pipeline", default="sense", choices=["sense", "cs"])
    parser.add_argument("--workload", default="radial2d", choices=["radial2d", "radial3d"])
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--iterations", nargs=2, type=int, default=[10, 40], metavar=("FEW", "MANY"))
    parser.add_argument("--lambdas", nargs="+", type=float, default=[1e-5, 3e-5, 1e-4, 3e-4], help="BART's, for cs")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    ours = [options.mrirecon, "-q", "--device", options.device, "k.cfl", "--trajectory", "k_traj.cfl"]
    ours += ["--coil-maps", "k_maps.cfl", "--complex", "-o", "image.cfl"]
    bart = [options.bart, "pics", *(["-g", "--gpu-gridding"] if options.device == "cuda" else [])]
    bart += ["-d0", "-t", "k_traj", "k", "k_maps", "image"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate = [options.mrirecon, "simulate", "-q", "--workload", options.workload, "--device", options.device]
        # Flat tissues would flatter the sparse priors.
        simulate += ["--texture"] if options.pipeline == "cs" else []
        seconds([*simulate, "--write-coil-maps", "-o", "k.cfl"], folder, 1)
        print(f"{options.workload} on {options.device}, {len(os.sched_getaffinity(0))} cores")
        (compare_cs if options.pipeline == "cs" else compare_sense)(ours, bart, folder, options)


if __name__ == "__main__":
    main()
