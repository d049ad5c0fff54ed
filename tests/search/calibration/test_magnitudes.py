import numpy as np
import pytest

from symcorr.search.calibration.magnitudes import magnitudes
from symcorr.search.sample import Sample


def test_likely_sizes_balance_the_terms(form_of):
    form = form_of("a * exp(-x/b) + c*x^2")
    sample = Sample.of({"x": np.full(3, 1e3)}, np.full(3, 1e-4))
    assert magnitudes(form.formula, sample) == pytest.approx([1e-4, 1e3, 1e-10], abs=0, rel=1e-6)
