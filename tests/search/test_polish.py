import numpy as np
import pytest
from scipy.optimize import least_squares

from symcorr.expression.tree import Constant, Variable, values_of
from symcorr.search.polish import polish
from symcorr.search.sample import Sample

_rng = np.random.default_rng(0)
X = _rng.uniform(1, 9, 60)
Y = 3 * X**0.6 * np.exp(_rng.normal(0, 0.1, 60)) + 20 * (np.arange(60) < 3)
POWER = Constant(1.0) * Variable("x") ** Constant(0.1)


@pytest.mark.parametrize("loss", ["squared", "log", "huber"])
def test_polish_reaches_scipys_minimum(loss):
    polished, sample = polish(POWER, Sample.of({"x": X}, Y, loss=loss))
    scale = np.log if loss == "log" else np.asarray
    robust = {"loss": "huber", "f_scale": sample.huber} if loss == "huber" else {}
    reference = least_squares(
        lambda v: scale(v[0] * X ** v[1]) - scale(Y), [3, 0.5], ftol=1e-14, **robust
    )
    np.testing.assert_allclose(values_of(polished), reference.x, rtol=1e-4)


def test_a_bound_holds_and_the_rest_is_fitted_to_it():
    polished, _ = polish(POWER, Sample.of({"x": X}, Y, loss="log"), ([0, 0], [np.inf, 0.25]))
    assert values_of(polished) == pytest.approx([np.exp(np.mean(np.log(Y / X**0.25))), 0.25])
