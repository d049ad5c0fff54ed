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


@pytest.mark.parametrize("header", ["Trial", "Core", "Test #", "Exp number", "Coupon S/N", "IMO"])
def test_a_count_of_tests_or_specimens_is_no_input(steel, header):
    assert list(understand(steel.assign(**{header: steel.index % 3 + 1})).X) == INPUTS


def test_what_only_sounds_like_a_count_is_an_input(steel):
    count = steel.index % 3 + 1
    extra = {"Test": ["LPR", "coupon"] * 60, "Plate": 4 * count, "Cycle #": count, "Exp": count}
    extra |= {"Cycle no": count, "Reynolds No.": 900 * count, "Field/Lab": ["field", "lab"] * 60}
    assert list(understand(steel.assign(**extra)).X) == [*INPUTS, *extra]


def test_the_depth_of_the_sea_is_not_taken_for_a_pit(steel):
    table = steel.rename(columns={"loss": "z"})
    assert understand(table.assign(**{"Depth (m)": steel.loss / 1e6})).target.name == "Depth (m)"
    with pytest.raises(DataError, match="No column is named like"):
        understand(table.assign(**{"Depth (m)": steel.RH}))


@pytest.mark.parametrize(
    ("unit", "levels", "other", "applied"),
    [
        ("µA/cm²", 30, "T", False),
        ("mA/m²", 30, "Ecorr (mV)", False),
        ("µA/cm²", 3, "T", True),
        ("mA/m²", 30, "T", True),
        ("A/m²", 30, "Off potential (V)", True),
    ],
)
def test_a_current_that_is_applied_is_no_outcome(unit, levels, other, applied):
    current, row = f"Current density ({unit})", np.arange(30)
    table = pd.DataFrame({current: 1 + row % levels, other: row % 7, "Scribe creep (mm)": row})
    if applied:
        with pytest.raises(DataError, match="No column is named like"):
            understand(table)
        assert current in understand(table, "Scribe creep").X
    else:
        assert understand(table).target.name == current
