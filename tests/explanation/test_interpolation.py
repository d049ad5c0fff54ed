import numpy as np
import pytest

import symcorr
from symcorr.explanation.interpolation import with_quick_ph
from symcorr.explanation.predictors import predictor_of


@pytest.fixture(scope="module")
def tests():
    return symcorr.datasets.load_simulated_pitting()


@pytest.fixture(scope="module")
def model(tests):
    fitted = symcorr.fit_pitting(tests, cv=None, n_jobs=1)
    assert "in-situ pH" in fitted.used
    return fitted


def test_descriptors_are_traced_back_to_the_users_columns(model, tests):
    found = symcorr.explain(model, tests.head(3), background=tests.head(12), samples=64)
    assert set(found.contributions) == set(model.inputs) <= set(tests)
    total = found.baseline + found.contributions.sum(axis=1)
    assert total.to_numpy() == pytest.approx(model.predict_proba(tests.head(3))[:, 1])
    assert found.target.name == "P(pitting = yes)" and "is interpolated" in found.summary()


def test_the_stand_in_predicts_as_the_chemistry_does_between_the_rows(model, tests):
    quick, _ = with_quick_ph(predictor_of(model, tests, None, None), tests, tests)
    mixed = tests[model.inputs].apply(np.random.default_rng(5).permutation).astype(float)
    errors = np.abs(quick.compute(mixed) - model.compute(mixed))
    assert errors.mean() < 0.005 and errors.max() < 0.1
