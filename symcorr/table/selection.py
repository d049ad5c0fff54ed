"""Choosing the columns and rows of a table that a fit will use."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from symcorr.errors import DataError, listing
from symcorr.table import roles
from symcorr.table.columns import Column, describe, find_header, levels_of
from symcorr.table.dates import source_of_time
from symcorr.table.frames import answer_key, as_labels, require_measurements, rows
from symcorr.table.results import walls_left

_TOO_EMPTY = "too many gaps; naming one in inputs= (--inputs) keeps it, with fewer rows"


class Selection:
    """A table's target, then its inputs, then its usable rows, each choice with its note."""

    def __init__(self, frame: pd.DataFrame, target: Hashable | None) -> None:
        self.frame = frame
        self.columns = describe(frame)
        self.notes: list[str] = []
        self.target = self._target(target)
        self.inputs: list[str] = []
        #: The inputs that the user asked for, which are never left out.
        self.named: list[str] = []
        #: The columns that are fit to be inputs, chosen or not.
        self.conditions: list[str] = []
        self.used = np.ones(len(frame), dtype=bool)
        self._left_out: dict[str, list[str]] = defaultdict(list)
        self._cells: dict[str, pd.Series] = {}

    def names(self, headers: Any) -> list[str]:
        """The columns that the user means by one header or several, which must exist."""
        several = pd.api.types.is_list_like(headers)
        return [find_header(each, self.columns) for each in (headers if several else [headers])]

    def cells(self, name: str) -> pd.Series:
        """A column's cells in the rows used, as labels or as floats."""
        if name not in self._cells:
            column, cells = self.columns[name], self.frame[name]
            self._cells[name] = (
                as_labels(cells)
                if column.levels
                else require_measurements(cells, column.quantity, column.unit)
            )
        return self._cells[name][self.used]

    def _target(self, header: Hashable | None) -> Column:
        if header is None:
            header = roles.find_target(self.columns)
            self.notes.append(f"The target is {header!r}, the only column named like one.")
        target = self.columns[self.names([header])[0]]
        values = self.frame[target.name]
        if target.holds("pitting") and values.nunique() <= 2:
            target = replace(target, levels=levels_of(values), low=np.nan, high=np.nan)
        if len(set(map(answer_key, target.levels))) > 2:
            if values.dtype.kind in "iuf":
                self.columns[target.name] = replace(target, levels=()).over(values)
                return self.columns[target.name]
            raise DataError(
                f"The target {target.name!r} must hold numbers or two labels, but has "
                f"{listing(map(repr, target.levels), most=5)}. Correct it, or choose another."
            )
        return target

    def choose_inputs(self, named: list[str], only: bool, grouping: str | None) -> None:
        """Take the named columns and, unless ``only`` those are wanted, all others that are fit."""
        if self.target.name in named:
            raise DataError(f"{self.target.name!r} is the target, so it cannot be an input too.")
        reasons = {
            name: roles.reason_to_leave_out(column, self.frame[name], self.target, self.columns)
            for name, column in self.columns.items()
            if name not in (self.target.name, grouping)
        }
        fit = [self.columns[name] for name, reason in reasons.items() if not reason]
        reasons |= dict.fromkeys(
            walls_left(self.frame, fit, self.target), roles.giving_away(self.target)
        )
        reasons |= dict.fromkeys(
            reasons.keys() & set(source_of_time(self.frame)), "gave the exposure time"
        )
        self.conditions = [name for name, reason in reasons.items() if not reason]
        self.named = self.inputs = list(dict.fromkeys(named))
        if only:
            return
        self.inputs = [name for name in self.columns if name in reasons or name in named]
        for name, reason in reasons.items():
            if reason:
                self._leave_out([name], reason)
        restated = roles.repeats([self.columns[name] for name in self.inputs], self.frame)
        for name, earlier in restated.items():
            self._leave_out([name], f"{earlier!r} in another unit")

    def _leave_out(self, names: list[str], reason: str) -> None:
        names = [name for name in names if name not in self.named]
        self.inputs = [name for name in self.inputs if name not in names]
        self.conditions = [name for name in self.conditions if name not in names]
        self._left_out[reason] += names

    def drop_gaps(self, fewest_rows: int) -> None:
        """Give up the columns with many gaps, then the rows with a gap in any other."""
        names = [self.target.name, *self.inputs]
        gaps = pd.DataFrame({name: self.cells(name).isna().to_numpy() for name in names})
        inputs = [self.columns[name] for name in self.inputs]
        essential = roles.worth_their_gaps(gaps, self.target.name, inputs)
        given_up = roles.too_empty(gaps, [self.target.name, *self.named, *essential])
        self._leave_out(given_up, _TOO_EMPTY)
        gaps = gaps.drop(columns=given_up)
        self.used = ~gaps.any(axis="columns").to_numpy()
        lost = []
        if not self.used.all():
            lost.append(
                f"Left out {(~self.used).sum():,} of {len(gaps):,} rows for gaps in "
                f"{listing(map(repr, gaps.columns[gaps.any()]))}: "
                f"{rows(self.frame.index[~self.used])}."
            )
        if self.used.sum() < fewest_rows:
            raise DataError(
                f"Too few rows to fit {self.target.name!r}: {self.used.sum()}, and at least "
                f"{fewest_rows} are needed. {' '.join([*lost, 'Add measurements.'])}"
            )
        self.notes += lost

    def drop_constants(self) -> None:
        """Leave out what does not vary over the rows used."""
        if self._is_constant(self.target.name):
            raise DataError(
                f"The target {self.target.name!r} is {self.cells(self.target.name).iloc[0]} in "
                "every row, so there is nothing to explain. Choose another with target=."
            )
        self._leave_out([name for name in self.inputs if self._is_constant(name)], "constant")
        if not self.inputs:
            raise DataError(
                f"No column is left to predict {self.target.name!r} from. "
                f"{' '.join([*self.omissions(), 'Add one, or name one with inputs=.'])}"
            )

    def drop_site_names(self, sites: np.ndarray) -> bool:
        """Leave out the categories that only name sites, and say whether there were any.

        No level recurs at a second site, so none could be checked there, or be of use at a new one.
        """
        names = [
            name
            for name in self.inputs
            if self.columns[name].levels and name not in self.named
            if (pd.Series(sites).groupby(self.cells(name).to_numpy()).nunique() == 1).all()
        ]
        if 0 < len(names) < len(self.inputs):
            self._leave_out(names, "each level is at one site only")
            return True
        return False

    def _is_constant(self, name: str) -> bool:
        values = self.cells(name).to_numpy()
        return bool((values == values[0]).all())

    def omissions(self, but: str | None = None) -> list[str]:
        """A note for each reason for which columns were left out."""
        others = {why: [n for n in names if n != but] for why, names in self._left_out.items()}
        return [
            f"Left out {listing(map(repr, names), most=30)}: {why}."
            for why, names in others.items()
            if names
        ]

    def interpretations(self, inputs: dict[str, Column]) -> list[str]:
        """Notes on the categories, and on the names that could have meant something else."""
        read = [
            f"{column.name!r} as {column.quantity.label}"
            for column in (self.target, *inputs.values())
            if column.quantity and roles.is_a_guess(column)
        ]
        categories = []
        for name, column in inputs.items():
            if column.levels:
                merged = sorted({*self.cells(name).unique()} - {*column.levels})
                respelt = f"; {listing(map(repr, merged), 3)} respelt" if merged else ""
                categories.append(f"{name!r} ({len(column.levels):,} levels{respelt})")
        lists = (("Read", read), ("Categories:", categories))
        return [f"{lead} {listing(items, most=30)}." for lead, items in lists if items]
