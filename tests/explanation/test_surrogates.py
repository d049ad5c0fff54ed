import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

from symcorr import explain


def test_a_contribution_is_not_a_slope(uniform):
    table = uniform("ab")
    low = table.loc[[table["a"].idxmin()]]
    found = explain(lambda a, b: 3 * a + 0.5 * b, low, "lime", background=table)
    assert found.direction["a"] == "+"
    assert found.slopes.iloc[0].tolist() == pytest.approx([3, 0.5])
    wanted = (low - table.mean()).iloc[0] * [3, 0.5]
    assert found.contributions.iloc[0].tolist() == pytest.approx(wanted.tolist())
    assert found.contributions["a"].iloc[0] < -1
    assert found.remainder.iloc[0] == pytest.approx(0, abs=1e-8)


def test_a_quirk_at_the_typical_row_is_not_spread_over_the_table(uniform):
    table = uniform("ab", rows=41)
    middle = table["b"].median()
    found = explain(lambda a, b: a + (b == middle), table, "lime", samples=100)
    assert found.contributions["b"].to_numpy() == pytest.approx((table["b"] == middle) - 1 / 41)


def test_slopes_are_local_on_a_narrow_hump(uniform):
    def hump(a, b):
        return 3 * np.exp(-(((a - 5) / 0.3) ** 2)) + 0.5 * b

    row = pd.DataFrame({"a": [5.3], "b": [2.0]})
    found = explain(hump, row, "lime", background=10 * uniform("ab", rows=200))
    assert found.slopes["a"].iloc[0] == pytest.approx(-20 / np.e, rel=0.05)
    assert found.fit.iloc[0] > 0.95
    assert found.direction["a"] == "mixed"
    assert "R² = " in found.sentences(0)[-1]


def test_slopes_match_the_exact_derivatives_of_a_formula(digs, equation):
    model = equation("t^0.7 * sqrt(cc) * exp(-(pH - 6)^2 / 4) / re", digs, "dmax")
    exact = explain(model, digs, "effects").slopes
    slopes = explain(model, digs, "lime", samples=400).slopes
    assert np.mean((np.sign(slopes) == np.sign(exact)).to_numpy()) >= 0.95
    assert np.median(np.abs(slopes / exact - 1)) < 0.01


def test_a_stepwise_model_gets_a_wider_neighbourhood(uniform):
    table = uniform("ab", rows=300)
    forest = RandomForestRegressor(5, min_samples_leaf=5, random_state=0)
    forest.fit(table, 3 * table["a"] - 2 * table["b"])
    found = explain(forest, table.head(20), "lime", background=table, samples=400)
    assert (found.slopes["a"] > 0).all() and (found.slopes["b"] < 0).all()
    assert found.slopes.median().tolist() == pytest.approx([3, -2], rel=0.25)


def test_what_lime_leaves_over_is_shown(uniform):
    found = explain(lambda a, b, c: np.exp(3 * a * b * c), uniform("abc", rows=12), "lime")
    row = found.remainder.abs().idxmax()
    assert abs(found.remainder[row]) > 0.01
    ax = found.plot("waterfall", row=row)
    assert "not explained by LIME" in [label.get_text() for label in ax.get_yticklabels()]
    drawn = sum(bar.get_width() for bar in ax.patches)
    assert found.baseline + drawn == pytest.approx(found.prediction[row])
