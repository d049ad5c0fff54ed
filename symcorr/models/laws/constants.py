"""What to say of a calibrated law's constants: their errors, and which not to quote."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from symcorr.errors import DataError, listing
from symcorr.models.fitting import Fit
from symcorr.models.laws.statement import Statement
from symcorr.models.loss import usable
from symcorr.search.calibration.form import Form
from symcorr.search.calibration.groupwise import GroupFits
from symcorr.search.sample import Sample
from symcorr.search.uncertainty import Uncertainty, uncertainty

FIXED, HELD, SHARED = "fixed", "held: inseparable", "shared by all groups"
ON_BOUND, UNCHECKED, VAGUE = "on its bound", "too few sites", "poorly determined"

_NOTES = {
    HELD: "Held, not fitted, since the data cannot separate them from the others: {}.",
    SHARED: "The same in all groups, since single groups cannot determine them: {}.",
    ON_BOUND: "On a bound, so not to be quoted as a best value: {}.",
    UNCHECKED: "There are too few sites to put an error on {}. Fix some constants, or add sites.",
}


class Constants(NamedTuple):
    """Fields of a `CalibratedLaw`, and notes for it."""

    fields: dict[str, Any]
    notes: tuple[str, ...]


def shared_constants(result: Fit, statement: Statement) -> Constants:
    """The constants of one fit to the whole table."""
    found = result.estimator.result_
    form, rows = found.form, len(found.sample)
    if rows <= (free := np.sum(~form.held)):
        raise DataError(
            f"{rows} rows are too few: the law can pass through them all, with {free} constants. "
            "Add rows, or hold some constants with fixed=."
        )
    errors = uncertainty(form.formula, found.sample, held=form.held | form.on_bound)
    kinds = np.where(statement.form.held, FIXED, HELD)
    kinds = np.where(form.held | errors.inseparable, kinds, _doubts(form, form.values, errors))
    remarks = {name: str(kind) for name, kind in zip(form.names, kinds, strict=True) if kind}
    fields = {"formula": form.formula, "stderr": errors.stderr, "freedom": errors.dof}
    return Constants(
        fields | {"remarks": remarks}, _notes(remarks) + _advice(statement, form, remarks)
    )


def _advice(statement: Statement, fitted: Form, remarks: dict[str, str]) -> tuple[str, ...]:
    """A note on the conventions that the fit has left, with little to go on."""
    usual = {
        name: float(start)
        for name, start, value in zip(
            fitted.names, statement.form.values, fitted.values, strict=True
        )
        if name in statement.conventional
        and remarks.get(name) in (ON_BOUND, UNCHECKED, VAGUE)
        and value != start
    }
    return (f"The data do not pin down {listing(usual)}; consider fixed={usual}.",) * bool(usual)


def group_constants(result: Fit, statement: Statement) -> Constants:
    """The constants of each group, and why any group has none."""
    estimator, by = result.estimator, result.estimator.by
    fits: GroupFits = estimator.result_
    form, free = fits.form, fits.form.free()
    reasons = _reasons(fits)
    good = reasons == ""
    zeros = set(result.problem.inputs[by].levels) - set(estimator.levels_)
    skipped = dict(zip(estimator.levels_[~good], reasons[~good], strict=True))
    skipped |= dict.fromkeys(sorted(zeros), "every row is zero or an outlier")
    notes = tuple(
        f"Not fitted, since {reason}: {listing(map(repr, levels))}."
        for reason, levels in pd.Series(list(skipped)).groupby(np.array(list(skipped.values())))
    )
    if not good.any():
        raise DataError(f"No group of {by!r} can be fitted. {' '.join(notes)}")

    errors = Uncertainty(*(each[good] for each in _group_errors(result, fits)))
    doubts, levels = _doubts(free, fits.values[good], errors), estimator.levels_[good]
    errors.stderr[doubts == ON_BOUND] = np.nan
    held = np.where(statement.form.held, FIXED, SHARED)
    remarks = {name: str(held[k]) for k, name in enumerate(form.names) if form.held[k]}
    notes += _notes(remarks)
    remarks |= {
        f"{free.names[k]}[{levels[g]}]": str(doubts[g, k]) for g, k in np.argwhere(doubts != "")
    }

    def in_order(table: np.ndarray) -> np.ndarray:
        own = iter(table.T)
        return np.concatenate([[np.nan] if is_held else next(own) for is_held in form.held])

    offered = result.problem.inputs | {by: replace(result.problem.inputs[by], levels=(*levels,))}
    fields = {"formula": estimator.formula_for(good), "offered": offered, "remarks": remarks}
    fields |= {"stderr": in_order(errors.stderr), "freedom": in_order(errors.dof)}
    notes += _notes({name: kind for name, kind in remarks.items() if kind in (ON_BOUND, UNCHECKED)})
    return Constants(fields | {"by": by, "skipped": skipped}, notes)


def _reasons(fits: GroupFits) -> np.ndarray:
    """Why each group cannot be fitted; empty for those that can."""
    names = fits.form.free().names
    reasons = np.full(len(fits.costs), "", dtype=object)
    for place in reversed(range(len(names))):
        reasons[fits.uncertainty.inseparable[:, place]] = (
            f"its rows do not determine {names[place]}"
        )
    reasons[~np.isfinite(fits.costs)] = "the formula is undefined in some of its rows"
    reasons[fits.sample.counts <= len(names)] = f"it has fewer than {len(names) + 1} usable rows"
    return reasons


def _group_errors(result: Fit, fits: GroupFits) -> Uncertainty:
    """Classical errors, but for the groups that have several sites of several rows."""
    errors, problem = Uncertainty(*map(np.copy, fits.uncertainty)), result.problem
    if problem.series_time or problem.site_name == result.estimator.by:
        return errors
    rows = result.kept & usable(problem.y, fits.sample.loss)
    groups = pd.Index(result.estimator.levels_).get_indexer(problem.X[result.estimator.by][rows])
    sites = problem.sites[rows][np.argsort(groups, kind="stable")]
    distinct = pd.Series(sites).groupby(fits.sample.sites).nunique().to_numpy()
    free, whole = fits.form.free(), fits.sample
    for group in np.flatnonzero(fits.determined & (distinct > 1) & (distinct < whole.counts)):
        own = slice(whole.starts[group], whole.starts[group] + whole.counts[group])
        columns = {name: column[own] for name, column in whole.columns.items()}
        sample = Sample.of(columns, whole.target[own], sites[own], whole.loss)
        formula = free.at(fits.values[group]).formula
        errors.stderr[group], errors.dof[group], _ = uncertainty(
            formula, replace(sample, huber=whole.huber)
        )
    return errors


def _doubts(form: Form, values: np.ndarray, errors: Uncertainty) -> np.ndarray:
    """A remark for each fitted value; empty where it can be quoted as it is."""
    on_bound = (values == form.low) | (values == form.high)
    vague = errors.stderr > np.abs(values)
    return np.select([on_bound, np.isinf(errors.stderr), vague], [ON_BOUND, UNCHECKED, VAGUE], "")


def _notes(remarks: dict[str, str]) -> tuple[str, ...]:
    named = {kind: [name for name in remarks if remarks[name] == kind] for kind in _NOTES}
    return tuple(_NOTES[kind].format(listing(names)) for kind, names in named.items() if names)
