import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from symcorr import DataError, read_table
from symcorr.table.parsing import limits
from symcorr.table.problem import understand

CLEAN = pd.DataFrame(
    {
        "site": ["Köln", "Oslo, port", "Köln", "Bath", "Bath"],
        "T (°C)": [-2.5, 10.25, 7.0, 12.5, 3.0],
        "TOW": [1170, 2500, 980, 4100, 3333],
        "loss (µm)": [12.5, 1370.2, 0.125, 44.0, 9.75],
    }
)
HEADER, ROWS = list(CLEAN), CLEAN.to_numpy().tolist()


def as_text(rows, separator=",", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **style).writerows(rows)
    return text.getvalue()


def retyped(write):
    return [HEADER, *([row[0], *map(write, row[1:])] for row in ROWS)]


@pytest.fixture
def save(tmp_path):
    def write(content, suffix=".csv", encoding="utf-8", merge=()):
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
            path.write_bytes(
                (content if isinstance(content, str) else as_text(content)).encode(encoding)
            )
        return path

    return write


def assert_clean(table):
    pd.testing.assert_frame_equal(table, CLEAN, check_exact=True)


def notes(table):
    return " ".join(table.attrs["notes"])


LAYOUTS = {
    "plain": [HEADER, *ROWS],
    "titles": [
        ["Trial 7"],
        ["Area", 20],
        [],
        HEADER,
        *ROWS,
        [],
        ["Note: a", "b"],
        ["Density", 7.8],
    ],
    "a title with commas": [["Trial", "north", "coast"], [], HEADER, *ROWS],
    "from C5": [[]] * 4 + [["", "", *row] for row in [HEADER, *ROWS]],
    "a title apart": [["Trial 7"], *(["", "", *row] for row in [HEADER, *ROWS])],
    "header repeated": [HEADER, *ROWS[:2], [], ["Page 2"], HEADER, *ROWS[2:]],
    "units row": [["site", "T", "TOW", "loss"], ["", "[°C]", "-", "µm"], *ROWS],
    "group row": [["Place", "Climate", "", "Result"], HEADER, *ROWS],
    "groups and units": [
        ["", "Air", "", "Metal"],
        ["site", "T", "TOW", "loss"],
        ["", "°C", "", "µm"],
        *ROWS,
    ],
    "empty columns": [[row[0], "", *row[1:3], "", "", row[3]] for row in [HEADER, *ROWS]],
    "totals": [HEADER, *ROWS, ["Mean", 6.05, 2416.6, 287.3], ["Std dev", 5.9, 1300, 600]],
    "legend": [
        [*r, "", *n]
        for r, n in zip(
            [HEADER, *ROWS], [[], ["Key", "Unit"], ["T", "°C"], ["Area", 20], [], []], strict=True
        )
    ],
    "typographic minus": retyped(lambda value: str(value).replace("-", "−")),
    "decimal commas": retyped(lambda value: str(value).replace(".", ",")),
    "thousands commas": retyped("{:,}".format),
    "thousands points": retyped(lambda value: f"{value:,}".translate({44: ".", 46: ","})),
    "thousands spaces": retyped(lambda value: f"{value:,}".translate({44: "\u202f", 46: ","})),
    "exponents": retyped("{:.6E}".format),
    "units in cells": [
        ["site", "T", "TOW", "loss (µm)"],
        *([s, f"{T}°C", w, f"{d} um"] for s, T, w, d in ROWS),
    ],
}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_untidy_file_gives_the_clean_numbers(save, layout, suffix):
    assert_clean(read_table(save(LAYOUTS[layout], suffix)))


@pytest.mark.parametrize("separator", ";\t|")
@pytest.mark.parametrize("layout", ["titles", "decimal commas", "thousands points"])
def test_separators(save, layout, separator):
    assert_clean(read_table(save(as_text(LAYOUTS[layout], separator), ".txt")))


