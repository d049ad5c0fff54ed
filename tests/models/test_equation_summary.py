from dataclasses import replace

import numpy as np

from symcorr import Equation
from symcorr.expression.tree import Constant, Variable
from symcorr.models.equation import Alternative
from symcorr.table.columns import Column


def with_front(*formulas):
    """An equation whose headers have no letters to take symbols from."""
    return Equation(
        formula=formulas[0],
        target_column=Column("y"),
        offered={name: Column(name) for name in "甲乙丙"},
        alternatives=tuple(Alternative(formula, 0.5) for formula in formulas),
    )


def test_levels_units_and_the_other_formulas_are_given(law):
    text = law.summary()
    assert "k1: 2 for bare, 0.5 for epoxy" in text
    assert "Cl is in mg/L" in text
    assert "0.700  0.1 Cl" in text


def test_a_symbol_means_one_column_in_all_the_formulas_listed():
    first, second, third = map(Variable, "甲乙丙")
    equation = with_front(first * second, np.exp(second), np.exp(third))
    assert equation.description()[-1] == "where x1 is 甲, x2 is 乙"
    assert [line.split(maxsplit=2)[2] for line in equation.facts()["Others"][1:]] == [
        "(the formula above)",
        "exp(x2)",
        "exp(x3), where x3 is 丙",
    ]


def test_a_long_formula_is_described_by_its_inputs():
    long = sum((Variable("乙") ** Constant(k + 0.5) for k in range(12)), Variable("丙"))
    line = with_front(Variable("甲") * Variable("乙"), long).facts()["Others"][-1]
    assert line.endswith("(a long formula with 丙 and without 甲)")


def test_the_constants_of_a_known_form_are_listed_with_their_remarks(law):
    known = replace(law, alternatives=(), remarks={"c2": "held"})
    assert known.facts()["Constants"] == ["c1 = 0.432 ± 0.01; c2 = 0.333333 (held)"]
