"""Plots written to files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from symcorr.cli.output import tell
from symcorr.errors import DataError
from symcorr.files import check_output, replacing

Folder = Annotated[
    Path | None, typer.Option("--plots", metavar="FOLDER", help="Write the plots into this folder.")
]
Format = Annotated[
    Literal["png", "pdf", "svg"], typer.Option("--format", help="The plots' file type.")
]


def plot_paths(
    folder: Path | None, prefix: str, kinds: Iterable[str], suffix: str, *inputs: Path
) -> dict[str, Path]:
    """Where each kind of plot will go, checked before any long work. None gives no paths."""
    if folder is None:
        return {}
    if folder.exists() and not folder.is_dir():
        raise DataError(f"Cannot write plots into {folder}: it is a file. Give a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return {kind: check_output(folder / f"{prefix}-{kind}.{suffix}", *inputs) for kind in kinds}


def write_plot(result: Any, kind: str, path: Path) -> None:
    """Write one of a result's plots, with no window."""
    import numpy as np
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    figure = np.ravel(result.plot(kind))[0].figure
    with replacing(path) as draft:
        figure.savefig(draft, dpi=200)
    pyplot.close(figure)
    tell(f"Wrote {path}.")
