import numpy as np
from sklearn.utils.estimator_checks import check_estimator

from symcorr.models.forest.estimator import ForestRegressor


def test_scikit_learn_checks():
    check_estimator(ForestRegressor(n_estimators=5), on_skip=None)


def test_huber_resists_a_wild_row():
    x = np.arange(40.0)[:, None]
    y = np.where(x[:, 0] == 20, 1000, x[:, 0])
    plain, robust = (
        ForestRegressor(loss, n_estimators=30).fit(x, y).predict([[21]])[0]
        for loss in ("squared", "huber")
    )
    assert abs(robust - 21) < abs(plain - 21)


def test_a_few_zeros_are_left_out_of_a_fit_in_logs():
    x = np.linspace(0, 5, 40)[:, None]
    y = np.exp(x[:, 0]) * (np.arange(40) >= 2)
    with_zeros, without = (ForestRegressor(n_estimators=5).fit(x[k:], y[k:]) for k in (0, 2))
    assert with_zeros.loss_ == "log"
    np.testing.assert_array_equal(with_zeros.predict(x), without.predict(x))
