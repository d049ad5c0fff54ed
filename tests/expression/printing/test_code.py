from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcorr import DataError
from symcorr.expression.parser import parse
from symcorr.expression.printing.code import to_exact, to_excel, to_python
from symcorr.expression.tree import Constant, Lookup, Node, Variable, evaluate, walk


def run(source, data):
    namespace = {}
    exec(source, namespace)
    with np.errstate(all="ignore"):
        return namespace["predict"](data)


@settings(max_examples=200)
@given(data=st.data())
def test_exact_text_and_python_compute_the_formula(data, formulas, points):
    formula = data.draw(formulas)
    expected = evaluate(formula, points)
    np.testing.assert_array_equal(evaluate(parse(to_exact(formula)), points), expected)
    if all(np.isfinite(evaluate(part, points)).all() for part in walk(formula)):
        np.testing.assert_allclose(run(to_python(formula), points), expected, 1e-9, 1e-12)


def test_any_headers_stay_distinct(awkward_names):
    terms = [Constant(n + 1.0) * Variable(name) for n, name in enumerate(awkward_names)]
    formula = reduce(Node.__add__, terms)
    table = pd.DataFrame(np.eye(len(terms)), columns=awkward_names)
    weights = np.arange(len(terms)) + 1
    np.testing.assert_array_equal(run(to_python(formula), table), weights)
    np.testing.assert_array_equal(evaluate(parse(to_exact(formula)), table), weights)


def test_python_looks_up_levels_and_refuses_an_unknown_one(awkward_names):
    values = tuple(map(float, range(len(awkward_names))))
    source = to_python(Lookup("a coating", tuple(awkward_names), values) * Variable("t"))
    table = pd.DataFrame({"a coating": pd.Categorical(awkward_names), "t": 2})
    np.testing.assert_array_equal(run(source, table), 2 * np.array(values))
    assert run(source, {"a coating": "S", "t": 3}) == 6
    with pytest.raises(KeyError, match="FBE"):
        run(source, {"a coating": "FBE", "t": 3})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", "=-POWER(A2,2)"),
        ("2^3^x", "=POWER(2,POWER(3,A2))"),
        ("log(x)/(2e-5*x)", "=LN(A2)/(2E-05*A2)"),
        ("1 + -3*x", "=1-3*A2"),
    ],
)
def test_excel_avoids_its_own_rules_of_arithmetic(text, expected):
    assert to_excel(parse(text), {"x": "A2"}) == expected


def test_a_formula_too_long_for_a_cell_is_refused():
    levels = tuple(f"site {n}" for n in range(1000))
    with pytest.raises(DataError, match=r"Excel takes 8,192 a cell.*\.xlsx"):
        to_excel(Lookup("site", levels, (1.0,) * 1000), {"site": "A2"})
