import csv

import openpyxl
import pandas as pd

from symcorr.reporting.tables import save_table

TEXTS = ["=1+1", "@SUM(A1)", "+A1", "a;=1+1", "{=1+1}", "温度"]
TABLE = pd.DataFrame({"=name": TEXTS, "depth": -1.5})


def test_text_in_a_csv_file_cannot_start_a_formula(tmp_path):
    save_table(TABLE, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert texts == ("'=name", "'=1+1", "'@SUM(A1)", "'+A1", "a;'=1+1", "{=1+1}", "温度")
    assert numbers[1] == "-1.5"


def test_text_in_a_workbook_stays_as_it_is(tmp_path):
    save_table(TABLE, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(c.value, c.data_type) for c in cells] == [(text, "s") for text in ["=name", *TEXTS]]
