import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcorr.expression.calculus import derivative


@settings(max_examples=200)
@given(data=st.data())
@np.errstate(invalid="ignore")
def test_derivative_matches_finite_differences(data, bench):
    formula = data.draw(bench.formulas((*bench.smooth, "sin", "cos", "atan", "log10", "abs")))
    ahead, behind = (bench.values(formula, x=bench.rows["x"] + h) for h in (1e-7, -1e-7))
    slope = bench.values(derivative(formula, "x"))
    tame = bench.tame(formula) & np.isfinite(ahead - behind) & np.isfinite(slope)
    assert slope[tame] == pytest.approx((ahead - behind)[tame] / 2e-7, rel=1e-3, abs=1e-4)
