import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from symcorr import DataError
from symcorr.models.forest.selection import OutOfBagSelector


@pytest.fixture(scope="module")
def brines():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 6)), columns=["Cl", "T", "a", "b", "c", "d"])
    frame.insert(0, "water", -frame.Cl + 0.35 * random.normal(size=300))
    frame["constant"] = 1.0
    return frame, 1.5 * frame.Cl + frame["T"]


def test_scikit_learn_checks():
    check_estimator(OutOfBagSelector(n_estimators=5), on_skip=None)


@pytest.mark.parametrize("labels", [False, True])
def test_noise_goes_and_the_more_important_twin_stays(brines, labels):
    X, y = brines
    selector = OutOfBagSelector(n_estimators=60).fit(X, np.where(y > 0, "p", "n") if labels else y)
    assert selector.get_feature_names_out().tolist() == ["Cl", "T"]
    assert selector.twins_ == {0: 1}
    assert selector.importances_.sum() == pytest.approx(1)


def test_the_limits_can_be_moved(brines):
    lax = OutOfBagSelector(max_correlation=1, n_estimators=60).fit(*brines)
    strict = OutOfBagSelector(min_importance=1, n_estimators=60).fit(*brines)
    assert lax.get_feature_names_out().tolist() == ["water", "Cl", "T"]
    assert strict.get_feature_names_out().tolist() == ["Cl"]


def test_a_percentage_is_refused(brines):
    with pytest.raises(DataError, match=r"min_importance must lie between 0 and 1.*got 2"):
        OutOfBagSelector(min_importance=2).fit(*brines)
