import pytest


def test_arrhenius_doubles_in_ten_degrees_at_53_kilojoules(value):
    cool, warm = value("arrhenius", None, {"Ea": 52_900}, T=[25, 35])
    assert warm / cool == pytest.approx(2, rel=1e-3)
