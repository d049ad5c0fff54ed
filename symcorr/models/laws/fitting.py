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
from symcorr.table.problem import Problem, understand, with_implied_columns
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
    data = data if isinstance(data, Problem) else as_frame(data)
    by = None if by is None else _in_full(header_text(by), data, target, options)
    problem, statement = _prepared(data, target, request, by, options)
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


def _in_full(by: str, data: pd.DataFrame | Problem, target: str | None, options: Options) -> str:
    """Points that are numbered afresh on each line are grouped by line and number together."""
    if isinstance(data, Problem) or options.descriptors or by not in data or not names_part(by):
        return by
    table, _ = with_implied_columns(data, target)
    return JOINT.join([*numbered_within(table, by), by])


def _prepared(
    data: pd.DataFrame | Problem,
    target: str | None,
    request: Request,
    by: str | None,
    options: Options,
) -> tuple[Problem, Statement]:
    """The rows and sites, and the law over their columns."""
    if isinstance(data, Problem) or options.descriptors:
        problem = options.understand(data, target, keep=[by] if by else [])
        statement = request.state(
            problem.X, _grouped(problem.X, problem.inputs, by), problem.target
        )
    else:
        problem, statement = _from_table(data, target, request, by, options.groups)
    if by and not problem.inputs[by].levels:
        X = problem.X.assign(**{by: as_labels(problem.X[by]).astype("category")})
        problem = replace(problem, X=X, inputs=_grouped(X, problem.inputs, by))
    return problem, statement


def _from_table(
    frame: pd.DataFrame, target: str | None, request: Request, by: str | None, groups: Any
) -> tuple[Problem, Statement]:
    """The law is settled first, so that only gaps in its own columns cost rows."""
    table, _ = with_implied_columns(frame, target)
    joined = [by] if by else []
    table = with_joined_labels(table, joined)
    inputs, outcome = _roles(table, target)
    inputs = _grouped(table, inputs, by)
    statement = request.state(table, inputs, outcome)
    used = statement.inputs + joined
    automatic = isinstance(groups, str) and groups == "auto"
    # In a table of nothing but group, input and target, the groups are the only sites there are.
    if by and automatic and len(inputs) == len(used) == 2 and len(inputs[by].levels) > 1:
        groups = by
    problem = understand(
        frame, target, inputs=used, groups=groups, joined=joined, fewest_rows=_FEWEST_ROWS
    )
    return problem, statement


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
