"""The exposure time, from the dates on which it began and ended."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from symcorr.corrosion.names import names_asset_age, words
from symcorr.corrosion.quantities import QUANTITIES
from symcorr.corrosion.units import units_of
from symcorr.errors import DataError
from symcorr.table.frames import YEAR, are_years, as_numbers, rows
from symcorr.table.labels import names_label, names_site
from symcorr.table.recognition import recognise

_EXPOSURE_TIME = "exposure_time (y)"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2}"
    rf"|(?:\d\d?[- ])?{_MONTH}(?: \d\d?,?)?[- ]\d{{2,4}})(?:[ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
# The days that spreadsheets count for 1927 to 2119.
_SERIAL_DAYS = (10_000, 80_000)
# Headers under which such a count is a date. "Exposed" is not one: it may be in hours.
_DATED = re.compile(
    r"\bdate\b|日期"
    r"|^(installed|commissioned|deployed|retrieved|removed|inspected|laid|built|in service)( on)?$"
)
_START = re.compile(
    r"start|begin|install|expos|deploy|immers|commission|laid|buri|insert|placed|built"
    r"|\b(in|from)\b|投"
)
_END = re.compile(
    r"\bend|retriev|remov|inspect|withdr|recover|pull|collect|excavat|finish|stop|measur|survey"
    r"|\b(out|to|dig|dug)\b|取"
)
_INSPECTED = re.compile(r"inspect|survey|measur|excavat|\bd[iu]g\b")
_READ = re.compile(r"\b(read|readings?|ut|gauged|gauging|taken|visit|scan|scanned)\b")
_OTHER_WORK = re.compile(r"coat|paint|insulation|visual|cathodic|\bcp\b|anode|soil|schedul")
_BARE = re.compile(r"date( time)?|datetime|time ?stamp|year|日期")
# In years: how far an age may be from its dates, by rounding alone.
_ROUNDING = 1.0
_PLANNED = re.compile(r"(?i)\b(next|due|planned)\b")
_NUMERIC = r"^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b"
# Excel writes March 2015 as Mar-15, which pandas would take for the 15th of March.
_MONTH_AND_YEAR = r"^([A-Za-z]+)\.?-(\d\d)$"


def is_date(text: str) -> bool:
    """Whether text is written like a date."""
    return bool(_DATE.fullmatch(text.strip()))


def is_dates(values: pd.Series) -> bool:
    """Whether a column holds dates: as such, as text, or as a spreadsheet's count of days.

    A site's code may look like one: 10-01-05.
    """
    if names_site(str(values.name)):
        return False
    kind = pd.api.types.infer_dtype(values)
    if kind == "string":
        given = values.dropna()
        return not given.empty and all(map(is_date, given.to_numpy()))
    if kind in ("integer", "floating") and _DATED.search(" ".join(words(str(values.name)))):
        return bool(values.dropna().between(*_SERIAL_DAYS).all())
    return kind in ("datetime64", "datetime", "date", "period")


def with_exposure_time(
    frame: pd.DataFrame, wanted: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Add the years between a start date and an end date, if no column gives the time already.

    If theirs is among the headers ``wanted``, they are added even then.
    """
    if _EXPOSURE_TIME in frame or not (headers := _start_and_end(frame)):
        return frame, []
    ages = {} if _EXPOSURE_TIME in wanted else ages_in(frame)
    if not all(map(names_asset_age, ages)):
        return frame, []
    start, end = _period(frame, *headers)
    years = (end - start) / YEAR
    # The dates may be the asset's own, or those of a coupon in it.
    if any((age - years).abs().median() <= _ROUNDING for age in ages.values()):
        return frame, []
    # A bare year stands for its middle, which may fall after a date in that year.
    if any(_is_year(frame[each.name]) for each in (start, end)):
        years = years.mask(years.between(-0.5, 0), 0)
    if (backwards := (years < 0).to_numpy()).any():
        raise DataError(
            f"{end.name!r} is earlier than {start.name!r} in {rows(frame.index[backwards])}. "
            "Correct those dates, and give each year in full."
        )
    note = f"{_EXPOSURE_TIME!r} is the time from {start.name!r} to {end.name!r}."
    return frame.assign(**{_EXPOSURE_TIME: years.to_numpy()}), [note]


def source_of_time(frame: pd.DataFrame) -> tuple[str, ...]:
    """The columns of the start and the end, if `with_exposure_time` took the time from them."""
    return _start_and_end(frame) if _EXPOSURE_TIME in frame else ()


def years_measured(frame: pd.DataFrame) -> np.ndarray | None:
    """When each row was measured, in years from 1970, if one column of plain dates says so.

    Beside an age, a date may also be a warranty's or a coating survey's.
    """
    if headers := source_of_time(frame):
        return _in_years(_period(frame, *headers)[1])
    said = {name: " ".join(words(name)) for name in _dated(frame)[1]}
    said = {name: text for name, text in said.items() if not _OTHER_WORK.search(text)}
    others = [name for name in said if not _START.search(said[name])]
    named = [name for name in said if _INSPECTED.search(said[name])] or [
        name for name in others if _READ.search(said[name])
    ]
    bare = [name for name in others if _BARE.fullmatch(said[name])]
    try:
        (end,) = _parsed(*(frame[name] for name in named or bare))
    except ValueError:  # None, several, or ambiguous. The ages then give the order.
        return None
    years = _in_years(end)
    return years if named or _go_with_ages(years, frame) else None


