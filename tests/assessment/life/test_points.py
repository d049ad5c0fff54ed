import pytest

from symcorr import DataError

READINGS = {"CML": None, "Measured thk (mm)": [9.5, 9.3, 7.5]}
DATED = READINGS | {
    "Installed": "2004-01-01",
    "Surveyed": [f"{y}-01-01" for y in (2016, 2022, 2024)],
}
WIDE = {"CML": None, "Year installed": [2004, 2004], "2016": 9.5, "2022": 9.3, "2024": 7.5}
SHORT_TERM = pytest.approx(1.5 / 0.9, rel=0.01)


@pytest.mark.parametrize("header", ["Location", "Measurement point", "UT position"])
def test_a_location_that_is_read_again_is_a_point(rank, header):
    assert rank(**DATED, **{header: "elbow"})["life_conservative"].item() == SHORT_TERM


@pytest.mark.parametrize("labels", [{}, {"Location": "elbow"}, {"CML": 1}])
def test_each_row_of_a_survey_with_a_column_a_year_is_one_point(rank, labels):
    assert rank(**WIDE | labels)["life_conservative"].tolist() == [SHORT_TERM] * 2


@pytest.mark.parametrize("labels", [{"Location": "Leeds", "Tag": [*"abc"]}, {"Coating": "FBE"}])
def test_assets_that_share_only_a_town_or_a_coating_are_ranked_apart(rank, labels):
    ranking = rank(**DATED | labels)
    assert len(ranking) == 3
    assert ranking["life_conservative"].min() > 5


@pytest.mark.parametrize(
    "table",
    [
        DATED | {"Tank": "T-1"},
        DATED | {"Nozzle": "N1"},
        DATED | {"Location": "Leeds", "Installed": ["1990-01-01", "2004-01-01", "2004-06-01"]},
        READINGS | {"Location": "Leeds", "exposure_time (y)": [12, 18, 20]},
    ],
)
def test_a_name_that_may_be_of_a_point_or_of_several_assets_is_refused(rank, table):
    with pytest.raises(DataError, match="head the column that names it 'CML'"):
        rank(**table)


def test_a_reading_of_no_point_is_refused(rank):
    with pytest.raises(DataError, match="'CML' is empty in rows 1, 2"):
        rank(**DATED | {"CML": ["A", None, None]})


@pytest.mark.parametrize("header", ["Unit", "Drawing"])
def test_no_rate_is_taken_between_points_that_share_a_number(rank, header):
    dates = ["2020-01-01", "2024-01-01", "2020-01-02", "2024-01-02"]
    table = {"Installed": "2004-01-01", "Surveyed": dates, header: [1, 1, 2, 2]}
    ranking = rank(**table, **{"Measured thk (mm)": [9.9, 9.9, 7.6, 7]})
    assert ranking.index.tolist() == [3, 1]
    assert ranking["life_conservative"].iloc[0] > 4
