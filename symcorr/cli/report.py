"""``symcorr report``."""

from pathlib import Path
from typing import Annotated

import typer

import symcorr
from symcorr.cli.options import ModelFile, open_model
from symcorr.cli.output import tell


def report(
    model: ModelFile,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Each ends in .docx, .html, .tex or .xlsx."),
    ],
) -> None:
    """Write a report on a saved model. Its table is not needed."""
    from symcorr.reporting.formats import check_report

    for path in files:
        check_report(path, model)
    fitted = open_model(model)
    for path in files:
        symcorr.report(fitted, path)
        tell(f"Wrote the report to {path}.")
