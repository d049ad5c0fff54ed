"""From a table of tests to a problem whose target is 1 for "pits" and 0 for not."""

from dataclasses import replace

import pandas as pd

from symcorr.errors import DataError, counted
from symcorr.models.descriptors import broken_ratios
from symcorr.models.options import Data, Options
from symcorr.models.pitting.labels import Label, pitting_label, two_labels, verdict_among
from symcorr.table.columns import Column, describe, find_header
from symcorr.table.origin import source_of
from symcorr.table.problem import Problem
from symcorr.table.reading import as_frame
from symcorr.table.results import is_result

_FEWEST_SITES = 3
_FEW_CASES = 10


def understand_tests(data: Data, target: str | None, options: Options) -> Problem:
    """Give the columns their roles, less those that a pitting model must not read."""
    if isinstance(data, Problem):
        return options.understand(data, target)
    frame = as_frame(data)
    columns = describe(frame)
    target = verdict_among(columns) if target is None else find_header(target, columns)
    unfit = _unfit(frame, columns, target, options) if options.inputs is None else {}
    problem = options.understand(frame.drop(columns=list(unfit)), target)
    notes = [f"Left out {reason}." for reason in unfit.values()]
    return replace(problem, source=source_of(frame), notes=(*problem.notes, *notes))


def _unfit(
    frame: pd.DataFrame, columns: dict[str, Column], target: str | None, options: Options
) -> dict[str, str]:
    """The columns to leave out, each with the words that say why."""
    reasons = {}
    if target in columns and (columns[target].levels or frame[target].nunique() == 2):
        named = (target, str(options.groups))
        results = (name for name in columns if name not in named and is_result(columns[name]))
        reasons = {name: f"{name!r}: would give {target!r} away" for name in results}
    if options.descriptors:
        broken = broken_ratios(frame, columns)
        reasons |= {name: f"the table's own {name!r}, which lacks values" for name in broken}
    return reasons


def with_coded_labels(problem: Problem, pits: Label | None) -> tuple[Problem, tuple[Label, Label]]:
    """The problem with 1 for "pits" and 0 for not, and the labels that these stand for."""
    found, codes = two_labels(problem.y)
    labels = [int(x) if isinstance(x, float) and x.is_integer() else x for x in found.tolist()]
    pitted = labels.index(pitting_label(labels, pits, problem.target.name))
    y = pd.Series((codes == pitted).astype(int), index=problem.y.index, name=problem.y.name)
    note = f"{labels[pitted]!r} means that it pitted: {y.sum():,} of {len(y):,} rows."
    coded = replace(problem, y=y, notes=(note, *problem.notes))
    return coded, (labels[1 - pitted], labels[pitted])


def allow_for_rare_class(
    problem: Problem, options: Options, classes: tuple[Label, Label]
) -> tuple[Problem, Options]:
    """Refuse to validate on too few cases, and use no more folds than can each hold one."""
    sites = pd.Series(problem.sites).groupby(problem.y.to_numpy()).nunique()
    rarer, count = classes[sites.argmin()], int(sites.min())
    unit = "row" if len(set(problem.sites)) == len(problem.y) else "site"
    found = f"{rarer!r} occurs in only {counted(count, unit)}"
    if options.cv is None or count >= max(_FEW_CASES, options.cv):
        return problem, options
    if count < _FEWEST_SITES:
        raise DataError(
            f"{found}, and validation needs {_FEWEST_SITES}. Add such tests, or pass cv=None for "
            "a model with no stated error."
        )
    folds = min(options.cv, count)
    note = f"{found}, so the held-out scores ({folds} folds) are rough."
    return replace(problem, notes=(*problem.notes, note)), replace(options, cv=folds)
