"""Calibrating a known law on a table."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from symcorr.errors import unknown
from symcorr.models.fitting import fit
from symcorr.models.laws.calibrated import CalibratedLaw
from symcorr.models.laws.constants import group_constants, single_constants
from symcorr.models.laws.estimator import LawRegressor
from symcorr.models.laws.folds import split_for
from symcorr.models.laws.soundness import examined
from symcorr.models.laws.statement import Request, Statement
from symcorr.models.options import Data, Options
from symcorr.table.columns import Column, describe, find_header
from symcorr.table.frames import JOINT, as_labels, header_text, with_joined_labels
from symcorr.table.labels import names_part
from symcorr.table.problem import Problem, Table, understand
from symcorr.table.reading import as_frame
from symcorr.table.roles import find_target
from symcorr.table.sites import numbered_within

# A series of 1, 2, 4 and 8 years can be fitted, though not validated.
_FEWEST_ROWS = 3
_UNSPLIT = "There are too few rows to spare any, so none was held out."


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
        symbols are columns, as in PySR's ``sympy()``, its floats are the constants. The result
        of an earlier `fit_law` keeps its form and the names of its constants.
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
        several sites to hold out. Points numbered afresh on each line are told apart.
    **keywords
        Those of `~symcorr.models.options.Options`, which all fits share.
    """
    options = Options.of(keywords)
    request = Request(law, columns, fixed, bounds, start, options.inputs)
    by = None if by is None else header_text(by)
    if isinstance(data, Problem) or options.descriptors:
        problem, statement, by = _from_problem(data, target, request, by, options)
    else:
        problem, statement, by = _from_table(Table.of(data, target), target, request, by, options)
    if by and not problem.inputs[by].levels:
        X = problem.X.assign(**{by: as_labels(problem.X[by]).astype("category")})
        problem = replace(problem, X=X, inputs=_grouped(X, problem.inputs, by))
    split = split_for(problem, statement, by, options)
    result = fit(problem, LawRegressor(statement, by=by, n_jobs=options.n_jobs), options, split)

    fields = result.fields("fit_law", **request.arguments, by=by)
    found = (group_constants if by else single_constants)(result, statement)
    fields |= found.fields | {"citation": statement.citation}
    fields["notes"] += statement.notes + found.notes + (_UNSPLIT,) * bool(split and not split.folds)
    equation = examined(CalibratedLaw(**fields), problem.X[result.kept])
    for caution in equation.cautions:
        warnings.warn(caution, stacklevel=2)
    return equation


def _from_problem(
    data: Data, target: str | None, request: Request, by: str | None, options: Options
) -> tuple[Problem, Statement, str | None]:
    """Descriptors come of the inputs, so these are settled before the law."""
    if not isinstance(data, Problem):
        data = as_frame(data)
    by = by and find_header(by, data.inputs if isinstance(data, Problem) else list(data))
    problem = options.understand(data, target, keep=[by] if by else [])
    inputs = _grouped(problem.X, problem.inputs, by)
    return problem, request.state(problem.X, inputs, problem.target), by


def _from_table(
    table: Table, target: str | None, request: Request, by: str | None, options: Options
) -> tuple[Problem, Statement, str | None]:
    """The law is settled first, so that only gaps in its own columns cost rows."""
    if by:
        by = _in_full(by, table.frame)
        table = table._replace(frame=with_joined_labels(table.frame, [by]))
    inputs, outcome = _roles(table.frame, target)
    inputs = _grouped(table.frame, inputs, by)
    statement = request.state(table.frame, inputs, outcome)
    used, groups = statement.inputs + ([by] if by else []), options.groups
    automatic = isinstance(groups, str) and groups == "auto"
    # In a table of nothing but group, input and target, the groups are the only sites there are.
    if by and automatic and len(inputs) == len(used) == 2 and len(inputs[by].levels) > 1:
        groups = by
    problem = understand(table, target, inputs=used, groups=groups, fewest_rows=_FEWEST_ROWS)
    return problem, statement, by


def _in_full(by: str, frame: pd.DataFrame) -> str:
    """Points that are numbered afresh on each line are grouped by line and number together."""
    if by not in frame and JOINT in by:
        return by
    by = find_header(by, list(frame))
    return JOINT.join([*numbered_within(frame, by), by]) if names_part(by) else by


def _roles(table: pd.DataFrame, target: str | None) -> tuple[dict[str, Column], Column]:
    """All the columns but the target, and the target."""
    columns = describe(table)
    outcome = columns.pop(find_target(columns) if target is None else find_header(target, columns))
    return columns, outcome


def _grouped(table: pd.DataFrame, inputs: dict[str, Column], by: str | None) -> dict[str, Column]:
    """The inputs with ``by`` as a category, even if it holds numbers."""
    if by and by not in inputs:
        raise unknown("column to group by", by, inputs)
    if not by or inputs[by].levels:
        return inputs
    return inputs | {by: Column(by, levels=tuple(sorted(as_labels(table[by]).dropna().unique())))}
