"""`report`: one call, and the file's suffix chooses the format."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from symcorr.errors import DataError
from symcorr.files import PathLike, check_output

if TYPE_CHECKING:
    import pandas as pd

_SUFFIXES = (".docx", ".html", ".tex", ".xlsx")


def report(thing: Any, path: PathLike, *, ranking: "pd.DataFrame | None" = None) -> Path:
    """Write a report that can go to a reviewer. It needs no table, so a loaded model will do.

    Parameters
    ----------
    thing
        Any model, or a `Comparison`.
    path
        Ends in ``.docx`` (editable equations), ``.html`` (one file), ``.tex`` (with a folder of
        its figures, equations and tables) or ``.xlsx`` (a live calculator).
    ranking
        The result of `remaining_life` for this model, or some of its rows, to include.

    Returns
    -------
    Path
        The file that was written.
    """
    path = check_report(path)
    # These load Matplotlib and the writers, which the commands that only check a path do not need.
    from symcorr.reporting import content, latex, webpage, word
    from symcorr.reporting.excel import workbook

    model, document = content.describe(thing, ranking)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        workbook.write_workbook(document, model, path)
    else:
        pages = {
            ".docx": word.write_word,
            ".html": webpage.write_webpage,
            ".tex": latex.write_latex,
        }
        pages[suffix](document.abridged(), path)
    return path


def check_report(path: PathLike, *inputs: PathLike) -> Path:
    """Refuse, before any long work, a path that `report` could not write."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise DataError(
            f"Cannot write a report to {path}: its name must end in {', '.join(_SUFFIXES[:-1])} or "
            f"{_SUFFIXES[-1]}. For a PDF, print the .html or .docx."
        )
    return check_output(path, *inputs)
