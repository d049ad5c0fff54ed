"""One set of constants for each group."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from joblib.parallel import ThreadingBackend
from scipy import stats

import symcorr
from symcorr import DataError, fit_law


def inspections(points, times=(1.0, 2, 4, 8, 12, 16), noise=0.05):
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"A": rng.lognormal(3.5, 0.5, points), "n": rng.uniform(0.4, 0.9, points)})
    d = truth.reset_index(names="point").merge(pd.DataFrame({"t": times}), how="cross")
    d["loss"] = d["A"] * d["t"] ** d["n"] * rng.lognormal(0, noise, len(d))
    return d.drop(columns=["A", "n"]).sample(frac=1, random_state=0)


def fit(table, law="power", by="point", **keywords):
    return fit_law(table, law, by=by, **{"n_jobs": 1} | keywords)


@pytest.mark.parametrize("points", [4, 1030], ids=["an evolution each", "in chunks"])
def test_each_group_has_the_constants_and_errors_of_its_own_regression(points):
    table = inspections(points)
    equation = fit(table, cv=None)
    assert len(equation.constants) == 2 * points
    for point in (0, 3, points - 1):
        rows = table[table["point"] == point]
        line = stats.linregress(np.log(rows["t"]), np.log(rows["loss"]))
        constant = equation.constants.loc[f"n[{point}]"]
        assert (constant["value"], constant["stderr"]) == pytest.approx((line.slope, line.stderr))
        assert constant["upper"] == pytest.approx(line.slope + 2.7764 * line.stderr, rel=1e-4)
        assert equation.groups.loc[str(point), "A"] == pytest.approx(np.exp(line.intercept))
        assert equation.predict(rows) == pytest.approx(
            np.exp(line.intercept) * rows["t"] ** line.slope
        )


def test_groups_that_cannot_be_fitted_are_listed_and_stop_nothing(tmp_path):
    odd = {"lone": [5.0], "pair": [1.0, 5], "once": [4.0, 4, 4], "early": [-1.0, -2, -3, 0]}
    bad = pd.DataFrame([(k, t, 9 + t) for k in odd for t in odd[k]], columns=["point", "t", "loss"])
    good, zeros = inspections(30), pd.DataFrame({"point": "clean", "t": [1.0, 2, 3], "loss": 0.0})
    fit(pd.concat([bad, zeros, good])).save(tmp_path / "law.json")
    equation = symcorr.load(tmp_path / "law.json")
    assert equation.skipped == {
        "lone": "it has fewer than 3 usable rows",
        "pair": "it has fewer than 3 usable rows",
        "once": "its rows do not determine n",
        "early": "the formula is undefined in some of its rows",
        "clean": "every row is zero or an outlier",
    }
    assert (equation.domain["t"], equation.cautions) == ((0, 16), ())
    assert equation.groups.loc["once", "remark"] == "its rows do not determine n"
    assert "Not fitted, since it has fewer than 3 usable rows: 'lone', 'pair'." in equation.notes
    assert equation.predict(good) == pytest.approx(fit(good, cv=None).predict(good))
    with pytest.raises(DataError, match="no constants for point 'lone': it has fewer than 3"):
        equation.predict(bad[:1])
    with pytest.raises(DataError, match="No group of 'point' can be fitted"):
        fit(inspections(8, times=(1.0, 5)))


def test_the_stated_error_is_that_of_forecasting_each_groups_latest_readings():
    table = inspections(200).reset_index(drop=True)
    validation = fit(table).validation
    assert validation.scheme == "latest"
    assert set(table.loc[validation.table.index, "t"]) == {12, 16}
    rows = table[table["point"] == 7].sort_values("t")
    line = stats.linregress(np.log(rows["t"][:5]), np.log(rows["loss"][:5]))
    forecast = validation.table.loc[rows.index[-1], "predicted"]
    assert forecast == pytest.approx(np.exp(line.intercept) * 16**line.slope)
    assert 0.85 < validation.coverage < 0.95


def test_three_readings_a_point_are_enough_to_validate():
    assert fit(inspections(30, times=(2.0, 6, 12))).validation.rows == 30


def test_groups_with_several_sites_hold_sites_out_and_their_errors_respect_them():
    table = inspections(16).rename(columns={"point": "site"})
    table["metal"] = np.where(table["site"] % 2, "zinc", "steel")
    equation = fit(table, by="metal", loss="log")
    alone = fit_law(table.query("metal == 'zinc'"), "power", loss="log", cv=None).constants
    assert equation.validation.scheme == "sites"
    for column in ("value", "stderr", "upper"):
        found = equation.constants.loc[["A[zinc]", "n[zinc]"], column]
        assert found.to_numpy() == pytest.approx(alone[column], rel=1e-5)


def test_what_no_group_can_determine_is_shared_and_a_fixed_constant_stays_single():
    table = inspections(6).eval("T = 5 + 3 * point")
    equation = fit(table, "A * t^n * exp(k*T)", fixed={"n": 0.5}, cv=None)
    remarks = equation.constants["remark"]
    assert (remarks["n"], remarks["k"], len(remarks)) == ("fixed", "shared by all groups", 8)


def test_a_convention_that_some_groups_cannot_determine_is_held_for_all():
    equation = fit(inspections(30), "power_linear", cv=None)
    assert equation.constants.loc["ts", "value"] == 20
    assert not equation.skipped


def test_groups_far_from_the_pooled_fit_are_still_solved():
    rng = np.random.default_rng(1)
    peaks, x = rng.uniform(5, 95, 60), np.linspace(0, 100, 41)
    rows = [
        (k, at, 3 * np.exp(-(((at - peak) / 4) ** 2))) for k, peak in enumerate(peaks) for at in x
    ]
    table = pd.DataFrame(rows, columns=["point", "x", "y"])
    equation = fit(table, "a * exp(-((x - b)/c)^2)", loss="squared", cv=None)
    assert equation.groups.loc[list(map(str, range(60))), "b"].to_numpy() == pytest.approx(peaks)


def test_with_no_time_rows_are_held_out_within_each_group():
    table = inspections(5).rename(columns={"t": "x", "loss": "y"})
    validation = fit(table, "a * x^b").validation
    assert (validation.scheme, validation.rows) == ("rows", 30)
    assert validation.rmse < 0.1


def test_a_group_whose_damage_shrinks_is_named_and_bounds_hold_it():
    table = inspections(30)
    table.loc[table["point"] == 11, "loss"] = 50 / table["t"] ** 0.2
    with pytest.warns(
        UserWarning, match=r"shrinks with t inside its valid ranges for point '11'\."
    ):
        fit(table, cv=None)
    bounded = fit(table, bounds={"n": (0, 1)}, cv=None).groups.loc["11"]
    assert (bounded["n"], bounded["remark"]) == (0, "n on its bound")


def test_huber_resists_a_wild_reading_in_a_group():
    table = inspections(30, times=np.arange(1.0, 13), noise=0.01)
    clean = fit(table, loss="huber", cv=None).groups.loc["3", "n"]
    table.loc[(table["point"] == 3) & (table["t"] == 6), "loss"] *= 5
    assert fit(table, loss="huber", cv=None).groups.loc["3", "n"] == pytest.approx(clean, abs=0.03)


def test_chunks_go_through_joblib_and_give_the_same_constants():
    submitted = []

    class Counting(ThreadingBackend):
        def submit(self, *arguments, **keywords):
            submitted.append(arguments)
            return super().submit(*arguments, **keywords)

    table = inspections(2100)
    with parallel_config(backend=Counting()):
        shared = fit(table, cv=None, n_jobs=2)
    assert len(submitted) == 2
    assert shared.constants.equals(fit(table, cv=None).constants)


def test_a_single_reason_for_skipping_reads_as_a_sentence():
    lone = pd.DataFrame({"point": ["lone"], "t": 5.0, "loss": 9.0})
    notes = fit(pd.concat([inspections(6), lone]), cv=None).notes
    assert "Not fitted, since it has fewer than 3 usable rows: 'lone'." in notes
