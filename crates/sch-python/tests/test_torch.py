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
            assert torch.autograd.gradcheck(loss, pair)


def test_single_precision_gets_the_mean_of_the_gradients(batches):
    x, y = (batch.detach() for batch in batches)
    single = x.float().requires_grad_()
    losses.Loss()(single, y.float()).backward()
    assert np.allclose(single.grad, value_and_grad(x, y).grad_x / 3, atol=1e-5)


def test_the_docstring_runs():
    result = doctest.testmod(losses)
    assert result.failed == 0 < result.attempted
