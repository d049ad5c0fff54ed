"""Lives against hand calculations, for the law d = 0.5·√t·exp(0.01·Cl) unless another is named."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symcorr
from symcorr import DataError, remaining_life
from symcorr.assessment.life_display import overview, supported, time_text
from symcorr.expression.parser import parse
from symcorr.table.columns import describe


@pytest.fixture(scope="module")
def fitted():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"t": np.linspace(1, 50, 80), "Cl": generator.uniform(0, 100, 80)})
    scatter = np.exp(generator.normal(0, 0.2, 80))
    table["dmax"] = 0.5 * table["t"] ** 0.5 * np.exp(0.01 * table["Cl"]) * scatter
    return symcorr.fit_law(table, "A * t^n * exp(b*Cl)", loss="log", n_jobs=1)


@pytest.fixture(scope="module")
def law_of(fitted):
    """Builds an exact law that has the fitted one's held-out errors."""

    def build(text="0.5 * t^0.5 * exp(0.01*Cl)", target="dmax", time="t", oldest=50):
        columns = describe(pd.DataFrame({time: [1, oldest], "Cl": [0, 100], target: [0.1, 9]}))
        return symcorr.Equation(
            formula=parse(text),
            target_column=columns.pop(target),
            offered=columns,
            domain={time: (0, oldest), "Cl": (0, 100)},
            typical={time: 20, "Cl": 20},
            loss="log",
            validation=fitted.validation,
        )

    return build


@pytest.fixture(scope="module")
def factor(fitted):
    row = pd.DataFrame({"t": [10], "Cl": [5]})
    return (fitted.predict_upper(row, 0.95) / fitted.predict(row))[0]


def assets(**columns):
    return pd.DataFrame(
        {"t": 16.0, "Cl": [0.0] * max(map(np.size, [0, *columns.values()]))} | columns
    )


def test_without_a_measurement_the_law_and_its_bound_give_the_lives(law_of, factor):
    row = remaining_life(law_of(), assets(), 3.2).iloc[0]
    assert row["life"] == pytest.approx((3.2 / 0.5) ** 2 - 16)
    at_the_rate_so_far = (3.2 - 2 * factor) / (2 * factor / 16)
    assert row["life_conservative"] == pytest.approx(at_the_rate_so_far)
    assert row["next_inspection"] == pytest.approx(at_the_rate_so_far / 2)
    assert row["status"] == "within data"


def test_the_law_is_scaled_through_a_measurement(law_of):
    ranking = remaining_life(law_of(), assets(dmax=[3.0, np.nan, 0.0]), 4, cap=2).sort_index()
    np.testing.assert_allclose(ranking["life"], [16 * (4 / 3) ** 2 - 16, 64 - 16, 144 - 16])
    assert ranking.at[0, "life_conservative"] == pytest.approx((4 - 3) / (3 / 16))
    assert list(ranking["measured"]) == [True, False, True]
    assert (ranking["next_inspection"] == 2).all()


def test_the_bound_on_growth_decides_when_damage_speeds_up(law_of, factor):
    row = remaining_life(law_of("0.01 * t^2"), assets(t=10, dmax=2.0), 4).iloc[0]
    # 2 + factor · (2·(t/10)² − 2) = 4
    assert row["life_conservative"] == pytest.approx(10 * np.sqrt(1 + 1 / factor) - 10)


@pytest.mark.parametrize("limit", ["80%", "100%", 6.4, 20, "1.2 cm", "wall"])
def test_a_pit_through_the_wall_has_no_life_and_comes_first(law_of, limit):
    table = assets(t=[45, 8], Cl=[100, 0], dmax=[5.0, 7.04], wall=6.4).set_axis(["a", "b"])
    ranking = remaining_life(law_of(), table, limit)
    assert list(ranking.index) == ["b", "a"]
    assert list(ranking.iloc[0][["life", "life_conservative", "next_inspection"]]) == [0, 0, 0]
    assert ranking["status"].iloc[0] == "past limit"
    assert overview(ranking).startswith("Of 2 assets, 1 is past the limit, with no life left")


