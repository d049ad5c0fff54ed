import numpy as np
import pandas as pd
import pytest
from scipy import stats

from symcorr import fit_law


def fit(table, law="power", by="point", **keywords):
    return fit_law(table, law, by=by, **{"n_jobs": 1} | keywords)


def test_a_series_too_short_to_validate_is_fitted_and_says_so(series):
    equation = fit_law(series(0, rows=4), "power")
    assert equation.constants["value"].tolist() == pytest.approx([40, 0.6])
    assert equation.verdict.startswith("Not validated")
    assert any("too few rows to spare" in note for note in equation.notes)


def test_the_stated_error_is_that_of_forecasting_each_groups_latest_readings(inspections):
    table = inspections(200).reset_index(drop=True)
    validation = fit(table).validation
    assert validation.scheme == "latest"
    assert set(table.loc[validation.table.index, "t"]) == {12, 16}
    rows = table[table["point"] == 7].sort_values("t")
    line = stats.linregress(np.log(rows["t"][:5]), np.log(rows["loss"][:5]))
    forecast = validation.table.loc[rows.index[-1], "predicted"]
    assert forecast == pytest.approx(np.exp(line.intercept) * 16**line.slope)
    assert 0.85 < validation.coverage < 0.95


def test_three_readings_a_point_are_enough_to_validate(inspections):
    assert fit(inspections(30, times=(2.0, 6, 12))).validation.rows == 30


def test_with_no_time_rows_are_held_out_within_each_group(inspections):
    table = inspections(5).rename(columns={"t": "x", "loss": "y"})
    validation = fit(table, "a * x^b", loss="log").validation
    assert (validation.scheme, validation.rows) == ("rows", 30)
    assert validation.rmse < 0.1
    held, rows = validation.table, table[table["point"] == 2]
    last = rows.index[-1]
    others = rows[held.loc[rows.index, "fold"] != held.loc[last, "fold"]]
    line = stats.linregress(np.log(others["x"]), np.log(others["y"]))
    expected = np.exp(line.intercept) * rows.loc[last, "x"] ** line.slope
    assert held.loc[last, "predicted"] == pytest.approx(expected)


def test_replicates_are_held_out_together():
    conditions = [(metal, T) for metal in "abc" for T in range(20, 90, 10)]
    once = pd.DataFrame(conditions, columns=["metal", "T"])
    once["rate"] = np.exp(0.03 * once["T"]) * np.random.default_rng(0).lognormal(0, 0.3, 21)
    thrice = pd.concat([once] * 3, ignore_index=True)
    folds = fit(thrice, "arrhenius", by="metal", loss="log", cv=3).validation.table["fold"]
    assert set(folds.groupby([thrice["metal"], thrice["T"]]).nunique()) == {1}
    assert set(folds.groupby(thrice["metal"]).nunique()) == {3}


def test_replicates_part_where_no_other_rows_could_speak_for_them():
    table = pd.DataFrame({"point": list("aabb") * 3, "x": [1.0, 2] * 6})
    table["y"] = np.where(table["point"] == "a", 3, 5) * table["x"] ** 0.6
    assert fit(table, "a * x^b", cv=2).validation.rmse == pytest.approx(0, abs=1e-6)
