"""From a user's table to a problem that can be fitted, with every decision noted."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symcorr.errors import DataError, listing, unknown
from symcorr.files import PathLike
from symcorr.table import roles
from symcorr.table.columns import Column, conform, describe
from symcorr.table.dates import with_exposure_time
from symcorr.table.frames import as_labels, header_text, require_distinct, require_numbers, rows
from symcorr.table.labels import names_site
from symcorr.table.origin import Source, notes_of, source_of
from symcorr.table.reading import as_frame
from symcorr.table.sites import Sites, find_sites, given_sites

FEWEST_ROWS = 6


@dataclass(frozen=True, eq=False)
class Problem:
    """A table made ready for fitting.

    Attributes
    ----------
    X : DataFrame
        The inputs, under the user's headers and index (for a path, the file's row numbers):
        floats and categories of text, with no gaps. The index may repeat, so select by position.
    y : Series
        The target: floats, or the user's own labels if ``target.levels`` is not empty.
    sites : ndarray of int
        A code for each row, from 0. Rows of one code are held out together. In a single site's
        series, only replicates share a code.
    site_name : str or None
        The column that gave the sites, if one did.
    series_time : str or None
        The time column, if the table is a single site's series.
    target : Column
    inputs : dict of Column
        By name, in the order of ``X``.
    notes : tuple of str
        Every decision taken, in reading the file and since.
    source : Source
        The file's name and hash.
    constants : dict of Column
        The numeric columns, inputs aside, that have one value in every row: their ``low``.
    """

    X: pd.DataFrame
    y: pd.Series
    sites: NDArray[np.intp]
    site_name: str | None
    series_time: str | None
    target: Column
    inputs: dict[str, Column]
    notes: tuple[str, ...]
    source: Source
    constants: dict[str, Column] = field(default_factory=dict)

    @property
    def time(self) -> str | None:
        """The input that is elapsed time, if there is one."""
        times = (name for name, column in self.inputs.items() if column.holds("exposure_time"))
        return next(times, None)

    def subset(self, rows: ArrayLike) -> "Problem":
        """The problem on some rows, given by position or as a mask.

        Ranges narrow to those rows and sites are numbered afresh. Categories keep every level,
        so that their codes mean the same in every subset.
        """
        chosen = np.asarray(rows)
        X, y = self.X.iloc[chosen], self.y.iloc[chosen]
        return replace(
            self,
            X=X,
            y=y,
            sites=pd.factorize(self.sites[chosen])[0],
            target=self.target if self.target.levels else self.target.over(y),
            inputs={
                name: column if column.levels else column.over(X[name])
                for name, column in self.inputs.items()
            },
        )


def understand(
    data: pd.DataFrame | PathLike,
    target: Hashable | None = None,
    *,
    inputs: Iterable[Hashable] | None = None,
    groups: Any = "auto",
    keep: Iterable[Hashable] = (),
    fewest_rows: int = FEWEST_ROWS,
) -> Problem:
    """Work out a table's target, inputs and sites.

    Parameters
    ----------
    data : DataFrame or path
    target : str, optional
        By default, the one column that is a corrosion outcome.
    inputs : list of str, optional
        By default, all but labels, constants, mostly empty columns and other outcomes.
    groups : "auto", str, array or None
        The column that gives each row's site, or the sites themselves; None takes every row
        for its own site.
    keep : list of str
        Further columns that must be among the inputs.
    fewest_rows : int
        A table with fewer usable rows is refused.
    """
    frame = as_frame(data)
    source, notes = source_of(frame), notes_of(frame)
    frame.attrs = {}
    if frame.empty:
        raise DataError("The table has no rows. Check the file, or the filter that made it.")
    require_distinct(frame.columns)
    frame, derived = with_exposure_time(frame)
    table = _Table(frame, notes + derived)
    table.choose_target(target)
    named = table.names(keep) + (table.names(inputs) if inputs is not None else [])
    table.choose_inputs(named, only=inputs is not None, groups=groups)
    table.drop_gaps(named, fewest_rows)
    table.drop_constants(named)
    return table.problem(groups, source)


class _Table:
    """A table on its way to being a `Problem`."""

    def __init__(self, frame: pd.DataFrame, notes: list[str]) -> None:
        self.frame = frame
        self.notes = notes
        self._cells: dict[str, pd.Series] = {}
        self.columns = describe(frame)
        self.used = np.ones(len(frame), dtype=bool)
        self.left_out: dict[str, list[str]] = defaultdict(list)

    def names(self, headers: Iterable[Hashable]) -> list[str]:
        """The columns that the user named, which must exist."""
        several = isinstance(headers, Iterable) and not isinstance(headers, str)
        names = [header_text(header) for header in (headers if several else [headers])]
        for name in names:
            if name not in self.columns:
                raise unknown("column", name, self.columns)
        return names

    def cells(self, name: str) -> pd.Series:
        """A column's cells, as labels or as floats."""
        if name not in self._cells:
            read = as_labels if self.columns[name].levels else require_numbers
            self._cells[name] = read(self.frame[name])
        return self._cells[name]

    def choose_target(self, target: Hashable | None) -> None:
        if target is None:
            target = roles.find_target(self.columns)
            self.notes.append(f"The target is {target!r}, the only column named like one.")
        self.target = self.columns[self.names([target])[0]]
        if self.target.holds("pitting") and self.frame[self.target.name].nunique() <= 2:
            levels = as_labels(self.frame[self.target.name]).dropna().unique()
            self.target = Column(self.target.name, self.target.quantity, None, (*sorted(levels),))
        if len({level.casefold() for level in self.target.levels}) > 2:
            raise DataError(
                f"The target {self.target.name!r} must hold numbers or two labels, but has "
                f"{listing(map(repr, self.target.levels), most=5)}. Correct it, or choose another."
            )

    def choose_inputs(self, named: list[str], only: bool, groups: Any) -> None:
        if self.target.name in named:
            raise DataError(f"{self.target.name!r} is the target, so it cannot be an input too.")
        grouping = groups if isinstance(groups, str) else None
        reasons = {
            name: roles.reason_to_leave_out(column, self.frame[name], self.target)
            for name, column in self.columns.items()
            if name not in (self.target.name, grouping)
        }
        self.conditions = [name for name, reason in reasons.items() if not reason]
        if only:
            self.inputs = list(dict.fromkeys(named))
            return
        self.inputs = [name for name in self.columns if name in named or name in self.conditions]
        for name, reason in reasons.items():
            if reason and name not in named:
                self.left_out[reason].append(name)
        restated = roles.repeats([self.columns[name] for name in self.inputs], self.frame)
        for name, earlier in restated.items():
            if name not in named:
                self.leave_out([name], f"{earlier!r} in another unit")

    def leave_out(self, names: list[str], reason: str) -> None:
        self.inputs = [name for name in self.inputs if name not in names]
        self.conditions = [name for name in self.conditions if name not in names]
        self.left_out[reason] += names

    def drop_gaps(self, named: list[str], fewest_rows: int) -> None:
        names = [self.target.name, *self.inputs]
        gaps = pd.DataFrame({name: self.cells(name).isna().to_numpy() for name in names})
        times = [name for name in self.inputs if self.columns[name].holds("exposure_time")]
        needed = [self.target.name, *named, *(name for name in times if gaps[name].mean() < 0.5)]
        given_up = roles.too_empty(gaps, needed)
        self.leave_out(given_up, "too many gaps")
        gaps = gaps.drop(columns=given_up)
        self.used = ~gaps.any(axis="columns").to_numpy()
        lost = ""
        if not self.used.all():
            lost = (
                f"Left out {(~self.used).sum():,} of {len(gaps):,} rows for gaps in "
                f"{listing(map(repr, gaps.columns[gaps.any()]))}: "
                f"{rows(self.frame.index[~self.used])}."
            )
            self.notes.append(lost)
        if self.used.sum() < fewest_rows:
            raise DataError(
                f"Too few rows to fit {self.target.name!r}: {self.used.sum()}, and at least "
                f"{fewest_rows} are needed. {lost} Add measurements.".replace("  ", " ")
            )

    def drop_constants(self, named: list[str]) -> None:
        if self.is_constant(self.target.name):
            raise DataError(
                f"The target {self.target.name!r} is {self.cells(self.target.name)[self.used].iloc[0]}"
                " in every row, so there is nothing to explain. Choose another with target=."
            )
        free = [name for name in self.inputs if name not in named]
        self.leave_out([name for name in free if self.is_constant(name)], "constant")
        if not self.inputs:
            raise DataError(
                f"No column is left to predict {self.target.name!r} from. "
                f"{' '.join([*self.omissions(), 'Add one, or name one with inputs=.'])}"
            )

    def is_constant(self, name: str) -> bool:
        values = self.cells(name).to_numpy()[self.used]
        return bool((values == values[0]).all())

    def omissions(self) -> list[str]:
        return [
            f"Left out {listing(map(repr, names))}: {reason}."
            for reason, names in self.left_out.items()
            if names
        ]

    def problem(self, groups: Any, source: Source) -> Problem:
        frame = self.frame if self.used.all() else self.frame[self.used]
        columns = {
            name: column if frame is self.frame else column.over(frame[name])
            for name, column in self.columns.items()
        }
        inputs = {name: columns[name] for name in self.inputs}
        X = conform(frame, inputs)
        y = frame[self.target.name]
        y = y if self.target.levels else require_numbers(y)
        target = self.target.over(y)
        sites = self.sites(groups, X, columns)
        for names in self.left_out.values():
            names[:] = [name for name in names if name != sites.name]
        notes = (*self.notes, *self.omissions(), sites.note, *self.readings([target], inputs))
        constants = {
            name: column
            for name, column in columns.items()
            if column.low == column.high and name not in inputs and frame[name].notna().all()
        }
        series_time = sites.series_time if sites.series_time in inputs else None
        return Problem(
            X, y, sites.codes, sites.name, series_time, target, inputs, notes, source, constants
        )

    def readings(self, targets: list[Column], inputs: dict[str, Column]) -> list[str]:
        """Notes on the categories, and on the names that could have meant something else."""
        read = [
            f"{column.name!r} as {column.quantity.label}"
            for column in (*targets, *inputs.values())
            if column.quantity and roles.is_a_guess(column)
        ]
        categories = []
        for name, column in inputs.items():
            if column.levels:
                merged = sorted({*self.cells(name)[self.used].unique()} - {*column.levels})
                respelt = f"; {listing(map(repr, merged), 3)} respelt" if merged else ""
                categories.append(f"{name!r} ({len(column.levels)} levels{respelt})")
        lists = (("Read", read), ("Categories:", categories))
        return [f"{lead} {listing(items, most=30)}." for lead, items in lists if items]

    def sites(self, groups: Any, X: pd.DataFrame, columns: dict[str, Column]) -> Sites:
        if groups is None:
            return Sites(np.arange(len(X)), "Each row counts as its own site, as asked.")
        if isinstance(groups, str) and groups == "auto":
            # Conditions that the user did not choose as inputs still tell the sites apart.
            unused = [
                name
                for name in self.conditions
                if name not in X and columns[name].low < columns[name].high
            ]
            conditions = X.assign(**{n: self.frame[n].to_numpy()[self.used] for n in unused})
            labels = [name for name, each in columns.items() if each.levels and names_site(name)]
            return find_sites(conditions, columns, self.frame.loc[self.used, labels])
        if np.ndim(groups) == 0:
            return given_sites(self.frame[self.names([groups])[0]][self.used])
        if np.shape(groups) != (len(self.frame),):
            raise DataError(
                f"groups= must be one column's name, or a label for each of the "
                f"{len(self.frame):,} rows; it has {len(groups):,} items."
            )
        return given_sites(pd.Series(np.asarray(groups), index=self.frame.index)[self.used])
