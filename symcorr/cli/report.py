"""``symcorr report``."""

from pathlib import Path
from typing import Annotated

import typer

from symcorr.cli.options import ModelFile, open_model
from symcorr.cli.results import check_reports, write_reports


def report(
    model: ModelFile,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Each ends in .docx, .html, .tex or .xlsx."),
    ],
) -> None:
    """Write a report on a saved model. Its table is not needed."""
    check_reports(files, None, model)
    write_reports(open_model(model), files)
