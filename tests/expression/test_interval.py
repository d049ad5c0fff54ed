import numpy as np
import pytest

from symcorr.expression import interval
from symcorr.expression.interval import Interval


@pytest.mark.parametrize(
    ("function", "operands", "expected"),
    [
        (interval.multiply, [(-2, 3), (-5, 1)], (-15, 10)),
        (interval.multiply, [(0, 1), (2, np.inf)], (0, np.inf)),
        (interval.divide, [(1, 2), (0, 4)], (0.25, np.inf)),
        (interval.divide, [(1, 2), (-1, 4)], (-np.inf, np.inf)),
        (interval.divide, [(0, 0), (0, 0)], (np.nan, np.nan)),
        (interval.power, [(-3, 2), (2, 2)], (0, 9)),
        (interval.power, [(-3, 2), (3, 3)], (-27, 8)),
        (interval.power, [(-3, 2), (-1, -1)], (-np.inf, np.inf)),
        (interval.power, [(-3, 2), (1, 2)], (np.nan, np.nan)),
        (interval.sine, [(0, 3)], (0, 1)),
        (interval.cosine, [(1, 4)], (-1, np.cos(1))),
    ],
)
@np.errstate(all="ignore")
def test_limits_are_those_worked_out_by_hand(function, operands, expected):
    boxes = [Interval(*np.array(ends, dtype=float)[:, None]) for ends in operands]
    np.testing.assert_allclose(np.ravel(function(*boxes)), expected)
