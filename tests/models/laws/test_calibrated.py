"""One set of constants for each group."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from joblib.parallel import ThreadingBackend
from scipy import stats

import symcorr
from symcorr import DataError, fit_law


def fit(table, law="power", by="point", **keywords):
    return fit_law(table, law, by=by, **{"n_jobs": 1} | keywords)


@pytest.mark.parametrize("points", [4, 1030], ids=["an evolution each", "in chunks"])
def test_each_group_has_the_constants_and_errors_of_its_own_regression(inspections, points):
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


def test_groups_that_cannot_be_fitted_are_listed_and_stop_nothing(inspections, tmp_path):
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


def test_a_convention_that_some_groups_cannot_determine_is_held_for_all(inspections):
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


def test_huber_resists_a_wild_reading_in_a_group(inspections):
    table = inspections(30, times=np.arange(1.0, 13), noise=0.01)
    clean = fit(table, loss="huber", cv=None).groups.loc["3", "n"]
    table.loc[(table["point"] == 3) & (table["t"] == 6), "loss"] *= 5
    assert fit(table, loss="huber", cv=None).groups.loc["3", "n"] == pytest.approx(clean, abs=0.03)


def test_chunks_go_through_joblib_and_give_the_same_constants(inspections):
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


def test_sites_may_be_given_as_an_array_beside_the_groups(inspections):
    table = inspections(6)
    assert fit(table, groups=table["point"].to_numpy() % 3, cv=None).record.sites == 3


@pytest.mark.parametrize("descriptors", [False, True])
def test_the_groups_and_the_inputs_may_be_named_without_their_units(inspections, descriptors):
    table = inspections(4).rename(columns={"point": "Height (m)", "t": "t (y)"})
    keywords = {"cv": None, "descriptors": descriptors}
    short = fit(table, by="Height", inputs=["t"], **keywords)
    assert short.by == "Height (m)"
    assert short.constants.equals(fit(table, by="Height (m)", **keywords).constants)
    estimator = symcorr.LawRegressor("power", by="Height").fit(
        table.drop(columns="loss"), table.loss
    )
    assert estimator.predict(table.drop(columns="loss")) == pytest.approx(short.predict(table))
