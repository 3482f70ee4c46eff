"""The loss for PyTorch. These tests need no other optional package."""

import doctest

import numpy as np
import pytest

from schoenberg import value_and_grad

torch = pytest.importorskip("torch")
losses = pytest.importorskip("schoenberg.torch")


@pytest.fixture
def batches(random):
    return [torch.tensor(random.normal(size=(3, n, 2)), requires_grad=True) for n in (4, 5)]


def test_the_loss_passes_torch_s_own_check(batches):
    x, y = batches
    for loss in (losses.Loss(divergence=True), losses.Loss("sinkhorn:0.5", reduction="none")):
        for pair in ((x, y), (x[0], y), (x[:1], y), (x[0], y[0])):
            assert torch.autograd.gradcheck(loss, pair, check_forward_ad=True)


def test_single_precision_gets_the_mean_of_the_gradients(batches):
    x, y = (batch.detach() for batch in batches)
    single = x.float().requires_grad_()
    losses.Loss()(single, y.float()).backward()
    assert np.allclose(single.grad, value_and_grad(x, y).grad_x / 3, atol=1e-5)


def gradients_by_autograd(loss, x, y):
    pair = [tensor.detach().requires_grad_() for tensor in (x, y)]
    return torch.autograd.grad(loss(*pair), pair)


@pytest.mark.parametrize("transform", ["grad", "jacrev", "jacfwd"])
def test_the_transforms_of_torch_func_agree_with_autograd(batches, transform):
    x, y = (batch.detach() for batch in batches)
    loss = losses.Loss(divergence=True)
    for pair in ((x, y), (x[0], y), (x[0], y[0]), (x[0, :, 0], y[0, :, 0])):
        found = getattr(torch.func, transform)(loss, argnums=(0, 1))(*pair)
        torch.testing.assert_close(found, gradients_by_autograd(loss, *pair))


@pytest.mark.parametrize("shapes", [((4,), (5,)), ((4, 2), (5, 2)), ((4, 2), (2, 5, 2))])
def test_vmap_equals_a_loop(random, shapes):
    x, y = (torch.tensor(random.normal(size=(3, *shape))) for shape in shapes)
    loss = losses.Loss()
    mapped = torch.func.vmap(loss)
    torch.testing.assert_close(mapped(x, y), torch.stack(list(map(loss, x, y))))

    looped = torch.stack([gradients_by_autograd(loss, *pair)[0] for pair in zip(x, y, strict=True)])
    torch.testing.assert_close(torch.func.vmap(torch.func.grad(loss))(x, y), looped)
    torch.testing.assert_close(torch.func.grad(lambda x: mapped(x, y).sum())(x), looped)
    torch.testing.assert_close(torch.func.jacfwd(lambda x: mapped(x, y).sum())(x), looped)

    against_each = torch.func.vmap(loss, in_dims=(None, 0))
    table = torch.func.vmap(against_each, in_dims=(-1, None))(x.movedim(0, -1), y)
    expected = torch.stack([torch.stack([loss(row, column) for column in y]) for row in x])
    torch.testing.assert_close(table, expected)


@pytest.mark.parametrize("outer", ["jacrev", "jacfwd"])
@pytest.mark.parametrize("inner", ["jacrev", "jacfwd"])
def test_a_second_derivative_is_refused(batches, outer, inner):
    x, y = (batch.detach()[0] for batch in batches)
    hessian = getattr(torch.func, outer)(getattr(torch.func, inner)(losses.Loss()))
    with pytest.raises(RuntimeError, match="no second derivative"):
        hessian(x, y)


def test_a_gradient_with_a_graph_is_refused_once_it_is_differentiated(batches):
    (gradient,) = torch.autograd.grad(losses.Loss()(*batches), batches[0], create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        gradient.square().sum().backward()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("dtype", ["float64", "float32", "bfloat16"])
@pytest.mark.parametrize("devices", [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_tensors_on_a_gpu_give_what_those_on_the_cpu_give(batches, dtype, devices):
    pair = [batch.detach().to(getattr(torch, dtype)) for batch in batches]
    moved = [tensor.to(device) for tensor, device in zip(pair, devices, strict=True)]
    loss = losses.Loss(divergence=True)
    torch.testing.assert_close(loss(*moved), loss(*pair).cuda())
    gradients = gradients_by_autograd(loss, *pair)
    expected = [gradient.to(device) for gradient, device in zip(gradients, devices, strict=True)]
    torch.testing.assert_close(gradients_by_autograd(loss, *moved), expected)
    torch.testing.assert_close(torch.func.grad(loss, argnums=(0, 1))(*moved), expected)


def test_the_docstring_runs():
    result = doctest.testmod(losses)
    assert result.failed == 0 < result.attempted
