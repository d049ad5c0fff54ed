import pytest

from symcorr.corrosion.laws import LAWS
from symcorr.corrosion.laws.law import measure
from symcorr.corrosion.quantities import QUANTITIES
from symcorr.expression.parser import parse
from symcorr.expression.tree import Variable, evaluate
from symcorr.models.laws.conversions import folded, in_target_unit, in_unit, with_sources
from symcorr.table.columns import Column


@pytest.mark.parametrize(
    ("quantity", "unit", "wanted", "written"),
    [
        ("exposure_time", "h", "y", "x / 8760"),
        ("exposure_time", "y", "y", "x"),
        ("co2_pressure", "MPa", "bar", "10 * x"),
        ("so2_deposition", "µg/m³", "mg/(m²·d)", "0.8 * x"),
    ],
)
def test_a_conversion_is_written_as_a_person_would(quantity, unit, wanted, written):
    column = Column("x", QUANTITIES[quantity], unit)
    assert in_unit("s", column, measure(quantity, wanted), [])[0] == parse(written)


def test_kelvin_to_celsius_and_back_leaves_no_trace():
    celsius = Variable("K") + -273.15
    assert with_sources(parse("1 / (T + 273.15)"), {"T": celsius}) == parse("1 / K")


@pytest.mark.parametrize(
    ("unit", "factor", "note"),
    [
        ("mm/y", 1, ""),
        ("µm/y", 1000, "The law's mm/y are converted to µm/y."),
        (None, 1, "The constants compare with the published if 'r' is in mm/y."),
        ("g/m²", 1, "The constants suit g/m²; the published ones suit mm/y."),
    ],
)
def test_a_published_law_is_scaled_to_the_target_where_its_unit_allows(unit, factor, note):
    formula, said = in_target_unit(Variable("x"), LAWS["de_waard_1975"], Column("r", unit=unit))
    assert (evaluate(formula, {"x": 1}), said) == (factor, note)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a + b*0", "a"),
        ("a * 1^n", "a"),
        ("10^(x - x) * a", "a"),
        ("0 - a", "0 - a"),
        ("1/a", "1/a"),
    ],
)
def test_only_trivial_parts_are_folded_away(text, left):
    assert folded(parse(text)) == parse(left)
