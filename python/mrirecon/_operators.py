"""Operators and primitives on the caller's arrays.

Arrays are in C order. The library's first axis runs fastest, so shapes and coordinates are reversed on the way to it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import device_of, empty_beside, stream_of, view, wait_for
from ._options import Progress, settings_of

Array = TypeVar("Array")


def _shaped(name: str, array: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float32]:
    host = np.asarray(array).astype(np.float32, order="C", casting="same_kind", copy=False)
    if host.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {host.shape}")
    return host


def _points(shape: Sequence[int], trajectory: ArrayLike) -> NDArray[np.float32]:
    return np.ascontiguousarray(
        _shaped("the trajectory", trajectory, (*np.shape(trajectory)[:-1], len(shape)))[..., ::-1]
    )


@dataclass(frozen=True)
class Solution(Generic[Array]):
    """`residuals` has one for each iteration, relative to the right-hand side."""

    x: Array
    residuals: list[float]
    reached_tolerance: bool


class Operator:
    """A linear map between complex arrays, which `encoding`, `fft`, `convolution` and `sparse_matrix` make.

    An operand may have further axes in front. The result is of the operand's package and on its device, or goes to
    `out`. Arrays on the GPU are used where they are, in the order of the current stream.
    """

    def __init__(self, core: _core.Operator, input_shape: Sequence[int], output_shape: Sequence[int]) -> None:
        self._core = core
        self.input_shape: tuple[int, ...] = tuple(input_shape)
        self.output_shape: tuple[int, ...] = tuple(output_shape)
        self.device: str = core.device

    def forward(self, x: Array, *, out: Array | None = None) -> Array:
        return self._apply(self._core.forward, x, self.input_shape, out, self.output_shape)

    def adjoint(self, y: Array, *, out: Array | None = None) -> Array:
        return self._apply(self._core.adjoint, y, self.output_shape, out, self.input_shape)

    def normal(self, x: Array, *, out: Array | None = None) -> Array:
        """The adjoint after the forward map."""
        return self._apply(self._core.normal, x, self.input_shape, out, self.input_shape)

    def solve(
        self,
        data: Array,
        *,
        lambda_: float = 0,
        iterations: int | None = None,
        tolerance: float | None = None,
        progress: Progress = None,
        out: Array | None = None,
    ) -> Solution[Array]:
        """Solves normal(x) + lambda x = adjoint(data) by conjugate gradients, for one x."""
        settings = settings_of({"lambda": lambda_, "iterations": iterations, "tolerance": tolerance})
        outcomes = []

        def run(samples: object, x: object, stream: int) -> None:
            outcomes.append(self._core.solve(samples, x, settings, progress, stream))

        return Solution(self._apply(run, data, self.output_shape, out, self.input_shape), *outcomes[0])

    def _apply(
        self,
        run: Callable[[object, object, int], None],
        operand: Array,
        own: tuple[int, ...],
        out: Array | None,
        other: tuple[int, ...],
    ) -> Array:
        shape = _shape_of(operand)
        if shape[-len(own) :] != own:
            raise ValueError(f"the operand's shape must end in {own}, and is {shape}")
        wanted = shape[: -len(own)] + other
        result: Array = empty_beside(operand, wanted, "complex64") if out is None else out
        if _shape_of(result) != wanted:
            raise ValueError(f"`out` must have the shape {wanted}, not {_shape_of(result)}")
        stream = stream_of(operand, result)
        source = view(operand, "complex64", self.device, stream)
        run(source, view(result, "complex64", self.device, stream, is_output=True), stream)
        return result


def _shape_of(array: Any) -> tuple[int, ...]:
    return tuple(np.shape(array))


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
        coils = _shape_of(coil_maps)[:1]
        if _shape_of(coil_maps) != coils + shape:
            raise ValueError(f"coil_maps must have a coil axis before {shape}, and are {_shape_of(coil_maps)}")
        maps = view(coil_maps, "complex64", "cuda:0" if device == "cuda" else device, stream_of(coil_maps))
        wait_for(coil_maps)
    factors = None if weights is None else _shaped("weights", weights, samples)
    settings = settings_of({"accuracy": accuracy, "fourier": fourier, "device": device, "threads": threads})
    return Operator(_core.encoding(shape[::-1], points, maps, field, factors, settings), shape, coils + samples)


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
    shape = _shape_of(points)
    if shape[-1:] != (3,) or {len(bins), len(low), len(high)} != {3}:
        raise ValueError("the points, the bins and their ends must have three coordinates")
    if weights is not None and _shape_of(weights) != shape[:-1]:
        raise ValueError(f"weights must have the shape {shape[:-1]}, not {_shape_of(weights)}")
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
