import re
import subprocess
from functools import reduce

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from symcorr.expression.parser import parse
from symcorr.expression.printing.typesetting import to_latex, to_text
from symcorr.expression.tree import Lookup, Node, Variable, evaluate, walk


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exp(pH*-0.4 + 0.5*pp) * t^0.58 * 1.98", "1.98 · t^0.58 · exp(−0.4 pH + 0.5 pp)"),
        ("x + -3", "x − 3"),
        ("-2*x + 1", "1 − 2 x"),
        ("exp(x + -300/(T + 273.15))", "exp(x − 300/(T + 273.15))"),
        ("2e-5*Cl + 1e-6*T^2", "2e−5 Cl + 1e−6 · T^2"),
        ("a - (b - c)", "a − (b − c)"),
        ("(a^b)^-c / (2*x)", "(a^b)^(−c)/(2 x)"),
        ("1 * `age (years)` * pi", "π age"),
    ],
)
def test_text_reads_as_a_person_would_write_it(text, expected):
    assert to_text(parse(text)) == expected


@settings(max_examples=200)
@given(data=st.data())
def test_text_means_what_the_formula_means(data, formulas, points):
    formula = data.draw(formulas)
    assume(all((np.abs(evaluate(part, points)) < 1e9).all() for part in walk(formula)))
    text = re.sub(r"(?<=\d) (?=[xyz])", "*", to_text(formula))
    text = re.sub(r"(?<=[\w)])(\|+)", lambda bars: ")" * len(bars[1]), text).replace("|", "abs(")
    expected = evaluate(formula, points)
    np.testing.assert_allclose(evaluate(parse(text), points), expected, 1e-6, 1e-6)


def test_latex_has_chemical_subscripts_and_greek():
    latex = to_latex(parse("pH2S * SO2 / rho"))
    assert latex == r"\frac{\mathrm{pH}_{2}\mathrm{S} \cdot \mathrm{SO}_{2}}{{\rho}}"


def test_a_fractional_exponent_keeps_its_slash():
    assert to_latex(parse("t^(-1/3)")) == "t^{-1/3}"


def test_latex_compiles_whatever_the_names(awkward_names, program, tmp_path):
    formulas = [reduce(Node.__add__, (Variable(name) ** 2 for name in awkward_names))]
    formulas += [Lookup(name, (name, "b"), (-1e-7, 2.0), name) ** 2 for name in awkward_names]
    body = "".join(f"\\[{to_latex(formula)}\\]\n" for formula in formulas)
    source = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "a.tex").write_text(source, encoding="utf-8")
    command = [program("pdflatex"), "-halt-on-error", "-draftmode", "-interaction=nonstopmode", "a"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout[-800:]
