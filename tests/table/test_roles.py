import numpy as np
import pandas as pd
import pytest

from symcorr import DataError
from symcorr.table.problem import understand
from symcorr.table.roles import too_empty

INPUTS = ["T", "RH", "SO2", "Cl", "t"]


def test_several_outcomes_or_none_are_listed(steel):
    with pytest.raises(DataError, match=r"More than one .* target=.*'loss', 'rate'"):
        understand(steel.assign(rate=steel.loss / steel.t))
    with pytest.raises(DataError, match=r"No column is named like.*'site', 'T'"):
        understand(steel.rename(columns={"loss": "z"}))


@pytest.mark.parametrize(
    "header",
    [
        *("rate", "loss (mils)", "Weight loss (g)", "log_loss", "loss_std", "remaining life"),
        *("Remaining wall thickness", "Corrosivity category", "ln(corrosion rate)"),
        *("Inhibition efficiency (%)", "Weight change (g)"),
    ],
)
def test_a_column_that_gives_the_answer_away_is_left_out_unless_named(steel, header):
    steel[header] = np.arange(len(steel)) + 0.5
    problem = understand(steel, "loss")
    assert list(problem.X) == INPUTS
    assert f"{header!r}: would give 'loss' away" in " ".join(problem.notes)
    assert header in understand(steel, "loss", keep=[header]).X


def test_correlation_alone_leaves_nothing_out(steel):
    assert "dose" in understand(steel.assign(dose=2 * steel.loss)).X


def test_labels_constants_dates_and_restatements_are_left_out(steel):
    rows = range(len(steel))
    extra = {"No.": rows, "Coupon ID": rows, "pH": 7.0, "seen": pd.Timestamp("2020-01-01")}
    extra |= {"who": [f"by {row}" for row in rows], "t (d)": steel.t * 365, "spare": np.nan}
    problem = understand(steel.assign(**extra))
    assert list(problem.X) == INPUTS
    assert all(repr(name) in " ".join(problem.notes) for name in extra)
    assert problem.constants["pH"].low == 7


@pytest.mark.parametrize(("gaps", "given_up"), [(2, []), (3, ["b"])])
def test_gaps_may_cost_a_third_of_the_rows_in_all(gaps, given_up):
    row = np.arange(9)
    empty = pd.DataFrame({"y": row < 0, "b": row < gaps, "a": row == 8})
    assert too_empty(empty, needed=["y"]) == given_up
    assert too_empty(empty, needed=["y", "b"]) == []


@pytest.mark.parametrize("header", ["IE (%)", "%IE", "η (%)", "Inh. eff. (%)", "θ", "W2 (g)"])
def test_a_laboratorys_other_results_are_no_inputs(steel, header):
    table = steel.assign(**{header: steel["loss"] / steel["loss"].max()})
    assert header not in understand(table).X


@pytest.mark.parametrize("header", ["η (mV)", "eta", "θ"])
def test_an_overpotential_or_an_angle_is_an_input(steel, header):
    assert header in understand(steel.assign(**{header: steel.index % 7 * 10.0})).X
