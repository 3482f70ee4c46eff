"""Maps of untransformed tables, which need no distances."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from schoenberg import MDS, pairwise


@pytest.mark.parametrize("measure", ["euclidean", "standardised", "hellinger", "chi-square"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_rows_are_mapped_and_placed_as_their_distances_are(measure, form):
    random = np.random.default_rng(0)
    table = random.random((410, 150)) * (random.random((410, 150)) < 0.03)
    table[:, 0] = 1 + random.random(410)
    fitted, new = table[:400], table[400:]
    of_matrix = MDS(3, measure="precomputed", solver="dense").fit(pairwise(fitted, measure=measure))
    placed = of_matrix.transform(pairwise(new, fitted, measure=measure))

    of_rows = MDS(3, measure=measure, tol=1e-12).fit(form(fitted))
    for mds in (of_rows, pickle.loads(pickle.dumps(of_rows))):
        assert_allclose(mds.embedding_, of_matrix.embedding_, atol=1e-8)
        assert_allclose(mds.transform(form(new)), placed, atol=1e-8)


def test_the_embedding_is_that_of_the_last_fit_whatever_happens_to_other_arrays():
    points = np.random.default_rng(0).standard_normal((20, 3))
    mds = MDS()
    assert not hasattr(mds, "embedding_")
    returned = mds.fit_transform(points)
    expected = returned.copy()
    returned[:] = points[:10] = 0
    assert_array_equal(mds.embedding_, expected)
    assert mds.fit(points[10:]).embedding_.shape == (10, 2)


def test_a_bad_new_row_is_named():
    mds = MDS().fit(np.random.default_rng(0).standard_normal((20, 3)))
    with pytest.raises(ValueError, match=r'object "1".*NaN'):
        mds.transform([[0, 0, 0], [0, np.nan, 0]])


FORMS = {
    "float32": lambda table: table.astype(np.float32),
    "bytes": lambda table: table.astype(np.uint8),
    "integers": lambda table: table.astype(np.int64),
    "columns": np.asfortranarray,
    "float32 columns": lambda table: np.asfortranarray(table, np.float32),
    "every other column": lambda table: np.repeat(table.astype(np.int64), 2, axis=1)[:, ::2],
    "frame": pd.DataFrame,
    "float32 frame": lambda table: pd.DataFrame(table.astype(np.float32)),
    "mixed frame": lambda table: pd.DataFrame(table).astype({0: np.int64}),
}


@pytest.mark.parametrize("shape", [(41, 3), (35_001, 3), (9_001, 13)])
@pytest.mark.parametrize("form", FORMS)
def test_a_table_of_any_type_and_order_has_one_map_which_keeps_it(form, shape):
    table = np.random.default_rng(0).binomial(200, 0.1 + 0.02 * np.arange(shape[1]), shape) * 1.0
    expected = MDS(3).fit_transform(table)
    given = FORMS[form](table.copy())
    mds = MDS(3)
    assert_array_equal(mds.fit_transform(given), expected)
    assert_allclose(mds.transform(given), expected, atol=1e-11)

    (given.iloc if isinstance(given, pd.DataFrame) else given)[:] = 0
    assert_allclose(pickle.loads(pickle.dumps(mds)).transform(table[:9]), expected[:9], atol=1e-9)


def test_a_missing_integer_of_r_is_found_in_a_large_frame():
    frame = pd.DataFrame(np.random.default_rng(0).poisson(50, (30_000, 4)))
    frame.iloc[20_000, 3] = -(2**31)
    with pytest.raises(ValueError, match=r'object "20000".*NaN'):
        MDS().fit(frame)
