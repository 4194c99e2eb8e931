"""PyTorch's autograd through operators and solves."""

from collections.abc import Callable
from typing import Any

import torch


def _plain(tensor: Any) -> Any:
    return tensor.detach().resolve_conj().contiguous()


class _Apply(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, operator: Any, x: Any) -> Any:
        context.operator = operator
        return operator.forward(_plain(x))

    @staticmethod
    def backward(context: Any, gradient: Any) -> tuple[None, Any]:
        return None, _Apply.apply(context.operator.conjugate_transpose, gradient)


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    """x = (N + lambda)^-1 b. That matrix is Hermitian, so one more solve gives both gradients."""

    @staticmethod
    def forward(context: Any, inverse: Callable[[Any], Any], b: Any, strength: Any) -> Any:
        x = inverse(_plain(b))
        context.inverse = inverse
        context.save_for_backward(x, strength)
        return x

    @staticmethod
    def backward(context: Any, gradient: Any) -> tuple[None, Any, Any]:
        x, strength = context.saved_tensors
        of_b = _Solve.apply(context.inverse, gradient, strength)
        if not context.needs_input_grad[2]:
            return None, of_b, None
        return None, of_b, -(of_b.conj() * x).real.sum().to(strength).reshape(strength.shape)


def apply(operator: Any, x: Any) -> Any:
    return _Apply.apply(operator, x.to(torch.complex64))


def solve(inverse: Callable[[Any], Any], b: Any, strength: Any) -> Any:
    return _Solve.apply(inverse, torch.as_tensor(b).to(torch.complex64), torch.as_tensor(strength))
