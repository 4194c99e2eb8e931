"""The caller's functions, as the extension calls them: with flat views of its own arrays."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, get_args

from ._arrays import package_of, shape_of

Package = Literal["numpy", "cupy", "torch"]
#: It gets an image and a threshold, and returns an image.
Denoiser: TypeAlias = Callable[[Any, float], Any]
Callback: TypeAlias = tuple[Callable[..., None], str]


def _checked(package: str) -> str:
    if package not in get_args(Package):
        raise ValueError(f"arrays must be one of {', '.join(get_args(Package))}")
    return package


def _store(result: Any, out: Any, shape: Sequence[int]) -> None:
    if shape_of(result) != tuple(shape):
        raise ValueError(f"the function must return the shape {tuple(shape)}, not {shape_of(result)}")
    out.reshape(tuple(shape))[...] = result.detach() if package_of(result) == "torch" else result


def as_map(function: Callable[[Any], Any], takes: Sequence[int], gives: Sequence[int], package: str) -> Callback:
    def call(operand: Any, out: Any, _shape: list[int]) -> None:
        _store(function(operand.reshape(tuple(takes))), out, gives)

    return call, _checked(package)


def as_denoiser(function: Denoiser, package: str) -> Callback:
    def call(image: Any, out: Any, extents: list[int], threshold: float) -> None:
        shape = tuple(extent for extent in reversed(extents) if extent > 1)
        _store(function(image.reshape(shape), threshold), out, shape)

    return call, _checked(package)
