"""The catalogue of laws as plain text."""

import math
import textwrap

from symcorr.corrosion.laws import FAMILIES, LAWS, Law


def contents() -> str:
    """Every law on a line, under its family."""
    width, lines = max(map(len, LAWS)), []
    for family, members in FAMILIES.items():
        lines.append(family)
        lines += [
            f"  {law.name:{width}}  {'published' if law.published else 'form':9}  {law.title}"
            for law in members
        ]
    return "\n".join(
        [*lines, "", "A form has no constants until it is fitted. More: symcorr laws NAME"]
    )


def entry(law: Law) -> str:
    """One law, with its symbols, units, ranges and source."""
    lines = [f"{law.name}: {law.title}", ""]
    for label, statements in _facts(law).items():
        for place, text in enumerate(statements):
            first = f"{'' if place else label:12}"
            rest = " " * (12 if len(statements) == 1 else 16)
            lines += textwrap.wrap(text, 100, initial_indent=first, subsequent_indent=rest)
    return "\n".join(lines)


def _facts(law: Law) -> dict[str, list[str]]:
    constants = law.to_dict()["constants"].items()
    limits = [
        f"{n} up to {v:.3g}" if v < math.inf else f"{n} above" for n, v in law.categories.items()
    ]
    uses = [f"symcorr fit TABLE --law {law.name}"] * bool(law.constants)
    uses += [f"symcorr predict {law.name} TABLE"] * law.published
    scatter = law.scatter and f"×/÷ {math.exp(law.scatter):.2g} is one standard deviation"
    return {
        "Formula": [law.formula, *(f"{name} = {text}" for name, text in law.parts.items())],
        "Gives": [law.result],
        "Inputs": [_input(law, symbol) for symbol in law.inputs],
        "Constants": [", ".join(n if v is None else f"{n} = {v:g}" for n, v in constants)],
        "Scatter": [scatter or ""],
        "Categories": [", ".join(limits)],
        "Remarks": [law.remarks],
        "Source": [law.source],
        "Use": uses,
    }


def _input(law: Law, symbol: str) -> str:
    each = law.inputs[symbol]
    return (
        f"{symbol:5}{each.quantity.label}"
        + f" in {each.unit}" * bool(each.unit)
        + f", {each.span}" * bool(each.valid)
        + f"; with no column, {each.otherwise}" * bool(each.otherwise)
    )
