"""The catalogue against worked examples, each computed by hand from the sources' constants."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symcorr import DataError
from symcorr.corrosion.laws import LAWS, find_law
from symcorr.corrosion.units import units_of
from symcorr.expression.tree import columns_of, constants_of, evaluate
from symcorr.search.calibration.form import with_numbers

METALS = ("steel", "zinc", "copper", "aluminium")
TOWN = {"T": 15, "RH": 75, "SO2": 16, "Cl": 30}


def value(name, part=None, constants=(), **inputs):
    law = LAWS[name]
    formula = law.tree if part is None else law.read(part)
    return evaluate(with_numbers(formula, dict(constants)), inputs)


def figures(text):
    """Equal to every digit that is written."""
    return pytest.approx(float(text), abs=0.5001 * 10 ** -len(text.partition(".")[2]))


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_every_declaration_is_complete_and_has_nothing_spare(law):
    stand_ins = [law.read(each.otherwise) for each in law.inputs.values() if each.otherwise]
    assert {name for tree in (law.tree, *stand_ins) for name in columns_of(tree)} == {*law.inputs}
    assert {constant.name for constant in constants_of(law.tree)} == {*law.constants}
    assert {*law.bounds, *law.conventional} <= {*law.constants}
    assert all(low <= law.constants[name] <= high for name, (low, high) in law.bounds.items())
    assert all(each.unit in units_of(each.quantity) for each in law.inputs.values())


def test_power_and_power_linear():
    constants = {"A": 40, "n": 0.5, "ts": 10}
    assert value("power", None, constants, t=10) == figures("126.49")
    assert value("power", None, constants, t=25) == figures("200.00")
    assert value("power_linear", None, constants, t=10) == figures("126.49")
    assert value("power_linear", None, constants, t=25) == figures("221.36")
    assert value("power", None, {"A": 0.8, "n": 0.47}, t=20) == figures("3.27")


def test_klinesmith_with_the_constants_for_flat_steel():
    site = {"TOW": 4000, "SO2": 20, "Cl": 30, "T": 15}
    assert value("klinesmith", None, {"B": 0.98}, t=1, **site) == figures("40.57")
    assert value("klinesmith", None, {"B": 0.98}, t=10, **site) == figures("387.5")
    assert value("klinesmith", "A * C^(-D) * exp(J*T0)") == figures("0.4163")


@pytest.mark.parametrize(
    ("site", "rates"),
    [
        ((15, 75, 16, 30), "43.795 1.7581 1.4069 0.4215"),
        ((5, 80, 4, 3), "11.965 0.8733 0.7679 0.1092"),
        ((27, 85, 10, 300), "183.28 9.3819 4.2017 3.9111"),
    ],
)
def test_iso_9223(site, rates):
    inputs = dict(zip(TOWN, site, strict=True))
    found = [value(f"iso9223_{metal}", **inputs) for metal in METALS]
    assert found == [figures(rate) for rate in rates.split()]


def test_iso_9224_for_steel():
    found = value("iso9224_steel", t=[10, 20, 50], **TOWN)
    assert found == pytest.approx([146.02, 209.83, 374.44], abs=0.01)
    assert value("iso9224_steel_upper", t=50, **TOWN) == pytest.approx(456.68, abs=0.01)
    assert value("power", None, {"A": 43.795, "n": 0.523}, t=50) == figures("338.83")
    assert value("iso9224_steel_marine", "n - b", Cl=30) == figures("0.205")


@pytest.mark.parametrize(
    ("metal", "mean", "upper"),
    [("zinc", 0.813, 0.873), ("copper", 0.667, 0.726), ("aluminium", 0.728, 0.807)],
)
def test_iso_9224_exponents(metal, mean, upper):
    first_year = value(f"iso9223_{metal}", **TOWN)
    assert value(f"iso9224_{metal}", t=10, **TOWN) == pytest.approx(first_year * 10**mean)
    assert value(f"iso9224_{metal}_upper", t=10, **TOWN) == pytest.approx(first_year * 10**upper)


def test_zinc_corrodes_linearly_in_the_worst_class_of_so2():
    assert value("iso9224_zinc", "n", SO2=[80, 80.1]) == pytest.approx([0.813, 1])


def test_benarie_lipfert():
    site = {"SO2": 16, "Cl": 30, "pH": 5, "TOW": 0.45 * 8760, "t": 10}
    assert value("benarie_lipfert_zinc", **site) == figures("103.2")
    assert value("benarie_lipfert_steel", **site) == figures("1003.6")


def test_velazquez_with_a_refit_of_the_public_table():
    constants = {"t0": 2.88, "k0": 1.02, "k_rp": -2.89e-4, "k_pH": -0.108, "k_re": -5.8e-4}
    constants |= {"k_cc": 1.53e-3, "k_bc": -1.31e-3, "k_sc": -1.87e-4, "a0": 0.517}
    constants |= {"a_pp": 0.553, "a_wc": 6.15e-3, "a_bd": -1.25e-4, "a_ct": 0.528}
    soil = {"t": 20, "pH": 6, "pp": -0.85, "re": 50, "wc": 24, "bd": 1.3, "cc": 45, "bc": 20}
    soil |= {"sc": 150, "rp": 170, "ct": 0.7}
    assert value("velazquez", "k", constants, **soil) == figures("0.3085")
    assert value("velazquez", "alpha", constants, **soil) == figures("0.5640")
    assert value("velazquez", None, constants, **soil) == figures("1.531")
    assert value("velazquez", None, constants, **soil | {"t": 2}) == 0


def test_fugacity():
    text = LAWS["de_waard_1991"].inputs["fCO2"].otherwise
    assert value("de_waard_1991", text, T=60, P=50, pCO2=2) == figures("1.7616")
    capped, beyond = value("de_waard_1991", text, T=60, P=[250, 400], pCO2=2)
    assert capped == beyond


def test_de_waard_1975():
    assert value("de_waard_1975", T=60, pCO2=1) == figures("4.571")
    assert value("de_waard_1975", T=20, pCO2=1) == figures("0.853")


def test_de_waard_1991():
    assert value("de_waard_1991", "V0", T=60, fCO2=1) == figures("4.647")
    assert value("de_waard_1991", "V0", T=100, fCO2=1) == figures("16.50")
    assert value("de_waard_1991", "F_scale", T=100, fCO2=1) == figures("0.5392")
    line = {"T": 60, "fCO2": 1.7616, "pH": 5, "W": 100}
    found = [value("de_waard_1991", part, **line) for part in ("V0", "pH_sat", "F_pH", None)]
    assert found == [figures(each) for each in ("6.791", "5.238", "1.191", "8.091")]
    assert value("de_waard_1991", "F_glycol", W=10) == pytest.approx(10**-1.6)
    above = line | {"pH": found[1] + 2}
    assert np.log10(value("de_waard_1991", "F_pH", **above)) == pytest.approx(-0.13 * 2**1.6)


def test_de_waard_1995():
    line = {"T": 60, "fCO2": 1.7616, "pH": 5, "U": 2, "d": 0.2}
    found = [value("de_waard_1995", part, **line) for part in ("pH_CO2", "Vr", "Vm", None)]
    assert found == [figures(each) for each in ("3.927", "22.34", "10.37", "7.082")]


def test_norsok():
    assert value("norsok_m506", T=20, fCO2=1, S=19, pH=4) == figures("5.448")
    assert value("norsok_m506", T=60, fCO2=1.7616, S=7.785, pH=5) == figures("8.886")
    assert value("norsok_m506", "K60 / 10.695", T=60, pH=5) == figures("0.6710")
    flow = {"rho": 1000, "U": 2, "mu": 0.5, "d": 0.2}
    assert value("norsok_m506", "friction", **flow) == figures("0.003892")
    shear = LAWS["norsok_m506"].inputs["S"].otherwise
    assert value("norsok_m506", shear, **flow) == figures("7.785")


def test_norsok_when_cold_has_a_lower_power_of_co2_and_at_5_degrees_no_shear():
    g = 2.0676 - 0.2309 * 4
    assert value("norsok_m506", T=5, fCO2=10, S=100, pH=4) == pytest.approx(0.42 * 10**0.36 * g)
    expected = 1.59 * 10**0.36 * (100 / 19) ** (0.146 + 0.0324) * g
    assert value("norsok_m506", T=15, fCO2=10, S=100, pH=4) == pytest.approx(expected)


TABULATED = [5, 15, 20, 40, 60, 80, 90, 120, 150]


@pytest.mark.parametrize("temperature", TABULATED)
def test_norsok_pieces_meet_as_they_would_not_with_a_digit_wrong(temperature):
    rates = value("norsok_m506", T=temperature, fCO2=1, S=19, pH=np.linspace(3.5, 6.5, 30_001))
    assert rates.min() > 0
    assert np.abs(np.diff(rates)).max() < 0.006 * rates.max()


@given(st.floats(-10, 200), st.floats(3, 9), st.floats(0.1, 10), st.floats(1, 150))
def test_norsok_interpolates_the_rate_and_never_reaches_zero(temperature, ph, co2, shear):
    line = {"pH": ph, "fCO2": co2, "S": shear}
    expected = np.interp(temperature, TABULATED, value("norsok_m506", T=TABULATED, **line))
    assert value("norsok_m506", T=temperature, **line) == pytest.approx(expected)
    assert expected > 0


def test_arrhenius_doubles_in_ten_degrees_at_53_kilojoules():
    cool, warm = value("arrhenius", None, {"Ea": 52_900}, T=[25, 35])
    assert warm / cool == pytest.approx(2, rel=1e-3)


def test_names_are_found_in_any_spelling_and_a_wrong_one_gets_a_suggestion():
    assert find_law("De Waard-1975") is LAWS["de_waard_1975"]
    with pytest.raises(DataError, match="Did you mean 'klinesmith'"):
        find_law("kleinsmith")
