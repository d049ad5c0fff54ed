"""``symcorr laws``."""

from typing import Annotated

import typer

from symcorr.cli.options import AsJson
from symcorr.cli.output import show, show_json


def laws(
    name: Annotated[str | None, typer.Argument(help="The law to show in full.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the known laws, or show one with its symbols, units, ranges and source."""
    from symcorr.corrosion.laws import LAWS, find_law
    from symcorr.reporting.catalogue import contents, entry

    if not as_json:
        show(contents() if name is None else entry(find_law(name)))
    elif name is None:
        show_json([law.to_dict() for law in LAWS.values()])
    else:
        show_json(find_law(name).to_dict())
