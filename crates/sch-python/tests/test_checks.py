"""The repairs of a check, which are tried when they are first read."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

from schoenberg import check


@pytest.mark.parametrize(
    "read",
    [
        lambda result: result,
        lambda result: pickle.loads(pickle.dumps(result)),
        copy.deepcopy,
        dataclasses.replace,
    ],
)
def test_the_repairs_are_those_of_the_distances_as_they_were_checked(read):
    distances = np.array([[0, 1, 3], [1, 0, 1], [3, 1, 0.0]])
    result = check(distances, measure="precomputed")
    distances[:] = 0
    result = read(result)
    assert result.cailliez == pytest.approx(1) and len(result.repairs) == 6
    assert dataclasses.asdict(result)["lingoes"] == pytest.approx(-result.eigenvalues[-1])
    assert not hasattr(result, "constant")
