from symcorr import read_table


def test_a_first_row_of_gaps_is_not_a_row_of_units(save):
    assert list(read_table(save("site,t,loss\nC,n/a,n/a\nD,3,2.5\n"))["site"]) == ["C", "D"]


def test_a_single_row_and_a_single_column(save):
    assert read_table(save("t,coating\n5,FBE\n")).to_dict("list") == {"t": [5], "coating": ["FBE"]}
    assert read_table(save("exposure time\n5\n10\n")).to_dict("list") == {"exposure time": [5, 10]}
