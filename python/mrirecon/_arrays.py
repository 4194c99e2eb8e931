"""NumPy, CuPy and PyTorch arrays, as the extension takes them."""

import sys
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

# DLPack's numbers for a GPU's own memory and for managed memory, and for the legacy default stream.
_ON_GPU = (2, 13)
_LEGACY_STREAM = 1


def _is(array: Any, package: str, kind: str) -> bool:
    return package in sys.modules and isinstance(array, getattr(sys.modules[package], kind))


def shape_of(array: Any) -> tuple[int, ...]:
    return tuple(np.shape(array))


def package_of(array: Any) -> Literal["numpy", "cupy", "torch"]:
    return "torch" if _is(array, "torch", "Tensor") else "cupy" if _is(array, "cupy", "ndarray") else "numpy"


def needs_gradient(array: Any) -> bool:
    return bool(_is(array, "torch", "Tensor") and array.requires_grad)


def to_host(array: Any) -> Any:
    if package_of(array) == "torch":
        return np.from_dlpack(array.detach().resolve_conj().cpu())
    return array.get() if package_of(array) == "cupy" else np.asarray(array)


def device_of(array: Any) -> str:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return "cpu"
    kind, ordinal = array.__dlpack_device__()
    return f"cuda:{ordinal}" if kind in _ON_GPU else "cpu"


def _current_stream(array: Any) -> tuple[Any, int]:
    """That of a GPU array's package, and its address."""
    if _is(array, "torch", "Tensor"):
        stream = sys.modules["torch"].cuda.current_stream(array.device)
        return stream, stream.cuda_stream
    if _is(array, "cupy", "ndarray"):
        stream = sys.modules["cupy"].cuda.get_current_stream(array.device.id)
        return stream, stream.ptr
    raise TypeError("an array on a GPU must be CuPy's or PyTorch's, whose stream is known; use their from_dlpack")


def stream_of(*arrays: Any) -> int:
    """The stream on which the caller now works with these arrays."""
    streams = {_current_stream(array)[1] for array in arrays if device_of(array) != "cpu"}
    if len(streams) > 1:
        raise ValueError("the arrays' packages have different current streams")
    return max(streams, default=0) or _LEGACY_STREAM


def wait_for(array: Any) -> None:
    """Returns once the caller's stream has filled the array."""
    if device_of(array) != "cpu":
        with _on_its_gpu(array):
            _current_stream(array)[0].synchronize()


def _on_its_gpu(array: Any) -> Any:
    return sys.modules["torch"].cuda.device(array.device) if _is(array, "torch", "Tensor") else array.device


def empty_beside(array: Any, shape: Sequence[int], dtype: str) -> Any:
    """Of the same package and on the same device, or else NumPy's."""
    if _is(array, "torch", "Tensor"):
        return array.new_empty(tuple(shape), dtype=getattr(sys.modules["torch"], dtype))
    if _is(array, "cupy", "ndarray"):
        with array.device:
            return sys.modules["cupy"].empty(tuple(shape), dtype)
    return np.empty(shape, dtype)


def view(array: Any, dtype: str, device: str, stream: int, *, is_output: bool = False) -> Any:
    """The array's own memory. Only an input on the host is converted, if it has another type or order."""
    unfit = f"`out`, and any array on a GPU, must be {dtype} and contiguous in C order"
    place = device_of(array)
    if not is_output and package_of(array) == "torch":
        array = array.resolve_conj()
    if place == "cpu":
        shares = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
        host = np.from_dlpack(array) if shares else np.asarray(array)
        if not is_output:
            return host.astype(dtype, order="C", casting="same_kind", copy=False)
        # Older versions of DLPack do not say that memory can be written, so NumPy's view of it is read-only.
        if not (
            host.dtype == dtype and host.flags.c_contiguous and (shares or (host is array and host.flags.writeable))
        ):
            raise TypeError(unfit)
        return array
    if place != device:
        raise ValueError(f"an array is on {place}, but the operator is on {device}; make it with device={place!r}")
    is_dense = array.is_contiguous() if _is(array, "torch", "Tensor") else array.flags.c_contiguous
    if not is_dense or str(array.dtype).removeprefix("torch.") != dtype:
        raise TypeError(unfit)
    with _on_its_gpu(array):
        return array.__dlpack__(stream=stream)