def test_columns_lined_up_with_spaces(save):
    table = read_table(save("t   T (°C)  loss\n1    -2.5  12.5\n10   7.0   44\n", ".txt"))
    assert table.to_dict("list") == {"t": [1, 10], "T (°C)": [-2.5, 7], "loss": [12.5, 44]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends(save, encoding, line_end):
    text = as_text([HEADER, *ROWS], lineterminator=line_end)
    assert_clean(read_table(save(text, encoding=encoding)))


def test_another_encoding_can_be_named(save):
    path = save("试验站,年均温度,腐蚀厚度\n北京,12,0.0358\n青岛,12.5,0.0715\n", encoding="gbk")
    with pytest.raises(DataError, match="encoding="):
        read_table(path)
    assert list(read_table(path, encoding="gbk")["试验站"]) == ["北京", "青岛"]


def test_old_excel_and_open_document(tmp_path):
    CLEAN.to_excel(tmp_path / "table.ods", index=False, startrow=4, startcol=2)
    assert_clean(read_table(tmp_path / "table.ods"))
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for (row, column), cell in np.ndenumerate(np.array([HEADER, *ROWS], dtype=object)):
        sheet.write(row, column, cell)
    book.save(tmp_path / "table.xls")
    assert_clean(read_table(tmp_path / "table.xls"))


def test_the_first_sheet_with_a_table_is_read(save):
    sheets = {"About": [["Item", "Value"], ["Area", 20]], "Data": [HEADER, *ROWS], "Empty": []}
    path = save(sheets, ".xlsx")
    assert_clean(table := read_table(path))
    assert "Other sheets (sheet=, --sheet): 'About', 'Empty'" in notes(table)
    assert list(read_table(path, "About")) == list(read_table(path, 0)) == ["Item", "Value"]
    with pytest.raises(DataError, match=r"Unknown sheet 'data'. Did you mean 'Data'"):
        read_table(path, "data")


def test_merged_cells(save):
    rows = [
        ["site", "Composition, wt.%", None, "Epit, mV (SCE)", None, "Test Temp"],
        [None, "C", "Cr", "Avg.", "Max", "oC"],
        ["A", 0.03, 18, 280, 300, 25],
        [None, 0.02, 22, 510, 560, 50],
    ]
    table = read_table(save(rows, ".xlsx", merge=["A1:A2", "B1:C1", "D1:E1", "A3:A4"]))
    expected = "site|C (wt%)|Cr (wt%)|Epit Avg. (mV)|Epit Max (mV)|Test Temp (oC)"
    assert list(table) == expected.split("|")
    assert list(table["site"]) == ["A", "A"]


@pytest.mark.parametrize(
    ("cell", "value", "note"),
    [
        ("n/a", np.nan, ""),
        ("–", np.nan, ""),
        ("<1.00", 1, "'loss (µm)', 1 cell: limits, taken at the limit's value ('<1.00' in row 3)"),
        ("≥ 800", 800, "limits"),
        ("not measured", np.nan, "left empty ('not measured' in row 3)"),
        ("#DIV/0!", np.nan, "left empty"),
        ("0.5 mm", 500, "converted to µm"),
        ("1.2×10⁻³", 0.0012, ""),
        ("4.5 ± 0.2", 4.5, "without the ± part"),
        ("4,5", 4.5, ""),
    ],
)
def test_an_odd_cell_leaves_the_column_numeric(save, cell, value, note):
    table = read_table(save([HEADER, ROWS[0], [*ROWS[1][:3], cell], *ROWS[2:]]))
    np.testing.assert_array_equal(table["loss (µm)"], [12.5, value, 0.125, 44, 9.75])
    assert note in notes(table)


@pytest.mark.parametrize(
    "cell", ["?0.71", "about 3", "1O.5", "1.2.3", "(0.7)", "10³", "1_0", "3-4"]
)
def test_a_slip_is_named_and_can_be_replaced(save, cell):
    path = save([HEADER, ROWS[0], [*ROWS[1][:3], cell], *ROWS[2:]])
    with pytest.raises(DataError, match=r"'loss \(µm\)' should hold numbers.* in row 3.*replace="):
        read_table(path)
    assert_clean(read_table(path, replace={cell: 1370.2}))


def test_a_replacement_never_cuts_into_a_number(save):
    table = read_table(save("t,Epit\n1,>80\n2,>800\n3,5\n"), replace={">80": None})
    np.testing.assert_array_equal(table["Epit"], [np.nan, 800, 5])


def test_a_mark_that_nothing_settles_is_asked_about(save):
    path = save("t;TOW\n1;1.170\n2;980\n")
    with pytest.raises(DataError, match=r"'TOW'.*'1.170' in row 2.*decimal="):
        read_table(path)
    assert read_table(path, decimal=",")["TOW"][0] == 1170
    assert read_table(path, decimal=".")["TOW"][0] == 1.17
    assert read_table(save("t,rate\n1,1.170\n2,2.345\n"))["rate"][0] == 1.17


def test_names_that_look_like_numbers_stay_names(save):
    table = read_table(
        save("steel,coating,load,rate\n20,None,Max,1\n3C,FBE,Min,2\n20,None,Max,3\n")
    )
    assert table.to_numpy().tolist()[1:] == [["3C", "FBE", "Min", 2], ["20", "None", "Max", 3]]


def test_rows_with_nothing_but_gaps_among_their_numbers_stay(save):
    table = read_table(save("site,t,loss\nA,1,2.5\nB,n/a,n/a\nC,3,\nD,4,5.5\n"))
    assert list(table["site"]) == ["A", "B", "C", "D"]


def test_a_first_row_of_gaps_is_not_a_row_of_units(save):
    assert list(read_table(save("site,t,loss\nC,n/a,n/a\nD,3,2.5\n"))["site"]) == ["C", "D"]


def test_a_column_that_is_mostly_undetected_stays_numeric(save):
    table = read_table(save("t,O3\n1,ND\n2,ND\n3,5.5\n"))
    np.testing.assert_array_equal(table["O3"], [np.nan, np.nan, 5.5])


def test_a_header_that_wraps_or_adds_symbols(save):
    table = read_table(save("Corrosion,Flow,Exposure time\nrate,rate,t\nmm/y,L/min,h\n1,2,3\n"))
    assert list(table) == ["Corrosion rate (mm/y)", "Flow rate (L/min)", "Exposure time (h)"]


def test_a_single_row_and_a_single_column(save):
    assert read_table(save("t,coating\n5,FBE\n")).to_dict("list") == {"t": [5], "coating": ["FBE"]}
    assert read_table(save("exposure time\n5\n10\n")).to_dict("list") == {"exposure time": [5, 10]}


def test_a_workbooks_dates_give_the_exposure_time(save):
    start, end = pd.Timestamp("2016-03-01"), pd.Timestamp("2020-03-01")
    table = read_table(save([["Installed", "Retrieved", "loss"], [start, end, 3]], ".xlsx"))
    assert table.iloc[0].tolist() == [start, end, 3, 4.0]


@pytest.mark.parametrize(
    ("rows", "areas"),
    [
        ([[*row, "", *row] for row in [HEADER, *ROWS]], "A1:D6, F1:I6"),
        ([HEADER, *ROWS, [], ["site", "pH", "Cl", "rate"], *ROWS], "A1:D6, A8:D13"),
    ],
)
def test_one_of_several_tables_must_be_chosen(save, rows, areas):
    path = save(rows, ".xlsx")
    with pytest.raises(DataError, match=f"several tables: {areas}. Choose one with cells="):
        read_table(path)
    assert_clean(read_table(path, cells=areas[:5]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found no table"),
        ("1,2\n3,4\n", "found no table"),
        ("t,loss\n", "a header but no rows"),
        ("t,loss\n1,2\n2,1,370.2\n3,4\n", "row 3 do not match the header's 2 names"),
        ('t,loss\n1,2\n2,"3\n3,4\n', "row 3 has an unmatched quotation mark"),
        ("T,t,T\n1,2,3\n", "columns A, C are all named 'T'"),
        ("t,x\n1,2 h\n2,3 d\n", "'3 d' in row 3, in a unit"),
        ("site,loss\nA,oops\nB,2.5\nC,3\n", "'loss' should hold numbers, but has 'oops' in row 2"),
        ("PK\x03\x04 and no more", "damaged"),
    ],
)
def test_a_bad_file_is_explained(save, text, message):
    with pytest.raises(DataError, match=f"Cannot read table.csv: .*{message}"):
        read_table(save(text))


def test_a_missing_file(tmp_path):
    with pytest.raises(DataError, match="does not exist"):
        read_table(tmp_path / "none.csv")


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


reuses_the_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
floats = st.floats(allow_nan=False, allow_infinity=False)


@reuses_the_file
@given(st.lists(st.tuples(floats, floats), max_size=6), st.sampled_from([",.", ";,", "\t."]))
def test_any_numbers_read_back_exactly(save, rows, style):
    rows = [(0.5, 0.25), *rows]
    typed = [[repr(value).replace(".", style[1]) for value in row] for row in rows]
    table = read_table(save(as_text([["a", "b"], *typed], style[0])))
    np.testing.assert_array_equal(table, rows)


CELLS = ["", "", "1", "2.5", "1,170", "<3", "-", "t", "rate", "mm", "Total", "4 mm", "2020-01-02"]


@settings(reuses_the_file, max_examples=300)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=7))
def test_any_grid_gives_a_table_or_a_message(save, rows):
    try:
        assert not read_table(save(rows)).empty
    except DataError as error:
        assert str(error).startswith("Cannot read table.csv") and "\n" not in str(error)


