import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcorr.expression.parser import parse
from symcorr.expression.simplify import simplify
from symcorr.expression.tree import Constant, Number, Variable, map_leaves


def fitted(text):
    """The formula with every numeral but 1 and 2 a fitted constant."""

    def free(leaf):
        return Constant(leaf.value) if isinstance(leaf, Number) and leaf.value % 1 else leaf

    return map_leaves(parse(text), free)


@settings(max_examples=600)
@given(data=st.data())
def test_simplifying_keeps_the_value(data, bench):
    formula = data.draw(bench.formulas(bench.smooth))
    tame = bench.tame(formula)
    expected = bench.values(formula)[tame]
    assert bench.values(simplify(formula))[tame] == pytest.approx(expected, rel=1e-8)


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


def test_a_hash_in_a_header_is_not_taken_for_a_constant():
    cycles = Variable("# of cycles")
    assert simplify(cycles * cycles ** Constant(0.5)) == cycles ** Constant(1.5)
