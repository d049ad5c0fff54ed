import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcorr.expression.tree import values_of, with_values
from symcorr.search.sample import Sample


@settings(max_examples=300)
@given(data=st.data())
def test_values_and_slopes_agree_with_numpy(data, bench):
    formula = data.draw(bench.formulas())
    tame = bench.tame(formula)
    values, jacobian = Sample.of(bench.rows, np.zeros(60)).linearise(formula)
    assert values[tame] == pytest.approx(bench.values(formula)[tame], rel=1e-9)
    for k, nudge in enumerate(1e-7 * np.eye(jacobian.shape[1])):
        ahead, behind = (
            bench.values(with_values(formula, values_of(formula) + h)) for h in (nudge, -nudge)
        )
        with np.errstate(all="ignore"):
            smooth = tame & (abs(ahead + behind - 2 * values) < 1e-10)
        expected = (ahead[smooth] - behind[smooth]) / 2e-7
        assert jacobian[smooth, k] == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_a_constant_used_twice_has_the_sum_of_both_slopes(bench):
    from symcorr.expression.tree import Constant, Variable

    k, x = Constant(3.0, "k"), Variable("x")
    _, jacobian = Sample.of(bench.rows, np.zeros(60)).linearise(k * (x + k))
    assert jacobian.shape == (60, 1)
    assert jacobian[:, 0] == pytest.approx(np.asarray(bench.rows["x"]) + 2 * 3)
