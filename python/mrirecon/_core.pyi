from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Settings: TypeAlias = dict[str, str]
_Path: TypeAlias = str | PathLike[str]
_Progress: TypeAlias = Callable[[float], object] | None

version: str

class Error(RuntimeError): ...
class Cancelled(Error): ...

class Image:
    name: str
    units: str
    shape: list[int]
    voxel_to_lps: list[list[float]]
    def values(self) -> NDArray[Any]: ...
    def mrd_header(self, frame: int, plane: int, /) -> bytes: ...

class Result:
    images: list[Image]
    warnings: list[str]
    report: str

class Reconstructor:
    def __init__(
        self, xml: str, settings: _Settings, on_image: Callable[[Image], object], progress: _Progress, /
    ) -> None: ...
    def push(self, header: object, samples: object, trajectory: object, /) -> None: ...
    def finish(self) -> Result: ...
    def cancel(self) -> None: ...
    def warnings(self) -> list[str]: ...

class Operator:
    device: str
    def forward(self, x: object, out: object, stream: int, /) -> None: ...
    def adjoint(self, x: object, out: object, stream: int, /) -> None: ...
    def normal(self, x: object, out: object, stream: int, /) -> None: ...
    def solve(
        self, data: object, x: object, settings: _Settings, progress: _Progress, stream: int, /
    ) -> tuple[list[float], bool]: ...

def reconstruct(scan: _Path, output: _Path | None, settings: _Settings, progress: _Progress, /) -> Result: ...
def encoding(
    shape: Sequence[int], trajectory: object, maps: object, field: object, weights: object, settings: _Settings, /
) -> Operator: ...
def density_weights(shape: Sequence[int], trajectory: object, settings: _Settings, out: object, /) -> None: ...
def fft(shape: Sequence[int], settings: _Settings, /) -> Operator: ...
def convolution(shape: Sequence[int], kernel: Sequence[int], taps: object, settings: _Settings, /) -> Operator: ...
def sparse_matrix(
    columns: int, starts: object, indices: object, values: object, settings: _Settings, /
) -> Operator: ...
def count(
    bins: Sequence[int],
    low: Sequence[float],
    high: Sequence[float],
    points: object,
    counts: object,
    settings: _Settings,
    stream: int,
    /,
) -> None: ...
def weigh(
    bins: Sequence[int],
    low: Sequence[float],
    high: Sequence[float],
    points: object,
    weights: object,
    sums: object,
    settings: _Settings,
    stream: int,
    /,
) -> None: ...
