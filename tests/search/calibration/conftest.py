import numpy as np
import pytest

from symcorr.expression.parser import parse
from symcorr.expression.tree import Constant, columns_of, evaluate, substitute, with_values
from symcorr.search.calibration.form import Form
from symcorr.search.sample import Sample


@pytest.fixture(scope="session")
def form_of():
    """Makes a form in ``x`` whose other names are constants, started at 1."""

    def make(text, low=-np.inf, high=np.inf):
        names = [name for name in columns_of(parse(text)) if name != "x"]
        formula = substitute(parse(text), {name: Constant(1.0, name) for name in names})
        return Form(formula, np.full(len(names), low), np.full(len(names), high))

    return make


@pytest.fixture(scope="session")
def sample_of():
    """Makes a form's exact values at these constants."""

    def make(form, truth, x):
        return Sample.of({"x": x}, evaluate(with_values(form.formula, truth), {"x": x}))

    return make
