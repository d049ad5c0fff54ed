import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symcorr import explain
from symcorr.explanation.agreement import overlap

rankings = st.lists(st.floats(1e-3, 1e3), min_size=4, max_size=4).map(pd.Series)


@given(rankings, rankings)
def test_overlap_is_the_share_in_common(first, second):
    common = np.minimum(first / first.sum(), second / second.sum()).sum()
    assert overlap(first, second) == pytest.approx(common, abs=1e-12)


def test_methods_that_disagree_say_so(uniform):
    table = uniform("abc") - 0.5
    assert explain(lambda a, b, c: 3 * a + b + c, table).agreement.min() > 0.9

    def crossed(a, b, c):
        return 20 * a * b + c

    found, effects = explain(crossed, table), explain(crossed, table, "effects")
    assert found.agreement["effects"] == found.agreement_with(effects)
    wrong = explain(crossed, table.assign(y=table["c"] - 20 * table["a"] * table["b"]))
    assert any("do not rely on the ranking" in line for line in wrong.sentences())