def test_the_soil_table_gives_no_life_to_pits_past_the_limit(real_data):
    soil = symcorr.read_table(real_data / "soil_pitting.csv").assign(WT=6.4)
    law = symcorr.fit_law(soil, "A * t^n * exp(a*pH + b*pp + c*cc + d*wc)", cv=2, n_jobs=1)
    ranking, past = remaining_life(law, soil, 0.8, wall="WT"), soil["dmax"] >= 0.8 * 6.4
    assert 7.04 in soil["dmax"][past].to_numpy()
    assert set(ranking.index[: past.sum()]) == set(soil.index[past])
    assert ((ranking["life"] == 0) == past[ranking.index]).all()


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), exponent=st.floats(0.1, 2))
def test_the_conservative_life_is_never_the_longer(law_of, seed, exponent):
    t, chloride, depth = np.random.default_rng(seed).uniform([1, 0, 0.01], [60, 99, 7], (30, 3)).T
    law = law_of(f"0.2 * t^{exponent} * exp(0.01*Cl)")
    ranking = remaining_life(law, assets(t=t, Cl=chloride, dmax=depth), 6)
    assert ranking["life_conservative"].is_monotonic_increasing
    ranking = ranking.sort_index()
    exact = np.maximum(t * (6 / depth) ** (1 / exponent) - t, 0)
    np.testing.assert_allclose(np.minimum(ranking["life"], 1e4), np.minimum(exact, 1e4), 1e-6)
    longest = np.minimum(ranking["life"], np.maximum(6 - depth, 0) / (depth / t))
    assert (ranking["life_conservative"] <= longest * (1 + 1e-12)).all()


def test_statuses_and_what_is_shown(law_of):
    table = assets(t=[49, 50, 9, 9], Cl=[0, 0, 0, 120], dmax=[np.nan, 3.9, 0.2, 3.0])
    ranking = remaining_life(law_of(), table, 4)
    expected = ["may be past limit", "beyond data", "beyond data", "outside ranges"]
    assert list(ranking.sort_index()["status"]) == expected
    shown = supported(ranking).sort_index()
    assert list(map(time_text, shown["life"])) == [*["beyond data"] * 3, "7"]
    # The old pipe is urgent although its life ends after 50 years: (4 − 3.9) / (3.9 / 50) = 1.28.
    assert list(map(time_text, shown["life_conservative"])) == ["0", "1.2", "beyond data", "3"]


def test_drivers_and_labels(law_of):
    table = assets(Cl=[90, 20, 20], dmax=[np.nan, 4.9, np.nan], line=["A-1", "A-2", "B"])
    ranking = remaining_life(law_of(), table, 9).set_index("asset")
    expected = {"A-1": "high Cl (90)", "A-2": "measured 2 × law", "B": "age (t)"}
    assert ranking["drivers"].to_dict() == expected


@pytest.mark.parametrize(
    ("target", "columns", "limit", "options", "expected"),
    [
        ("loss (µm)", {"wall (mm)": 6.0}, "50%", {}, 3000),
        ("loss", {"wall (in)": 0.25}, "100%", {"unit": "um"}, 6350),
        ("dmax (mils)", {}, "2.54 mm", {}, 100),
        ("loss (µm)", {"wall (mm)": 0.4}, 500, {}, 400),
        ("loss", {"wall": 6.0}, 500, {}, 500),
        ("depth (%)", {}, "80%", {}, 80),
    ],
)
def test_limits_are_in_the_unit_of_the_damage(law_of, target, columns, limit, options, expected):
    ranking = remaining_life(law_of(target=target), assets(**columns), limit, **options)
    assert ranking["limit"].iloc[0] == pytest.approx(expected)


def test_a_measurement_in_another_unit_is_converted(law_of):
    row = remaining_life(law_of(), assets(**{"pit depth (mils)": 200}), 5, unit="mm").iloc[0]
    assert (row["damage"], row["status"]) == (pytest.approx(5.08), "past limit")


@pytest.mark.parametrize(
    ("target", "columns", "limit"),
    [
        ("dmax", {"dmax": 7.04, "allowed": 8}, "allowed"),
        ("dmax", {"ILI depth (mm)": 7.04}, "80%"),
        ("dmax", {"remaining thickness (mm)": 1}, "80%"),
        ("dmax", {"dmax": np.nan, "remaining thickness (mm)": 1}, "80%"),
        ("dmax", {"dmax": 2, "remaining thickness (mm)": 1}, "80%"),
        ("dmax", {"dmax": 2, "required thickness (mm)": 5}, "required thickness (mm)"),
        ("rate (mm/y)", {"rate (mm/y)": 0.1, "pit depth (mm)": 7.04}, "80%"),
    ],
)
def test_a_spent_wall_has_no_life_however_the_table_shows_it(law_of, target, columns, limit):
    law, table = law_of("0.01 * t", target), assets(**columns, **{"Plate thickness (mm)": 6.4})
    row = remaining_life(law, table, limit, rate="mean" if "rate" in target else None).iloc[0]
    assert (row["life"], row["status"]) == (0, "past limit")


def test_a_required_thickness_leaves_the_rest_of_the_wall(law_of):
    table = assets(dmax=2.0, **{"wall (mm)": 10, "t_min (mm)": 7})
    row = remaining_life(law_of(), table, "t_min (mm)").iloc[0]
    assert (row["limit"], row["life"]) == pytest.approx((3, 16 * (3 / 2) ** 2 - 16))