@pytest.fixture
def as_saved(real_data):
    return lambda start: next((real_data / "as_saved").glob(f"{start}*"))


def test_the_soil_table_as_saved(as_saved, real_data):
    with pytest.raises(DataError, match=r"'PipeSoilPotential'.*'\?0.71'.*rows 2, 3.*'\?=-'"):
        read_table(as_saved("Sewage"))
    table = read_table(as_saved("Sewage"), replace={"?": "-"})
    assert table.to_numpy().tolist() == pd.read_csv(real_data / "soil_pitting.csv").values.tolist()
    problem = understand(table)
    assert (problem.target.name, len(set(problem.sites))) == ("MaxPitDepth", 239)
    assert all(column.quantity for column in problem.inputs.values())
    assert any("<1.00" in note for note in problem.notes)


def test_the_alloy_workbook_as_saved(as_saved):
    table = read_table(as_saved("CRA"))
    assert table.shape == (810, 37)
    for said in "'Pitting Temp'", "14 cells: limits", "41 cells: no number", "Transpassive":
        assert said in notes(table)
    later = read_table(as_saved("CRA"), "Repassivation Potential")
    assert len(later) == 189
    assert {"Cr (wt%)", "Test Temp (oC)", "[Cl-] (M)", "pH", "Reference"} < set(later)


