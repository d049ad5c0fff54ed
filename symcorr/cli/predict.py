"""``symcorr predict``."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from symcorr.cli.options import AsJson, ModelFile, Table, open_model
from symcorr.cli.output import check_table_path, show_json, tell, write_table

if TYPE_CHECKING:
    import pandas as pd


def predict(
    model: ModelFile,
    table: Table,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .csv or .xlsx file.")
    ] = None,
    level: Annotated[float, typer.Option(help="The probability that the interval holds.")] = 0.9,
    as_json: AsJson = False,
) -> None:
    """Predict each row of a table with a saved model, with an interval."""
    from symcorr.table.origin import notes_of

    if out:
        check_table_path(out, model, table.file)
    fitted, data = open_model(model), table.read()
    for note in notes_of(data):
        tell(note)
    result = data.copy()
    for name, values in _predictions(fitted, data, level).items():
        while name in result:
            name += " (new)"
        result[name] = values
    if out or not as_json:
        write_table(result, out)
    if out:
        tell(f"Wrote {len(result):,} predictions to {out}.")
    if as_json:
        show_json(result.astype(object).where(result.notna(), None).to_dict("records"))


def _predictions(model: Any, data: "pd.DataFrame", level: float) -> dict[str, Any]:
    from symcorr.models.intervals import check_level

    check_level(level)
    columns = {"predicted": model.predict(data)}
    # The prediction has given every warning once.
    with warnings.catch_warnings(action="ignore"):
        if hasattr(model, "predict_proba"):
            columns["probability"] = model.predict_proba(data)[:, 1]
        elif model.has_intervals:
            columns |= {k: v.to_numpy() for k, v in model.predict_interval(data, level).items()}
        else:
            tell("There are no intervals: this model has no held-out or published error.")
        return columns | {"outside_range": model.outside(data)}
