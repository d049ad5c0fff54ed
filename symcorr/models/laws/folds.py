"""Which rows a law's validation holds out, where that is not the usual choice."""

import numpy as np
import pandas as pd

from symcorr.models.folds import Split, latest_times, numbered_folds
from symcorr.models.laws.statement import Statement
from symcorr.models.options import Options
from symcorr.table.environments import FEWEST_SITES
from symcorr.table.problem import FEWEST_ROWS, Problem


def split_for(
    problem: Problem, statement: Statement, by: str | None, options: Options
) -> Split | None:
    """The folds; None for those that all models share. A table too short to spare a row has none.

    A group's constants say nothing of another group, so the test is its next measurements,
    unless it has enough sites to hold some out.
    """
    if options.cv and len(problem.y) < FEWEST_ROWS:
        return Split("rows", [], problem.sites)
    if not (by and options.cv):
        return None
    groups = problem.X[by].cat.codes.to_numpy()
    sites = pd.Series(problem.sites).groupby(groups).nunique()
    if sites.median() >= FEWEST_SITES and not problem.series_time:
        return None
    if problem.time:
        return _latest(problem.X[problem.time], groups, options.cv, statement.unknowns)
    conditions = problem.X[[by, *statement.inputs]]
    lots = _lots(conditions, groups, statement.unknowns)
    return _dealt(lots, groups, options.cv, options.random_state)


def _latest(time: pd.Series, groups: np.ndarray, cv: int, unknowns: int) -> Split:
    split = latest_times(time, groups, cv)
    # With three inspections a point, two must do to predict the third.
    return split if split.folds else latest_times(time, groups, cv, fewest=max(unknowns, 1))


def _lots(conditions: pd.DataFrame, groups: np.ndarray, unknowns: int) -> np.ndarray:
    """For each row, the first of those that are held out with it.

    A replicate left in training would give the answer away, so replicates go together wherever
    their group's other conditions can still settle its constants.
    """
    rows = pd.Series(np.arange(len(groups)))
    first = rows.groupby([cells.to_numpy() for _, cells in conditions.items()]).transform("first")
    return np.where(first.groupby(groups).transform("nunique") > max(unknowns, 1), first, rows)


def _dealt(lots: np.ndarray, groups: np.ndarray, cv: int, seed: int) -> Split:
    """Each group's lots shuffled and dealt round the folds, starting at a fold of its own."""
    shuffled = pd.Series(np.random.default_rng(seed).permutation(len(lots))[lots])
    number = (shuffled.groupby(groups).rank(method="dense").to_numpy(dtype=int) + groups) % cv
    return Split("rows", numbered_folds(number), groups)
