import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

from symcorr.models.outliers import fit_without_outliers

#: Evenly spread normal errors, all within 2.6 standard deviations.
ERRORS = stats.norm.ppf((np.arange(100) + 0.5) / 100)


def dropped(model, x, y):
    X, y = pd.DataFrame({"x": x}), pd.Series(y)
    model.loss_ = "squared"
    _, kept = fit_without_outliers(lambda mask: model.fit(X[mask], y[mask]), X, y)
    return np.flatnonzero(~kept).tolist()


@pytest.mark.parametrize(("deviations", "expected"), [(3.3, []), (3.8, [100]), (-3.8, [100])])
def test_the_limit_is_three_and_a_half_robust_deviations(deviations, expected):
    assert dropped(DummyRegressor(), np.zeros(101), np.append(ERRORS, deviations)) == expected


def test_only_the_worst_tenth_is_ever_dropped():
    y = np.append(ERRORS[10:90], 100 + np.arange(20))
    assert dropped(DummyRegressor(), np.zeros(100), y) == list(range(90, 100))


def test_a_towering_value_cannot_bend_the_pilot_through_itself():
    x = np.append(np.linspace(0, 1, 100), 1000)
    y = np.append(10 + np.random.default_rng(0).permutation(ERRORS), 1e6)
    assert dropped(LinearRegression(), x, y) == [100]


def test_a_towering_value_that_obeys_the_law_is_taken_back():
    x = np.append(np.linspace(1, 2, 100), 1000)
    assert dropped(LinearRegression(), x, 3 * x) == []
