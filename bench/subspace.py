#!/usr/bin/env python3
"""Time a subspace workload, beside BART if its path is given, and then fingerprinting from the raw file to its maps."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import nibabel
import numpy as np
from measure import Usage, measure
from numpy.typing import NDArray

FEW, MANY = 10, 30


def stages(usage: Usage) -> dict[str, float]:
    return {name: round(seconds, 2) for name, seconds in usage.report["stage_seconds"].items() if seconds >= 0.005}


def time_iterations(options: argparse.Namespace, folder: Path) -> None:
    on_gpu = options.device == "cuda"
    words = "-q k.cfl --trajectory k_traj.cfl --coil-maps k_maps.cfl --basis k_basis.cfl --frames 0 --tolerance 0"
    ours = [options.mrirecon, *words.split(), "--device", options.device, "--report", "report.json", "-o", "image.cfl"]
    usage = measure([[*ours, "--iterations", str(MANY)]], folder, options.repeats, on_gpu)
    each_ms = 1000 * usage.report["stage_seconds"]["solve"] / MANY
    print(f"mrirecon: {each_ms:.3f} ms an iteration, GPU {usage.gpu_bytes / 1e9:.1f} GB")
    print(f"          {usage.seconds:.2f} s for {MANY} with the maps given; {stages(usage)}")
    if not options.bart:
        return
    flags = (["-g", "--gpu-gridding"] if on_gpu else []) + (["-U"] if options.workload == "subspace3d" else [])
    pics = [options.bart, "pics", "-d0", *flags, "-w1", "-l2", "-r0.01", "-B", "k_basis", "-t", "k_traj"]
    few, many = (
        measure([[*pics, f"-i{n}", "k", "k_maps", "theirs"]], folder, options.repeats).seconds for n in (FEW, MANY)
    )
    print(f"BART:     {1000 * (many - few) / (MANY - FEW):.3f} ms an iteration, {many:.2f} s for {MANY}")


def time_fingerprinting(options: argparse.Namespace, folder: Path) -> None:
    words = f"-q k.h5 --pipeline mrf --device {options.device} --report report.json -o maps.nii"
    usage = measure([[options.mrirecon, *words.split()]], folder, options.repeats)
    print(f"mrf: {usage.seconds:.2f} s, {usage.report['solves'][0]['iterations']} iterations; {stages(usage)}")

    def load(name: str) -> NDArray[np.float64]:
        return np.asarray(nibabel.Nifti1Image.load(folder / name).dataobj).squeeze()

    # A voxel that mixes tissues has no true time.
    for found, truth in ((load("maps.nii"), load("k_t1.nii.gz")), (load("maps_t2.nii"), load("k_t2.nii.gz"))):
        medians = {time: np.median(found[truth == time]) for time in np.unique(truth[truth > 0])}
        print(", ".join(f"{time:.0f} ms: {median / time - 1:+.1%}" for time, median in medians.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mrirecon", type=os.path.abspath)
    parser.add_argument("--bart", type=os.path.abspath)
    parser.add_argument("--workload", default="subspace2d", choices=["subspace2d", "subspace3d"])
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for scan, time in (("--write-coil-maps -o k.cfl", time_iterations), ("-o k.h5", time_fingerprinting)):
        with tempfile.TemporaryDirectory() as name:
            words = f"simulate -q --workload {options.workload} --device {options.device} {scan}"
            subprocess.run([options.mrirecon, *words.split()], cwd=name, check=True)
            time(options, Path(name))


if __name__ == "__main__":
    main()
