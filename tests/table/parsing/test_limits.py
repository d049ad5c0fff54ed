import zipfile

import openpyxl
import pytest

from symcorr import DataError, read_table
from symcorr.table.parsing import limits


def test_text_past_a_limit_is_refused(save):
    with pytest.raises(DataError, match="rows or more, and the limit is 1,000,000"):
        read_table(save("t\n" + "1\n" * limits.MAX_ROWS))
    with pytest.raises(DataError, match="columns or more, and the limit is 2,000"):
        read_table(save("t," * 3000))


def test_a_small_workbook_that_spans_too_much_is_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ALL900000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DataError, match="900,000,000 cells"):
        read_table(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        row = '<table:table-row table:number-rows-repeated="900000">'
        cell = '<table:table-cell table:number-columns-repeated="1000" office:value="1"/>'
        archive.writestr("content.xml", row + cell)
    with pytest.raises(DataError, match="900,000,000 cells"):
        read_table(tmp_path / "far.ods")
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(3_000_000))
    with pytest.raises(DataError, match="3 MB unpacked, and the limit is 1 MB"):
        read_table(tmp_path / "packed.xlsx")
