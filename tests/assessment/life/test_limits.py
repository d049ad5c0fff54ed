import numpy as np
import pandas as pd
import pytest

from symcorr import DataError, remaining_life


def test_a_required_thickness_leaves_the_rest_of_the_wall(law_of, assets):
    table = assets(dmax=2.0, **{"wall (mm)": 10, "t_min (mm)": 7})
    row = remaining_life(law_of(), table, "t_min (mm)").iloc[0]
    assert (row["limit"], row["life"]) == pytest.approx((3, 16 * (3 / 2) ** 2 - 16))


def test_limits_may_be_a_series(law_of, assets):
    table = assets(wall=[5.0, 10.0]).set_axis(["a", "a"])
    assert list(remaining_life(law_of(), table, table["wall"] ** 2 / 8)["limit"]) == [3.125, 10]
    with pytest.raises(DataError, match="needs the table's index"):
        remaining_life(law_of(), table, pd.Series([4, 8]))


@pytest.mark.parametrize(
    ("target", "columns", "limit", "expected"),
    [("loss (mm)", {"wall": 1.5}, 20, 1.5), ("depth (%)", {}, 120, 100)],
)
def test_no_limit_exceeds_the_wall(law_of, assets, target, columns, limit, expected):
    assert (
        remaining_life(law_of(target=target), assets(**columns), limit)["limit"].item() == expected
    )


def test_a_wall_that_could_not_be_checked_is_named(law_of, assets):
    notes = remaining_life(law_of(target="loss (µm)"), assets(wall=0.4), 500).attrs["notes"]
    assert "The limit was not checked against 'wall', for want of a unit." in notes


def test_a_share_of_the_wall_needs_the_ages(law_of):
    table = pd.DataFrame({"Cl": [0], "wall (mm)": 6})
    with pytest.raises(DataError, match="needs each asset's age"):
        remaining_life(law_of("0.1 + Cl", "rate (mm/y)"), table, "80%", rate="mean")


@pytest.mark.parametrize(
    ("law", "columns", "limit", "options", "message"),
    [
        ({}, {"wall": [6, np.nan]}, "80%", {}, "'wall' is empty in row 1"),
        ({}, {"wall": [6, 0]}, "80%", {}, "not a positive thickness in row 1"),
        ({}, {"wall": 6}, 80, {"wall": "wall"}, "8000 % of 'wall'"),
        ({}, {}, "80%", {}, "table has none. Name it with wall="),
        ({}, {}, "80%", {"wall": "thk"}, "Unknown column 'thk'"),
        ({}, {}, -1, {}, "Cannot use -1 as the limit"),
        ({}, {}, np.nan, {}, "Cannot use nan as the limit"),
        ({}, {"dmax": 1, "remaining wall (mm)": 5}, "remaining wall (mm)", {}, "not a limit"),
        ({}, {"wall": 6, "minimum thickness": 6}, "minimum thickness", {}, "nothing may be lost"),
    ],
)
def test_an_unusable_limit_is_refused(law_of, assets, law, columns, limit, options, message):
    with pytest.raises(DataError, match=message):
        remaining_life(law_of(**law), assets(**columns), limit, **options)
