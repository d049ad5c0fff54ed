from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from symcorr.models.network import layers
from symcorr.models.network.baseline import Baseline, Rows
from symcorr.models.network.ensemble import Ensemble, Member
from symcorr.models.network.recipe import Recipe

RECIPE = Recipe(members=1)
ORDER = (3, 5, 0, 4, 1, 2)
X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 6)), columns=[*"abcdef"])


def untrained(table, order):
    """One network of random weights, which reads the table's columns in this order."""
    random, shapes = np.random.default_rng(1), layers.shapes(RECIPE, 6)
    weights = {name: random.normal(0, 0.3, shape) for name, shape in shapes.items()}
    baseline = Baseline.fit(Rows(table, random.normal(size=20), np.arange(20)), RECIPE)
    return Ensemble(RECIPE, baseline, (Member(order, weights),), steps=0, share=1.0)


def test_a_members_order_is_the_same_as_shuffling_the_table():
    shuffled = X.iloc[:, list(ORDER)]
    by_order, by_table = untrained(X, ORDER), untrained(shuffled, tuple(range(6)))
    assert by_order.predict(X) == pytest.approx(by_table.predict(shuffled))
    pd.testing.assert_frame_equal(by_order.attention(X), by_table.attention(shuffled)[X.columns])


def test_the_share_scales_the_correction_to_the_line():
    whole = untrained(X, ORDER)
    line = whole.baseline.apply(X)[0]
    correction = whole.predict(X) - line
    assert correction.std() > 0.1
    assert replace(whole, share=0.3).predict(X) == pytest.approx(line + 0.3 * correction)
