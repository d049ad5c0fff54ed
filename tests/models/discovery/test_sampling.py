import pandas as pd
import pytest

from symcorr import DataError
from symcorr.models.discovery.sampling import after_start
from symcorr.search.sample import Sample


def test_time_zero_is_left_out_and_a_negative_time_is_not_taken_for_it():
    table = pd.DataFrame({"years": [1, 0, 4]})
    assert after_start(Sample.of(table, [3, 0, 6]), table["years"]).target.tolist() == [3, 6]
    with pytest.raises(DataError, match="'years' is an elapsed time, but is negative in row 1"):
        after_start(Sample.of(table - 1, [3, 0, 6]), table["years"] - 1)
