import pandas as pd
import pytest

from symcorr import DataError, fit_law, remaining_life

ROOT = "0.5 * `exposure_time (y)`^0.5 * exp(0.01*Cl)"


@pytest.fixture
def survey():
    """Two lines, each with its points numbered from 1, read at 4, 9 and 16 years."""
    points = [(line, cml, t) for line in "AB" for cml in (1, 2) for t in (4, 9, 16)]
    table = pd.DataFrame(points, columns=["Circuit", "CML", "t"])
    return table.assign(Cl=0.0, dmax=0.5 * table["t"] ** 0.5, Inspector=list("xyz") * 4)


def test_each_point_is_ranked_once_from_its_latest_reading(law_of, survey):
    survey.loc[2, "dmax"] = None
    ranking = remaining_life(law_of(), survey, 3).sort_index()
    assert ranking.index.tolist() == [1, 5, 8, 11]
    assert ranking["life"].tolist() == pytest.approx([27, 20, 20, 20])
    assert any("latest reading" in note for note in ranking.attrs["notes"])


def test_rows_of_one_line_are_different_assets(law_of, survey):
    assert len(remaining_life(law_of(), survey.rename(columns={"CML": "pipe"}), 3)) == len(survey)


def test_a_survey_of_thicknesses_needs_no_preparing():
    rates = {f"CML-{n}": 0.001 * n for n in range(1, 7)}
    survey = pd.DataFrame(
        [(cml, t, 0.5 - rate * t) for cml, rate in rates.items() for t in (2, 4, 6, 8, 10)],
        columns=["CML", "Years in service", "Measured thk (in)"],
    ).assign(**{"Nominal (in)": 0.5, "T-min (in)": 0.38})
    law = fit_law(survey, "power", by="CML", n_jobs=1)
    ranking = remaining_life(law, survey, "T-min (in)")
    assert ranking["asset"].tolist() == list(rates)[::-1]
    assert ranking["life"].tolist() == pytest.approx([120 / n - 10 for n in range(6, 0, -1)], 1e-4)


def test_points_are_told_apart_by_a_number_and_a_worse_reading_is_kept(law_of):
    table = pd.DataFrame({"Unit": [1, 2, 2], "CML": 1, "t": [4, 9, 16], "Cl": 0, "dmax": [1, 5, 2]})
    ranking = remaining_life(law_of(), table, pd.Series([4, 4, 4]))
    assert ranking.index[0] == 1
    assert len(ranking) == 3
    assert any("earlier reading is worse" in note for note in ranking.attrs["notes"])


def test_a_replaced_spool_is_judged_by_its_own_readings(law_of):
    table = pd.DataFrame(
        {
            "CML": "A",
            "Installed": ["2000-01-01", "2020-01-01"],
            "Surveyed": ["2018-01-01", "2024-01-01"],
            "Cl": 0,
            "dmax": [3.9, 2.0],
        }
    )
    ranking = remaining_life(law_of(time="exposure_time (y)", text=ROOT), table, 4)
    assert ranking.index.tolist() == [1]
    assert ranking["life"].item() == pytest.approx(12)


def test_no_conservative_life_is_longer_than_at_the_short_term_rate(law_of):
    table = pd.DataFrame({"CML": "A", "t": [5, 14, 16], "Cl": 0, "dmax": [0.5, 1.0, 2.0]})
    ranking = remaining_life(law_of(), table, 4)
    assert ranking["life_conservative"].item() == pytest.approx((4 - 2) / 0.5)
    assert ranking["life"].item() == pytest.approx(48)


@pytest.fixture
def rank(law_of):
    """Ranks ultrasonic readings of a 10 mm wall against a least thickness of 6 mm."""
    steady = "0.1 * `exposure_time (y)` + 0 * Cl"

    def build(law=None, rate=None, **columns):
        table = pd.DataFrame(
            {"CML": "A", "Nominal thk (mm)": 10, "T-min (mm)": 6, "Cl": 0} | columns
        )
        law = law or law_of(steady, "wall loss (mm)", "exposure_time (y)")
        return remaining_life(law, table, "T-min (mm)", rate=rate)

    return build


def visits(*readings, installed="2004-01-01"):
    dates, thicknesses = map(list, zip(*readings, strict=True))
    return {"Installed": installed, "Surveyed": dates, "Measured thk (mm)": thicknesses}


FAST = [("2016-01-01", 9.5), ("2022-01-01", 9.3), ("2024-01-01", 7.5)]


@pytest.mark.parametrize(
    ("columns", "life"),
    [
        (visits(*FAST), 1.5 / 0.9),
        (visits(*FAST) | {"Work order": [7, 8, 9]}, 1.5 / 0.9),
        (visits(*FAST) | {"Next inspection": "2029-01-01"}, 1.5 / 0.9),
        (visits(*FAST, ("2024-01-08", 7.5)), 1.5 / 0.9),
        (visits(("2020-01-01", 12.4), ("2022-01-01", 11.2), ("2024-01-01", 10)), 4 / 0.6),
        ({"Year installed": [2004], "2016": 9.5, "2022": 9.3, "2024": 7.5}, 1.5 / 0.9),
        ({"Year installed": [2017], "2016": None, "2022": 9.3, "2024": 7.5}, 1.5 / 0.9),
    ],
)
def test_the_short_term_rate_holds_however_the_survey_is_kept(rank, columns, life):
    assert rank(**columns)["life_conservative"].min() == pytest.approx(life, rel=0.02)


def test_the_short_term_rate_holds_under_a_model_of_the_rate(rank, law_of):
    law = law_of("0.1 + 0 * Cl", "rate (mm/y)")
    ranking = rank(law, "mean", **visits(*FAST))
    assert ranking["life_conservative"].item() == pytest.approx(1.5 / 0.9, rel=0.02)


def test_a_part_is_scrapped_only_if_another_followed_it(rank):
    both = visits(("2023-01-01", 6.1), ("2024-01-01", 9.5), installed=["1990-01-01", "2004-01-01"])
    assert rank(**both).index.tolist() == [0, 1]
    aged = {"Surveyed": ["2020-01-01", "2024-01-01"], "exposure_time (y)": [20, 2]}
    assert rank(**aged, **{"Measured thk (mm)": [8, 8.1]}).index.tolist() == [1]


def test_a_thick_vessel_hides_no_pipes_worse_reading(rank):
    table = visits(("2020-01-01", 2.4), ("2024-01-01", 3.2), ("2024-01-01", 31))
    table |= {"CML": [*"AAB"], "Nominal thk (mm)": [3.9, 3.9, 40], "T-min (mm)": [2.5, 2.5, 25]}
    assert rank(**table)["status"].iloc[0] == "past limit"


@pytest.mark.parametrize("surveys", [{2024: 5.5}, {2020: 5.5, 2024: 4.5}])
def test_surveys_that_cannot_be_read_as_thicknesses_are_refused(rank, surveys):
    with pytest.raises(DataError, match="The table has '202"):
        rank(**{"exposure_time (y)": [20]}, **{str(year): v for year, v in surveys.items()})
