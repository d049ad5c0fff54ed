import pandas as pd
import pytest

from symcorr.expression.tree import constants_of, evaluate
from symcorr.models.laws.matching import matching_laws
from symcorr.table.columns import describe

AIR = {"T": 15.0, "RH": 75.0, "SO2": 16.0, "Cl": 30.0}


def matches(**cells):
    columns = describe(pd.DataFrame([cells]))
    target = columns.pop(list(cells)[-1])
    return dict(matching_laws(columns, target))


def test_laws_match_by_their_inputs_and_the_kind_of_target():
    assert list(matches(t=4, loss=80)) == ["power", "power_linear"]
    assert list(matches(**AIR, t=4, loss=80)) == ["power", "power_linear", "iso9224_steel"]
    assert "klinesmith" in matches(**AIR, TOW=4000, rate=40)
    assert matches(**AIR, t=4, Epit=300) == matches(**AIR, t=4, y=3) == {}


def test_the_metal_nearest_in_size_is_given_in_the_tables_own_units():
    cells = {"T (K)": 288.15, "RH": 75, "SO2": 16, "Cl": 30, "rate (mm/y)": 0.0018}
    assert evaluate(matches(**cells)["iso9223_zinc"], cells) == pytest.approx(1.7581e-3, rel=1e-4)


def test_a_law_is_passed_over_when_a_unit_is_in_doubt():
    assert matches(**AIR | {"T": 288.0}, rate=40) == {}


def test_conventions_are_not_left_to_be_fitted():
    formula = matches(**AIR, TOW=4000, t=4, loss=80)["klinesmith"]
    assert [constant.name for constant in constants_of(formula)] == list("ABDFHJ")
