"""The result of comparing models."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from symcorr.assessment.comparison import plots, sentences
from symcorr.assessment.comparison.ranking import held_out, scores
from symcorr.errors import unknown
from symcorr.explanation import display
from symcorr.explanation.result import Explanation
from symcorr.models.model import Regression

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """Several models of one table, judged on the same held-out sites.

    Attributes
    ----------
    table : DataFrame
        By model, lowest error first: ``rmse`` and its ``stderr`` over sites; the ``p_value`` of
        being no worse than the lowest; the ``standing`` ("lowest error", "within noise", "worse"
        or "failed"); ``size``; ``seconds``, validation included; ``physics``; and a ``note``.
    models : dict
        Each model that was fitted, to all the rows.
    recommended : str
        The name of the simplest model that is not measurably worse than the one of lowest error.
    explanations : dict of Explanation
        Each model's effects, which gave its physics check.
    loss : str
        ``"log"`` if the errors in ``table`` are of the target's logarithm.
    notes : tuple of str
        What was done to the data, and what was assumed.
    """

    table: pd.DataFrame
    models: dict[str, Regression]
    recommended: str
    explanations: dict[str, Explanation]
    loss: str
    notes: tuple[str, ...]

    @property
    def best(self) -> Regression:
        """The recommended model."""
        return self.models[self.recommended]

    @property
    def scores(self) -> pd.DataFrame:
        """Held-out ``mse``, ``mae``, ``r2`` and 90th-percentile error ``p90``, never of logs."""
        found = {name: scores(held_out(model)) for name, model in self.models.items()}
        return pd.DataFrame.from_dict(found, orient="index")

    def sentences(self) -> list[str]:
        """The recommendation and its reasons, in words."""
        return sentences.overall(self)

    def cells(self) -> pd.DataFrame:
        """`table` as text for people."""
        return sentences.cells(self)

    def footnotes(self) -> list[str]:
        """How to read the table, each model's own note, and those on the data."""
        return sentences.footnotes(self)

    def summary(self) -> str:
        """The recommendation, the table and the notes, on one screen."""
        return display.as_text(self.sentences(), self.cells(), self.footnotes())

    def plot(self, kind: str = "errors", ax: "Axes | None" = None) -> "Axes":
        """Draw the comparison, on new or given axes, and return the axes.

        ``"errors"`` shows each model's error with its spread; ``"bars"`` and ``"radar"`` show
        four scores against the mean's; ``"importance"`` shows what drives each model.
        """
        if kind not in plots.KINDS:
            raise unknown("kind of plot", kind, plots.KINDS)
        return plots.KINDS[kind](self, ax)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, as ``symcorr compare --json`` prints it."""
        return {
            "recommended": self.recommended,
            "sentences": self.sentences(),
            "loss": self.loss,
            "models": self.table.join(self.scores).to_dict("index"),
            "best": self.best.to_dict(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.models)} models, recommending {self.recommended!r}>"

    def _repr_html_(self) -> str:
        return display.as_html(self.sentences(), self.cells(), self.footnotes())
