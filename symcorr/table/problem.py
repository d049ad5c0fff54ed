"""From a user's table to a problem that can be fitted, with every decision noted."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symcorr.errors import DataError
from symcorr.files import PathLike
from symcorr.table.columns import Column, conform
from symcorr.table.dates import with_exposure_time
from symcorr.table.frames import header_text, require_distinct
from symcorr.table.labels import names_site
from symcorr.table.origin import Source, notes_of, source_of
from symcorr.table.reading import as_frame
from symcorr.table.recognition import recognise
from symcorr.table.roles import is_label
from symcorr.table.selection import Selection
from symcorr.table.sites import Sites, find_sites, given_sites
from symcorr.table.walls import by_reading, with_wall_loss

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
    replicates : bool
        Whether ``sites`` only ties replicates together, there being too few sites to hold out.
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
    replicates: bool = False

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


class Table(NamedTuple):
    """A user's table with the columns that it implies, and what was done to get it."""

    frame: pd.DataFrame
    notes: list[str]
    source: Source

    @classmethod
    def of(cls, data: "pd.DataFrame | PathLike | Table", target: Hashable | None) -> "Table":
        """Read a table, unless that has been done."""
        if isinstance(data, Table):
            return data
        frame = as_frame(data)
        source, notes = source_of(frame), notes_of(frame)
        frame.attrs = {}
        if frame.empty:
            raise DataError("The table has no rows. Check the file, or the filter that made it.")
        frame, derived = with_implied_columns(frame, target)
        return cls(frame, notes + derived, source)


def understand(
    data: pd.DataFrame | PathLike | Table,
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
    frame, notes, source = Table.of(data, target)
    chosen = Selection(frame, target)
    named = chosen.names(() if inputs is None else inputs) + chosen.names(keep)
    by_column = pd.api.types.is_scalar(groups) and groups not in (None, "auto")
    grouping = chosen.names(groups)[0] if by_column else None
    chosen.choose_inputs(named, inputs is not None, grouping)
    chosen.drop_gaps(fewest_rows)
    chosen.drop_constants()
    return _problem(chosen, groups, notes, source)


def with_implied_columns(
    frame: pd.DataFrame, target: Hashable | None
) -> tuple[pd.DataFrame, list[str]]:
    """The frame with the exposure time and the target that it implies, and a note on each."""
    require_distinct(frame.columns)
    if header_text(target) in frame or any(q and q.outcome for q, _ in recognise(frame).values()):
        return with_exposure_time(frame)
    notes = []
    for step in (by_reading, with_exposure_time, with_wall_loss):
        frame, added = step(frame)
        notes += added
    return frame, notes


def _problem(chosen: Selection, groups: Any, notes: list[str], source: Source) -> Problem:
    frame, columns = chosen.frame, chosen.columns
    if not chosen.used.all():
        frame = frame[chosen.used]
        columns = {name: column.over(frame[name]) for name, column in columns.items()}
    inputs = {name: columns[name] for name in chosen.inputs}
    X = conform(frame, inputs)
    y = frame[chosen.target.name] if chosen.target.levels else chosen.cells(chosen.target.name)
    sites = _sites(chosen, groups, X, columns)
    if chosen.drop_site_names(sites.codes):
        X, inputs = X[chosen.inputs], {name: inputs[name] for name in chosen.inputs}
    notes = [*notes, *chosen.notes, *chosen.omissions(but=sites.name), sites.note]
    return Problem(
        X=X,
        y=y,
        sites=sites.codes,
        site_name=sites.name,
        series_time=sites.series_time,
        replicates=sites.replicates,
        target=chosen.target.over(y),
        inputs=inputs,
        notes=(*notes, *chosen.interpretations(inputs)),
        source=source,
        constants={
            name: column
            for name, column in columns.items()
            if column.low == column.high and name not in inputs and frame[name].notna().all()
        },
    )


def _sites(chosen: Selection, groups: Any, X: pd.DataFrame, columns: dict[str, Column]) -> Sites:
    frame, used = chosen.frame, chosen.used
    if groups is None:
        return Sites(np.arange(len(X)), "Each row counts as its own site, as asked.")
    if isinstance(groups, str) and groups == "auto":
        return _found_sites(chosen, X, columns)
    if pd.api.types.is_scalar(groups):
        return given_sites(frame[chosen.names(groups)[0]][used])
    if np.shape(groups) != (len(frame),):
        raise DataError(
            f"groups= must be one column's name, or a label for each of the {len(frame):,} rows; "
            f"it has {np.size(groups):,} items."
        )
    return given_sites(pd.Series(np.asarray(groups), index=frame.index)[used])


def _found_sites(chosen: Selection, X: pd.DataFrame, columns: dict[str, Column]) -> Sites:
    frame, used = chosen.frame, chosen.used
    # Conditions that the user did not choose as inputs still tell the sites apart.
    others = {
        name: frame[name].to_numpy()[used]
        for name in chosen.conditions
        if name not in X and columns[name].low < columns[name].high
        if not columns[name].holds("exposure_time")
    }
    labels = [name for name, column in columns.items() if is_label(column, frame[name])]
    levels = [name for name in X.index.names if isinstance(name, str) and names_site(name)]
    indexed = {name: X.index.get_level_values(name) for name in levels if name not in columns}
    labelled = frame.loc[used, labels].assign(**indexed)
    return find_sites(X.assign(**others), columns, labelled, chosen.cells(chosen.target.name))
