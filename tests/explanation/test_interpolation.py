import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import symcorr
from symcorr.explanation.interpolation import with_quick_ph
from symcorr.explanation.predictors import predictor_of
from symcorr.expression.tree import Variable
from symcorr.models.descriptors import _RECIPES, Descriptors
from symcorr.table.columns import Column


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


def test_the_stand_in_gives_the_chemistrys_ph_between_the_rows(model, tests):
    ph = symcorr.Equation(
        formula=Variable("in-situ pH"),
        target_column=Column("y"),
        offered=model.offered,
        descriptors=model.descriptors,
    )
    quick, _ = with_quick_ph(predictor_of(ph, tests, None, None), tests, tests)
    real = ph.features(tests)[ph.inputs]
    assert quick.compute(real) == pytest.approx(ph.compute(real), abs=1e-6)
    mixed = real.apply(np.random.default_rng(5).permutation)
    assert 0 < np.sqrt(np.mean((quick.compute(mixed) - ph.compute(mixed)) ** 2)) < 0.02


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_an_estimator_with_descriptors_is_spared_the_chemistry_too(tests, monkeypatch, in_pipeline):
    X = tests.select_dtypes("number")
    forest = symcorr.PittingClassifier(descriptors=not in_pipeline, select=False, n_estimators=10)
    estimator = make_pipeline(Descriptors(), forest) if in_pipeline else forest
    exact = estimator.fit(X, tests["pitting"]).predict_proba(X)[:, 1]
    quick, _ = with_quick_ph(predictor_of(estimator, tests, None, None), tests, tests)
    assert estimator.predict_proba(X)[:, 1].tolist() == exact.tolist()
    monkeypatch.setitem(_RECIPES, "in-situ pH", _RECIPES["in-situ pH"]._replace(function=None))
    assert quick.compute(X) == pytest.approx(exact)
