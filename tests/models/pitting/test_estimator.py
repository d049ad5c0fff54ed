import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from symcorr import DataError, PittingClassifier
from symcorr.datasets import load_simulated_pitting
from symcorr.models.forest.selection import OutOfBagSelector


@pytest.fixture(scope="module")
def tests():
    X = load_simulated_pitting(rows=700, random_state=3)
    y = X.pop("pitting")
    return X[:100], y[:100], X[100:], y[100:]


def test_scikit_learn_checks():
    check_estimator(PittingClassifier(n_estimators=9), on_skip=None)


def test_the_in_situ_ph_is_selected_and_helps(tests):
    X, y, new, truth = tests
    raw, described = (
        PittingClassifier(descriptors=choice, n_estimators=100).fit(X, y)
        for choice in (False, True)
    )
    assert described.importances_.index[0] == "in-situ pH"
    assert "in-situ pH" in described.inputs_
    assert described.score(new, truth) > raw.score(new, truth)


def test_selection_inside_the_folds_finds_nothing_in_noise():
    honest, leaky = [], []
    for seed in range(8):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(60, 200)), random.permutation(60) % 2
        classifier = PittingClassifier(descriptors=False, n_estimators=30)
        chosen = OutOfBagSelector(n_estimators=30).fit_transform(X, y)
        honest += [*cross_val_score(classifier, X, y, cv=3, scoring="roc_auc")]
        leaky += [*cross_val_score(classifier, chosen, y, cv=3, scoring="roc_auc")]
    assert np.mean(honest) == pytest.approx(0.5, abs=0.07)
    assert np.mean(leaky) > 0.6


def test_the_threshold_applies_to_pitting_even_where_it_sorts_first(tests):
    X, y, new, _ = tests
    y = y.map({"yes": "pitted", "no": "sound"})
    cautious = PittingClassifier(descriptors=False, threshold=0.2, n_estimators=20).fit(X, y)
    pits = cautious.predict_proba(new)[:, cautious.classes_.tolist().index("pitted")]
    assert np.array_equal(cautious.predict(new) == "pitted", pits >= 0.2)
    with pytest.raises(DataError, match="Which label of 'pitting' means"):
        cautious.fit(X, y.str[1])


def test_categories_are_read_by_name_and_strange_levels_refused():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"finish": random.choice(["ground", "pickled", "as welded"], 60)})
    X["noise"] = random.random(60)
    classifier = PittingClassifier(n_estimators=20).fit(X, X.finish == "as welded")
    new = pd.DataFrame({"noise": 0.5, "finish": ["pickled", "as welded"]})
    assert classifier.predict(new).tolist() == [False, True]
    with pytest.raises(DataError, match="'painted' in rows 0, 1"):
        classifier.predict(new.assign(finish="painted"))


def test_global_random_state_is_untouched(tests):
    before = np.random.get_state()  # noqa: NPY002
    PittingClassifier(descriptors=False, n_estimators=3, random_state=None).fit(*tests[:2])
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
