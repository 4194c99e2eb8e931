"""Operators and primitives on the caller's arrays.

Arrays are in C order. The library's first axis runs fastest, so shapes and coordinates are reversed on the way to it.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._algebra import Array, Operator
from ._arrays import device_of, empty_beside, shape_of, stream_of, view, wait_for
from ._callbacks import Package, as_map
from ._options import settings_of


def _shaped(name: str, array: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float32]:
    host = np.asarray(array).astype(np.float32, order="C", casting="same_kind", copy=False)
    if host.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {host.shape}")
    return host


def _points(shape: Sequence[int], trajectory: ArrayLike) -> NDArray[np.float32]:
    return np.ascontiguousarray(
        _shaped("the trajectory", trajectory, (*np.shape(trajectory)[:-1], len(shape)))[..., ::-1]
    )


def _description(array: Any, device: str) -> Any:
    """The memory of an array that describes an operator, once it is complete."""
    memory = view(array, "complex64", "cuda:0" if device == "cuda" else device, stream_of(array))
    wait_for(array)
    return memory


def encoding(
    shape: Sequence[int],
    trajectory: ArrayLike,
    *,
    coil_maps: Any = None,
    field_hz: ArrayLike | None = None,
    times_s: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    accuracy: float | None = None,
    fourier: Literal["toeplitz", "nufft", "sparse", "exact"] | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> Operator:
    """From an image to its samples: d[c, m] = sum over n of S[c, n] x[n] exp(-2 pi i (k[m].(n - N // 2) + f[n] t[m])).

    The trajectory k is [..., axis] in cycles per voxel, with a column for each axis of the image. The samples take its
    leading axes, after one for the coil if there are maps [coil, *shape]. The times and the weights W have those
    leading axes too. With weights the adjoint is A^H W. Only the maps may be on a GPU, which then is the default.
    """
    shape = tuple(shape)
    points = _points(shape, trajectory)
    samples = points.shape[:-1]
    if (field_hz is None) != (times_s is None):
        raise ValueError("field_hz and times_s go together")
    field = None
    if field_hz is not None and times_s is not None:
        field = (_shaped("field_hz", field_hz, shape), _shaped("times_s", times_s, samples))
    device = device or device_of(coil_maps)
    coils: tuple[int, ...] = ()
    maps = None
    if coil_maps is not None:
        coils = shape_of(coil_maps)[:1]
        if shape_of(coil_maps) != coils + shape:
            raise ValueError(f"coil_maps must have a coil axis before {shape}, and are {shape_of(coil_maps)}")
        maps = _description(coil_maps, device)
    factors = None if weights is None else _shaped("weights", weights, samples)
    settings = settings_of({"accuracy": accuracy, "fourier": fourier, "device": device, "threads": threads})
    core = _core.encoding(shape[::-1], points, maps, field, factors, settings)
    return Operator(core, shape, coils + samples, has_weights=weights is not None)


def density_weights(
    shape: Sequence[int], trajectory: ArrayLike, *, device: str | None = None, threads: int | None = None
) -> NDArray[np.float32]:
    """The share of k-space that each sample stands for. With these weights the adjoint is a gridding reconstruction."""
    points = _points(shape, trajectory)
    weights = np.empty(points.shape[:-1], np.float32)
    _core.density_weights(shape[::-1], points, settings_of({"device": device, "threads": threads}), weights)
    return weights


def fft(shape: Sequence[int], *, device: str | None = None, threads: int | None = None) -> Operator:
    """As numpy.fft.fftn. The adjoint is not normalised."""
    return Operator(_core.fft(shape[::-1], settings_of({"device": device, "threads": threads})), shape, shape)


def convolution(
    shape: Sequence[int], kernel: ArrayLike, *, device: str | None = None, threads: int | None = None
) -> Operator:
    """out[n] = sum over j of kernel[j] x[n + K // 2 - j], with zeros outside."""
    taps = np.ascontiguousarray(kernel, np.complex64)
    settings = settings_of({"device": device, "threads": threads})
    return Operator(_core.convolution(shape[::-1], taps.shape[::-1], taps, settings), shape, shape)


def sparse_matrix(matrix: Any, *, device: str | None = None, threads: int | None = None) -> Operator:
    """The product with a real sparse matrix of SciPy's."""
    rows = matrix.tocsr()
    if max(rows.nnz, *rows.shape) >= 2**31:
        raise ValueError("a sparse matrix must have fewer than 2^31 rows, columns and entries")
    starts, indices = (np.ascontiguousarray(array, np.int32) for array in (rows.indptr, rows.indices))
    values = _shaped("the values", rows.data, indices.shape)
    settings = settings_of({"device": device, "threads": threads})
    return Operator(
        _core.sparse_matrix(rows.shape[1], starts, indices, values, settings), rows.shape[1:], rows.shape[:1]
    )


def identity(shape: Sequence[int], *, device: str | None = None, threads: int | None = None) -> Operator:
    return Operator(_core.identity(shape[::-1], settings_of({"device": device, "threads": threads})), shape, shape)


def diagonal(factors: Any, *, device: str | None = None, threads: int | None = None) -> Operator:
    """Multiplies each element by its own factor. They are copied, and if they are on a GPU that is the default."""
    shape, device = shape_of(factors), device or device_of(factors)
    settings = settings_of({"device": device, "threads": threads})
    return Operator(_core.diagonal(shape[::-1], _description(factors, device), settings), shape, shape)


def coil_maps(maps: Any, *, device: str | None = None, threads: int | None = None) -> Operator:
    """From an image to that image times each of the maps [coil, *shape]. They are taken as `diagonal`'s factors are."""
    shape, device = shape_of(maps), device or device_of(maps)
    settings = settings_of({"device": device, "threads": threads})
    return Operator(_core.coil_maps(shape[:0:-1], _description(maps, device), settings), shape[1:], shape)


def function_operator(
    input_shape: Sequence[int],
    output_shape: Sequence[int],
    forward: Callable[[Any], Any],
    adjoint: Callable[[Any], Any],
    *,
    arrays: Package = "numpy",
    device: str | None = None,
    threads: int | None = None,
) -> Operator:
    """Your own linear map, and its adjoint. Each takes one operand, which it must neither change nor keep.

    `arrays` names the package of that operand. CuPy's and PyTorch's lie on the operator's device, and NumPy's are
    copied from there.
    """
    maps = as_map(forward, input_shape, output_shape, arrays), as_map(adjoint, output_shape, input_shape, arrays)
    settings = settings_of({"device": device or ("cuda" if arrays == "cupy" else "cpu"), "threads": threads})
    core = _core.function_operator(input_shape[::-1], output_shape[::-1], *maps, settings)
    return Operator(core, input_shape, output_shape, borrowed=maps)


def histogram(
    points: Array,
    bins: Sequence[int],
    low: Sequence[float],
    high: Sequence[float],
    *,
    weights: Array | None = None,
    threads: int | None = None,
) -> Array:
    """Counts points [..., 3] in equal bins between `low` and `high`, on the device that has them.

    The result has an axis for each column, and is int32, or with weights their float64 sums.
    """
    shape = shape_of(points)
    if shape[-1:] != (3,) or {len(bins), len(low), len(high)} != {3}:
        raise ValueError("the points, the bins and their ends must have three coordinates")
    if weights is not None and shape_of(weights) != shape[:-1]:
        raise ValueError(f"weights must have the shape {shape[:-1]}, not {shape_of(weights)}")
    device, stream = device_of(points), stream_of(points, weights)
    dtype = "int32" if weights is None else "float64"
    result = empty_beside(points, bins[::-1], dtype)
    settings = settings_of({"device": device, "threads": threads})
    source = view(points, "float32", device, stream)
    target = view(result, dtype, device, stream, is_output=True)
    if weights is None:
        _core.count(bins, low, high, source, target, settings, stream)
    else:
        _core.weigh(bins, low, high, source, view(weights, "float32", device, stream), target, settings, stream)
    turned: Array = result.swapaxes(0, 2)
    return turned
