"""The costs of series and sets as a loss for PyTorch, which is an optional dependency."""

from typing import Any, Literal

try:
    import torch
except ImportError as error:
    raise ImportError("this needs PyTorch; run pip install 'schoenberg[torch]'") from error

import numpy as np

from ._gradients import value_and_grad
from ._types import Layout

__all__ = ["Loss"]

_REDUCTIONS = {"mean": torch.mean, "sum": torch.sum, "none": lambda values: values}


class Loss(torch.nn.Module):
    """`schoenberg.value_and_grad` for autograd, on the CPU.

    Call it with two tensors. Each is one object, of one or two axes, or a batch of three axes.
    The work is done in float64, and the result has the type of the tensors. It has no second
    derivative.

    Parameters
    ----------
    measure, divergence, layout, n_jobs
        As for `schoenberg.value_and_grad`.
    reduction : {"mean", "sum", "none"}, default="mean"
        What is done with the values of a batch.

    Examples
    --------
    >>> import torch
    >>> from schoenberg.torch import Loss
    >>> x = torch.ones(2, requires_grad=True)
    >>> Loss("dtw")(x, torch.tensor([0.0, 4.0])).backward()
    >>> x.grad
    tensor([ 2., -6.])
    """

    def __init__(
        self,
        measure: str = "soft-dtw",
        *,
        divergence: bool = False,
        reduction: Literal["mean", "sum", "none"] = "mean",
        layout: Layout | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__()
        if reduction not in _REDUCTIONS:
            raise ValueError(f"reduction is {reduction!r}; choose from {', '.join(_REDUCTIONS)}")
        self.reduction = reduction
        self.options = {
            "measure": measure,
            "divergence": divergence,
            "layout": layout,
            "n_jobs": n_jobs,
        }

    def forward(self, x: Any, y: Any) -> Any:
        """The loss of each pair, reduced."""
        x = torch.as_tensor(x)
        y = torch.as_tensor(y)
        for name, tensor in (("x", x), ("y", y)):
            if tensor.device.type != "cpu":
                raise ValueError(f"{name} is on {tensor.device}; give {name}.cpu()")
        return _REDUCTIONS[self.reduction](_Costs.apply(x, y, self.options))


class _Costs(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Any, y: Any, options: dict[str, Any]) -> Any:
        arrays = (tensor.detach().double().numpy() for tensor in (x, y))
        value, *gradients = value_and_grad(*arrays, **options)
        context.gradients = [torch.from_numpy(gradient) for gradient in gradients]
        context.shapes = (x.shape, y.shape)
        common = torch.promote_types(x.dtype, y.dtype)
        return torch.as_tensor(
            np.asarray(value), dtype=common if common.is_floating_point else None
        )

    @staticmethod
    def backward(context: Any, upstream: Any) -> tuple[Any, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("this loss has no second derivative; leave out create_graph")

        def chained(gradients: Any, shape: Any) -> Any:
            factors = upstream.reshape(upstream.shape + (1,) * (gradients.ndim - upstream.ndim))
            # An object that went with each of a batch gets the sum over those pairs.
            return (factors * gradients).sum_to_size(shape)

        return (*map(chained, context.gradients, context.shapes), None)
