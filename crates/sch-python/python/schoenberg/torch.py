"""The costs of series and sets as a loss for PyTorch, which is an optional dependency."""

from typing import Any, Literal, NoReturn

try:
    import torch
except ImportError as error:
    raise ImportError("this needs PyTorch; run pip install 'schoenberg[torch]'") from error

import numpy as np

from ._gradients import value_and_grad
from ._types import Floats, Layout

__all__ = ["Loss"]

_REDUCTIONS = {"mean": torch.mean, "sum": torch.sum, "none": lambda values: values}


class Loss(torch.nn.Module):
    """`schoenberg.value_and_grad` for autograd and for the transforms of `torch.func`.

    Call it with two tensors. Each is one object, of one or two axes, or a batch of three axes.
    The work is done on the CPU in float64. The result has the type of the tensors and is on their
    device, and each gradient is on the device of its tensor. It has no second derivative.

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
        values, _, _ = _Costs.apply(torch.as_tensor(x), torch.as_tensor(y), 0, self.options)
        return _REDUCTIONS[self.reduction](values)


def _evaluate(x: Floats, y: Floats, mapped_axes: int, options: dict[str, Any]) -> list[Floats]:
    """The values and both gradients. The first `mapped_axes` axes are those of vmap."""
    if mapped_axes == 0:
        return [np.asarray(part) for part in value_and_grad(x, y, **options)]
    if mapped_axes == 1 and max(x.ndim, y.ndim) <= 3:
        # Single objects make one batch, whose pairs the threads share.
        return [np.asarray(part) for part in value_and_grad(list(x), list(y), **options)]
    parts = [_evaluate(*pair, mapped_axes - 1, options) for pair in zip(x, y, strict=True)]
    return [np.stack(part) for part in zip(*parts, strict=True)]


class _Costs(torch.autograd.Function):
    """The cost of each pair, and its gradients, which `torch.func` can only keep as outputs."""

    @staticmethod
    def forward(x: Any, y: Any, mapped_axes: int, options: dict[str, Any]) -> tuple[Any, ...]:
        # Some devices have no float64, so it exists on the CPU alone.
        arrays = [tensor.detach().cpu().double().numpy() for tensor in (x, y)]
        values, *gradients = _evaluate(arrays[0], arrays[1], mapped_axes, options)
        dtype = torch.promote_types(x.dtype, y.dtype)
        if not dtype.is_floating_point:
            dtype = torch.float64
        # The gradient of a mean may fit in half precision where that of one pair does not.
        wide_dtype = torch.promote_types(dtype, torch.float32)
        device = y.device if x.device.type == "cpu" else x.device
        return (
            torch.from_numpy(values).to(dtype).to(device),
            *(torch.from_numpy(gradient).to(wide_dtype).to(device) for gradient in gradients),
        )

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        x, y, context.mapped_axes, _ = inputs
        values, by_x, by_y = output
        context.value_axes = values.ndim
        context.dtype = values.dtype
        context.mark_non_differentiable(by_x, by_y)
        context.save_for_backward(x, y, by_x, by_y)
        context.save_for_forward(x, y, by_x, by_y)

    @staticmethod
    def backward(context: Any, upstream: Any, *_: Any) -> tuple[Any, ...]:
        x, y, *gradients = context.saved_tensors
        chained = []
        for tensor, gradient in zip((x, y), gradients, strict=True):
            factors = upstream.reshape(upstream.shape + (1,) * (gradient.ndim - upstream.ndim))
            product = factors * _Final.apply(gradient, x, y)
            # An object that went with each of a batch gets the sum over those pairs.
            total = product.sum_to_size(_shape_in_pairs(tensor, gradient, context.mapped_axes))
            chained.append(total.reshape(tensor.shape).to(tensor.device))
        return (*chained, None, None)

    @staticmethod
    def jvp(context: Any, *tangents: Any) -> tuple[Any, ...]:
        x, y, *gradients = context.saved_tensors
        changes = []
        for tangent, gradient in zip(tangents[:2], gradients, strict=True):
            shape = _shape_in_pairs(tangent, gradient, context.mapped_axes)
            product = tangent.reshape(shape).to(gradient.device) * _Final.apply(gradient, x, y)
            changes.append(product.flatten(context.value_axes).sum(-1))
        return ((changes[0] + changes[1]).to(context.dtype), None, None)

    @staticmethod
    def vmap(
        info: Any, axes: tuple[Any, ...], x: Any, y: Any, mapped_axes: int, options: dict[str, Any]
    ) -> tuple[Any, tuple[int, ...]]:
        x, y = (
            tensor.expand(info.batch_size, *tensor.shape)
            if axis is None
            else tensor.movedim(axis, 0)
            for tensor, axis in zip((x, y), axes[:2], strict=True)
        )
        return _Costs.apply(x, y, mapped_axes + 1, options), (0, 0, 0)


def _shape_in_pairs(tensor: Any, gradient: Any, mapped_axes: int) -> tuple[int, ...]:
    """The shape of a tensor, with an axis of length 1 for the pairs if its gradient has one."""
    shape: tuple[int, ...] = tuple(tensor.shape)
    pairs = () if gradient.ndim == tensor.ndim else (1,)
    return shape[:mapped_axes] + pairs + shape[mapped_axes:]


class _Final(torch.autograd.Function):
    """A gradient that refuses a derivative by x or y, where autograd would silently give 0."""

    generate_vmap_rule = True

    @staticmethod
    def forward(gradient: Any, x: Any, y: Any) -> Any:
        return gradient.clone()

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Any) -> None:
        pass

    @staticmethod
    def backward(context: Any, *_: Any) -> NoReturn:
        raise RuntimeError("this loss has no second derivative; detach its gradient")

    jvp = backward
