"""The laws are held to worked examples, each computed by hand from the sources' constants."""

import pytest

from symcorr.corrosion.laws import LAWS
from symcorr.expression.tree import evaluate, with_numbers


@pytest.fixture(scope="session")
def value():
    """Computes a law, or a part of it, at other constants if they are given."""

    def make(name, part=None, constants=(), **inputs):
        law = LAWS[name]
        formula = law.tree if part is None else law.read(part)
        return evaluate(with_numbers(formula, dict(constants)), inputs)

    return make


@pytest.fixture(scope="session")
def figures():
    """Makes a number that equals those which agree with every digit written."""

    def make(text):
        return pytest.approx(float(text), abs=0.5001 * 10 ** -len(text.partition(".")[2]))

    return make
