"""``--out`` and ``--report``: their paths are checked before the work, and written after it."""

from pathlib import Path
from typing import Annotated, Any

import typer

import symcorr
from symcorr.cli.output import tell
from symcorr.errors import DataError
from symcorr.files import check_output
from symcorr.reporting.formats import check_report

Reports = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Write a .docx, .html, .tex or .xlsx report."),
]

_NOT_A_MODEL = (".csv", ".xlsx", ".xls", ".ods", ".docx", ".html", ".tex")


def check_reports(reports: list[Path], out: Path | None, *inputs: Path) -> None:
    """Refuse a report that could not be written, or that ``out`` or another would replace."""
    outputs = [check_report(path, *inputs) for path in reports] + ([out] if out else [])
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise DataError("Two outputs have the same path. Give each its own.")


def check_paths(table: Path, out: Path | None, reports: list[Path]) -> None:
    """Refuse, before a fit, the model and the reports that could not be written."""
    check_reports(reports, out, table)
    if out and check_output(out, table).suffix.lower() in _NOT_A_MODEL:
        raise DataError(
            f"--out saves the model, as JSON, so {out} is not the name for it. Use "
            f"{out.with_suffix('.json')}, or --report for a document."
        )


def write_reports(result: Any, reports: list[Path], **options: Any) -> None:
    """Write each report, and say so."""
    for path in reports:
        symcorr.report(result, path, **options)
        tell(f"Wrote the report to {path}.")


def write_results(result: Any, out: Path | None, reports: list[Path]) -> None:
    """Save the model of a fit, and write its reports."""
    if out:
        result.save(out)
        tell(f"Saved the model to {out}.")
    write_reports(result, reports)
