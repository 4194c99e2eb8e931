"""Linear operators, and those that are made from others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, overload

from . import _core
from ._arrays import empty_beside, needs_gradient, package_of, shape_of, stream_of, view
from ._callbacks import Denoiser, Package, as_denoiser
from ._options import Progress, settings_of

Array = TypeVar("Array")
Regularizer = Literal["l2", "smooth", "spectrum", "wavelet", "tv"] | Denoiser


@dataclass(frozen=True)
class Solution(Generic[Array]):
    """`residuals` has one for each iteration, relative to the right-hand side. They are the worst operand's."""

    x: Array
    residuals: list[float]
    reached_tolerance: bool


class Operator:
    """A linear map between complex arrays. `A @ B`, `A + B`, `2 * A`, `A.H` and `A.normal` are operators too.

    An operand may have further axes in front. The result is of the operand's package and on its device, or goes to
    `out`. Arrays on the GPU are used where they are, in the order of the current stream. A tensor that requires a
    gradient gets one.
    """

    # This makes NumPy leave a product with one of its scalars to the operator.
    __array_ufunc__ = None

    def __init__(
        self,
        core: _core.Operator,
        input_shape: Sequence[int],
        output_shape: Sequence[int],
        *,
        has_weights: bool = False,
        borrowed: object = (),
    ) -> None:
        self._core = core
        # The extension only borrows the caller's functions, so that the garbage collector can see them here.
        self._borrowed = borrowed
        self.input_shape: tuple[int, ...] = tuple(input_shape)
        self.output_shape: tuple[int, ...] = tuple(output_shape)
        self.has_weights: bool = has_weights
        self.device: str = core.device

    def forward(self, x: Array, *, out: Array | None = None) -> Array:
        if needs_gradient(x):
            result: Array = _autograd(out).apply(self, x)
            return result
        return self._apply(self._core.forward, x, self.input_shape, out, self.output_shape)

    __call__ = forward

    def adjoint(self, y: Array, *, out: Array | None = None) -> Array:
        if needs_gradient(y):
            return self.H.forward(y, out=out)
        return self._apply(self._core.adjoint, y, self.output_shape, out, self.input_shape)

    @cached_property
    def H(self) -> "Operator":
        """The operator whose forward map is `adjoint`."""
        return Operator(_core.adjoint(self._core), self.output_shape, self.input_shape, borrowed=self._borrowed)

    @cached_property
    def normal(self) -> "Operator":
        """The adjoint after the forward map, in its fastest form."""
        return Operator(_core.normal(self._core), self.input_shape, self.input_shape, borrowed=self._borrowed)

    @cached_property
    def conjugate_transpose(self) -> "Operator":
        """As `H`, but without any weights."""
        if not self.has_weights:
            return self.H
        shape = self.output_shape
        return (Operator(_core.identity(shape[::-1], {"device": self.device}), shape, shape) @ self).H

    @overload
    def __matmul__(self, other: "Operator") -> "Operator": ...
    @overload
    def __matmul__(self, other: Array) -> Array: ...
    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, Operator):
            return self.forward(other)
        shape = _leading(other.output_shape, self.input_shape) + self.output_shape
        core = _core.product(self._core, other._core)
        borrowed = (self._borrowed, other._borrowed)
        return Operator(core, other.input_shape, shape, has_weights=self.has_weights, borrowed=borrowed)

    def __mul__(self, factor: complex) -> "Operator":
        if shape_of(factor) or isinstance(factor, Operator) or needs_gradient(factor):
            raise TypeError("an operator is multiplied by a plain number; @ applies it, and diagonal takes an array")
        core = _core.multiple(complex(factor).real, complex(factor).imag, self._core)
        return Operator(
            core, self.input_shape, self.output_shape, has_weights=self.has_weights, borrowed=self._borrowed
        )

    __rmul__ = __mul__

    def __neg__(self) -> "Operator":
        return self * -1

    def __add__(self, other: "Operator") -> "Operator":
        if not isinstance(other, Operator):
            return NotImplemented
        if (self.input_shape, self.output_shape) != (other.input_shape, other.output_shape):
            raise ValueError(f"{self} cannot be added to {other}")
        borrowed = (self._borrowed, other._borrowed)
        return Operator(_core.sum(self._core, other._core), self.input_shape, self.output_shape, borrowed=borrowed)

    def __sub__(self, other: "Operator") -> "Operator":
        return self + -other

    def __repr__(self) -> str:
        return f"<mrirecon.Operator from {self.input_shape} to {self.output_shape} on {self.device}>"

    def to_scipy(self) -> Any:
        """SciPy's LinearOperator on flat arrays. Its adjoint is the true one, without any weights."""
        from scipy.sparse.linalg import LinearOperator

        return LinearOperator(
            (math.prod(self.output_shape), math.prod(self.input_shape)),
            matvec=lambda x: self.forward(x.reshape(self.input_shape)).ravel(),
            rmatvec=lambda y: self.conjugate_transpose(y.reshape(self.output_shape)).ravel(),
            dtype="complex64",
        )

    def solve(
        self,
        data: Array,
        *,
        lambda_: Any = 0,
        regularizer: Regularizer = "l2",
        arrays: Package | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        progress: Progress = None,
        out: Array | None = None,
    ) -> Solution[Array]:
        """Minimises |A x - data|^2 plus lambda times a penalty. Under l2, normal(x) + lambda x = adjoint(data).

        The regulariser may be a function of an image and a threshold, which returns its proximal map or denoises it.
        It gets arrays of the data's package, or of the one that `arrays` names. Under l2, `lambda_` and the data may be
        tensors that require gradients.
        """
        settings = (lambda_, regularizer, arrays, iterations, tolerance, progress, out)
        if needs_gradient(data) or needs_gradient(lambda_):
            return self._solve(self._core.solve_normal, self.adjoint(data), self.input_shape, *settings)
        return self._solve(self._core.solve, data, self.output_shape, *settings)

    def solve_normal(
        self,
        b: Array,
        *,
        lambda_: Any = 0,
        regularizer: Regularizer = "l2",
        arrays: Package | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        progress: Progress = None,
        out: Array | None = None,
    ) -> Solution[Array]:
        """As `solve`, with `b` in place of adjoint(data)."""
        settings = (lambda_, regularizer, arrays, iterations, tolerance, progress, out)
        return self._solve(self._core.solve_normal, b, self.input_shape, *settings)

    def _solve(
        self,
        solver: Callable[..., tuple[list[float], bool]],
        operand: Array,
        shape: tuple[int, ...],
        lambda_: Any,
        regularizer: Regularizer,
        arrays: Package | None,
        iterations: int | None,
        tolerance: float | None,
        progress: Progress,
        out: Array | None,
    ) -> Solution[Array]:
        own = as_denoiser(regularizer, arrays or package_of(operand)) if callable(regularizer) else None
        name = None if callable(regularizer) else regularizer
        strength = float(lambda_.detach() if needs_gradient(lambda_) else lambda_)
        settings = settings_of(
            {"lambda": strength, "regularizer": name, "iterations": iterations, "tolerance": tolerance}
        )
        outcomes = []

        def solve(given: Array) -> Array:
            def run(source: object, x: object, stream: int) -> None:
                outcomes.append(solver(source, x, settings, own, progress, stream))

            return self._apply(run, given, shape, out, self.input_shape)

        if not (needs_gradient(operand) or needs_gradient(lambda_)):
            return Solution(solve(operand), *outcomes[0])
        if name != "l2":
            raise ValueError("a solve has gradients only under the regulariser l2")
        return Solution(_autograd(out).solve(solve, operand, lambda_), *outcomes[0])

    def _apply(
        self,
        run: Callable[[object, object, int], None],
        operand: Array,
        own: tuple[int, ...],
        out: Array | None,
        other: tuple[int, ...],
    ) -> Array:
        wanted = _leading(shape_of(operand), own) + other
        result: Array = empty_beside(operand, wanted, "complex64") if out is None else out
        if shape_of(result) != wanted:
            raise ValueError(f"`out` must have the shape {wanted}, not {shape_of(result)}")
        stream = stream_of(operand, result)
        source = view(operand, "complex64", self.device, stream)
        run(source, view(result, "complex64", self.device, stream, is_output=True), stream)
        return result


def _leading(shape: tuple[int, ...], own: tuple[int, ...]) -> tuple[int, ...]:
    """The axes of an operand that lie before an operator's own."""
    if len(shape) < len(own) or shape[len(shape) - len(own) :] != own:
        raise ValueError(f"the operand's shape must end in {own}, and is {shape}")
    return shape[: len(shape) - len(own)]


def _autograd(out: object) -> Any:
    """PyTorch is imported only by those who bring its tensors."""
    if out is not None:
        raise ValueError("`out` cannot take a result that has a gradient")
    from . import _gradients

    return _gradients


def stack(rows: Sequence[Operator]) -> Operator:
    """Operators with one input. Their results lie along a new first axis, or if unlike in one flat array."""
    if len({row.input_shape for row in rows}) != 1:
        raise ValueError("a stack needs operators that all take one shape")
    shapes = [row.output_shape for row in rows]
    shape = (len(rows), *shapes[0]) if len(set(shapes)) == 1 else (sum(map(math.prod, shapes)),)
    return Operator(
        _core.stack([row._core for row in rows]),
        rows[0].input_shape,
        shape,
        has_weights=any(row.has_weights for row in rows),
        borrowed=[row._borrowed for row in rows],
    )