def test_limits_may_be_a_series(law_of):
    table = assets(wall=[5.0, 10.0]).set_axis(["a", "a"])
    assert list(remaining_life(law_of(), table, table["wall"] ** 2 / 8)["limit"]) == [3.125, 10]
    with pytest.raises(DataError, match="needs the table's index"):
        remaining_life(law_of(), table, pd.Series([4, 8]))


@pytest.mark.parametrize("header", ["depth (m)", "Burial depth", "depth of cover (mm)"])
def test_how_deep_an_asset_lies_is_not_its_damage(law_of, header):
    row = remaining_life(law_of(), assets(**{header: 1.5}), 5).iloc[0]
    assert (row["damage"], row["measured"]) == (pytest.approx(2), False)


def test_the_worst_level_is_a_driver_even_if_it_is_the_commonest():
    t, coating = np.arange(1.0, 31), np.tile(["bare", "bare", "bare", "tape", "FBE"], 6)
    table = pd.DataFrame({"Joint": [f"J{n}" for n in t.astype(int)], "t": t, "coating": coating})
    table["dmax"] = t**0.5 * table["coating"].map({"bare": 1, "tape": 0.5, "FBE": 0.2})
    forest = symcorr.fit_forest(table, groups=None, cv=2, n_jobs=1)
    ranking = remaining_life(forest, table.drop(columns="dmax"), 20).set_index("asset")
    assert list(ranking["drivers"][["J16", "J20"]]) == ["coating bare", "age (t)"]


@pytest.mark.parametrize(("rate", "coefficient"), [("mean", 0.1), ("instantaneous", 0.1 / 0.4)])
def test_a_rate_is_turned_into_damage(law_of, rate, coefficient):
    law = law_of("0.1 * t^-0.6", "rate (mm/y)")
    row = remaining_life(law, assets(), 1, rate=rate).iloc[0]
    assert row["life"] == pytest.approx((1 / coefficient) ** 2.5 - 16, rel=1e-5)
    doubled = remaining_life(law, assets(**{"rate (mm/y)": 0.2 * 16**-0.6}), 2, rate=rate).iloc[0]
    assert doubled["life"] == pytest.approx(row["life"])


def test_a_rate_measured_in_another_unit_is_converted(law_of):
    law, table = law_of("0.1 + Cl", "rate (mm/y)"), assets(**{"Corrosion rate (mpy)": 10})
    assert remaining_life(law, table, 5.08, rate="mean")["life"].iloc[0] == pytest.approx(20 - 16)


def test_ages_in_days_meet_a_rate_in_mpy(law_of):
    law = law_of("10 + Cl", "rate (mpy)", "t (days)", 9000)
    table = pd.DataFrame({"t (days)": [730], "Cl": 0, "wall (in)": 0.25})
    row = remaining_life(law, table, "80%", rate="mean").iloc[0]
    assert (row["life"], row["next_inspection"]) == pytest.approx((18 * 365, 5 * 365))
    assert row["status"] == "constant rate"


def test_a_forest_does_not_stop_corroding_at_its_oldest_age():
    table = pd.DataFrame({"t": np.linspace(1, 20, 30), "Cl": np.arange(30) % 7})
    forest = symcorr.fit_forest(table.assign(dmax=0.1 * table["t"]), groups=None, cv=2, n_jobs=1)
    at_twenty = forest.predict(assets(t=20))[0]
    ranking = remaining_life(forest, assets(t=[20, 100]), 3 * at_twenty).sort_index()
    assert list(ranking["life"]) == pytest.approx([40, 0])
    assert list(ranking["status"]) == ["beyond data", "past limit"]


def test_a_descriptor_is_computed_from_the_table_and_can_be_a_driver():
    chromium, t = np.random.default_rng(0).uniform([12, 1], [25, 30], (40, 2)).T
    table = pd.DataFrame({"Cr": chromium, "Mo": t % 3, "Ni": 8 + t % 2, "t": t})
    table["dmax"] = 9 * t**0.5 / (table["Cr"] + 3.3 * table["Mo"])
    law = symcorr.fit_law(table, "A * t^n / PREN", descriptors=True, cv=2, n_jobs=1)
    row = remaining_life(law, pd.DataFrame({"Cr": [15], "Mo": 0, "t": 4}), 3).iloc[0]
    assert (row["life"], row["drivers"]) == (pytest.approx(25 - 4), "low PREN (15)")


