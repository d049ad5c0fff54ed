import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from symcorr.expression.operators import OPERATORS
from symcorr.expression.tree import Constant, Number, Variable, call


@pytest.fixture(scope="session")
def formulas():
    """Random trees over every operator, with constants of either sign."""
    values = st.sampled_from([-2.5, -1.0, -3.25e-5, 0.37, 1.0, 2.0, 3.0, 1.5e7])
    leaves = st.sampled_from("xyz").map(Variable) | values.map(Constant) | values.map(Number)

    def calls(operands):
        names = [*OPERATORS, *["add", "sub", "mul", "div", "pow", "neg"] * 3]
        return st.builds(
            lambda name, *args: call(name, *args[: OPERATORS[name].arity]),
            st.sampled_from(names),
            operands,
            operands,
        )

    return st.recursive(leaves, calls, max_leaves=10)


@pytest.fixture(scope="session")
def points():
    return pd.DataFrame(np.random.default_rng(0).uniform(0.3, 2, (7, 3)), columns=list("xyz"))


@pytest.fixture(scope="session")
def awkward_names():
    """Headers that mean something to SymPy, Python or LaTeX, or that are nearly each other."""
    return [
        *["E", "I", "S", "N", "O", "Si", "gamma", "γ", "lambda", "pi", "np", "data", "float"],
        *["Cr (wt%)", "Cr (at%)", "Cl-", "Cl", "T °C", "a b", "a_b", "SO2", "SO_2", "a`b", "it's"],
        *["=1+1", "<script>", r"50% \input{x}", "温度", "µ", "μ", "line\nbreak", "{}", "é&ñ#$^~ð"],
    ]
