import numpy as np
import pytest

from symcorr import DataError, read_table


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
    table = read_table(save([["t", "loss (µm)"], [1, 12.5], [2, cell], [3, 44]]))
    np.testing.assert_array_equal(table["loss (µm)"], [12.5, value, 44])
    assert note in " ".join(table.attrs["notes"])


@pytest.mark.parametrize(
    "cell", ["?0.71", "about 3", "1O.5", "1.2.3", "(0.7)", "10³", "1_0", "3-4"]
)
def test_a_slip_is_named_and_can_be_replaced(save, cell):
    path = save([["t", "loss (µm)"], [1, 12.5], [2, cell], [3, 44]])
    with pytest.raises(DataError, match=r"'loss \(µm\)' should hold numbers.* in row 3.*replace="):
        read_table(path)
    assert read_table(path, replace={cell: 1370.2})["loss (µm)"].tolist() == [12.5, 1370.2, 44]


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


def test_a_column_that_is_mostly_undetected_stays_numeric(save):
    table = read_table(save("t,O3\n1,ND\n2,ND\n3,5.5\n"))
    np.testing.assert_array_equal(table["O3"], [np.nan, np.nan, 5.5])


def test_a_code_for_no_value_is_a_gap_unless_it_could_be_a_value(save):
    table = read_table(save("T,x,Ecorr\n-999,-999,-999\n-12.5,-850,20\n20,-1020,45\n"))
    assert table.iloc[0].tolist() == pytest.approx([np.nan, -999, -999], nan_ok=True)


def test_the_rest_of_the_table_settles_a_mark(save):
    table = read_table(save("t;TOW;loss\n1;1.170;2,5\n2;980;3\n"))
    assert table["TOW"].tolist() == [1170, 980]
    assert "'.' taken to part thousands ('1.170' in row 2)" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("CML", ["1.10", "1.2"], ["1.10", "1.2"]),
        ("coupon", ["1.1", "1.10"], ["1.1", "1.10"]),
        ("location", ["1.10", "1.25"], [1.1, 1.25]),
        ("x", ["1.1", "1.10"], [1.1, 1.1]),
    ],
)
def test_the_site_one_point_ten_is_not_one_point_one(save, header, cells, expected):
    rows = [[header, "loss"], *([cell, 2] for cell in cells)]
    assert read_table(save(rows))[header].tolist() == expected


def test_a_bare_number_takes_the_unit_of_the_other_cells_only_if_they_agree(save):
    table = read_table(save("time,loss\n6 months,1\n12 months,2\n18,3\n"))
    assert table["time (month)"].tolist() == [6, 12, 18]
    with pytest.raises(DataError, match="'6 months' in row 2, in a unit that its other cells"):
        read_table(save("time,loss\n6 months,1\n1 year,2\n18,3\n"))


def test_a_remark_among_dates_is_a_gap(save):
    ends = ["2004-01-01", "still exposed", "2008-01-01"]
    rows = [["Installed", "Retrieved", "loss"], *(["2000-01-01", end, 3] for end in ends)]
    table = read_table(save(rows))
    np.testing.assert_array_equal(table["exposure_time (y)"], [4, np.nan, 8])
    assert "no date, so left empty ('still exposed' in row 3)" in table.attrs["notes"][0]


def test_codes_of_which_some_look_like_dates_are_all_kept(save):
    welds = ["1-2-9", "1-2-10", "1-2-11"]
    table = read_table(save([["weld", "loss"], *([weld, 3] for weld in welds)]))
    assert table["weld"].tolist() == welds


def test_a_temperature_typed_on_another_scale_is_converted(save):
    table = read_table(save("T (°C),loss\n20,1\n212 °F,2\n300 K,3\n"))
    assert table["T (°C)"].tolist() == pytest.approx([20, 100, 26.85])


@pytest.mark.parametrize("mark", ["-", "–", "none", "Blank"])
def test_no_dose_is_a_dose_of_zero_unless_zeros_are_written_out(save, mark):
    text = f"CI dose (ppm),pH\n{mark},5\n25,-\n50,6\n"
    table = read_table(save(text))
    assert table["CI dose (ppm)"].tolist() == [0, 25, 50]
    assert table["pH"].count() == 2
    assert read_table(save(text.replace(mark, "-") + "0,7\n"))["CI dose (ppm)"].count() == 3


@pytest.mark.parametrize(
    ("header", "mark", "is_zero"),
    [
        ("Conc. (mM)", "Blank", True),
        ("Conc. (mM)", "-", False),
        ("Rate with inhibitor (mm/y)", "-", False),
        ("Dosing pump temp (°C)", "-", False),
        ("Inhibitor availability (%)", "-", False),
    ],
)
def test_only_a_dose_is_ever_filled_with_zero(save, header, mark, is_zero):
    table = read_table(save(f"{header},pH\n25,5\n{mark},7\n50,6\n"))
    assert table[header].count() == 2 + is_zero
