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
from symcorr.search.uncertainty import Uncertainty, uncertainty

_FIXED, _HELD, _SHARED = "fixed", "held: inseparable", "shared by all groups"
_ON_BOUND, _UNCHECKED, _VAGUE = "on its bound", "too few sites", "poorly determined"

_NOTES = {
    _HELD: "Held, not fitted, since the data cannot separate them from the others: {}.",
    _SHARED: "The same in all groups, since single groups cannot determine them: {}.",
    _ON_BOUND: "On a bound, so not to be quoted as a best value: {}.",
    _UNCHECKED: "There are too few sites to put an error on {}. Fix some constants, or add sites.",
}


class Constants(NamedTuple):
    """Fields of a `CalibratedLaw`, and notes for it."""

    fields: dict[str, Any]
    notes: tuple[str, ...]


def single_constants(result: Fit, statement: Statement) -> Constants:
    """The constants of one fit to the whole table."""
    found = result.estimator.result_
    form, rows = found.form, len(found.sample)
    if rows <= (free := np.sum(~form.held)):
        raise DataError(
            f"{rows} rows are too few: the law can pass through them all, with {free} constants. "
            "Add rows, or hold some constants with fixed=."
        )
    errors = uncertainty(form.formula, found.sample, held=form.held | form.on_bound)
    unfitted = [statement.form.held, form.held | errors.inseparable]
    kinds = np.select(unfitted, [_FIXED, _HELD], _doubts(form.values, form.on_bound, errors))
    remarks = {name: str(kind) for name, kind in zip(form.names, kinds, strict=True) if kind}
    fields = {"formula": form.formula, "stderr": errors.stderr, "freedom": errors.freedom}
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
        and remarks.get(name) in (_ON_BOUND, _UNCHECKED, _VAGUE)
        and value != start
    }
    note = f"The data do not pin down {listing(usual)}; consider fixed={usual} (--fixed)."
    return (note,) if usual else ()


def group_constants(result: Fit, statement: Statement) -> Constants:
    """The constants of each group, and why any group has none."""
    estimator, by = result.estimator, result.estimator.by
    fits: GroupFits = estimator.result_
    skipped = _skipped(result)
    good = np.array([level not in skipped for level in estimator.levels_])
    if not good.any():
        raise DataError(f"No group of {by!r} can be fitted. {' '.join(_excuses(skipped))}")
    levels = tuple(estimator.levels_[good])
    errors = Uncertainty(*(each[good] for each in fits.errors(_sites_in_groups(result))))
    doubts = _doubts(fits.values[good], fits.on_bound[good], errors)
    remarks = _group_remarks(statement, fits.form, levels, doubts)
    fields = {
        "formula": fits.formula(by, estimator.levels_, good),
        "stderr": _by_value(fits.form, errors.stderr),
        "freedom": _by_value(fits.form, errors.freedom),
        "remarks": remarks,
        "offered": result.problem.inputs | {by: replace(result.problem.inputs[by], levels=levels)},
        "by": by,
        "skipped": skipped,
    }
    return Constants(fields, _excuses(skipped) + _notes(remarks))


def _skipped(result: Fit) -> dict[str, str]:
    """Each group that cannot be fitted, with the most basic of the reasons."""
    fits, levels = result.estimator.result_, result.estimator.levels_
    names = fits.form.free().names
    faults = {
        f"it has fewer than {len(names) + 1} usable rows": fits.sample.counts <= len(names),
        "the formula is undefined in some of its rows": ~np.isfinite(fits.costs),
    }
    for name, lost in zip(names, fits.uncertainty.inseparable.T, strict=True):
        faults[f"its rows do not determine {name}"] = lost
    reasons = np.select(list(faults.values()), list(faults), "").tolist()
    skipped = {level: reason for level, reason in zip(levels, reasons, strict=True) if reason}
    unseen = set(result.problem.inputs[result.estimator.by].levels) - set(levels)
    return skipped | dict.fromkeys(sorted(unseen), "every row is zero or an outlier")


def _excuses(skipped: dict[str, str]) -> tuple[str, ...]:
    return tuple(
        f"Not fitted, since {reason}: {listing(repr(g) for g in skipped if skipped[g] == reason)}."
        for reason in sorted(set(skipped.values()))
    )


def _sites_in_groups(result: Fit) -> np.ndarray:
    """The site of each row that was fitted, in the order of the groups."""
    problem, estimator = result.problem, result.estimator
    if problem.series_time or problem.site_name == estimator.by:
        return estimator.result_.sample.sites
    rows = result.kept & usable(problem.y, estimator.loss_)
    groups = pd.Index(estimator.levels_).get_indexer(problem.X[estimator.by][rows])
    return problem.sites[rows][np.argsort(groups, kind="stable")]


def _group_remarks(
    statement: Statement, form: Form, levels: tuple[str, ...], doubts: np.ndarray
) -> dict[str, str]:
    kinds, own = np.where(statement.form.held, _FIXED, _SHARED), form.free().names
    remarks = {form.names[k]: str(kinds[k]) for k in np.flatnonzero(form.held)}
    return remarks | {f"{own[k]}[{levels[g]}]": str(doubts[g, k]) for g, k in np.argwhere(doubts)}


def _by_value(form: Form, table: np.ndarray) -> np.ndarray:
    """A table of groups × free constants in the order of `values_of`; NaN for a shared one."""
    own = iter(table.T)
    return np.concatenate([[np.nan] if held else next(own) for held in form.held])


def _doubts(values: np.ndarray, on_bound: np.ndarray, errors: Uncertainty) -> np.ndarray:
    """A remark for each fitted value; empty where it can be quoted as it is."""
    doubts = [on_bound, np.isinf(errors.stderr), errors.stderr > np.abs(values)]
    return np.select(doubts, [_ON_BOUND, _UNCHECKED, _VAGUE], "")


def _notes(remarks: dict[str, str]) -> tuple[str, ...]:
    named = {kind: [name for name in remarks if remarks[name] == kind] for kind in _NOTES}
    return tuple(_NOTES[kind].format(listing(names)) for kind, names in named.items() if names)
