"""Whether the data plainly contradict a rule that the formula was made to obey."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from symcorr.expression.shape import is_finite, is_monotone
from symcorr.expression.tree import Node
from symcorr.search.sample import Sample
from symcorr.search.symbolic.physics import Physics
from symcorr.search.symbolic.pool import Pool
from symcorr.search.symbolic.stepwise import PLAIN, climb
from symcorr.table.frames import rows

# The nats by which a formula free of a rule must win: odds of some twenty thousand to one.
_PLAINLY = 10.0
# Damage at time zero beyond this share of the typical damage is no error of measurement.
_AT_START = 0.2
_LIFT = "physics=False (--no-physics)"


def contradictions(
    formula: Node, sample: Sample, rules: Physics, X: pd.DataFrame, y: pd.Series
) -> Iterator[str]:
    """A sentence for each such rule, with the option that lifts it."""
    if rules.clock:
        start = (X[rules.clock] <= 0).to_numpy()
        if start.any() and np.median(np.abs(y[start])) > _AT_START * np.median(np.abs(y[~start])):
            yield (
                f"The data contradict a rule: {y.name} is not zero at {rules.clock} = 0, in "
                f"{rows(y.index[start])}. To lift it, use {_LIFT}."
            )
    if rules.non_negative and np.mean(y < 0) > _AT_START:
        yield (
            f"The data contradict a rule: {y.name} is negative in {rows(y.index[y < 0])}. "
            f"To lift it, use {_LIFT}."
        )
    for column in rules.increasing + rules.decreasing:
        pool = Pool(sample, _without(rules, column), [formula])
        pool.offer([formula])
        bound = pool.best
        free = climb(pool, bound, PLAIN)
        if free.misfit < bound.misfit - _PLAINLY and not _follows(free.formula, rules, column):
            way = "falls" if column in rules.increasing else "rises"
            option = "increasing=" if column in rules.increasing else "decreasing="
            lift = f"use {_LIFT}" if column == rules.clock else f"take it out of {option}"
            yield f"The data contradict a rule: {y.name} {way} with {column}. To lift it, {lift}."


def _without(rules: Physics, column: str) -> Physics:
    """The rules less the column's trend."""
    return replace(
        rules,
        clock=None if column == rules.clock else rules.clock,
        increasing=tuple(name for name in rules.increasing if name != column),
        decreasing=tuple(name for name in rules.decreasing if name != column),
    )


def _follows(formula: Node, rules: Physics, column: str) -> bool:
    rising = column in rules.increasing
    return is_finite(formula, rules.domain) and is_monotone(formula, rules.domain, column, rising)
