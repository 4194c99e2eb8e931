#!/usr/bin/env python3
"""Time whole runs with the selector's choices beside runs with each device, and the other Toeplitz variant, forced.

Run `mrirecon tune` first to judge the tuned selector. A forced run is given up once it has clearly lost.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

# The matrix, the coils and the spokes.
SCANS = [("64", 8, 48), ("128", 16, 96), ("256", 32, 128), ("512", 32, 256)]
SCANS += [("64x64x64", 4, 1024), ("128x128x128", 4, 4096), ("256x256x256", 2, 4096)]
CHOICES = {
    "auto": [],
    "cpu": ["--device", "cpu"],
    "cuda": ["--device", "cuda"],
    "cpu fft": ["--device", "cpu", "--variant", "toeplitz=fft"],
    "cuda fft": ["--device", "cuda", "--variant", "toeplitz=fft"],
}


def seconds(command: list[str], folder: Path, patience: float | None) -> float:
    """Infinite for a run that fails, as a GPU's does where there is none, or that outlasts `patience`."""
    start = time.perf_counter()
    try:
        subprocess.run(command, cwd=folder, check=True, stderr=subprocess.PIPE, timeout=patience)
    except subprocess.SubprocessError:
        return float("inf")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mrirecon", default="build/bin/mrirecon", type=os.path.abspath)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{'matrix':12}{'picked':8}", *(f"{name:>9}" for name in CHOICES), " auto over best")
    for matrix, coils, spokes in SCANS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            simulate = f"simulate -q --trajectory radial --matrix {matrix} --coils {coils} --readouts {spokes} -o s.h5"
            subprocess.run([options.mrirecon, *simulate.split()], cwd=folder, check=True)
            times: dict[str, list[float]] = {choice: [] for choice in CHOICES}
            for _ in range(options.repeats):
                for choice, words in CHOICES.items():
                    command = [options.mrirecon, "s.h5", "-o", "out.nii", "--report", f"{choice}.json", *words]
                    if float("inf") not in times[choice]:
                        times[choice].append(seconds(command, folder, 1 + 1.2 * times["auto"][0] if words else None))
            medians = {choice: statistics.median(values) for choice, values in times.items()}
            picked = json.loads((folder / "auto.json").read_text())["device"]
            ratio = medians["auto"] / min(value for choice, value in medians.items() if choice != "auto")
            print(
                f"{matrix:12}{picked:8}", *(f"{value:9.3f}" for value in medians.values()), f"{ratio:9.2f}", flush=True
            )


if __name__ == "__main__":
    main()
