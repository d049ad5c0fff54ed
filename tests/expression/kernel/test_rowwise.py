"""Each operator's loops, reached through `trace`: called alone, they would be compiled anew."""

from itertools import product

import numpy as np
import pytest
import sympy

from symcorr.expression.operators import OPERATORS
from symcorr.expression.tree import Call, Constant, Variable

X, Y = sympy.symbols("x y", real=True)


@pytest.mark.parametrize("name", OPERATORS)
def test_values_are_numpys_at_zeros_infinities_and_gaps(name, traced):
    operator = OPERATORS[name]
    points = [0, 1e-9, 0.5, -0.5, 2, -2, 3, -3, 40, np.inf, np.nan]
    x, y = np.array(list(product(points, repeat=2))).T
    formula = Call(name, (Variable("x"), Variable("y"))[: operator.arity])
    with np.errstate(all="ignore"):
        expected = operator.value(*(x, y)[: operator.arity])
    np.testing.assert_allclose(traced([formula], x=x, y=y)[0][0], expected, rtol=1e-12)


@pytest.mark.parametrize("name", OPERATORS)
def test_slopes_by_each_operand_are_sympys_times_the_seed(name, traced):
    operator = OPERATORS[name]
    x, y = np.random.default_rng(0).uniform(-3, 3, (2, 37))
    x = np.abs(x) if name in ("pow", "log", "log10", "sqrt") else x
    nudged = (Variable("x") + Constant(0.0), Variable("y") + Constant(0.0))
    _, slopes = traced([Call(name, nudged[: operator.arity]) * Variable("y")], x=x, y=y)
    exact = operator.forms.sympy(sympy, *(X, Y)[: operator.arity])
    partials = [exact.diff(by).replace(sympy.DiracDelta, lambda _: 0) for by in (X, Y)]
    expected = [y * sympy.lambdify([X, Y], each)(x, y) for each in partials[: operator.arity]]
    np.testing.assert_allclose(slopes, expected, rtol=1e-12)
