"""`report`: one call, and the file's suffix chooses the format."""

from pathlib import Path
from typing import Any

import pandas as pd

from symcorr.errors import DataError
from symcorr.files import PathLike, check_output

SUFFIXES = (".docx", ".html", ".tex", ".xlsx")


def report(thing: Any, path: PathLike, *, ranking: pd.DataFrame | None = None) -> Path:
    """Write a report that can go to a reviewer. It needs no table, so a loaded model will do.

    Parameters
    ----------
    thing
        Any model, or a `Comparison`.
    path
        Ends in ``.docx`` (editable equations), ``.html`` (one file), ``.tex`` (with a folder of
        its figures, equations and tables) or ``.xlsx`` (a live calculator).
    ranking
        The result of `remaining_life`, or some of its rows, to include.

    Returns
    -------
    Path
        The file that was written.
    """
    path = check_report(path)
    # These load Matplotlib and the writers, which the commands that only check a path do not need.
    from symcorr.assessment.comparison import Comparison
    from symcorr.assessment.life_display import check_ranking
    from symcorr.models.equation import Equation
    from symcorr.models.model import Model
    from symcorr.reporting import content, latex, webpage, word, workbook

    if ranking is not None:
        check_ranking(ranking)
    if isinstance(thing, Model):
        model, document = thing, content.of_model(thing, ranking)
    elif isinstance(thing, Comparison):
        model, document = thing.best, content.of_comparison(thing, ranking)
    else:
        raise DataError(
            f"A report is of a model or a comparison, not of {type(thing).__name__}. A ranking "
            "goes with its model: report(model, path, ranking=ranking)."
        )
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        workbook.write_workbook(document, model if isinstance(model, Equation) else None, path)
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
    if Path(path).suffix.lower() not in SUFFIXES:
        raise DataError(
            f"Cannot write a report to {path}: its name must end in {', '.join(SUFFIXES[:-1])} or "
            f"{SUFFIXES[-1]}. For a PDF, print the .html or .docx."
        )
    return check_output(path, *inputs)
