"""A scan as arrays and operators, for a method of the caller's own."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._algebra import Operator
from ._arrays import to_host
from ._images import Counter, ReconstructionWarning, Result, affine_of, number_of
from ._options import Option, settings_of


class Batch:
    """One image's data as `sense` would solve them: corrected, averaged, whitened and compressed.

    `shape` is that of the image in C order: (phase, read), with the partitions or the simultaneous slices in front. It
    includes any oversampling. `affine` takes (read, phase, partition) to RAS millimetres. The arrays are read-only:
    `kspace` [coil, sample], which times `scale` is in the scan's units; `trajectory` [sample, axis] in cycles per
    voxel; density `weights` [sample]; and `coil_maps` [coil, *shape]. `encoding` takes the image to `kspace`, with
    those weights and any field map. `noise_variance` is that of a sample of `kspace`.
    """

    def __init__(self, core: _core.Batch) -> None:
        self._core = core
        read, phase, partitions, *slices = core.shape
        spatial = (partitions, phase, read) if partitions > 1 else (phase, read)
        self.shape: tuple[int, ...] = (*slices, *spatial)
        self.affine: NDArray[np.float64] = affine_of(core.voxel_to_lps)
        self.kspace: NDArray[np.complex64] = core.kspace().reshape(core.channels, -1)
        self.scale: float = core.scale
        self.trajectory: NDArray[np.float32] = core.trajectory().reshape(-1, 3)[:, len(spatial) - 1 :: -1]
        self.weights: NDArray[np.float32] = core.weights()
        self.noise_variance: float = core.noise_variance
        self.coil_maps: NDArray[np.complex64] = core.coil_maps().reshape(core.channels, *self.shape)
        self.encoding: Operator = Operator(core.encoding(), self.shape, self.kspace.shape, has_weights=True)

    def counter(self, which: Counter) -> int:
        return self._core.counter(number_of(which))


#: An image for each batch, on the scale of its `kspace`, or a function that makes one from a batch.
Method: TypeAlias = Sequence[Any] | Callable[[Batch], Any]


class Scan:
    """A sequence of batches, which are read when they are asked for, and fastest in order."""

    def __init__(self, core: _core.Scan) -> None:
        self._core = core
        self._said: set[str] = set()
        self._shape: tuple[int, ...] | None = None

    def __len__(self) -> int:
        return self._core.size()

    def __getitem__(self, number: int) -> Batch:
        batch = Batch(self._core.batch(range(len(self))[number]))
        self._shape = batch.shape
        self._warn()
        return batch

    def __iter__(self) -> Iterator[Batch]:
        return (self[number] for number in range(len(self)))

    def images(self, method: Method) -> Result:
        """Crops each batch's image, brings it to the scan's units and places it in the patient."""
        return self._place(None, method)

    def write(self, output: str | os.PathLike[str], method: Method) -> Result:
        """The same to files, in any format of the command's -o. For DICOM, give a str that ends in a slash."""
        return self._place(output, method)

    def _place(self, output: str | os.PathLike[str] | None, method: Method) -> Result:
        if not callable(method) and len(method) != len(self):
            raise ValueError(f"the scan has {len(self)} batches, and there are {len(method)} images")

        def fill(number: int, out: NDArray[Any]) -> None:
            image = to_host(method(self[number]) if callable(method) else method[number])
            shape = self._shape or self[number].shape
            if image.shape != shape:
                raise ValueError(f"an image must have its batch's shape {shape}, not {image.shape}")
            out[:] = image.ravel()

        result = Result(self._core.place(output, fill))
        self._warn()
        return result

    def _warn(self) -> None:
        for text in self._core.warnings():
            if text not in self._said:
                self._said.add(text)
                warnings.warn(text, ReconstructionWarning, stacklevel=3)


def open(scan: str | os.PathLike[str], **options: Option) -> Scan:
    """A scan in any format that the command reads.

    The options are those of `reconstruct` that concern reading, calibration and the output, such as `virtual_coils`,
    `field_map` and `complex`. `device` is where the batches' operators work, and is "cpu" by default.
    """
    return Scan(_core.Scan.open(scan, settings_of(options)))
