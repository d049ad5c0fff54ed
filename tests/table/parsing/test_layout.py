from symcorr import read_table


def test_a_first_row_of_years_under_their_headers_is_data(save):
    table = read_table(save("Line,Laid,Coated,Dug,dmax\nA,1975,1990,2020,\nB,1980,1991,2021,2\n"))
    assert table["Line"].tolist() == ["A", "B"]


def test_years_may_be_headers(save):
    table = read_table(save("Survey of wall\nCML,2012,2015,2018\nA,9.1,8.8,8.2\nB,9.4,9.3,9.1\n"))
    assert list(table) == ["CML", "2012", "2015", "2018"]
    assert table["2018"].tolist() == [8.2, 9.1]
