import pytest

from symcorr import DataError
from symcorr.models.network.recipe import Recipe


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"members": 2.5}, "members must be a whole number from 1 to"),
        ({"dense_units": 10**7}, "dense_units must be a whole number from 1 to 4,096"),
        ({"learning_rate": "fast"}, "learning_rate must be above 0"),
        ({"attention": "no"}, "attention must be True or False"),
    ],
)
def test_a_wrong_value_is_named(values, message):
    with pytest.raises(DataError, match=message):
        Recipe(**values)
