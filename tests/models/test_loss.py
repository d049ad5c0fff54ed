import numpy as np
import pandas as pd
import pytest

from symcorr import DataError
from symcorr.models.loss import check_loss, choose_loss, may_log


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e23])
def test_the_scale_follows_the_scatter_in_any_unit(rng, unit):
    X = rng.uniform(1, 10, (120, 3))
    product = X[:, 0] ** 0.7 * X[:, 1] * rng.lognormal(0, 0.2, 120)
    total = 3 * X[:, 0] + X[:, 1] + rng.normal(0, 0.5, 120)
    assert choose_loss("auto", pd.DataFrame(X), unit * product) == "log"
    assert choose_loss("auto", pd.DataFrame(X), unit * total) == "squared"


@pytest.mark.parametrize(
    ("value", "count", "expected"), [(0, 3, "log"), (0, 50, "squared"), (-1, 1, "squared")]
)
def test_only_a_few_zeros_allow_logs(rng, value, count, expected):
    X = rng.uniform(1, 10, (120, 1))
    y = X[:, 0] ** 2 * rng.lognormal(0, 0.3, 120)
    y[:count] = value
    assert choose_loss("auto", pd.DataFrame(X), y) == expected


@pytest.mark.filterwarnings("error")
def test_a_constant_input_does_not_decide_the_scale(rng):
    X = np.column_stack([rng.uniform(1, 10, 40), np.full(40, 60.0)])
    assert choose_loss("auto", pd.DataFrame(X), X[:, 0] ** 2 * rng.lognormal(0, 0.3, 40)) == "log"


def test_log_loss_names_the_rows_that_it_cannot_take():
    y = pd.Series([1.0, 0.0, 2.0, -1.0], index=[10, 11, 12, 13], name="rate")
    with pytest.raises(DataError, match=r"'rate' is zero or negative in rows 11, 13.*'squared'"):
        check_loss("log", y)


@pytest.mark.parametrize(("spared", "logged"), [([0, 1], False), ([0, 2], True)])
def test_logs_may_not_leave_out_a_whole_level(spared, logged):
    X = pd.DataFrame({"coating": list("aabbbbbbbbbb"), "t": range(12)})
    assert may_log(X, [0 if row in spared else 1 + row for row in range(12)]) is logged
