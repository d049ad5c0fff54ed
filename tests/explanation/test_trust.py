import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from symcorr import explain
from symcorr.explanation.trust import overlap

rankings = st.lists(st.floats(1e-3, 1e3), min_size=4, max_size=4).map(pd.Series)


@given(rankings, rankings)
def test_overlap_is_the_share_in_common(first, second):
    common = np.minimum(first / first.sum(), second / second.sum()).sum()
    assert overlap(first, second) == pytest.approx(common, abs=1e-12)


def test_inputs_that_cannot_be_told_apart_are_flagged(uniform):
    table = uniform("abcd").assign(
        b=lambda d: np.exp(-5 * d["a"]) + 0.02 * d["b"],
        era=lambda d: pd.qcut(d["c"], 4, labels=list("wxyz")),
        tag=[f"n{row // 2}" for row in range(80)],
    )
    found = explain(lambda d: d["a"] + d["b"], table, "effects", inputs=list(table))
    pairs = found.correlated.set_index(["first", "second"])["correlation"]
    assert set(pairs.index) == {("a", "b"), ("era", "c")}
    assert pairs["a", "b"] == pytest.approx(spearmanr(table["a"], table["b"]).statistic)
    assert "Too correlated to tell apart" in found.summary()


def test_methods_that_disagree_say_so(uniform):
    table = uniform("abc") - 0.5
    assert explain(lambda a, b, c: 3 * a + b + c, table).agreement.min() > 0.9

    def crossed(a, b, c):
        return 20 * a * b + c

    found, effects = explain(crossed, table), explain(crossed, table, "effects")
    assert found.agreement["effects"] == found.agreement_with(effects)
    wrong = explain(crossed, table.assign(y=table["c"] - 20 * table["a"] * table["b"]))
    assert any("do not rely on the ranking" in line for line in wrong.sentences())
