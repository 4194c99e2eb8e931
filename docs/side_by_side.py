#!/usr/bin/env python3
"""Draw the middle slice of the truth and of some reconstructions, with their errors. Needs nibabel and Matplotlib."""

import argparse
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from matplotlib import pyplot


def load(path: Path) -> Any:
    image: Any = nibabel.load(path)
    return image.get_fdata()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    truth = load(options.truth)
    volumes = {"truth": truth}
    for path in options.images:
        image = load(path)
        volumes[f"{path.stem}: error {np.linalg.norm(image - truth) / np.linalg.norm(truth):.1%}"] = image
    figure, panels = pyplot.subplots(1, len(volumes), figsize=(2.4 * len(volumes), 2.7), layout="constrained")
    for panel, (title, volume) in zip(panels, volumes.items(), strict=True):
        panel.imshow(volume[:, :, volume.shape[2] // 2].T, cmap="gray", vmin=0, vmax=truth.max())
        panel.set_title(title)
        panel.axis("off")
    figure.savefig(options.output, dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    main()
