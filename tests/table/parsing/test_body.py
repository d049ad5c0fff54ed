import pytest

from symcorr import read_table


def test_rows_with_nothing_but_gaps_among_their_numbers_stay(save):
    table = read_table(save("site,t,loss\nA,1,2.5\nB,n/a,n/a\nC,3,\nD,4,5.5\n"))
    assert list(table["site"]) == ["A", "B", "C", "D"]


@pytest.mark.parametrize("label", ["Mean", "{} average", "Subtotal for {}", "Mean (n = 2)"])
def test_the_average_under_each_site_is_no_measurement(save, label):
    rows = [["site", "t", "loss"]]
    for site in "AB":
        rows += [[site, 1, 3], [site, 3, 5], [label.format(site), 2, 4]]
    table = read_table(save(rows))
    assert table["site"].tolist() == list("AABB")
    assert table.attrs["notes"] == ["Skipped rows 4, 7: totals or averages of sites."]


@pytest.mark.parametrize(
    "sites", [["Total", "Total", "A", "B", "C", "D"], ["A mean", "B mean", "C mean"]]
)
def test_sites_that_only_sound_like_summaries_stay(save, sites):
    rows = [["site", "t", "loss"], *([site, 1, 2] for site in sites)]
    assert read_table(save(rows))["site"].tolist() == sites
