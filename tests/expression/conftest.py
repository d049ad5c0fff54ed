from functools import cache

import numpy as np
import pytest
from hypothesis import strategies as st

from symcorr.expression.operators import OPERATORS
from symcorr.expression.tree import Call, Constant, Lookup, Number, Variable, evaluate, walk


class Bench:
    """Random formulas, and rows on which to check them against plain evaluation."""

    smooth = ("add", "sub", "mul", "div", "pow", "neg", "exp", "log", "sqrt", "mul", "add")

    def __init__(self):
        rng = np.random.default_rng(0)
        self.domain = {"x": (0.3, 3.0), "y": (-2.0, 1.5)}
        self.rows = {name: rng.uniform(*ends, 60) for name, ends in self.domain.items()}
        self.rows["k"] = rng.choice(["a", "b"], 60)

    @staticmethod
    @cache
    def formulas(operators=tuple(OPERATORS)):
        leaves = st.sampled_from(
            [Variable("x"), Variable("y")] * 3
            + [Number(value) for value in (1.0, 2.0, -1.0, 0.5)]
            + [Constant(value) for value in (0.37, -1.21, 2.43)]
            + [Lookup("k", ("a", "b"), (0.7, 1.9))]
        )

        def build(name, first, second):
            return Call(name, (first, second)[: OPERATORS[name].arity])

        def grow(parts):
            return st.builds(build, st.sampled_from(operators), parts, parts)

        return st.recursive(leaves, grow, max_leaves=9)

    def values(self, formula, **changed):
        return np.broadcast_to(evaluate(formula, self.rows | changed), 60)

    def tame(self, formula):
        """Rows where no step is huge or nearly cancels, so that rounding makes no difference."""
        steps = [abs(self.values(node)) for node in walk(formula)]
        return np.all([(step < 100) & (step > 1e-3) for step in steps], axis=0)


@pytest.fixture(scope="session")
def bench():
    return Bench()
