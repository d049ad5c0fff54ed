import pandas as pd
import pytest

from symcorr import fit_law, remaining_life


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
    assert len(remaining_life(law_of(), survey.rename(columns={"CML": "line"}), 3)) == len(survey)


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
