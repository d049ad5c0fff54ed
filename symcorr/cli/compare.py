"""``symcorr compare``."""

from pathlib import Path
from typing import Annotated

import typer

import symcorr
from symcorr.cli.figures import Folder, Format, plot_paths, write_plot
from symcorr.cli.options import AsJson, Expect, Fitting, Table, Target, expectations, given, names
from symcorr.cli.output import show, show_json
from symcorr.cli.results import Reports, check_paths, write_reports, write_results


def compare(
    table: Table,
    fitting: Fitting,
    target: Target = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KINDS",
            help="Only these: log-linear, laws, formula, forest, boosting, network, a law's name.",
        ),
    ] = None,
    effort: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="How long to search for a formula (normal).")
    ] = None,
    expect: Expect = None,
    out: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Save the recommended model.")
    ] = None,
    report: Reports = None,
    plots: Folder = None,
    suffix: Format = "png",
    as_json: AsJson = False,
) -> None:
    """Score every kind of model on the same held-out sites, and recommend one."""
    from symcorr.assessment.comparison.plots import KINDS

    check_paths(table.file, out, report or [])
    data = table.read()
    paths = plot_paths(plots, "compare", KINDS, suffix, table.file)
    options = given({"models": names(models, ()), "effort": effort})
    with fitting.cluster():
        result = symcorr.compare(
            data, target, expected=expectations(expect), **options, **fitting.keywords(data.columns)
        )
    if as_json:
        show_json(result.to_dict())
    else:
        show(result.summary())
    write_results(result.best, out, [])
    write_reports(result, report or [])
    for kind, path in paths.items():
        write_plot(result, kind, path)
