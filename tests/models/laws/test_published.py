import numpy as np
import pandas as pd
import pytest
from scipy import stats

import symcorr
from symcorr import DataError, ExtrapolationWarning, published_law
from symcorr.corrosion.laws import LAWS

SITES = pd.DataFrame(
    {"T": [15, 5, 27], "RH": [75, 80, 85], "SO2": [16, 4, 10], "Cl": [30, 3, 300]}, index=[7, 8, 9]
)
RATES = [43.795, 11.965, 183.28]
ABROAD = pd.DataFrame(
    {
        "Chloride deposition (mg/dm2/day)": SITES["Cl"] / 100,
        "Air temperature (°F)": SITES["T"] * 1.8 + 32,
        "Humidity (fraction)": SITES["RH"] / 100,
        "SO2 (µg/m³)": SITES["SO2"] / 0.8,
    }
)
STEEL = published_law("iso9223_steel")


@pytest.mark.parametrize("table", [SITES, ABROAD], ids=["its own units", "others"])
def test_columns_are_found_by_quantity_and_converted(table):
    assert isinstance(STEEL, symcorr.Equation)
    assert STEEL.predict(table) == pytest.approx(RATES, rel=1e-4)


def test_over_a_table_its_exports_and_ranges_are_in_that_tables_units():
    equation, code = STEEL.over(ABROAD), {}
    exec(equation.python(), code)
    assert code["predict"](ABROAD) == pytest.approx(RATES, rel=1e-4)
    assert equation.domain["Air temperature (°F)"] == pytest.approx((1.22, 83.66))
    assert "(converted to °C)" in equation.notes[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (SITES.assign(T=SITES["T"] + 273.15), r"'T'.*implausible for temperature in °C"),
        (SITES.assign(RH=SITES["RH"] / 100), r"'RH'.*implausible"),
        (SITES.rename(columns={"Cl": "Cl (mg/L)"}), r"needs Cl \(chloride deposition\)"),
        (SITES.rename(columns={"SO2": "SO2 (furlongs)"}), r"'SO2 \(furlongs\)'.*Cannot convert"),
        (SITES.drop(columns="RH"), r"needs RH \(relative humidity\).*columns="),
        (SITES.assign(RH=[75, None, 85]), r"'RH' is empty in row 8"),
        (SITES.rename(columns={"T": "Tmin"}).assign(Tmax=20), r"'Tmin', 'Tmax' could each be"),
        (SITES.to_numpy(), "DataFrame"),
    ],
)
def test_what_cannot_be_converted_is_refused(table, message):
    with pytest.raises(DataError, match=message):
        STEEL.predict(table)


def test_a_column_can_be_named_and_that_survives_saving(tmp_path):
    published_law("iso9223_steel", columns={"SO2": "gas"}).save(tmp_path / "law.json")
    loaded, table = symcorr.load(tmp_path / "law.json"), ABROAD.assign(gas=SITES["SO2"])
    table["SO2 (µg/m³)"] = 1.0
    assert loaded.predict(table) == pytest.approx(RATES, rel=1e-4)
    with pytest.raises(DataError, match="Unknown symbol of iso9223_steel 'Pd'"):
        published_law("iso9223_steel", columns={"Pd": "gas"})


def test_outside_the_standards_range_it_warns():
    with pytest.warns(ExtrapolationWarning, match="'T' is outside"):
        STEEL.predict(SITES.assign(T=35))


@pytest.mark.parametrize(
    ("metal", "categories"),
    [
        ("steel", "C3 C2 C5"),
        ("zinc", "C3 C3 CX"),
        ("copper", "C4 C3 C5"),
        ("aluminium", "C3 C2 CX"),
    ],
)
def test_corrosivity_categories(metal, categories):
    found = published_law(f"iso9223_{metal}").category(SITES)
    assert found.to_dict() == dict(zip(SITES.index, categories.split(), strict=True))


def test_a_rate_on_a_limit_belongs_to_that_category(monkeypatch):
    monkeypatch.setattr(STEEL, "_compute", lambda _: np.array([25, 25.001, 701]))
    assert list(STEEL.category(SITES)) == ["C2", "C3", "above CX"]


