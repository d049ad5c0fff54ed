"""Which of a table's rows the search fits."""

import numpy as np
import pandas as pd

from symcorr.errors import DataError
from symcorr.search.sample import Sample
from symcorr.table.frames import rows

#: The form is searched for on at most about this many rows; its constants are fitted to all.
SEARCH_ROWS = 4000
_FEW = 10


def after_start(sample: Sample, time: pd.Series) -> Sample:
    """The rows after time zero. Every law is zero there, so they say nothing of which is right."""
    if len(early := time.index[time < 0]):
        raise DataError(
            f"Column {time.name!r} is an elapsed time, but is negative in {rows(early)}. "
            "Correct those cells, or use physics=False (--no-physics)."
        )
    return sample.subset(sample.columns[str(time.name)] > 0)


def thinned(sample: Sample, rng: np.random.Generator) -> Sample:
    """At most `SEARCH_ROWS` rows at random, and a few of each kind that could decide the form.

    Those are the rows of each level of a category, and those where an input is zero, at which a
    power of it would vanish.
    """
    if len(sample) <= SEARCH_ROWS:
        return sample
    order = rng.permutation(len(sample))
    chosen = [order[:SEARCH_ROWS]]
    for name, column in sample.columns.items():
        kinds = column[order] if name in sample.levels else column[order] == 0
        chosen.append(pd.Series(order).groupby(kinds).head(_FEW).to_numpy())
    return sample.subset(np.unique(np.concatenate(chosen)))
