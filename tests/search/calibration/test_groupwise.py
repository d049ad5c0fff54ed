import numpy as np
import pytest
from scipy import stats

from symcorr.search.calibration.groupwise import calibrate_groups
from symcorr.search.sample import Sample


def test_a_group_in_which_the_formula_is_undefined_leaves_the_others_errors_alone(form_of):
    x = np.r_[np.arange(1.0, 7), -np.arange(1.0, 7)]
    y = 3 * np.sqrt(np.abs(x)) + np.cos(7 * x)
    sample = Sample.of({"x": x}, y, sites=x < 0)
    fits = calibrate_groups(form_of("a + b * sqrt(x)"), sample, seed=0)
    line = stats.linregress(np.sqrt(x[:6]), y[:6])
    assert fits.determined.tolist() == [True, False]
    assert fits.values[0] == pytest.approx([line.intercept, line.slope], rel=1e-5)
    assert fits.errors(sample.sites).stderr[0] == pytest.approx(
        [line.intercept_stderr, line.stderr]
    )
