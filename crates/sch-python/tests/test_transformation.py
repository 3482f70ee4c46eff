"""Transformations, against their closed forms."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from schoenberg import Transformation, pairwise

D = np.array([[0, 1e-6, 0.5], [1, 40, 1e6]])


def test_specs_compose_and_keep_the_shape():
    transformation = Transformation("power:0.5", Transformation("log:2"))
    assert_allclose(transformation(D), np.log1p(np.sqrt(D) / 2), rtol=1e-14)
    assert_allclose(transformation(D.T), transformation(D).T)
    assert transformation(4) == pytest.approx(math.log(2)) and type(transformation(4)) is float
    assert transformation([]).shape == (0,)
    assert transformation == Transformation("power:0.5 then log:2") != Transformation()


def test_derivatives_and_geometry():
    gaussian = Transformation("gaussian:2")
    assert_allclose(gaussian.derivative([0, 1]), np.exp([0, -2]))
    assert gaussian.derivative(1.0, 2) == pytest.approx(-2 * math.exp(-2))
    assert (gaussian.supremum, gaussian.slope) == pytest.approx((0.5, 1))
    assert gaussian.curvature == pytest.approx(math.sqrt(6 * 2))
    assert gaussian.guaranteed and not Transformation("unchecked-power:2").guaranteed


def test_a_density_is_sampled_once_and_then_pickles():
    rates = []
    own = Transformation.from_density(lambda rate: rates.append(rate) or math.exp(-rate))
    rates.clear()
    for transformation in (own, pickle.loads(pickle.dumps(own)), Transformation(own.spec)):
        assert_allclose(transformation(D), np.log1p(D), rtol=1e-9)
    squared = pairwise([[0], [3]], transformation=own, values="squared")[0, 1]
    assert squared == pytest.approx(math.log(10)) and not rates


def test_a_density_may_overflow_far_out():
    own = Transformation.from_density(lambda rate: rate**2 * np.exp(-rate))
    assert_allclose(own(D), D * (2 + D) / (1 + D) ** 2, rtol=1e-9)


def test_a_density_may_have_a_support():
    # The integral of 1 - exp(-rate * D) from 1 to 2.
    own = Transformation.from_density(lambda rate: rate, support=(1, 2))
    assert own(3.0) == pytest.approx(1 - (math.exp(-3) - math.exp(-6)) / 3, rel=1e-9)


@pytest.mark.parametrize(
    ("density", "error"),
    [
        (lambda rate: 1 / 0, ZeroDivisionError),
        (lambda rate: "one", TypeError),
        (lambda rate: -1.0, ValueError),
        (lambda rate: 1.0, ValueError),
    ],
)
def test_a_bad_density_raises(density, error):
    with pytest.raises(error):
        Transformation.from_density(density)


@pytest.mark.parametrize("squared", [-1, [1, np.nan], [1j], np.ma.masked_equal([1, 2], 2)])
def test_only_squared_distances_are_transformed(squared):
    with pytest.raises(ValueError, match="squared distance"):
        Transformation("log:1")(squared)
