#!/usr/bin/env python3
"""How a whole run's time and peak memory grow with ten times as many repetitions."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CASES = [
    ("cartesian", "sense", ".h5", "out.nii.gz"),
    ("epi", "grappa", ".mrd", "out/"),
    ("radial", "sense", ".h5", "out.h5"),
]


def measure(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds, and the most MiB resident."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mrirecon", type=Path)
    parser.add_argument("--repetitions", type=int, default=32, help="of the shorter series")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    program = str(options.mrirecon.resolve())
    print(f"{'scan':28}{'s':>8}{'MiB':>8}{'10x: s':>9}{'MiB':>8}{'time':>7}{'memory':>8}")
    for trajectory, pipeline, ending, output in CASES:
        results = []
        for repetitions in (options.repetitions, 10 * options.repetitions):
            with tempfile.TemporaryDirectory() as folder:
                simulate = (
                    f"simulate -q --matrix 128 --trajectory {trajectory} --repetitions {repetitions} -o s{ending}"
                )
                subprocess.run([program, *simulate.split()], cwd=folder, check=True)
                words = f"-q s{ending} --pipeline {pipeline} --device {options.device} -o {output}"
                runs = [measure([program, *words.split()], folder) for _ in range(3)]
            results.append([statistics.median(values) for values in zip(*runs, strict=True)])
        (seconds, size), (more_seconds, more_size) = results
        print(
            f"{f'{trajectory}, {pipeline}':28}{seconds:8.2f}{size:8.0f}{more_seconds:9.2f}{more_size:8.0f}"
            f"{more_seconds / seconds:7.2f}{more_size / size:8.2f}"
        )


if __name__ == "__main__":
    main()
