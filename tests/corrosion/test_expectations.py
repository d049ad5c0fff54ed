import numpy as np
import pytest

import symcorr
from symcorr.corrosion.expectations import EXPECTATIONS, environment_of, expectations
from symcorr.corrosion.quantities import QUANTITIES


def expected(outcome, *present):
    found = expectations(QUANTITIES[outcome], environment_of(QUANTITIES[outcome], present))
    return {name: each.direction for name, each in found.items()}


def test_every_name_is_in_the_glossary():
    assert {name for each in EXPECTATIONS.values() for name in each} <= QUANTITIES.keys()


@pytest.mark.parametrize("name", ["iso9223_steel", "iso9223_zinc", "iso9223_copper"])
def test_the_standards_laws_meet_the_expectations(name):
    physics = symcorr.explain(symcorr.published_law(name), method="effects").physics
    assert len(physics) == 3 and np.all(physics["found"] == physics["expected"])


def test_time_deepens_damage_but_says_nothing_of_a_rate():
    assert expected("thickness_loss") == {"exposure_time": "+"}
    assert expected("remaining_thickness") == {"exposure_time": "-"}
    assert expected("corrosion_rate") == expected("diameter", "resistivity") == {}


def test_a_higher_pitting_potential_is_good_news():
    potential, pits = expected("pitting_potential"), expected("pitting", "chromium")
    assert (potential["chromium"], potential["chloride"]) == ("+", "-")
    assert (pits["chromium"], pits["chloride"]) == ("-", "+")


def test_nothing_is_expected_where_the_science_is_divided():
    assert "temperature" not in expected("corrosion_rate", "time_of_wetness")
    assert "temperature" not in expected("corrosion_rate", "co2_pressure")
    assert "water_content" not in expected("pit_depth", "water_content")
    assert expected("corrosion_rate", "co2_pressure")["ph"] == "-"
    assert {"ph", "chromium"}.isdisjoint(expected("pitting", "co2_pressure", "chromium"))
