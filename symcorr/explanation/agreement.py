"""Importance as shares, which different methods and models can be compared by."""

import pandas as pd


def shares(importance: pd.Series) -> pd.Series:
    """Importance as fractions of its total."""
    return importance / (importance.sum() or 1.0)


def overlap(first: pd.Series, second: pd.Series) -> float:
    """The share of importance that two rankings give to the same inputs, from 0 to 1."""
    return float(1 - shares(first).sub(shares(second), fill_value=0).abs().sum() / 2)
