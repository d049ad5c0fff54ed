import hashlib

import numpy as np
import pandas as pd
import pytest

import symcorr
from symcorr import DataError, read_table
from symcorr.datasets import load_simulated_steel
from symcorr.table.columns import conform
from symcorr.table.problem import understand

INPUTS = ["T", "RH", "SO2", "Cl", "t"]


@pytest.fixture
def steel():
    return load_simulated_steel().set_axis(["site", *INPUTS, "loss"], axis="columns")


def said(problem):
    return " ".join(problem.notes)


def site_count(problem):
    return len(set(problem.sites))


@pytest.mark.parametrize(
    ("name", "target", "inputs", "sites", "time"),
    [
        ("soil_pitting", "dmax", 12, 239, "t"),
        ("atmospheric_steel", "rate", 4, 63, None),
        ("atmospheric_steel_16_years", "loss", 6, 7, "t"),
        ("atmospheric_zinc", "rate", 4, 35, None),
        ("pitting_potential", "Epit", 6, 34, None),
    ],
)
def test_the_real_tables(real_data, name, target, inputs, sites, time):
    table = pd.read_csv(real_data / f"{name}.csv")
    for problem in understand(table), understand(real_data / f"{name}.csv"):
        assert (problem.target.name, site_count(problem), problem.time) == (target, sites, time)
        assert problem.X.shape == (len(table), inputs)
        assert all(each.quantity or each.levels for each in problem.inputs.values())


def test_the_users_table_is_not_changed(steel):
    steel.attrs["mine"] = 1
    before = steel.copy()
    understand(steel)
    pd.testing.assert_frame_equal(steel, before)
    assert steel.attrs == {"mine": 1}


def test_several_outcomes_or_none_are_listed(steel):
    with pytest.raises(DataError, match=r"More than one .* target=.*'loss', 'rate'"):
        understand(steel.assign(rate=steel.loss / steel.t))
    with pytest.raises(DataError, match=r"No column is named like.*'site', 'T'"):
        understand(steel.rename(columns={"loss": "z"}))


@pytest.mark.parametrize(
    "header",
    [
        *("rate", "loss (mils)", "Weight loss (g)", "log_loss", "loss_std", "remaining life"),
        *("Remaining wall thickness", "Corrosivity category", "ln(corrosion rate)"),
    ],
)
def test_a_column_that_gives_the_answer_away_is_left_out_unless_named(steel, header):
    steel[header] = np.arange(len(steel)) + 0.5
    problem = understand(steel, "loss")
    assert list(problem.X) == INPUTS
    assert f"{header!r}: would give 'loss' away" in said(problem)
    assert header in understand(steel, "loss", keep=[header]).X


def test_correlation_alone_leaves_nothing_out(steel):
    assert "dose" in understand(steel.assign(dose=2 * steel.loss)).X


def test_labels_constants_dates_and_restatements_are_left_out(steel):
    rows = range(len(steel))
    extra = {"No.": rows, "Coupon ID": rows, "pH": 7.0, "seen": pd.Timestamp("2020-01-01")}
    extra |= {"who": [f"by {row}" for row in rows], "t (d)": steel.t * 365, "spare": np.nan}
    problem = understand(steel.assign(**extra))
    assert list(problem.X) == INPUTS
    assert all(repr(name) in said(problem) for name in extra)
    assert problem.constants["pH"].low == 7


@pytest.mark.parametrize("scale", [1e-12, 1e23])
@pytest.mark.parametrize("column", ["loss", "t", "Cl", "T"])
def test_scale_changes_no_decision(steel, column, scale):
    assert understand(steel.assign(**{column: steel[column] * scale})).notes == (
        understand(steel).notes
    )


def test_headers_need_not_be_text():
    table = pd.DataFrame(np.random.default_rng(0).random((9, 3)))
    problem = understand(table, 0, inputs=[2])
    assert (problem.target.name, list(problem.X)) == ("0", ["2"])
    assert conform(table, problem.inputs).equals(problem.X)


def test_an_index_may_repeat(steel):
    steel = steel.set_axis(steel.t.to_numpy())
    steel.iloc[7, 2] = np.nan
    problem = understand(steel)
    np.testing.assert_array_equal(problem.y, np.delete(steel.loss, 7))
    assert problem.X.index.equals(problem.y.index)


def test_rows_with_gaps_are_listed_and_an_empty_column_costs_none(steel):
    steel.loc[[3, 5], "RH"] = np.nan
    steel["O3"] = steel.SO2.where(steel.index < 30)
    problem = understand(steel)
    assert problem.X.shape == (118, 5)
    assert "2 of 120 rows for gaps in 'RH': rows 3, 5 (by index)" in said(problem)
    assert "'O3': too many gaps" in said(problem)
    assert understand(steel, keep=["O3"]).X.shape == (28, 6)


