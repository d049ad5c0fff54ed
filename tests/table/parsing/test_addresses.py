import pytest

from symcorr import DataError
from symcorr.table.parsing.addresses import column_letters, column_number, window


@pytest.mark.parametrize(("letters", "number"), [("A", 1), ("Z", 26), ("AA", 27), ("XFD", 16_384)])
def test_columns_are_lettered_as_in_excel(letters, number):
    assert (column_letters(number), column_number(letters)) == (letters, number)


def test_an_area_includes_both_of_its_corners():
    assert window("$c$5:H40") == (slice(4, 40), slice(2, 8))
    assert window("A:F") == (slice(0, None), slice(0, 6))
    with pytest.raises(DataError, match="such as 'C5:H40' or 'A:F', not 'C5'"):
        window("C5")
