"""Every method fills the same fields, in the order of the model's inputs and not of importance."""

import numpy as np
import pytest

from symcorr.explanation.effects import effect_sizes
from symcorr.explanation.encoded import EncodedModel
from symcorr.explanation.permutation import shuffled_errors
from symcorr.explanation.predictors import predictor_of
from symcorr.explanation.shapley import shapley_values
from symcorr.explanation.surrogates import local_surrogates

SLOPES = np.array([1, -5, 3])


@pytest.fixture(scope="module")
def plane(uniform):
    table = uniform("abc", rows=20)
    predictor = predictor_of(lambda a, b, c: 2 + a - 5 * b + 3 * c, table, None, None)
    return EncodedModel(predictor, table, table, progress=False)


@pytest.mark.parametrize(
    ("method", "arguments", "optional"),
    [
        (effect_sizes, (), {"curves"}),
        (shuffled_errors, (10, 0), set()),
        (shapley_values, (None, 0), {"contributions", "baseline"}),
        (local_surrogates, (200, 0), {"contributions", "baseline", "slopes", "fit"}),
    ],
)
def test_the_findings_on_a_plane_match_a_hand_calculation(plane, method, arguments, optional):
    found = method(plane, *arguments)
    assert {name for name in found._field_defaults if getattr(found, name) is not None} == optional
    assert np.argsort(found.importance).tolist() == [0, 2, 1]
    assert found.spread.shape == (3,) and found.measure and found.note
    parts = SLOPES * (plane.rows - plane.rows.mean(axis=0))
    by_hand = {
        "contributions": parts,
        "baseline": 2 + plane.rows.mean(axis=0) @ SLOPES,
        "slopes": np.tile(SLOPES, (20, 1)),
        "fit": 1,
    }
    for name in optional & by_hand.keys():
        np.testing.assert_allclose(getattr(found, name), by_hand[name], atol=1e-3)
    if optional:
        np.testing.assert_allclose(found.importance, abs(parts).mean(axis=0), atol=1e-3)
