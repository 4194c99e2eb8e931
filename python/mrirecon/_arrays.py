"""NumPy, CuPy and PyTorch arrays, as the extension takes them."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

# DLPack's numbers for a GPU's own memory and for managed memory, and for the legacy default stream.
_ON_GPU = (2, 13)
_LEGACY_STREAM = 1


def _is(array: Any, package: str, kind: str) -> bool:
    return package in sys.modules and isinstance(array, getattr(sys.modules[package], kind))


def device_of(array: Any) -> str:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return "cpu"
    kind, ordinal = array.__dlpack_device__()
    return f"cuda:{ordinal}" if kind in _ON_GPU else "cpu"


def stream_of(array: Any) -> int:
    """The stream on which the caller now works with this array."""
    stream = 0
    if _is(array, "torch", "Tensor") and array.is_cuda:
        stream = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream
    elif _is(array, "cupy", "ndarray"):
        stream = sys.modules["cupy"].cuda.get_current_stream(array.device.id).ptr
    return stream or _LEGACY_STREAM


def wait_for(array: Any) -> None:
    """Returns once the caller's stream has filled the array."""
    if _is(array, "torch", "Tensor") and array.is_cuda:
        sys.modules["torch"].cuda.current_stream(array.device).synchronize()
    elif _is(array, "cupy", "ndarray"):
        sys.modules["cupy"].cuda.get_current_stream(array.device.id).synchronize()
    elif device_of(array) != "cpu":
        raise TypeError("on a GPU, the arrays that describe an operator must be CuPy's or PyTorch's")


def empty_beside(array: Any, shape: Sequence[int], dtype: str) -> Any:
    """Of the same package, on the same device."""
    if _is(array, "torch", "Tensor"):
        return array.new_empty(tuple(shape), dtype=getattr(sys.modules["torch"], dtype))
    if _is(array, "cupy", "ndarray"):
        with array.device:
            return sys.modules["cupy"].empty(tuple(shape), dtype)
    if device_of(array) != "cpu":
        raise TypeError("on a GPU, an array that is not CuPy's or PyTorch's needs `out`")
    return np.empty(shape, dtype)


def view(array: Any, dtype: str, device: str, stream: int, *, is_output: bool = False) -> Any:
    """The array's own memory. Only an input on the host is converted, if it has another type or order."""
    place = device_of(array)
    if place == "cpu":
        shares = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
        host = np.from_dlpack(array) if shares else np.asarray(array)
        if not is_output:
            return host.astype(dtype, order="C", casting="same_kind", copy=False)
        # Older versions of DLPack do not say that memory can be written, so NumPy's view of it is read-only.
        is_fit = (
            host.dtype == dtype and host.flags.c_contiguous and (shares or (host is array and host.flags.writeable))
        )
    elif place != device:
        raise ValueError(f"an array is on {place}, but the operator is on {device}; make it with device={place!r}")
    else:
        is_dense = array.is_contiguous() if _is(array, "torch", "Tensor") else True
        is_dense = array.flags.c_contiguous if _is(array, "cupy", "ndarray") else is_dense
        is_fit = is_dense and str(array.dtype).removeprefix("torch.") == dtype
    if not is_fit:
        raise TypeError(f"`out`, and any array on a GPU, must be {dtype} and contiguous in C order")
    return array if place == "cpu" else array.__dlpack__(stream=stream)
