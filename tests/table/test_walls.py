import pandas as pd
import pytest

from symcorr.table.problem import understand
from symcorr.table.walls import with_wall_loss


def test_a_thickness_survey_gives_the_loss_as_its_target():
    survey = pd.DataFrame(
        {"Age (y)": range(1, 7), "Nominal thickness (in)": 0.5, "Measured thk (mm)": 12.7}
    )
    survey["Measured thk (mm)"] -= 0.2 * survey["Age (y)"]
    problem = understand(survey)
    assert problem.target.name == "wall loss (mm)"
    assert problem.y.tolist() == pytest.approx([0.2, 0.4, 0.6, 0.8, 1.0, 1.2])
    assert list(problem.X) == ["Age (y)"]
    assert list(understand(survey, "Measured thk (mm)").X) == ["Age (y)"]


@pytest.mark.parametrize(
    "table",
    [
        {"Wall (mm)": [10], "Remaining wall (%)": [80]},
        {"Wall": [10], "Remaining wall (in)": [0.3]},
        {"Wall": ["Sch 40"], "Remaining wall": [0.3]},
        {"Wall (mm)": [10], "Remaining wall (mm)": [8], "Rate (mm/y)": [0.1]},
    ],
)
def test_no_loss_is_guessed_or_added_beside_an_outcome(table):
    frame, notes = with_wall_loss(pd.DataFrame(table))
    assert (list(frame), notes) == (list(table), [])
