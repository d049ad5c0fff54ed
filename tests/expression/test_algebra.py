"""Simplifying, differentiating, proving and the kernel, each against plain evaluation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcorr.expression import shape
from symcorr.expression.calculus import derivative
from symcorr.expression.operators import OPERATORS
from symcorr.expression.parser import parse
from symcorr.expression.simplify import simplify
from symcorr.expression.tree import (
    Call,
    Constant,
    Lookup,
    Number,
    Variable,
    evaluate,
    map_leaves,
    values_of,
    walk,
    with_values,
)
from symcorr.search.sample import Sample

DOMAIN = {"x": (0.3, 3.0), "y": (-2.0, 1.5)}
_rng = np.random.default_rng(0)
ROWS = {name: _rng.uniform(*ends, 60) for name, ends in DOMAIN.items()}
ROWS["k"] = _rng.choice(["a", "b"], 60)
SMOOTH = ["add", "sub", "mul", "div", "pow", "neg", "exp", "log", "sqrt", "mul", "add"]


def formulas(operators):
    leaves = st.sampled_from(
        [Variable("x"), Variable("y")] * 3
        + [Number(value) for value in (1.0, 2.0, -1.0, 0.5)]
        + [Constant(value) for value in (0.37, -1.21, 2.43)]
        + [Lookup("k", ("a", "b"), (0.7, 1.9))]
    )

    def grow(parts):
        def build(name, first, second):
            return Call(name, (first, second)[: OPERATORS[name].arity])

        return st.builds(build, st.sampled_from(operators), parts, parts)

    return st.recursive(leaves, grow, max_leaves=9)


def tame_rows(formula):
    """Rows where no step is huge or nearly cancels, so that rounding cannot be the difference."""
    steps = [np.broadcast_to(evaluate(node, ROWS), 60) for node in walk(formula)]
    return np.all([(abs(step) < 100) & (abs(step) > 1e-3) for step in steps], axis=0)


def on_rows(formula, rows=ROWS):
    return np.broadcast_to(evaluate(formula, rows), 60)


def fitted(text):
    """The formula with every numeral but 1 and 2 a fitted constant."""

    def free(leaf):
        return Constant(leaf.value) if isinstance(leaf, Number) and leaf.value % 1 else leaf

    return map_leaves(parse(text), free)


@settings(max_examples=600)
@given(formulas(SMOOTH))
def test_simplifying_keeps_the_value(formula):
    tame = tame_rows(formula)
    assert on_rows(simplify(formula))[tame] == pytest.approx(on_rows(formula)[tame], rel=1e-8)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("1.5 * x * 2.5 * x^0.3", "0.1 * x^0.1"),
        ("exp(0.3 + 0.2*x) * exp(y*0.1)", "0.1 * exp(0.1*y + 0.1*x)"),
        ("(2.5*x)^0.7", "0.1 * x^0.1"),
        ("2.5 * (3.5 + 0.5*x)^0.7", "0.1 * (1 + 0.1*x)^0.1"),
        ("2.5 * (x + 0.5*y) - x", "0.1*y + 0.1*x"),
        ("exp(0.5 * log(x))", "x^0.1"),
        ("1.5 * x * y / x", "0.1 * y"),
        ("log(2.5 * x^0.3)", "0.1 + 0.1*log(x)"),
    ],
)
def test_redundant_constants_merge(text, plain):
    simple = simplify(fitted(text))
    assert simple.form == simplify(fitted(plain)).form
    assert simple.size == fitted(plain).size


@settings(max_examples=200)
@given(formulas([*SMOOTH, "sin", "cos", "atan", "log10", "abs"]))
@np.errstate(invalid="ignore")
def test_derivative_matches_finite_differences(formula):
    ahead, behind = (on_rows(formula, ROWS | {"x": ROWS["x"] + h}) for h in (1e-7, -1e-7))
    slope = on_rows(derivative(formula, "x"))
    tame = tame_rows(formula) & np.isfinite(ahead - behind) & np.isfinite(slope)
    assert slope[tame] == pytest.approx((ahead - behind)[tame] / 2e-7, rel=1e-3, abs=1e-4)


@settings(max_examples=300)
@given(formulas(list(OPERATORS)))
def test_what_is_proved_holds_at_every_point(formula):
    if shape.is_finite(formula, DOMAIN):
        values = on_rows(formula)
        assert np.isfinite(values).all()
        assert not shape.is_non_negative(formula, DOMAIN) or (values >= 0).all()
        later = on_rows(formula, ROWS | {"x": (ROWS["x"] + 3.0) / 2})
        slack = 1e-9 * (1 + abs(values))
        assert not shape.is_monotone(formula, DOMAIN, "x") or (later >= values - slack).all()


@pytest.mark.parametrize(
    ("text", "finite"),
    [
        ("1 / (x - 5)", False),
        ("1 / (x - 5.00001)^2", False),
        ("exp(-1 / x)", False),
        ("log(x)", False),
        ("x^-0.2", False),
        ("(x - 1)^0.5", False),
        ("exp(80 * x)", False),
        ("x^0.5 / (1 + x)", True),
        ("1 / (x*x - 10*x + 25.1)", True),
    ],
)
def test_poles_are_found_between_rows_and_at_the_edge(text, finite):
    assert shape.is_finite(parse(text), {"x": (0, 10)}) is finite


@pytest.mark.parametrize(
    ("text", "rises"),
    [
        ("3 * t^0.4 * exp(0.2*c) * (1 + c)^-2", True),
        ("t / (0.2 + t) * exp(-c)", True),
        ("(1 - exp(-0.3*t)) * c + t", True),
        ("t^0.5 * exp(-0.02*t + c)", True),
        ("t^0.5 * exp(-0.03*t + c)", False),
        ("t * (c - 0.01)", False),
        ("t - step(t - 3)", False),
    ],
)
def test_growth_with_time(text, rises):
    assert shape.is_monotone(parse(text), {"t": (0, 20), "c": (0, 5)}, "t") is rises


def test_zero_at_the_start():
    start = {"t": (0, 0), "c": (1, 5)}
    assert shape.is_zero(parse("c * (1 - exp(-t)) + t^(0.1*c)"), start)
    assert not shape.is_zero(parse("c * (t + 1e-9)"), start)


@settings(max_examples=300)
@given(formulas(list(OPERATORS)))
def test_kernel_agrees_with_numpy(formula):
    sample, tame = Sample.of(ROWS, np.zeros(60)), tame_rows(formula)
    values, jacobian = sample.linearise(formula)
    assert values[tame] == pytest.approx(on_rows(formula)[tame], rel=1e-9)
    for k, nudge in enumerate(1e-7 * np.eye(jacobian.shape[1])):
        ahead, behind = (
            on_rows(with_values(formula, values_of(formula) + h)) for h in (nudge, -nudge)
        )
        with np.errstate(all="ignore"):
            smooth = tame & (abs(ahead + behind - 2 * values) < 1e-10)
        expected = (ahead[smooth] - behind[smooth]) / 2e-7
        assert jacobian[smooth, k] == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("text", ["exp(x)", "log(x)", "x^0.5", "x^2", "x^-3", "x^0", "step(x)"])
def test_kernel_treats_extremes_as_numpy_does(text):
    x = np.array([0, -1.5, 1e-300, 1e100, 800, -800, 700, -700, np.inf, np.nan, 1])
    sample = Sample.of({"x": x}, np.zeros(len(x)))
    values = sample.play(sample.tapes([parse(text)]))[0]
    np.testing.assert_allclose(values, evaluate(parse(text), {"x": x}), rtol=1e-12)
