import numpy as np
import pytest

from symcorr.search.calibration.single import calibrate


@pytest.mark.parametrize(("conventional", "values"), [((), [6, 1, 2]), (("a",), [1, 6, 2])])
def test_of_two_inseparable_constants_the_conventional_or_else_the_later_is_held(
    form_of, sample_of, conventional, values
):
    form = form_of("a * b * x^n")
    found = calibrate(form, sample_of(form, [2, 3, 2], np.arange(1.0, 9)), 0, conventional).form
    assert found.values == pytest.approx(values)
    assert found.held.tolist() == [value == 1 for value in values]
