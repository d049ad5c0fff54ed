"""Which of a table's rows the search fits."""

import pandas as pd

from symcorr.errors import DataError
from symcorr.search.sample import Sample
from symcorr.table.frames import rows

#: The form is searched for on at most about this many rows; its constants are fitted to all.
SEARCH_ROWS = 4000


def after_start(sample: Sample, time: pd.Series) -> Sample:
    """The rows after time zero. Every law is zero there, so they say nothing of which is right."""
    if len(early := time.index[time < 0]):
        raise DataError(
            f"Column {time.name!r} is an elapsed time, but is negative in {rows(early)}. "
            "Correct those cells, or use physics=False (--no-physics)."
        )
    return sample.subset(sample.columns[str(time.name)] > 0)
