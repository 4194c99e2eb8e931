"""MRI reconstruction on CPUs and GPUs. This is research software, not a medical device."""

# Under conda this loads the newer C++ runtime that its packages need, before the extension can load the system's.
import numpy  # noqa: F401

from ._core import Cancelled, Error
from ._core import version as __version__
from ._images import Image, ReconstructionWarning, Result
from ._operators import Operator, Solution, convolution, density_weights, encoding, fft, histogram, sparse_matrix
from ._reconstruct import Reconstructor, reconstruct, reconstruct_to_file

__all__ = [
    "Cancelled",
    "Error",
    "Image",
    "Operator",
    "ReconstructionWarning",
    "Reconstructor",
    "Result",
    "Solution",
    "__version__",
    "convolution",
    "density_weights",
    "encoding",
    "fft",
    "histogram",
    "reconstruct",
    "reconstruct_to_file",
    "sparse_matrix",
]
