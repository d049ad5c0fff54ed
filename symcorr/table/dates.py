"""The exposure time, from the dates on which it began and ended."""

import re

import pandas as pd

from symcorr.corrosion.names import words
from symcorr.errors import DataError
from symcorr.table.frames import is_dates, rows
from symcorr.table.recognition import recognise

EXPOSURE_TIME = "exposure_time (y)"

_START = re.compile(
    r"start|begin|install|expos|deploy|immers|commission|laid|buri|insert|placed|\b(in|from)\b|投"
)
_END = re.compile(
    r"\bend|retriev|remov|inspect|withdr|recover|pull|collect|excavat|finish|stop|measur|survey"
    r"|\b(out|to)\b|取"
)


def with_exposure_time(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add the years between a start date and an end date, if no column gives the time already."""
    dates = {name: " ".join(words(name)) for name, cells in frame.items() if is_dates(cells)}
    ends = [name for name, text in dates.items() if _END.search(text)]
    starts = [name for name, text in dates.items() if _START.search(text) and name not in ends]
    ends = ends or [name for name in dates if name not in starts]
    if len(starts) != 1 or len(ends) != 1 or _has_time(frame.drop(columns=list(dates))):
        return frame, []
    start, end = (pd.to_datetime(frame[name], utc=True) for name in (starts[0], ends[0]))
    years = (end - start) / pd.Timedelta(days=365.25)
    if (backwards := (years < 0).to_numpy()).any():
        raise DataError(
            f"{ends[0]!r} is earlier than {starts[0]!r} in {rows(frame.index[backwards])}. "
            "Correct those dates."
        )
    note = f"{EXPOSURE_TIME!r} is the time from {starts[0]!r} to {ends[0]!r}."
    return frame.assign(**{EXPOSURE_TIME: years.to_numpy()}), [note]


def _has_time(frame: pd.DataFrame) -> bool:
    found = recognise(frame.loc[:, ~frame.columns.duplicated()]).values()
    return any(quantity and quantity.name == "exposure_time" for quantity, _ in found)
