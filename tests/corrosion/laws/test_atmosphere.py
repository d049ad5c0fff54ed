import numpy as np
import pytest

from symcorr.corrosion.laws import LAWS

METALS = ("steel", "zinc", "copper", "aluminium")
TOWN = {"T": 15, "RH": 75, "SO2": 16, "Cl": 30}


def test_power_and_power_linear(value, figures):
    constants = {"A": 40, "n": 0.5, "ts": 10}
    assert value("power", None, constants, t=10) == figures("126.49")
    assert value("power", None, constants, t=25) == figures("200.00")
    assert value("power_linear", None, constants, t=10) == figures("126.49")
    assert value("power_linear", None, constants, t=25) == figures("221.36")
    assert value("power", None, {"A": 0.8, "n": 0.47}, t=20) == figures("3.27")


def test_klinesmith_with_the_constants_for_flat_steel(value, figures):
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
def test_iso_9223(value, figures, site, rates):
    inputs = dict(zip(TOWN, site, strict=True))
    found = [value(f"iso9223_{metal}", **inputs) for metal in METALS]
    assert found == [figures(rate) for rate in rates.split()]


def test_iso_9224_for_steel(value, figures):
    found = value("iso9224_steel", t=[10, 20, 50], **TOWN)
    assert found == pytest.approx([146.02, 209.83, 374.44], abs=0.01)
    assert value("iso9224_steel_upper", t=50, **TOWN) == pytest.approx(456.68, abs=0.01)
    assert value("power", None, {"A": 43.795, "n": 0.523}, t=50) == figures("338.83")
    assert value("iso9224_steel_marine", "n - b", Cl=30) == figures("0.205")


@pytest.mark.parametrize(
    ("metal", "mean", "upper"),
    [("zinc", 0.813, 0.873), ("copper", 0.667, 0.726), ("aluminium", 0.728, 0.807)],
)
def test_iso_9224_exponents(value, metal, mean, upper):
    first_year = value(f"iso9223_{metal}", **TOWN)
    assert value(f"iso9224_{metal}", t=10, **TOWN) == pytest.approx(first_year * 10**mean)
    assert value(f"iso9224_{metal}_upper", t=10, **TOWN) == pytest.approx(first_year * 10**upper)


def test_zinc_corrodes_linearly_in_the_worst_class_of_so2(value):
    assert value("iso9224_zinc", "n", SO2=[80, 80.1]) == pytest.approx([0.813, 1])


def test_benarie_lipfert(value, figures):
    site = {"SO2": 16, "Cl": 30, "pH": 5, "TOW": 0.45 * 8760, "t": 10}
    assert value("benarie_lipfert_zinc", **site) == figures("103.2")
    assert value("benarie_lipfert_steel", **site) == figures("1003.6")


@pytest.mark.parametrize(
    ("metal", "density", "masses"),
    [
        ("steel", 7.85, [10, 200, 400, 650, 1500, 5500]),
        ("zinc", 7.14, [0.7, 5, 15, 30, 60, 180]),
        ("copper", 8.96, [0.9, 5, 12, 25, 50, 90]),
        ("aluminium", 2.70, [0, 0.6, 2, 5, 10, np.inf]),
    ],
)
def test_the_categories_agree_with_the_standards_limits_by_mass(metal, density, masses):
    limits = np.array(list(LAWS[f"iso9223_{metal}"].categories.values()))
    assert limits * density == pytest.approx(masses, rel=0.08)


def test_iso_9223_is_uncertain_by_half_and_for_aluminium_by_double():
    factors = [np.exp(LAWS[f"iso9223_{metal}"].scatter) for metal in METALS]
    assert factors == pytest.approx([1.5, 1.5, 1.5, 2], rel=0.01)
