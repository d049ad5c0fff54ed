"""``symcorr life``."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import symcorr
from symcorr.cli.options import AsJson, ModelFile, Table, open_model
from symcorr.cli.output import check_table_path, show, show_json, tell, write_table
from symcorr.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

_ON_SCREEN = 15


def _option(metavar: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def life(
    model: ModelFile,
    table: Table,
    limit: Annotated[str, _option("DEPTH", "As 6, 6mm, 80% of the wall, or a column's name.")],
    wall: Annotated[str | None, _option("COLUMN", "The wall thickness, if not obvious.")] = None,
    time: Annotated[str | None, _option("COLUMN", "The assets' ages, if not obvious.")] = None,
    rate: Annotated[
        Literal["mean", "instantaneous"] | None, typer.Option(help="What a rate law predicts.")
    ] = None,
    unit: Annotated[str | None, _option("TEXT", "The target's unit, if it has none.")] = None,
    cap: Annotated[float | None, _option("AGE", "The longest wait to inspect (5 years).")] = None,
    out: Annotated[Path | None, _option("FILE", "Write every asset to .csv or .xlsx.")] = None,
    report: Annotated[
        list[Path] | None, _option("FILE", "Write a .docx, .html, .tex or .xlsx report.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rank assets by their remaining life, and say when to inspect each."""
    from symcorr.assessment.life_display import CAVEAT, supported
    from symcorr.reporting.formats import check_report
    from symcorr.table.origin import notes_of

    reports = [check_report(path, model, table.file) for path in report or []]
    if out:
        check_table_path(out, model, table.file)
        if out.resolve() in map(Path.resolve, reports):
            raise DataError("Two outputs have the same path. Give each its own.")
    fitted, data = open_model(model), table.read()
    for note in notes_of(data):
        tell(note)
    ranking = symcorr.remaining_life(
        fitted, data, limit, wall=wall, rate=rate, cap=cap, time=time, unit=unit
    )
    shown = supported(ranking).reset_index()
    if out:
        write_table(shown, out)
        tell(f"Wrote {len(shown):,} assets to {out}.")
    for path in reports:
        symcorr.report(fitted, path, ranking=ranking)
        tell(f"Wrote the report to {path}.")
    if as_json:
        show_json(ranking.attrs | {"caveat": CAVEAT, "assets": shown.to_dict("records")})
    else:
        show(_on_one_screen(ranking))


def _on_one_screen(ranking: "pd.DataFrame") -> str:
    from symcorr.assessment.life_display import CAVEAT, overview, supported, time_text
    from symcorr.expression.printing.notations import printable
    from symcorr.models.summary import WIDTH

    unit = ranking.attrs["time_unit"]
    rows = [["asset", f"life ({unit})", "conservative", "inspect in", "status", "drivers"]]
    for row in supported(ranking.head(_ON_SCREEN)).itertuples():
        times = map(time_text, (row.life, row.life_conservative, row.next_inspection))
        rows.append([row.asset, *times, row.status, row.drivers])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [printable("  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
    if len(ranking) > _ON_SCREEN:
        lines.append(f"… and {len(ranking) - _ON_SCREEN:,} more; --out writes them all.")
    above = textwrap.fill(overview(ranking), WIDTH)
    notes = " ".join([*ranking.attrs["notes"], f"The model: {ranking.attrs['verdict']}", CAVEAT])
    return "\n".join([above, "", *lines, "", textwrap.fill(notes, WIDTH)])
