import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from symcorr.models.features import features_of
from symcorr.models.forest.arrays import Forest
from symcorr.models.forest.growing import GrownForest


def forest_of(matrix, y, **settings):
    frame = pd.DataFrame(matrix).add_prefix("x")
    forest = Forest(features_of(frame), GrownForest(matrix, y, 0, **settings).trees())
    return lambda rows: forest.predict(pd.DataFrame(rows).add_prefix("x"))


def test_probabilities_are_those_of_a_scikit_learn_classifier():
    random = np.random.default_rng(1)
    x = random.permutation(200).astype(float)[:, None]
    pits = random.random(200) < x[:, 0] / 200
    seed = np.random.default_rng(0).integers(2**31)
    peer = RandomForestClassifier(30, random_state=seed).fit(x, pits)
    ours = forest_of(x, pits.astype(float), n_estimators=30)
    assert ours(x) == pytest.approx(peer.predict_proba(x)[:, 1])


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**150])
def test_units_do_not_change_the_forest(scale):
    random = np.random.default_rng(2)
    x, new = random.random((60, 2)), random.random((40, 2))
    y = 3 * x[:, 0] + np.sin(6 * x[:, 1])
    plain = forest_of(x, y, n_estimators=10)(new)
    scaled = forest_of(x * scale, y * scale, n_estimators=10)(new * scale)
    assert scaled / scale == pytest.approx(plain)
    assert np.ptp(plain) > 1


def test_a_cut_lies_midway_between_the_values_on_either_side():
    x = np.repeat([[10.0], [30.0]], 20, axis=0)
    predict = forest_of(x, (x[:, 0] > 10).astype(float), n_estimators=3)
    assert predict([[19.9], [20.1]]).tolist() == [0, 1]


def test_trees_stop_growing_on_large_tables():
    random = np.random.default_rng(3)
    x = random.random((4000, 2))
    (tree,) = GrownForest(x, random.random(4000), 0, n_estimators=1).trees()
    assert len(tree.left) == 1999
    assert tree.fault(2) is None


def test_importance_is_twice_the_variance_that_a_feature_explains():
    # Shuffling x in y = b·x adds an error of b·(x − x′), whose variance is 2·b²·var(x).
    x = np.random.default_rng(4).integers(0, 2, (600, 3)).astype(float)
    forest = GrownForest(x, 4 * x[:, 0] + 2 * x[:, 1], 0, n_estimators=30)
    assert forest.out_of_bag_importance() == pytest.approx([8, 2, 0], rel=0.05, abs=1e-9)


def test_a_memorised_feature_has_no_importance_out_of_bag():
    random = np.random.default_rng(5)
    forest = GrownForest(random.random((600, 1)), random.normal(size=600), 0, n_estimators=30)
    # On the rows that the trees were grown on, shuffling would cost twice the variance: 2.
    assert abs(forest.out_of_bag_importance()[0]) < 0.25
