"""MRI reconstruction on CPUs and GPUs. This is research software, not a medical device."""

# Under conda this loads the newer C++ runtime that its packages need, before the extension can load the system's.
import numpy  # noqa: F401

from ._algebra import Operator, Solution, stack
from ._core import Cancelled, Error
from ._core import version as __version__
from ._images import Image, ReconstructionWarning, Result
from ._operators import (
    coil_maps,
    convolution,
    density_weights,
    diagonal,
    encoding,
    fft,
    function_operator,
    histogram,
    identity,
    sparse_matrix,
)
from ._reconstruct import Reconstructor, reconstruct, reconstruct_to_file
from ._scan import Batch, Scan
from ._scan import open as open

# `open` is left out, so that importing everything does not hide Python's own.
__all__ = [
    "Batch",
    "Cancelled",
    "Error",
    "Image",
    "Operator",
    "ReconstructionWarning",
    "Reconstructor",
    "Result",
    "Scan",
    "Solution",
    "__version__",
    "coil_maps",
    "convolution",
    "density_weights",
    "diagonal",
    "encoding",
    "fft",
    "function_operator",
    "histogram",
    "identity",
    "reconstruct",
    "reconstruct_to_file",
    "sparse_matrix",
    "stack",
]
