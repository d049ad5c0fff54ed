import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression

from symcorr import explain


def test_it_is_the_root_of_scikit_learns_rise_in_squared_error(digs):
    X = digs[["t", "pH", "cc"]]
    model = LinearRegression().fit(X, digs["dmax"])
    rise = permutation_importance(
        model, X, digs["dmax"], scoring="neg_mean_squared_error", n_repeats=60, random_state=0
    )
    found = explain(model, digs, "permutation", samples=200)
    assert found.importance[X.columns].values == pytest.approx(rise.importances_mean**0.5, rel=0.06)
    assert found.measure == "error added by shuffling"


def test_an_input_that_only_harms_the_model_counts_for_nothing(uniform):
    table = uniform("ab", rows=400).assign(y=lambda d: d["a"] - d["b"])
    scored = explain(lambda a, b: a + b, table, "permutation")
    assert scored.importance["b"] == 0 < scored.importance["a"]

    unscored = explain(lambda a, b: a + b, table[["a", "b"]], "permutation")
    assert unscored.importance["b"] == pytest.approx(np.sqrt(2) * table["b"].std(), rel=0.05)
    assert "no measurements" in unscored.summary()


def test_a_model_of_logs_is_not_scored_against_depths_in_silence(digs):
    def note(y):
        return explain(LinearRegression().fit(digs[["t", "pH"]], y), digs, "permutation").notes[1]

    assert "not in logs" in note(np.log(digs["dmax"])) and "memorised" in note(digs["dmax"])