def _in_years(dates: pd.Series) -> np.ndarray:
    return ((dates - pd.Timestamp(0, tz="UTC")) / YEAR).to_numpy()


def _go_with_ages(dates: np.ndarray, frame: pd.DataFrame) -> bool:
    """Whether dates are those at which the ages were reached, and not those they count from.

    A start stays the same while its point ages; and with the age added, starts draw together.
    """
    if len(ages := ages_in(frame)) != 1:
        return False
    (age,) = (each.reset_index(drop=True) for each in ages.values())
    labels = [
        cells.to_numpy()
        for name, cells in frame.items()
        if names_site(name) or (_is_label(name, cells) and not cells.is_unique)
    ]
    visits = age.groupby([dates, *labels], dropna=False, sort=False)
    ageing = (visits.max() - visits.min() >= _ROUNDING / 2).any()
    return not ageing and bool((age + dates).std() > pd.Series(dates).std())


def _is_label(header: str, cells: pd.Series) -> bool:
    return names_label(header) or not pd.api.types.is_numeric_dtype(cells)


def _dated(frame: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns of past dates; and those with the columns of bare years."""
    past = [(name, cells) for name, cells in frame.items() if not _PLANNED.search(name)]
    dates = [name for name, cells in past if is_dates(cells)]
    return dates, dates + [name for name, cells in past if _is_year(cells)]


def _start_and_end(frame: pd.DataFrame) -> tuple[str, ...]:
    """Two columns of dates; or, failing that, of dates or bare years."""
    said = {name: " ".join(words(name)) for name in frame.columns}
    for columns in _dated(frame):
        ends = [name for name in columns if _END.search(said[name])]
        starts = [name for name in columns if _START.search(said[name]) and name not in ends]
        ends = ends or [name for name in columns if name not in starts]
        if len(starts) == len(ends) == 1:
            return starts[0], ends[0]
    return ()


def _period(frame: pd.DataFrame, first: str, last: str) -> tuple[pd.Series, pd.Series]:
    start, end = _parsed(frame[first], frame[last])
    # A coupon goes into a vessel and comes out, but it goes out to a rack and comes in.
    swapped = "out" in words(last) and (end < start).any() and not (end > start).any()
    return (end, start) if swapped else (start, end)


def ages_in(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns of elapsed time, in years. Where the unit is not known, it is taken for years.

    A ``Service`` that holds text is a fluid.
    """
    others = [name for name, cells in frame.items() if not is_dates(cells)]
    found = recognise(frame.loc[:, frame.columns.isin(others) & ~frame.columns.duplicated()])
    time = QUANTITIES["exposure_time"]
    hours = units_of(time)
    return {
        name: as_numbers(frame[name]) * hours.get(unit or "y", hours["y"]) / hours["y"]
        for name, (quantity, unit) in found.items()
        if quantity == time and as_numbers(frame[name]).notna().any()
    }


def _is_year(cells: pd.Series) -> bool:
    said = " ".join(words(str(cells.name)))
    named = re.search(r"\b(year|yr)\b", said) or _DATED.search(said)
    return bool(named) and pd.api.types.is_numeric_dtype(cells) and are_years(cells.astype(float))


def _parsed(*columns: pd.Series) -> list[pd.Series]:
    """Columns of dates, read in the one order of day and month that suits them all."""
    text = pd.concat([column.astype("string") for column in columns]).str.strip()
    parts = text.str.extract(_NUMERIC).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    day_first = bool((first > 12).any() or (parts[1] == ".").any())
    if day_first == (second > 12).any() and (first != second).any():
        raise DataError(
            f"The dates in {' and '.join(repr(column.name) for column in columns)} do not show "
            "whether the day or the month comes first. Write them as 2024-01-31."
        )
    return [_dates(column, r"\3/\1/\4" if day_first else r"\1/\3/\4") for column in columns]


def _dates(cells: pd.Series, month_first: str) -> pd.Series:
    if _is_year(cells):
        years = cells.floordiv(1).astype("Int64").astype("string")
        return pd.to_datetime(years, format="%Y", utc=True) + YEAR / 2
    if pd.api.types.is_numeric_dtype(cells):
        return pd.to_datetime(cells, unit="D", origin="1899-12-30", utc=True)
    text = cells.astype("string").str.strip().str.replace(_NUMERIC, month_first, regex=True)
    text = text.str.replace(_MONTH_AND_YEAR, r"1 \1 \2", regex=True)
    dates = pd.to_datetime(text, format="mixed", errors="coerce", utc=True)
    # A date that has no year is parsed as one of the year 1.
    if (wrong := (~(dates.dt.year > 1) & cells.notna()).to_numpy()).any():
        raise DataError(
            f"Column {cells.name!r} has impossible or incomplete dates in "
            f"{rows(cells.index[wrong])}. Write them as 2024-01-31."
        )
    return dates
