import csv
import io

import openpyxl
import pytest

from symcorr.datasets import load_simulated_steel


def as_text(rows, **style):
    text = io.StringIO()
    csv.writer(text, **style).writerows(rows)
    return text.getvalue()


@pytest.fixture
def save(tmp_path):
    """Writes a file from text, from rows, or from the rows of each sheet."""

    def write(content, suffix=".csv", encoding="utf-8", merge=(), **style):
        path = tmp_path / f"table{suffix}"
        if suffix == ".xlsx":
            book = openpyxl.Workbook()
            book.remove(book.active)
            for name, rows in (content if isinstance(content, dict) else {"S": content}).items():
                sheet = book.create_sheet(name)
                for row in rows:
                    sheet.append(row)
            for cells in merge:
                sheet.merge_cells(cells)
            book.save(path)
        else:
            text = content if isinstance(content, str) else as_text(content, **style)
            path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def steel():
    """24 sites with five times each, under headers with no units."""
    return load_simulated_steel().set_axis(["site", "T", "RH", "SO2", "Cl", "t", "loss"], axis=1)
