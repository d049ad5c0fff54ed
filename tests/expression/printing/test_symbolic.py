import pickle

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from symcorr import DataError
from symcorr.expression.printing.symbolic import from_sympy, sympy_symbols, to_sympy
from symcorr.expression.tree import Constant, Lookup, Variable, evaluate, walk

X, Y = sympy.symbols("x y")


@settings(max_examples=40)
@given(data=st.data())
def test_sympy_computes_the_formula_and_reads_back(data, formulas, points):
    formula = data.draw(formulas)
    assume(all((np.abs(evaluate(part, points)) < 1e4).all() for part in walk(formula)))
    expected, expression = evaluate(formula, points), to_sympy(formula)
    function = sympy.lambdify(list(sympy_symbols(points).values()), expression)
    np.testing.assert_allclose(function(*points.to_numpy().T), expected, 1e-9, 1e-10)
    np.testing.assert_allclose(evaluate(from_sympy(expression), points), expected, 1e-9, 1e-10)


def test_any_headers_are_plain_and_distinct_symbols(awkward_names):
    expression = to_sympy(sum(Constant(n + 1.0) * Variable(c) for n, c in enumerate(awkward_names)))
    symbols = sympy_symbols(awkward_names).values()
    assert [float(expression.diff(s)) for s in symbols] == list(range(1, len(symbols) + 1))


def test_a_category_works_under_lambdify_and_subs():
    formula = Lookup("soil", ("clay loam", "C", "1"), (2.0, 3.0, 5.0)) * Variable("x") ** 2
    expression = pickle.loads(pickle.dumps(to_sympy(formula)))
    soil = sympy.Symbol("soil")
    function = sympy.lambdify([soil, X], expression)
    np.testing.assert_array_equal(function(np.array(["1", "clay loam"]), np.array([1, 2])), [5, 8])
    for level, expected in [(sympy.Symbol("clay loam"), 8), ("C", 12), ("1", 20)]:
        assert float(expression.subs({soil: level, X: 2})) == expected
    assert expression.subs({soil: "sand", X: 2}).free_symbols == {sympy.Symbol("sand")}
    assert evaluate(from_sympy(expression.diff(X)), {"soil": ["C"], "x": [2]}) == [12]


@pytest.mark.parametrize(
    "expression",
    [
        sympy.E**X / sympy.sqrt(Y) - sympy.pi,
        sympy.log(X, 2) + sympy.log(X, 3, evaluate=False),
        sympy.Max(X, Y, 1) * X ** sympy.Rational(-2, 3),
        sympy.Heaviside(X - 1) + 3 * sympy.Heaviside(1 - X, 0),
    ],
    ids=str,
)
def test_users_expressions_keep_their_values(expression):
    for x in (0.5, 1, 2):
        expected = float(expression.subs({X: x, Y: 1.5}))
        assert evaluate(from_sympy(expression), {"x": x, "y": 1.5}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (sympy.gamma(X), "uses gamma, which symcorr cannot compute"),
        (sympy.I * X, "holds I, which is not a finite real number"),
        (sympy.oo * X, "not a finite real number"),
        ("x + 1", "not str"),
    ],
)
def test_what_cannot_be_expressed_is_refused(expression, message):
    with pytest.raises(DataError, match=message):
        from_sympy(expression)
