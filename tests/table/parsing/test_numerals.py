import pytest

from symcorr.table.parsing.numerals import read_numeral


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1.170", {".": 1.17, ",": 1170}),
        ("0.170", {".": 0.17}),
        ("1,370.2", {".": 1370.2}),
        ("1.370,2", {",": 1370.2}),
        ("1 370", {".": 1370, ",": 1370}),
        ("−1,5×10⁻³", {",": -0.0015}),
    ],
)
def test_a_number_has_a_value_under_each_mark_that_explains_it(text, values):
    assert read_numeral(text).values == values


@pytest.mark.parametrize("text", ["316L", "1.2.3", "12,34.5", "3-4", "2020-01-02", "X70", ""])
def test_names_ranges_and_dates_are_no_numbers(text):
    assert read_numeral(text) is None


@pytest.mark.parametrize("dash", ["\N{MINUS SIGN}", "\N{EN DASH}", "\N{EM DASH}", "\N{HYPHEN}"])
def test_any_typeset_dash_is_a_minus_sign(dash):
    assert read_numeral(f"{dash}0.85").values == {".": -0.85}
    assert read_numeral(f"2.5e{dash}3").values == {".": 0.0025}
