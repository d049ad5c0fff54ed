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


def test_what_describes_a_site_is_repeated_with_it(save):
    table = read_table(
        save(
            "Rack,Shore,RH (%),Mean rate (µm/y),Remarks,t (y),loss (µm)\n"
            "A,coastal,80,40,gulls,1,50\n,,,,,2,70\nB,inland,60,15,shade,1,20\n,,,,,2,28\n"
        )
    )
    assert table.count().tolist() == [4, 4, 4, 2, 2, 4, 4]
    assert table["RH (%)"].tolist() == [80, 80, 60, 60]


def test_a_dash_is_replaced_only_as_a_whole_cell(save):
    table = read_table(save("name,E (V)\nCI-A,-0.5\nCI-B,-\nCI-C,0.2\n"), replace={"-": 0})
    assert table.to_dict("list") == {"name": ["CI-A", "CI-B", "CI-C"], "E (V)": [-0.5, 0, 0.2]}
