import math

import pytest

from symcorr.models.summary import estimate, span


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (5, 50, "5–50"),
        (-1.97, -0.42, "−1.97 to −0.42"),
        (2001, 2009, "2001–2009"),
        (-1000.4, -1000.1, "−1000.4 to −1000.1"),
        (0, math.inf, "from 0"),
        (-math.inf, math.inf, "any value"),
    ],
)
def test_a_range_keeps_its_ends_apart(low, high, text):
    assert span(low, high) == text


@pytest.mark.parametrize(
    ("value", "stderr", "text"),
    [
        (31.4159, 1.234, "31.4 ± 1.2"),
        (1234, 5000, "1200 ± 5000"),
        (0.5, math.nan, "0.5"),
        (2.3, 220, "2 ± 220"),
    ],
)
def test_an_estimate_has_no_false_precision(value, stderr, text):
    assert estimate(value, stderr) == text
