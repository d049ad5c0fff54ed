import numpy as np
import pandas as pd

from symcorr.models.features import by_column, encode, features_of

PIPES = pd.DataFrame(
    {"coating": pd.Categorical(["tar", "bare"], ["tar", "epoxy", "bare"]), "pH": [5.5, 7.0]}
)


def test_a_category_has_a_feature_for_each_level_that_occurs():
    assert list(map(str, features_of(PIPES))) == ["coating = bare", "coating = tar", "pH"]


def test_new_rows_are_encoded_by_name():
    new = pd.DataFrame({"pH": [4.0, 9.0], "coating": ["tar", "epoxy"]})
    assert encode(new, features_of(PIPES)).tolist() == [[0, 1, 4], [0, 0, 9]]


def test_slopes_go_back_to_their_columns():
    slopes = by_column(features_of(PIPES), np.array([1.0, 2.0, 3.0]))
    assert slopes == {"coating": {"bare": 1, "tar": 2}, "pH": {None: 3}}
