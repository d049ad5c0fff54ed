import pandas as pd
import pytest

import symcorr
from symcorr.expression.parser import parse
from symcorr.table.columns import describe


@pytest.fixture(scope="session")
def equation():
    """Makes an equation for a pit depth from formula text and the range of each column."""

    def make(text, **ranges):
        columns = describe(pd.DataFrame(ranges | {"pit depth (mm)": (0.5, 2)}, dtype=float))
        target = columns.pop("pit depth (mm)")
        return symcorr.Equation(
            formula=parse(text), target_column=target, offered=columns, domain=ranges
        )

    return make


@pytest.fixture(scope="session")
def only():
    """Picks a section's blocks of one kind."""
    return lambda kind, blocks: [block for block in blocks if isinstance(block, kind)]
