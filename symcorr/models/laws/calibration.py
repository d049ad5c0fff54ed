"""Calibrating a known law on a table."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from symcorr.errors import unknown
from symcorr.expression.tree import columns_of
from symcorr.models.equation import Equation
from symcorr.models.fitting import fit
from symcorr.models.folds import MIN_ROWS, Split, latest_times
from symcorr.models.laws.calibrated import CalibratedLaw
from symcorr.models.laws.constants import group_constants, shared_constants
from symcorr.models.laws.estimator import LawRegressor
from symcorr.models.laws.soundness import examine
from symcorr.models.laws.statement import Request, Statement
from symcorr.models.options import Data, Options
from symcorr.table.columns import Column, describe
from symcorr.table.dates import with_exposure_time
from symcorr.table.frames import as_labels, header_text
from symcorr.table.problem import Problem, understand
from symcorr.table.reading import as_frame
from symcorr.table.roles import find_target
from symcorr.table.sites import FEWEST_SITES


def fit_law(
    data: Data,
    law: Any,
    target: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    start: Mapping[str, float] | None = None,
    by: str | None = None,
    **keywords: Any,
) -> CalibratedLaw:
    """Fit the constants of a known law to a table. No starting values are needed.

    The result takes the table's columns in their own units, and predicts in the target's.

    Parameters
    ----------
    data
        A DataFrame, or the path of a table.
    law
        A name from the catalogue (``symcorr laws``), whose inputs are found by quantity and
        converted to its units; or formula text, in which names that are columns are inputs and
        the rest are constants; or a SymPy expression or `Equation`. If all of an expression's
        symbols are columns, as in PySR's ``sympy()``, its floats are the constants.
    target
        The column to predict. By default, the one that is a corrosion outcome.
    columns
        The column for a symbol, as in ``{"t": "age"}``.
    fixed
        Constants to hold, with their values.
    bounds
        ``(low, high)`` for a constant; either may be None.
    start
        Values for the search to include. A constant that the data cannot separate from the others
        is held at its value here.
    by
        A column of labels, such as sites or inspection points, each of which gets its own
        constants. The stated error is then for later times in those groups, unless each has
        several sites to hold out.
    **keywords
        Those of `~symcorr.models.options.Options`, which all fits share.

    Examples
    --------
    >>> eq = fit_law(coupons, "A * t^n * exp(-Q/(T + 273.15))")  # doctest: +SKIP
    >>> eq.constants  # doctest: +SKIP
    """
    options = Options.of(keywords)
    law = law.sympy() if isinstance(law, Equation) else law
    request = Request(law, columns, fixed, bounds, start, options.inputs)
    by = None if by is None else header_text(by)
    problem, statement = _prepare(data, target, request, by, options)
    split = _split(problem, by, statement, options)
    unsplit = split is not None and not split.folds
    estimator = LawRegressor(statement, by=by, n_jobs=options.n_jobs)
    result = fit(problem, estimator, options, split)

    arguments = {"columns": columns, "fixed": fixed, "bounds": bounds, "start": start, "by": by}
    fields = result.fields("fit_law", law=law if isinstance(law, str) else _Code(law), **arguments)
    found = (group_constants if by else shared_constants)(result, statement)
    fields |= found.fields | {"citation": statement.citation}
    fields["notes"] += statement.notes + found.notes + (_UNSPLIT,) * unsplit
    X = problem.X[result.kept]
    X = X[X[by].isin(fields["offered"][by].levels)] if by else X
    equation = CalibratedLaw(**fields | examine(fields, X))
    for caution in equation.cautions:
        warnings.warn(caution, stacklevel=2)
    return equation


# A series of 1, 2, 4 and 8 years can be fitted, though not validated.
_FEWEST_ROWS = 3
_UNSPLIT = "There are too few rows to spare any, so none was held out."


class _Code:
    """A SymPy expression, as it stands in the call that repeats the fit."""

    def __init__(self, expression: Any) -> None:
        self.expression = expression

    def __repr__(self) -> str:
        from sympy import srepr

        return f"sympy.sympify({srepr(self.expression)!r})"


def _prepare(
    data: Data, target: str | None, request: Request, by: str | None, options: Options
) -> tuple[Problem, Statement]:
    """The rows and sites, and the law over their columns. Only the law's columns cost rows."""
    grouping = [by] if by else []
    if isinstance(data, Problem) or options.descriptors:
        data = options.understand(data, target, keep=grouping)
        table, inputs, outcome = data.X, dict(data.inputs), data.target
    else:
        data = as_frame(data)
        table, _ = with_exposure_time(data)
        inputs = describe(table)
        name = find_target(inputs) if target is None else header_text(target)
        if name not in inputs:
            raise unknown("column", name, inputs)
        outcome = inputs.pop(name)
    if by:
        if by not in inputs:
            raise unknown("column to group by", by, inputs)
        inputs[by] = inputs[by] if inputs[by].levels else _as_category(table[by])
    statement = request.state(table, inputs, outcome)
    used = columns_of(statement.form.formula)
    if by and options.groups == "auto" and set(inputs) == {by, *used} and len(used) == 1:
        options = replace(options, groups=by if len(inputs[by].levels) > 1 else "auto")
    roles: Any = {
        "inputs": [*used, *grouping],
        "groups": options.groups,
        "fewest_rows": _FEWEST_ROWS,
    }
    problem = data if isinstance(data, Problem) else understand(data, target, **roles)
    if by and not problem.inputs[by].levels:
        X = problem.X.assign(**{by: as_labels(problem.X[by]).astype("category")})
        problem = replace(problem, X=X, inputs=problem.inputs | {by: _as_category(X[by])})
    return problem, statement


def _as_category(values: pd.Series) -> Column:
    return Column(str(values.name), levels=tuple(sorted(as_labels(values).dropna().unique())))


def _split(
    problem: Problem, by: str | None, statement: Statement, options: Options
) -> Split | None:
    """The folds, where they are not the usual ones.

    A group's constants say nothing of another group, so the test is its next measurements,
    unless it has enough sites to hold some out.
    """
    if options.cv and len(problem.y) < MIN_ROWS:
        return Split("rows", [], problem.sites)
    if not (by and options.cv):
        return None
    groups = problem.X[by].cat.codes.to_numpy()
    sites = pd.Series(problem.sites).groupby(groups).nunique()
    if sites.median() >= FEWEST_SITES and not problem.series_time:
        return None
    if problem.time:
        time = problem.X[problem.time]
        split = latest_times(time, groups, options.cv)
        # With three inspections a point, two must do to predict the third.
        exact = max(np.sum(~statement.form.held) - len(statement.conventional), 1)
        return split if split.folds else latest_times(time, groups, options.cv, fewest=int(exact))
    shuffled = pd.Series(np.random.default_rng(options.random_state).permutation(len(groups)))
    number = (shuffled.groupby(groups).rank().to_numpy(dtype=int) + groups) % options.cv
    folds = [(np.flatnonzero(number != k), np.flatnonzero(number == k)) for k in np.unique(number)]
    return Split("rows", folds, groups)
