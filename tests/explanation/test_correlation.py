import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from symcorr import explain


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


def test_a_few_rows_are_no_evidence_of_a_correlation(uniform):
    table = uniform("a", rows=8).assign(b=lambda d: 2 * d["a"])
    assert len(explain(lambda a, b: a + b, table, "effects").correlated) == 1
    assert explain(lambda a, b: a + b, table.head(7), "effects").correlated.empty
