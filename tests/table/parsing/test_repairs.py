import numpy as np

from symcorr import read_table
from symcorr.table.problem import understand


def test_a_replacement_never_cuts_into_a_number(save):
    table = read_table(save("t,Epit\n1,>80\n2,>800\n3,5\n"), replace={">80": None})
    np.testing.assert_array_equal(table["Epit"], [np.nan, 800, 5])


def test_a_site_written_once_heads_its_block_but_a_stray_blank_stays_one(save):
    blocks = read_table(save("site,t,loss\nA,1,5\n,2,7\n,4,9\nB,1,6\n,2,8\n,4,10\n"))
    assert blocks["site"].tolist() == list("AAABBB")
    assert "'site', 4 cells: blank, so taken to repeat the cell above." in understand(blocks).notes
    stray = read_table(save("site,t,loss\nA,1,5\nA,2,7\n,4,9\nB,1,6\n"))
    assert stray["site"].isna().tolist() == [False, False, True, False]


def test_a_replacement_never_cuts_into_a_word(save):
    table = read_table(save("site,t,Cl\nPOND,1,ND\nNDB,2,1O.5\n"), replace={"ND": 0, "O": 0})
    assert table.to_dict("list") == {"site": ["POND", "NDB"], "t": [1, 2], "Cl": [0, 10.5]}


def test_a_workbooks_numbers_are_replaced_like_text(save):
    path = save([["t", "Cl"], [1, 9999], [2, 99990], [3, 5]], ".xlsx")
    np.testing.assert_array_equal(read_table(path, replace={"9999": ""})["Cl"], [np.nan, 99990, 5])
