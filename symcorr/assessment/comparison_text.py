"""The notes under a comparison's table, on a screen and in a report."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symcorr.assessment.comparison import Comparison


def notes(comparison: Comparison) -> list[str]:
    """How to read the table, each model's own note, and those on the data."""
    own = [f"{name}: {note}" for name, note in comparison.table["note"].items() if note]
    key = "* recommended. ± is a standard error over sites. Size counts nodes or weights."
    return [key, *own, " ".join(comparison.notes)]
