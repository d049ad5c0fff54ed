"""Which inputs the data cannot tell apart."""

from itertools import combinations

import numpy as np
import pandas as pd

_TOO_CLOSE = 0.8
_FEWEST_ROWS = 8


def correlated_pairs(table: pd.DataFrame, categories: list[str]) -> pd.DataFrame:
    """The pairs of inputs that move together so closely that either could be the cause.

    Two numbers are judged by Spearman's correlation, and a number and a category by the
    correlation ratio of the number's ranks, adjusted for the count of levels.
    """
    pairs = _correlations(table, categories) if len(table) >= _FEWEST_ROWS else []
    close = [pair for pair in pairs if abs(pair[2]) >= _TOO_CLOSE]
    close.sort(key=lambda pair: -abs(pair[2]))
    return pd.DataFrame(close, columns=["first", "second", "correlation"])


def _correlations(table: pd.DataFrame, categories: list[str]) -> list[tuple[str, str, float]]:
    ranks = table.drop(columns=categories).rank()
    ranks = ranks.loc[:, ranks.nunique() > 1]
    between = ranks.corr()
    return [
        *((a, b, between.at[a, b]) for a, b in combinations(ranks, 2)),
        *((a, b, _ratio(ranks[b], table[a])) for a in categories for b in ranks),
    ]


def _ratio(values: pd.Series, levels: pd.Series) -> float:
    groups = values.groupby(levels.to_numpy(), sort=False)
    freedom = len(values) - groups.ngroups
    if freedom == 0:
        return 0.0
    within = ((values - groups.transform("mean")) ** 2).sum() / freedom
    return float(np.sqrt(max(1 - within / values.var(), 0)))