def test_a_published_law_reads_the_table_by_quantity():
    site = pd.DataFrame({"T": [15], "RH": 75, "SO2": 16, "Cl": 30, "age (years)": 4})
    law = symcorr.published_law("iso9223_steel")
    row = remaining_life(law, site, "1 mm", rate="mean").iloc[0]
    assert row["life"] == pytest.approx(1000 / 43.795 - 4, rel=1e-4)
    assert row["life_conservative"] == pytest.approx(1000 / 43.795 / np.exp(1.645 * 0.41) - 4, 0.02)


@pytest.mark.parametrize(
    ("law", "columns", "limit", "options", "message"),
    [
        ({"text": "2 + 0.01*Cl"}, {}, 5, {}, "does not grow with time: none of its inputs"),
        ({"text": "9 / t"}, {}, 5, {}, "does not grow with time for most"),
        ({"text": "t^-1.5", "target": "rate"}, {}, 5, {"rate": "mean"}, "does not grow with time"),
        ({"target": "Epit"}, {}, 5, {}, "'Epit', which is not damage"),
        ({"target": "rate"}, {}, 5, {}, "rate='mean' if .* rate='instantaneous'"),
        ({}, {}, 5, {"rate": "mean"}, "is damage, not a rate"),
        ({"target": "loss"}, {"wall (mm)": 6}, "80%", {}, "gave no unit.*unit="),
        ({"target": "loss"}, {"wall": 6.4}, 8, {}, "gave no unit.*unit="),
        ({"target": "loss (µm)"}, {"wall": 85}, "80%", {}, r"as in 'wall \(mm\)'"),
        ({"target": "loss (µm)"}, {}, 5, {"unit": "mm"}, "is in µm, not mm"),
        ({}, {"wall": 375}, "80%", {}, "implausible for wall thickness"),
        ({}, {"wall": [6, np.nan]}, "80%", {}, "'wall' is empty in row 1"),
        ({}, {"wall": [6, 0]}, "80%", {}, "not a positive thickness in row 1"),
        ({}, {"wall": 6}, 80, {"wall": "wall"}, "8000 % of 'wall'"),
        ({}, {}, "80%", {}, "table has none. Name it with wall="),
        ({}, {}, "80%", {"wall": "thk"}, "Unknown column 'thk'"),
        ({}, {}, -1, {}, "Cannot use -1 as the limit"),
        ({}, {}, np.nan, {}, "Cannot use nan as the limit"),
        ({}, {}, 5, {"cap": 0}, "cap must be a positive time"),
        ({}, {"t": [5, np.nan]}, 5, {}, "'t' is empty in row 1"),
        ({}, {"t": [5, -1]}, 5, {}, "'t' is negative in row 1"),
        ({}, {"dmax": [-0.1]}, 5, {}, "'dmax' is negative in row 0"),
        ({}, {"dmax": ["deep"]}, 5, {}, "'dmax' should hold numbers"),
        ({}, {"t": 0, "dmax": 1}, 5, {}, "damage at age zero in row 0"),
        ({}, {"remaining thickness (mm)": 0.2}, 5, {}, "Give the measurement as a column 'dmax'"),
        ({}, {"feature depth (% WT)": 90}, 5, {}, "Give the measurement as a column 'dmax'"),
        ({}, {"measured (mm)": 7.04}, 5, {}, "Give the measurement as a column 'dmax'"),
        ({}, {"dmax": 0.24, "wall (in)": 0.25}, "80%", {}, "gave no unit.*unit="),
        ({}, {"dmax": 0.24}, "0.2 in", {}, "gave no unit.*unit="),
        ({}, {"dmax": 1, "remaining wall (mm)": 5}, "remaining wall (mm)", {}, "not a limit"),
        ({}, {"wall": 6, "minimum thickness": 6}, "minimum thickness", {}, "nothing may be lost"),
        ({}, {"Dmax": 7.04}, 5, {}, "has 'Dmax', but not the model's 'dmax'"),
    ],
)
def test_what_would_give_a_wrong_life_is_refused(law_of, law, columns, limit, options, message):
    with pytest.raises(DataError, match=message):
        remaining_life(law_of(**law), assets(**columns), limit, **options)


def test_a_model_with_no_bound_is_refused(law_of):
    with pytest.raises(DataError, match="not validated"):
        remaining_life(replace(law_of(), validation=None), assets(), 5)


def test_the_plot_draws_no_life_beyond_the_data(law_of):
    ranking = remaining_life(law_of(), assets(dmax=[*[5.0] * 30, 3.0, 0.2]), 4)
    ax = symcorr.plot_life(ranking)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels[3:] == ["27 more", "index 30", "index 31"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0, 0, 0, 0, 16 / 3, 34])
    assert ax.get_xlim()[1] < 50
