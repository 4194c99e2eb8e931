"""What a reconstruction returns."""

import json
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core

Counter = Literal["slice", "contrast", "phase", "repetition", "set"]


def number_of(which: Counter) -> int:
    """The place of a counter in the library's list, and in an ISMRMRD ImageHeader."""
    if which not in get_args(Counter):
        raise ValueError(f"a counter is one of {', '.join(get_args(Counter))}")
    return get_args(Counter).index(which)


def affine_of(voxel_to_lps: list[list[float]]) -> NDArray[np.float64]:
    affine = np.array(voxel_to_lps)
    affine[:2] *= -1
    return affine


class ReconstructionWarning(UserWarning):
    """A reason to doubt the images."""


class Image:
    """Frames of one volume, with its place in the patient.

    `data` is float32 or complex64, read-only, with the axes read, phase, slice and frame. `affine` takes the first
    three to RAS millimetres, as a NIfTI's does. `name` is empty for a pipeline's main image, or a word such as "m0".
    `units` is "ms", "Hz", "1" for a ratio, or empty for the scan's own.
    """

    def __init__(self, image: _core.Image) -> None:
        planes, frames = image.shape[2:]
        self._headers = [[image.mrd_header(frame, plane) for plane in range(planes)] for frame in range(frames)]
        self.data: NDArray[Any] = image.values().reshape(image.shape, order="F")
        self.affine: NDArray[np.float64] = affine_of(image.voxel_to_lps)
        self.name: str = image.name
        self.units: str = image.units

    def counter(self, which: Counter, frame: int = 0, plane: int = 0) -> int:
        """Of the acquisitions behind one frame, at one index along the slice axis."""
        return int(np.frombuffer(self.mrd_header(frame, plane), "<u2", 5, 98)[number_of(which)])

    def mrd_header(self, frame: int = 0, plane: int = 0) -> bytes:
        """The ISMRMRD ImageHeader of the slice or slab there."""
        return self._headers[frame][plane]

    def __repr__(self) -> str:
        return f"<mrirecon.Image {self.name or 'main'}: {self.data.dtype} {self.data.shape}>"


class Result:
    """What a finished reconstruction has to show.

    `images` has the main image first, and is empty where they went to files or to a callback. `report` is what the
    command's --report writes.
    """

    def __init__(self, result: _core.Result) -> None:
        self.images: list[Image] = [Image(image) for image in result.images]
        self.warnings: list[str] = result.warnings
        self.report: dict[str, Any] = json.loads(result.report)

    def image(self, name: str = "") -> Image:
        """The one image of that name. It raises if the slices form several."""
        found = [image for image in self.images if image.name == name]
        if len(found) != 1:
            raise _core.Error(f"{len(found)} images are named {name!r}; choose among .images, which is {self.images}")
        return found[0]

    @property
    def data(self) -> NDArray[Any]:
        """That of the main image."""
        return self.image().data

    @property
    def affine(self) -> NDArray[np.float64]:
        """That of the main image."""
        return self.image().affine
