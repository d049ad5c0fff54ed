"""Which column is the target, which are inputs, and which must be left out."""

import re
from collections.abc import Collection
from math import isnan

import numpy as np
import pandas as pd

from symcorr.corrosion.cues import CUES
from symcorr.corrosion.names import is_derived, meanings, underived, words
from symcorr.corrosion.quantities import ELEMENTS, QUANTITIES
from symcorr.corrosion.units import split_header
from symcorr.errors import DataError, listing
from symcorr.table.columns import Column
from symcorr.table.dates import is_dates
from symcorr.table.frames import as_numbers
from symcorr.table.labels import names_label, names_site

_MAX_LEVELS = 30
_ROWS_PER_LEVEL = 3
_ROWS_PER_INPUT = 10
_SHARE_OF_ROWS_TO_KEEP = 2 / 3

_CONSEQUENCES = ("remaining_thickness", "required_thickness", "remaining_life")
_VERDICT = re.compile(
    r"^ie$|severity|corrosivity"
    r"|(corrosion|damage|risk|rust) (class|category|grade|level|rating|rank)"
    r"|(final|remaining) (mass|weight)|(mass|weight) (after|change|difference)"
    r"|inhibition efficiency|surface coverage|腐蚀等级|缓蚀率"
)
# Short names that give a laboratory's result away, with the units in which they do.
_LABORATORY = {
    r"pe|η|eta|((inh|inhib|inhibitor|protection) )?eff(iciency)?": ("%",),
    r"θ|theta|coverage": (None,),
    r"[wm][12fi]|(w|m|wt|mass|weight) ([12fi]|final)|final (w|wt)": ("g", "mg"),
}


def find_target(columns: dict[str, Column]) -> str:
    """The one column that is a corrosion outcome, or is named ``y`` or ``target``."""
    candidates = [
        name
        for name, column in columns.items()
        if (column.quantity and column.quantity.outcome)
        or split_header(name)[0] in ("y", "target", "Target", "TARGET")
    ] or [name for name in columns if name == "Y"]
    if len(candidates) == 1:
        return candidates[0]
    problem = (
        "More than one column could be the target"
        if candidates
        else "No column is named like a corrosion rate, loss or depth"
    )
    raise DataError(
        f"{problem}. Choose one with target= (--target): "
        f"{listing(map(repr, candidates or columns), most=30)}."
    )


def reason_to_leave_out(column: Column, values: pd.Series, target: Column) -> str | None:
    """Why a column should not be an input unless the user asks for it, if there is a reason."""
    if values.isna().all():
        return "empty"
    if is_dates(values):
        return "dates; a start and an end date would give the exposure time"
    if _is_label(column):
        return "labels, not measurements"
    if _gives_away(column, target):
        return f"would give {target.name!r} away"
    if len(column.levels) > min(_MAX_LEVELS, max(2, len(values) // _ROWS_PER_LEVEL)):
        return "text with too many different values"
    return None


def _is_label(column: Column) -> bool:
    """Whether a column names rows or sites."""
    return bool(column.levels) and (names_site(column.name) or names_label(column.name))


def is_a_guess(column: Column) -> bool:
    """Whether a column's quantity was inferred, and not spelt out by its header."""
    options = meanings(split_header(column.name)[0])
    plain = any(kind == "plain" and column.holds(name) for name, kind in options)
    spelt_out = plain or bool(column.unit and {kind for _, kind in options} - CUES)
    return not spelt_out and column.quantity not in ELEMENTS.values()


def _gives_away(column: Column, target: Column) -> bool:
    name, target_name = (split_header(each.name)[0] for each in (column, target))
    restated = name == target_name or is_derived(name) or is_derived(target_name)
    if restated and underived(name) == underived(target_name):
        return True
    return _is_result(target) and _is_result(column)


def _is_result(column: Column) -> bool:
    """Whether a column is known only once the corrosion has happened."""
    if column.quantity:
        return column.quantity.outcome or column.holds(*_CONSEQUENCES)
    name = split_header(column.name)[0]
    said = " ".join(words(name))
    if _VERDICT.search(said):
        return True
    for names, units in _LABORATORY.items():
        if re.fullmatch(names, said) and column.unit in units and _fits(column):
            return True
    return is_derived(name) and any(
        QUANTITIES[quantity].outcome and kind in ("plain", "any")
        for quantity, kind in meanings(underived(name))
    )


def _fits(column: Column) -> bool:
    """A coverage is a share, where an angle or a water content of that name is mostly not."""
    return column.unit is not None or column.high <= 1


def repeats(columns: list[Column], frame: pd.DataFrame) -> dict[str, str]:
    """The columns that restate an earlier one in another unit, each with that earlier one."""
    first: dict[str, Column] = {}
    found = {}
    for column in columns:
        if column.quantity is None or isnan(column.low) or column.low == column.high:
            continue
        earlier = first.setdefault(column.quantity.name, column)
        if earlier.unit != column.unit:
            a, b = (as_numbers(frame[each.name]).to_numpy() for each in (earlier, column))
            if np.isfinite([a, b]).all() and np.corrcoef(a, b)[0, 1] > 0.9999:
                found[column.name] = earlier.name
    return found


def worth_their_gaps(gaps: pd.DataFrame, target: str, inputs: list[Column]) -> list[str]:
    """Time and the aggressive agents, which every law needs: they may cost more rows than others.

    Time is kept unless half of it is missing. The agents are kept, fullest first, while a third of
    the rows stay complete, and ten for each input.
    """
    times = [each.name for each in inputs if each.holds("exposure_time")]
    kept = [name for name in times if gaps[name].mean() < 0.5]
    agents = [each.name for each in inputs if each.quantity and each.quantity.reaches_zero]
    fewest = max(len(gaps) / 3, _ROWS_PER_INPUT * len(inputs))
    for name in sorted((n for n in agents if n not in times), key=lambda n: gaps[n].sum()):
        if (~gaps[[target, *kept, name]].any(axis="columns")).sum() >= fewest:
            kept.append(name)
    return kept


def too_empty(gaps: pd.DataFrame, needed: Collection[str]) -> list[str]:
    """The columns to give up, emptiest first, so that two rows in three stay complete."""
    spare = [name for name in gaps.columns if name not in needed and gaps[name].any()]
    complete = ~gaps.drop(columns=spare).any(axis="columns").to_numpy()
    fewest = _SHARE_OF_ROWS_TO_KEEP * complete.sum()
    given_up = []
    for name in sorted(spare, key=lambda name: gaps[name].sum()):
        remaining = complete & ~gaps[name].to_numpy()
        if remaining.sum() >= fewest:
            complete = remaining
        else:
            given_up.append(name)
    return given_up
