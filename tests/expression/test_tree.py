import pickle

import numpy as np
import pandas as pd
import pytest

from symcorr.expression.tree import (
    Constant,
    Lookup,
    Variable,
    columns_of,
    evaluate,
    values_of,
    with_values,
)
from symcorr.search.sample import Sample

X, K = Variable("x"), Lookup("coating", ("bare", "tape"), (2.0, 3.0))


def test_a_name_that_recurs_is_one_constant_in_numpy_and_in_the_kernel():
    formula = Constant(1.0, "A") * X / (Constant(1.0, "A") + X) + Constant(0.5) * K
    assert values_of(formula).tolist() == [1.0, 0.5, 2.0, 3.0]
    rows = {"x": np.array([4.0, 4.0]), "coating": np.array(["tape", "bare"])}
    changed = with_values(formula, [4, 10, 1, 2])
    assert evaluate(changed, rows).tolist() == [22, 12]
    slopes = Sample.of(rows, [0, 0]).linearise(changed)[1]
    np.testing.assert_allclose(slopes, [[0.25, 2, 0, 10], [0.25, 1, 10, 0]])


@pytest.mark.parametrize("dtype", [object, "category"])
def test_an_unknown_or_missing_level_is_nan(dtype):
    cells = pd.Series(["tape", "epoxy", None, "bare"], dtype=dtype)
    np.testing.assert_array_equal(evaluate(K, {"coating": cells}), [3, np.nan, np.nan, 2])


def test_a_form_ignores_fitted_values_and_survives_pickling():
    formula = Constant(2.0) * X**2 * K
    assert with_values(formula, [7, 8, 9]).form == formula.form != (Constant(2.0) * X**3 * K).form
    copy = pickle.loads(pickle.dumps(formula))
    assert (copy, copy.size, columns_of(copy)) == (formula, 7, ["x", "coating"])
