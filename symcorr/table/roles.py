"""Which column is the target, which are inputs, and which must be left out."""

from collections.abc import Collection
from math import isnan

import numpy as np
import pandas as pd

from symcorr.corrosion.cues import CUES
from symcorr.corrosion.names import meanings
from symcorr.corrosion.quantities import ELEMENTS
from symcorr.corrosion.units import split_header
from symcorr.errors import DataError, listing
from symcorr.table.columns import Column
from symcorr.table.dates import is_dates
from symcorr.table.frames import as_numbers
from symcorr.table.labels import counts_things, names_label, names_site
from symcorr.table.results import gives_away

_MAX_LEVELS = 30
_ROWS_PER_LEVEL = 3
_ROWS_PER_INPUT = 10
_SHARE_OF_ROWS_TO_KEEP = 2 / 3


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
        else "No column is named like a corrosion rate, loss or depth (add the loss that weights "
        "show, or head a survey's columns 'Nominal thickness' and 'Measured thickness')"
    )
    raise DataError(
        f"{problem}. Choose one with target= (--target): "
        f"{listing(map(repr, candidates or columns), most=30)}."
    )


def reason_to_leave_out(
    column: Column, values: pd.Series, target: Column, headers: Collection[str]
) -> str | None:
    """Why a column should not be an input unless the user asks for it, if there is a reason."""
    if values.isna().all():
        return "empty"
    if is_dates(values):
        return "dates; a start and an end date would give the exposure time"
    if is_label(column, values):
        return "labels, not measurements"
    if gives_away(column, target, headers):
        return giving_away(target)
    if len(column.levels) > min(_MAX_LEVELS, max(2, len(values) // _ROWS_PER_LEVEL)):
        return "text with too many different values"
    return None


def giving_away(target: Column) -> str:
    """The reason for leaving out the answer in disguise."""
    return f"would give {target.name!r} away"


def is_label(column: Column, values: pd.Series) -> bool:
    """Whether a column names rows or sites."""
    if column.levels:
        return names_site(column.name) or names_label(column.name)
    return column.quantity is None and counts_things(column.name, values)


def is_a_guess(column: Column) -> bool:
    """Whether a column's quantity was inferred, and not spelt out by its header."""
    options = meanings(split_header(column.name)[0])
    plain = any(kind == "plain" and column.holds(name) for name, kind in options)
    spelt_out = plain or bool(column.unit and {kind for _, kind in options} - CUES)
    return not spelt_out and column.quantity not in ELEMENTS.values()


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
