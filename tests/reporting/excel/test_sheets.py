from io import BytesIO

import openpyxl
import pytest
from xlsxwriter import Workbook

from symcorr.reporting.excel.sheets import Book


def read_back(write, **options):
    """A sheet of two columns, as openpyxl reads it after it was written to."""
    content = BytesIO()
    with Workbook(content, {"in_memory": True}) as workbook:
        write(Book(workbook).sheet("Sheet", [20, 30]))
    return openpyxl.load_workbook(content, **options).active


@pytest.mark.parametrize(
    "text", ["=1+1", "{=1+1}", "007", "http://a", "a_x0041_b", "<r><t>x</t></r>", "50 % & 温度"]
)
def test_text_stays_text(text):
    sheet = read_back(lambda sheet: [sheet.prose(text), sheet.line([text, 1.5])])
    for cell in (sheet["A1"], sheet["A2"]):
        assert (cell.value.rstrip(), cell.data_type, cell.hyperlink) == (text, "s", None)
    assert sheet["B2"].value == 1.5
    assert [str(cells) for cells in sheet.merged_cells] == ["A1:B1"]


@pytest.mark.parametrize(("value", "stored"), [(2.5, 2.5), ("OK", "OK"), (float("nan"), "#NUM!")])
def test_a_formula_keeps_its_value_and_its_name_when_the_row_is_finished(value, stored):
    def write(sheet):
        sheet.header(["Name", "Value"])
        sheet.define("rate", 1)
        sheet.formula(1, "=5/2", value)
        sheet.line(["rate", None])

    sheet = read_back(write)
    assert sheet["B2"].value == "=5/2"
    assert list(sheet.parent.defined_names["rate"].destinations) == [("Sheet", "$B$2")]
    assert read_back(write, data_only=True)["B2"].value == stored


@pytest.mark.parametrize(("letter", "width"), [("x", 1), ("温", 2)])
def test_a_row_is_tall_enough_for_its_text(letter, width):
    # A column's width counts digits, a Chinese character takes two, and a line is 15 points.
    text = letter * 100
    sheet = read_back(lambda sheet: [sheet.line([text, "a"]), sheet.prose(text)])
    for row, room in [(1, 20), (2, 50)]:
        needed = 100 * width / room
        assert needed <= sheet.row_dimensions[row].height / 15 < 1.1 * needed + 1.5


def test_no_row_is_taller_than_excel_allows():
    text = "word " * 2000
    sheet = read_back(lambda sheet: [sheet.line([text]), sheet.prose(text)])
    assert all(400 < sheet.row_dimensions[row].height <= 409 for row in (1, 2))


def test_a_flag_looks_at_each_cell_in_turn():
    (flagged,) = read_back(lambda sheet: sheet.flag("$B$2:$B$4", "OK")).conditional_formatting
    assert str(flagged.sqref) == "B2:B4"
    assert flagged.rules[0].formula == ['AND(B2<>"OK",B2<>"")']
