"""``symcorr fit``."""

import inspect
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import symcorr
from symcorr.cli.options import AsJson, Fitting, Table, Target, given, limits, names, pairs, panel
from symcorr.cli.output import show, show_json, tell
from symcorr.errors import DataError
from symcorr.files import check_output

Texts = list[str] | None

_search = panel("Finding a formula (the default)")
_law = panel("Calibrating a known law (--law)")
_network = panel("The network (--model network)")
_pitting = panel("The pitting judgement (--model pitting)")

# The flags that are not simply their keyword's name.
_FLAGS = {"guesses": "guess", "pysr_options": "pysr-option", "columns": "column"}


@dataclass
class Particular:
    """The options that only one kind of fit takes."""

    effort: Annotated[
        Literal["quick", "normal", "thorough"] | None, _search("How long to search (normal).")
    ] = None
    require: Annotated[Texts, _search("Inputs that must appear, or all.", "COLUMNS")] = None
    increasing: Annotated[Texts, _search("The target never falls with these.", "COLUMNS")] = None
    decreasing: Annotated[Texts, _search("The target never rises with these.", "COLUMNS")] = None
    domain: Annotated[Texts, _search("Where the law must hold.", "COLUMN=LOW:HIGH")] = None
    guesses: Annotated[Texts, _search("A formula to start from.", "FORMULA", "--guess")] = None
    catalogue: Annotated[bool | None, _search("Start from matching known laws (yes).")] = None
    engine: Annotated[Literal["gp", "pysr"] | None, _search("What searches (gp).")] = None
    pysr_options: Annotated[
        Texts, _search("One of PySR's own options.", "NAME=JSON", "--pysr-option")
    ] = None

    law: Annotated[str | None, _law("A name from symcorr laws, or a formula.", "LAW")] = None
    columns: Annotated[Texts, _law("The column for a symbol.", "SYMBOL=COLUMN", "--column")] = None
    fixed: Annotated[Texts, _law("Hold a constant.", "NAME=NUMBER")] = None
    bounds: Annotated[Texts, _law("Limit a constant.", "NAME=LOW:HIGH")] = None
    start: Annotated[Texts, _law("A starting value.", "NAME=NUMBER")] = None
    by: Annotated[str | None, _law("Fit constants for each value of this.", "COLUMN")] = None

    search: Annotated[Literal["sparrow"] | None, _network("Tune the network.")] = None
    preset: Annotated[Literal["paper"] | None, _network("The network as published.")] = None
    attention: Annotated[bool | None, _network("Keep the attention layer (yes).")] = None

    pits: Annotated[str | None, _pitting("The label that means that it pits.", "LABEL")] = None
    recall: Annotated[float | None, _pitting("The share of pitting to catch.", "SHARE")] = None
    threshold: Annotated[float | None, _pitting("The probability that counts.", "P")] = None
    select: Annotated[bool | None, _pitting("Select among the inputs (yes).")] = None

    def keywords(self, columns: Collection[str]) -> dict[str, Any]:
        """The options that were given, as the Python functions take them."""
        parsed = {
            "require": "all" if self.require == ["all"] else names(self.require, columns),
            "increasing": names(self.increasing, columns),
            "decreasing": names(self.decreasing, columns),
            "domain": pairs("--domain", self.domain, limits),
            "pysr_options": pairs("--pysr-option", self.pysr_options, json.loads),
            "columns": pairs("--column", self.columns),
            "fixed": pairs("--fixed", self.fixed, float),
            "bounds": pairs("--bounds", self.bounds, limits),
            "start": pairs("--start", self.start, float),
        }
        return given(vars(self) | parsed)


def fit(
    table: Table,
    particular: Particular,
    fitting: Fitting,
    target: Target = None,
    model: Annotated[
        Literal["formula", "network", "forest", "pitting"], typer.Option(help="What to fit.")
    ] = "formula",
    out: Annotated[Path | None, typer.Option(metavar="MODEL", help="Save the model.")] = None,
    report: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Write a .docx, .html, .tex or .xlsx report."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find a rate law in a table, or fit another model, and say how far to trust it."""
    reports = report or []
    _check_paths(table.file, out, reports)
    data = table.read()
    keywords = particular.keywords(data.columns)
    function = _function(model, keywords)
    with fitting.cluster():
        result = function(data, target=target, **keywords, **fitting.keywords(data.columns))
    try:
        show_json(result.to_dict()) if as_json else show(result.summary())
    finally:
        # The fit is saved even if the output was piped to a program that has stopped reading.
        if out:
            result.save(out)
            tell(f"Saved the model to {out}.")
        for path in reports:
            symcorr.report(result, path)
            tell(f"Wrote the report to {path}.")
    if result.cut_short:
        raise typer.Exit(130)


def _check_paths(table: Path, out: Path | None, reports: list[Path]) -> None:
    outputs = [check_output(path, table).resolve() for path in (out, *reports) if path]
    if len(set(outputs)) < len(outputs):
        raise DataError("Two outputs have the same path. Give each its own.")
    if out and out.suffix.lower() in (".csv", ".xlsx", ".xls", ".ods", ".docx", ".html", ".tex"):
        raise DataError(
            f"--out saves the model, as JSON, so {out} is not the name for it. Use "
            f"{out.with_suffix('.json')}, or --report for a document."
        )


def _function(model: str, keywords: dict[str, Any]) -> Any:
    """The function that fits this model, once it is known to take every option given."""
    kind = model if model != "formula" else "law" if "law" in keywords else "expression"
    function = getattr(symcorr, f"fit_{kind}")
    taken = inspect.signature(function).parameters
    if stray := [name for name in keywords if name not in taken]:
        job = {"law": "--law", "expression": "the search for a formula"}.get(kind)
        raise DataError(
            f"--{_FLAGS.get(stray[0], stray[0])} does not apply to {job or f'--model {kind}'}. "
            "symcorr fit --help lists the options of each kind of fit."
        )
    return function
