"""MRI reconstruction on CPUs and GPUs. This is research software, not a medical device."""

from ._core import Cancelled, Error
from ._core import version as __version__
from ._images import Image, ReconstructionWarning, Result
from ._operators import Operator, convolution, density_weights, encoding, fft, histogram, sparse_matrix
from ._reconstruct import Reconstructor, reconstruct, reconstruct_to_file

__all__ = [
    "Cancelled",
    "Error",
    "Image",
    "Operator",
    "ReconstructionWarning",
    "Reconstructor",
    "Result",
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
