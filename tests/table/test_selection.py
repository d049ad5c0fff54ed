import numpy as np
import pytest

from symcorr import DataError
from symcorr.table.problem import understand


def test_rows_with_gaps_are_listed_and_an_empty_column_costs_none(steel):
    steel.loc[[3, 5], "RH"] = np.nan
    steel["O3"] = steel.SO2.where(steel.index < 30)
    problem = understand(steel)
    assert problem.X.shape == (118, 5)
    assert "2 of 120 rows for gaps in 'RH': rows 3, 5 (by index)" in " ".join(problem.notes)
    assert "'O3': too many gaps" in " ".join(problem.notes)
    assert understand(steel, keep=["O3"]).X.shape == (28, 6)


@pytest.mark.parametrize("labels", [["Yes", "no", "NO"], [0, 1, 1], [True, False, False]])
def test_two_labels_pass_through(steel, labels):
    problem = understand(steel.drop(columns="loss").assign(pitted=labels * 40))
    assert problem.y.tolist() == labels * 40
    assert len(problem.target.levels) == 2


@pytest.mark.parametrize(("name", "value"), [("T", -999), ("loss", -9999)])
def test_a_value_that_cannot_be_a_measurement_is_refused(steel, name, value):
    steel.loc[3, name] = value
    with pytest.raises(DataError, match=f"'{name}' is {value} in row 3"):
        understand(steel)


def test_time_and_pollutants_are_kept_at_a_higher_cost_in_rows_than_other_columns(steel):
    early = steel.t < 4
    assert "RH" not in understand(steel.assign(RH=steel.RH.mask(early))).X
    assert understand(steel.assign(Cl=steel.Cl.mask(early))).X.shape == (72, 5)
    assert "Cl" not in understand(steel.assign(Cl=steel.Cl.mask(steel.t < 16))).X
    assert understand(steel.assign(t=steel.t.mask(early))).X.shape == (72, 5)
