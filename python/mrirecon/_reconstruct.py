"""From a scan, in a file or in memory, to images."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._callbacks import Denoiser, Package, as_denoiser
from ._images import Image, ReconstructionWarning, Result
from ._options import Option, Progress, settings_of


def _warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, ReconstructionWarning, stacklevel=3)


def _run(
    scan: str | os.PathLike[str],
    output: str | os.PathLike[str] | None,
    regularizer: Option | Denoiser,
    arrays: Package,
    progress: Progress,
    options: dict[str, Option],
) -> Result:
    own = as_denoiser(regularizer, arrays) if callable(regularizer) else None
    options = {"regularizer": None if callable(regularizer) else regularizer, **options}
    if arrays == "cupy":
        options.setdefault("device", "cuda")
    return Result(_core.reconstruct(scan, output, settings_of(options), own, progress))


def reconstruct(
    scan: str | os.PathLike[str],
    *,
    regularizer: Option | Denoiser = None,
    arrays: Package = "numpy",
    progress: Progress = None,
    **options: Option,
) -> Result:
    """The images of a scan in any format that the command reads.

    The options are the command's flags, with underscores: `pipeline="sense"`, `coil_maps=path`, `lambda_=0.01`,
    `complex=True`, `te=[5, 10]`. `progress` gets the fraction that is done, and stops the work by raising.

    The regulariser may be a function of an image and a threshold, which `cs` then calls in each iteration, perhaps from
    another thread. `arrays` names the image's package. CuPy's and PyTorch's lie where the work is, without a copy.
    """
    result = _run(scan, None, regularizer, arrays, progress, options)
    _warn(result.warnings)
    return result


def reconstruct_to_file(
    scan: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    regularizer: Option | Denoiser = None,
    arrays: Package = "numpy",
    progress: Progress = None,
    **options: Option,
) -> Result:
    """As `reconstruct`, but to files, as the command's -o writes them. For DICOM, give a str that ends in a slash."""
    result = _run(scan, output, regularizer, arrays, progress, options)
    _warn(result.warnings)
    return result


class Reconstructor:
    """Reconstructs one scan while its acquisitions arrive.

    `on_image` gets one frame of one slice or slab as soon as it is complete, inside `push` or `finish`. The options are
    those of `reconstruct` that do not concern the scan's file, and the server's `wait`, `window`, `readouts_per_frame`
    and `pipeline="realtime"`.
    """

    def __init__(
        self,
        xml_header: str | bytes,
        on_image: Callable[[Image], object],
        *,
        progress: Progress = None,
        **options: Option,
    ) -> None:
        # The extension only borrows these two.
        self._callbacks = (lambda image: on_image(Image(image)), progress)
        xml = xml_header if isinstance(xml_header, str) else xml_header.decode(errors="replace")
        self._core = _core.Reconstructor(xml, settings_of(options), *self._callbacks)
        self._lock = threading.RLock()
        self._said: set[str] = set()

    def push(self, header: Any, samples: ArrayLike, trajectory: ArrayLike = ()) -> None:
        """Takes the bytes of an ISMRMRD AcquisitionHeader, samples [channel, sample] and a trajectory [sample, column].

        For the ismrmrd package's acquisitions these are `getHead()`, `data` and `traj`.
        """
        packed = np.frombuffer(bytes(header), np.uint8)
        values = np.ascontiguousarray(samples, np.complex64)
        points = np.ascontiguousarray(trajectory, np.float32)
        if packed.size == 340:
            # The lengths alone would let a transposed array through.
            count, channels, columns = packed.view("<u2")[[17, 19, 88]]
            for array, shape in ((values, (channels, count)), (points, (count, columns))):
                if array.size and array.ndim > 1 and array.shape != shape:
                    raise ValueError(f"the header gives an array of {shape[0]} x {shape[1]}, not {array.shape}")
        with self._lock:
            self._core.push(packed, values, points)
            _warn(self._news())

    def finish(self) -> Result:
        """Makes the images that are left."""
        with self._lock:
            result = Result(self._core.finish())
            _warn(self._news())
        return result

    def cancel(self) -> None:
        """From any thread, or a callback: the work in hand, or else the next call, raises `Cancelled`."""
        self._core.cancel()

    def _news(self) -> list[str]:
        news = [text for text in self._core.warnings() if text not in self._said]
        self._said.update(news)
        return news
