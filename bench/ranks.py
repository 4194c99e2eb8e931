#!/usr/bin/env python3
"""How much sooner single-threaded ranks finish a field-corrected spiral series than one does."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mrirecon", type=Path)
    parser.add_argument("--ranks", type=int, nargs="+", default=[8], help="each needs a core")
    parser.add_argument("--matrix", type=int, default=64)
    parser.add_argument("--repetitions", type=int, default=128, help="of 8 slices")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    program = str(options.mrirecon.resolve())
    simulate = "simulate -q --trajectory spiral --coils 12 --off-resonance 100 --slices 8 -o scan.h5"
    words = "-q scan.h5 --field-map scan_field.nii.gz --device cpu --threads 1 -o image.nii"
    with tempfile.TemporaryDirectory() as folder:
        sizes = [f"--matrix={options.matrix}", f"--repetitions={options.repetitions}"]
        subprocess.run([program, *simulate.split(), *sizes], cwd=folder, check=True)

        def measure(launcher: list[str]) -> float:
            seconds = []
            for _ in range(options.runs):
                start = time.perf_counter()
                subprocess.run([*launcher, program, *words.split()], cwd=folder, check=True)
                seconds.append(time.perf_counter() - start)
            return statistics.median(seconds)

        alone = measure([])
        print(f"{'ranks':>5}{'s':>8}{'speed-up':>10}\n{1:5}{alone:8.2f}", flush=True)
        for ranks in options.ranks:
            together = measure(
                ["mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "--bind-to", "none", "-n", str(ranks)]
            )
            print(f"{ranks:5}{together:8.2f}{alone / together:10.2f}", flush=True)


if __name__ == "__main__":
    main()
