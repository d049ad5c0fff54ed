import numpy as np
import pandas as pd
import pytest

from symcorr.models.network.encoding import Encoding

SKEWED = pd.Series(np.geomspace(1, 1000, 61))


def test_numbers_are_standardised_by_the_training_rows():
    encoding = Encoding.of_numbers(pd.Series([4.0, 8.0]), logs=True)
    assert encoding(pd.Series([6, 12])).tolist() == [0, 3]
    assert (encoding.low, encoding.high) == (-1, 1)


@pytest.mark.parametrize(
    ("column", "logs", "logged"),
    [(SKEWED, True, True), (SKEWED, False, False), (SKEWED - 2, True, False)],
)
def test_only_a_skewed_input_that_is_never_negative_is_read_in_logs(column, logs, logged):
    steps = np.diff(Encoding.of_numbers(column, logs)(pd.Series([10, 100, 1000])))
    assert steps[1] / steps[0] == pytest.approx(1 if logged else 10, rel=0.01)


def test_time_in_logs_is_a_log_from_the_first_exposure_and_finite_at_zero():
    at = Encoding.of_time(pd.Series([0.0, 1, 2, 4]), logs=True)(pd.Series([0, 1, 2, 4]))
    assert at[3] - at[2] == pytest.approx(at[2] - at[1], rel=0.01)
    assert -np.inf < at[0] < at[1]


def test_a_level_that_fell_among_held_out_rows_counts_as_average():
    encoding = Encoding.of_levels(pd.Series(["bare", "tar"]), {"bare": 3.0, "tar": 1.0})
    assert encoding(pd.Series(["bare", "epoxy", "tar"], dtype="category")).tolist() == [1, 0, -1]
