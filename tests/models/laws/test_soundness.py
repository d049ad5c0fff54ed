import numpy as np
import pandas as pd
import pytest

from symcorr import fit_law


@pytest.mark.parametrize(
    ("law", "loss", "caution"),
    [
        ("a + b / (t - c)", "90 + 1 / (t - 7.5)", "may have a pole"),
        ("a*(t - b)^2 + c", "(t - 7.5)**2 - 0.2", "goes negative"),
        ("a + b*t", "100 - t", "shrinks with t"),
    ],
)
def test_an_unphysical_fit_says_so_in_its_first_line_and_warns(law, loss, caution):
    table = pd.DataFrame({"t": np.arange(1.0, 15)}).eval(f"loss = {loss}")
    with pytest.warns(UserWarning, match="This law") as warned:
        equation = fit_law(table, law, cv=None)
    assert caution in str(warned[0].message)
    assert caution in equation.summary().splitlines()[0]


def test_time_reaches_zero_only_where_the_law_is_sound_that_far(series):
    assert fit_law(series(), "power", cv=None).domain["t"] == (0, 20)
    assert fit_law(series().assign(t=2.0), "power", cv=None).domain["t"] == (2, 2)
    delayed = series().eval("loss = 10 * (t - 0.5)")
    assert fit_law(delayed, "a + b*t", cv=None).domain["t"] == (1, 20)


def test_a_group_whose_damage_shrinks_is_named(inspections):
    table = inspections(30)
    table.loc[table["point"] == 11, "loss"] = 50 / table["t"] ** 0.2
    with pytest.warns(
        UserWarning, match=r"shrinks with t inside its valid ranges for point '11'\."
    ):
        fit_law(table, "power", by="point", cv=None, n_jobs=1)


def test_what_is_proved_of_a_sound_law_is_stated(series):
    physics = fit_law(series(), "power", cv=None).physics
    assert physics == ("no poles", "never negative", "zero at t = 0", "never shrinks with t")