def test_the_chinese_table_as_saved(as_saved):
    table = read_table(as_saved("new_totall"))
    problem = understand(table)
    assert table.shape == (1010, 27)
    assert (problem.target.name, problem.time, problem.site_name) == (
        "腐蚀厚度",
        "测试周期",
        "试验站",
    )
    assert len(problem.X) > 700


def test_the_legend_and_the_tables_side_by_side_as_saved(as_saved):
    assert read_table(as_saved("Dataset")).shape == (243, 8)
    with pytest.raises(DataError, match=r"several tables: A2:E11.*cells=.*'Sheet2'"):
        read_table(as_saved("Sample"))
    assert read_table(as_saved("Sample"), cells="A2:E11").shape == (8, 5)
    assert list(read_table(as_saved("Sample"), "Sheet2")) == ["Potential (V)", "Current (A)"]


def from_text(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_table(folder / name)


def test_spaces_may_align_columns_whose_names_hold_spaces(tmp_path):
    text = "Test site   Time (h)  Mass loss (mg)\nNew York    1  5.5\nOslo 2 7\nRome 4 9\n"
    assert from_text(tmp_path, text, "table.txt").to_dict("list") == {
        "Test site": ["New York", "Oslo", "Rome"],
        "Time (h)": [1, 2, 4],
        "Mass loss (mg)": [5.5, 7, 9],
    }


def test_a_site_written_once_heads_its_block_but_a_stray_blank_stays_one(tmp_path):
    blocks = from_text(tmp_path, "site,t,loss\nA,1,5\n,2,7\n,4,9\nB,1,6\n,2,8\n,4,10\n")
    assert blocks["site"].tolist() == list("AAABBB")
    assert "'site', 4 cells: blank, so taken to repeat the cell above." in understand(blocks).notes
    stray = from_text(tmp_path, "site,t,loss\nA,1,5\nA,2,7\n,4,9\nB,1,6\n")
    assert stray["site"].isna().tolist() == [False, False, True, False]


def test_a_code_for_no_value_is_a_gap_unless_it_could_be_a_value(tmp_path):
    table = from_text(tmp_path, "T,x,Ecorr\n-999,-999,-999\n-12.5,-850,20\n20,-1020,45\n")
    assert table.iloc[0].tolist() == pytest.approx([np.nan, -999, -999], nan_ok=True)
