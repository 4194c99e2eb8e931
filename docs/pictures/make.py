#!/usr/bin/env python3
"""Make the manual's pictures again, from simulated scans. Needs nibabel, Matplotlib and Chromium."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from matplotlib import pyplot

HERE = Path(__file__).absolute().parent

#: For each picture: how its scan is simulated, and the title and the options of each panel.
PICTURES = {
    "mirrored": ("--texture", {"--k-sign 1": "--k-sign 1", "default": ""}),
    "ghosted": (
        "--texture --trajectory epi --matrix 96 --acceleration 1",
        {"--ghosts none": "--ghosts none", "default": ""},
    ),
    "aliased": (
        "--texture --acceleration 3 --calibration 12",
        {"--pipeline direct": "--pipeline direct", "default": ""},
    ),
    "blurred": (
        "--texture --trajectory spiral --acceleration 1 --readouts 8 --off-resonance 150",
        {"default": "", "--field-map": "--field-map scan_field.nii.gz"},
    ),
    "noisy": (
        "--texture --acceleration 3 --snr 30",
        {"--lambda 0": "--lambda 0", "default": "", "--pipeline cs": "--pipeline cs"},
    ),
    "shaded": ("--texture --acceleration 1", {"--virtual-coils 1": "--virtual-coils 1", "default": ""}),
    "prior": (
        "--workload exact3d --write-prior",
        {"gridding": "--pipeline direct", "CG": "--regularizer l2", "CG with a prior": "--prior scan_prior.nii.gz"},
    ),
}


def run(program: str, words: str) -> None:
    subprocess.run([program, *words.split(), "-q"], check=True)


def load(name: str) -> Any:
    return np.asarray(nibabel.load(name).dataobj).squeeze()


def draw(program: str, name: str) -> None:
    scan, panels = PICTURES[name]
    run(program, f"simulate {scan} -o scan.h5")
    truth = load("scan_truth.nii.gz")
    figure, axes = pyplot.subplots(1, len(panels), figsize=(2.6 * len(panels), 2.9), layout="constrained")
    for panel, (title, options) in zip(axes, panels.items(), strict=True):
        run(program, f"scan.h5 {options} -o image.nii.gz")
        image = load("image.nii.gz")
        if name == "prior":
            title += f": error {np.linalg.norm(image - truth) / np.linalg.norm(truth):.1%}"
            image = image[:, :, image.shape[2] // 2]
        panel.imshow(image.T, cmap="gray", vmin=0, vmax=truth.max())
        panel.set_title(title)
        panel.axis("off")
    figure.savefig(HERE / f"{name}.png", dpi=90, metadata={"Software": None})


def draw_walk_through(program: str) -> None:
    run(program, "simulate --texture --slices 20 --coils 12 --acceleration 3 -o scan.h5")
    run(program, "scan.h5 -o image.nii.gz --report run.html")
    run(program, "compare image.nii.gz scan_truth.nii.gz -o difference.png")
    shutil.copy("difference.png", HERE)
    flags = "--headless --no-sandbox --hide-scrollbars --window-size=1320,1180 --force-device-scale-factor=0.7"
    subprocess.run(["chromium", *flags.split(), f"--screenshot={HERE / 'report.png'}", "run.html"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mrirecon", type=os.path.abspath)
    program = parser.parse_args().mrirecon
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in PICTURES:
            draw(program, name)
        draw_walk_through(program)


if __name__ == "__main__":
    main()