def test_the_standards_uncertainty_is_one_deviation_and_scales_with_the_level():
    one = STEEL.predict_interval(SITES, level=stats.norm.cdf(1) - stats.norm.cdf(-1))
    assert (one.T / RATES).mean(axis=1).tolist() == pytest.approx([0.67, 1.5], abs=0.01)
    expected = stats.lognorm(0.41, scale=STEEL.predict(SITES)).ppf(0.95)
    assert STEEL.predict_interval(SITES)["upper"].to_numpy() == pytest.approx(expected)
    assert STEEL.predict_upper(SITES) == pytest.approx(expected)


def test_there_is_no_interval_or_category_that_the_source_does_not_state():
    law = published_law("iso9224_steel")
    assert STEEL.has_intervals
    assert not law.has_intervals
    with pytest.raises(DataError, match="states no uncertainty"):
        law.predict_interval(SITES.assign(t=10))
    with pytest.raises(DataError, match="has no categories"):
        law.category(SITES.assign(t=10))


@pytest.mark.parametrize("name", ["power", "power_linear", "klinesmith", "velazquez", "arrhenius"])
def test_a_form_has_no_published_constants(name):
    with pytest.raises(DataError, match=rf"is a form.*fit_law\(data, '{name}'\)"):
        published_law(name)


@pytest.mark.filterwarnings("error")
def test_fugacity_and_shear_are_worked_out_from_what_the_table_has():
    line = {"T": [60], "pCO2 (kPa)": 200, "P (MPa)": 5, "pH": 5, "U": 2, "d (mm)": 200}
    table = pd.DataFrame(line | {"rho": 1000, "mu (cP)": 0.5})
    assert published_law("de_waard_1995").predict(table) == pytest.approx(7.082, abs=5e-4)
    assert published_law("norsok_m506").predict(table) == pytest.approx(8.886, abs=5e-4)
    with pytest.raises(DataError, match=r"S \(wall shear stress, or else rho and mu\)"):
        published_law("norsok_m506").predict(pd.DataFrame(line))


def test_an_assumption_made_for_a_missing_column_is_announced():
    with pytest.warns(UserWarning, match=r"pressure is taken as 0, the pH .* the water"):
        rates = published_law("de_waard_1991").predict(pd.DataFrame({"T": [60, 100], "pCO2": 1}))
    assert rates == pytest.approx([4.647, 8.895], abs=5e-4)
    site = pd.DataFrame({"SO2": [16], "Cl": 30, "TOW (%)": 45, "t": 10})
    with pytest.warns(UserWarning, match="the pH is taken as"):
        loss = published_law("benarie_lipfert_steel").predict(site)
    assert loss == pytest.approx((281 + 2.66 * 46) * 4.5**0.7)


@pytest.mark.parametrize("name", [name for name, law in LAWS.items() if law.published])
def test_every_law_exports_what_it_predicts_and_reads_its_own_inputs(name):
    law, code = published_law(name), {}
    usual = {"t": 30, "TOW": 4000, "pH": 5, "W": 90, "U": 2, "d": 0.2, "S": 19, "T": 25}
    table = SITES.assign(**usual, pCO2=2, fCO2=2)[law.inputs]
    exec(law.python(), code)
    assert code["predict"](table) == pytest.approx(law.predict(table), rel=1e-12)
    assert LAWS[name].source[:20] in law.summary()


def test_over_a_table_it_names_the_ranges_that_no_column_can_be_checked_against():
    line = pd.DataFrame({"T": [60], "pCO2": 2, "P": 50, "pH": 5, "S": 19})
    notes = published_law("norsok_m506").over(line).notes
    assert "No warning is given outside these valid ranges: fCO2 0.1 to 10 bar." in notes
    assert "No warning" not in " ".join(STEEL.over(SITES).notes)


def test_columns_are_headers_by_symbol():
    law = published_law("iso9223_steel", columns={"SO2": 0})
    assert law.predict(SITES.rename(columns={"SO2": 0})) == pytest.approx(RATES, rel=1e-4)
    with pytest.raises(DataError, match="columns= must be a dictionary"):
        published_law("iso9223_steel", columns=["SO2"])