def test_the_coarsest_site_column_with_five_levels_is_taken(steel):
    number = pd.factorize(steel.site)[0]
    problem = understand(steel.assign(Study=number // 4, lab=number % 2))
    assert (problem.site_name, site_count(problem), list(problem.X)) == ("Study", 6, INPUTS)


def test_rows_that_share_an_environment_are_one_site(steel):
    sites = pd.factorize(steel.pop("site"))[0]
    for table in steel, steel.assign(sample=steel.t), steel.assign(location=range(len(steel))):
        np.testing.assert_array_equal(understand(table).sites, sites)
    np.testing.assert_array_equal(understand(steel, inputs=["t"]).sites, sites)


def test_groups_can_be_given(steel):
    halves = steel.index // 60
    assert site_count(understand(steel, groups=halves)) == 2
    assert site_count(understand(steel, groups=None)) == 120
    problem = understand(steel.assign(half=halves), groups="half")
    assert (site_count(problem), list(problem.X)) == (2, INPUTS)


def test_a_series_of_six_rows_is_enough():
    series = pd.DataFrame({"t": [1, 2, 2, 4, 8, 16], "loss": [30, 41, 44, 60, 85, 120]})
    for table in series, series.assign(T=20), series.assign(site="A", T=[9, 8, 7, 9, 6, 5]):
        assert understand(table).series_time == "t"
    assert list(understand(series).sites) == [0, 1, 1, 2, 3, 4]


def test_too_few_environments_are_said_to_be(steel):
    problem = understand(steel[:15])
    assert problem.series_time is None
    assert "not for a new site" in said(problem)


@pytest.mark.parametrize("labels", [["Yes", "no", "NO"], [0, 1, 1], [True, False, False]])
def test_two_labels_pass_through(steel, labels):
    problem = understand(steel.drop(columns="loss").assign(pitted=labels * 40))
    assert problem.y.tolist() == labels * 40
    assert len(problem.target.levels) == 2


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (pd.Timestamp("2020-02-01"), pd.Timestamp("2024-02-13")),
        ("01/02/2020", "13/02/2024"),
        ("2/1/2020", "2/13/2024"),
        ("01.02.2020", "2024-02-13"),
        ("1 Feb 2020", "Feb 13, 2024"),
        (43862, 45335),
    ],
)
def test_dates_give_the_exposure_time(steel, start, end):
    table = steel.drop(columns="t").assign(**{"Exposure date": start, "Retrieval date": end})
    problem = understand(table, keep=["exposure_time (y)"])
    assert problem.X[problem.time].iloc[0] == pytest.approx((4 * 365 + 1 + 12) / 365.25)
    assert conform(table, problem.inputs).equals(problem.X)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t[:0], {}, "no rows"),
        (lambda t: t[:4], {}, "Too few rows to fit 'loss': 4, and at least 6"),
        (lambda t: t.assign(loss=np.nan), {}, "Too few rows.*120 of 120 rows for gaps in 'loss'"),
        (lambda t: t.assign(loss=3.0), {}, "'loss' is 3.0 in every row"),
        (lambda t: t.assign(RH=["wet", *t.RH[1:]]), {}, "'RH' should hold numbers.*'wet' in row 0"),
        (lambda t: t.assign(Cl=t.Cl / (t.index != 4)), {}, "'Cl' is infinite in row 4"),
        (lambda t: t.rename(columns={"RH": "T"}), {}, "More than one column is named 'T'"),
        (lambda t: t[["site", "loss"]], {}, "No column is left.*'site': labels"),
        (lambda t: t.to_numpy(), {}, "Expected a table, but got ndarray"),
        (lambda t: t, {"target": "Loss"}, "Unknown column 'Loss'. Did you mean 'loss'"),
        (lambda t: t, {"target": "site"}, "'site' must hold numbers or two labels"),
        (lambda t: t, {"inputs": ["cl"]}, "Unknown column 'cl'. Did you mean 'Cl'"),
        (lambda t: t, {"inputs": ["t", "loss"]}, "'loss' is the target"),
        (lambda t: t, {"groups": [1, 2]}, "each of the 120 rows; it has 2"),
        (lambda t: t[:5].iloc[[*range(5)] * 2], {"groups": "site"}, "every row in one site"),
        (
            lambda t: t.drop(columns="t").assign(installed="01/02/2020", removed="03/04/2021"),
            {},
            "whether the day or the month comes first",
        ),
        (
            lambda t: t.drop(columns="t").assign(installed="2020-01-01", removed="2019-01-01"),
            {},
            "'removed' is earlier than 'installed' in rows 0, 1",
        ),
    ],
)
def test_bad_input_is_explained(steel, change, options, message):
    with pytest.raises(DataError, match=message):
        understand(change(steel), **options)


def test_a_file_gives_its_rows_notes_and_hash(steel, tmp_path):
    path = tmp_path / "steel.csv"
    steel.loc[0, "RH"] = np.nan
    path.write_text("Trial 7\n\n" + steel.to_csv(index=False), encoding="utf-8")
    assert "gaps in 'RH': row 4." in said(understand(path))
    table = read_table(path)
    assert "Skipped row 1: above the header" in said(understand(table))
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    assert understand(table).source == ("steel.csv", digest, "'steel.csv'")
    assert understand(table[:50]).source.name is None


def test_a_subset_keeps_rows_and_sites_together(steel):
    part = understand(steel).subset(np.arange(120) >= 110)
    assert part.y.tolist() == steel.loss[110:].tolist()
    assert list(part.sites) == [0] * 5 + [1] * 5
    assert part.inputs["Cl"].high == steel.Cl[110:].max()


def test_sites_are_found_in_the_index_too(steel):
    indexed = understand(steel.assign(T=np.arange(len(steel)) / 10).set_index(["site", "t"]))
    assert indexed.site_name == "site"
    assert indexed.sites.tolist() == pd.factorize(steel["site"])[0].tolist()


@pytest.mark.parametrize(("name", "value"), [("T", -999), ("loss", -9999)])
def test_a_value_that_cannot_be_a_measurement_is_refused(steel, name, value):
    steel.loc[3, name] = value
    with pytest.raises(DataError, match=f"'{name}' is {value} in row 3"):
        understand(steel)


def test_values_given_in_place_of_a_header_are_refused(steel):
    with pytest.raises(DataError, match="name of a column, but got a Series"):
        symcorr.fit_law(steel[["t"]], "power", steel["loss"])
