import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from symcorr.models.forest.boosting import fit_boosting
from symcorr.models.options import Options
from symcorr.table.problem import understand


def test_the_saved_trees_predict_what_scikit_learn_does_in_any_unit():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.random(50)})
    y = np.sin(6 * X["a"]) + random.normal(0, 0.1, 50)
    theirs = GradientBoostingRegressor(
        n_estimators=200, learning_rate=0.05, subsample=0.7, min_samples_leaf=2, random_state=0
    ).fit(X, y)
    ours = fit_boosting(understand(1e-12 * X.assign(y=y)), Options(cv=None))
    assert 1e12 * ours.predict(1e-12 * X) == pytest.approx(theirs.predict(X), abs=1e-3)
    assert ours.description()[0] == "Gradient boosting of 200 trees for y."
