import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symcorr.expression.tree import Lookup, Variable, evaluate, walk
from symcorr.search.pysr.scaling import scale
from symcorr.search.sample import Sample
from symcorr.search.symbolic.physics import Physics

rng = np.random.default_rng(0)
t, T, noise = rng.uniform(1, 20, 40), rng.uniform(5, 30, 40), rng.lognormal(0, 0.1, 40)
coat = rng.choice(["bare", "tape", "tar"], 40)


def scaled(loss, t_unit=1.0, y_unit=1.0, non_negative=True):
    columns = {"t": t * t_unit, "T": T, "coat": coat}
    sample = Sample.of(columns, y_unit * np.sqrt(t) * noise, loss=loss)
    domain = {"t": (0.0, 20 * t_unit), "T": (5.0, 30.0)}
    return sample, scale(sample, Physics(domain, non_negative, arbitrary=("T",)))


@pytest.mark.parametrize("loss", ["squared", "log", "huber"])
@pytest.mark.parametrize("non_negative", [True, False])
def test_a_restored_formula_has_the_residuals_that_pysr_saw(loss, non_negative):
    sample, seen = scaled(loss, y_unit=4e3, non_negative=non_negative)
    x0, x1, x2 = seen.X.T
    formula = seen.restored(Variable("x0") * Variable("x2") - Variable("x1"))
    assert sample.residuals(formula) / seen.unit == pytest.approx(x0 * x2 - x1 - seen.y, abs=1e-5)
    assert [n.levels for n in walk(formula) if isinstance(n, Lookup)] == [("bare", "tape", "tar")]


@given(st.sampled_from(["squared", "log", "huber"]), st.floats(-12, 23), st.floats(-12, 23))
def test_units_do_not_change_what_pysr_sees(loss, t_decades, y_decades):
    plain, other = scaled(loss)[1], scaled(loss, 10**t_decades, 10**y_decades)[1]
    assert np.array_equal(plain.X, other.X)
    assert np.array_equal(plain.y, other.y)
    assert plain.huber == other.huber


def test_the_zeros_of_time_and_damage_stay_and_that_of_celsius_goes():
    seen = scaled("squared")[1]
    assert evaluate(seen.restored(Variable("x0")), {"t": 0.0}) == 0
    assert seen.X[:, 1].mean() == pytest.approx(0, abs=1e-6)
