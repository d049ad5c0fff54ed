"""`compare`: every kind of model on the same held-out sites, and which one to use."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from symcorr.assessment import comparison_plots, comparison_text, ranking
from symcorr.assessment.contenders import KINDS, contenders, size_of
from symcorr.errors import DataError, unknown
from symcorr.explanation import display, physics
from symcorr.explanation.methods import explain
from symcorr.explanation.result import Explanation
from symcorr.models.loss import check_loss
from symcorr.models.model import Regression
from symcorr.models.options import Data, Options
from symcorr.progress import progress_bar
from symcorr.table.problem import Problem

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
        found = {name: ranking.scores(_held_out(model)) for name, model in self.models.items()}
        return pd.DataFrame.from_dict(found, orient="index")

    def sentences(self) -> list[str]:
        """The recommendation and its reasons, in words."""
        return comparison_text.sentences(self)

    def cells(self) -> pd.DataFrame:
        """`table` as text for people."""
        return comparison_text.cells(self)

    def summary(self) -> str:
        """The recommendation, the table and the notes, on one screen."""
        return display.as_text(self.sentences(), self.cells(), comparison_text.notes(self))

    def plot(self, kind: str = "errors", ax: "Axes | None" = None) -> "Axes":
        """Draw the comparison, on new or given axes, and return the axes.

        ``"errors"`` shows each model's error with its spread; ``"bars"`` and ``"radar"`` show
        four scores against the mean's; ``"importance"`` shows what drives each model.
        """
        if kind not in comparison_plots.KINDS:
            raise unknown("kind of plot", kind, comparison_plots.KINDS)
        return comparison_plots.KINDS[kind](self, ax)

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
        return display.as_html(self.sentences(), self.cells(), comparison_text.notes(self))


def compare(
    data: Data,
    target: str | None = None,
    *,
    models: Iterable[str] = KINDS,
    effort: str = "normal",
    expected: physics.Expected | None = None,
    **keywords: Any,
) -> Comparison:
    """Fit every kind of model, score all on the same held-out sites, and recommend one.

    A model that fails is listed with the reason, and does not stop the rest. Ctrl-C gives the
    comparison of those that had finished.

    Parameters
    ----------
    data : DataFrame or path
    target : str, optional
        The number to predict. By default, the one column that is a corrosion outcome.
    models : list of str
        Any of "log-linear", "laws" (those of the catalogue that suit the columns), "formula",
        "forest", "boosting" and "network". The "mean" is always fitted.
    effort : str
        That of `~symcorr.fit_expression`.
    expected : dict, optional
        Your own expectations for the physics check, as in `~symcorr.explain`.
    **keywords
        Those of every ``fit_*`` function; see `~symcorr.models.options.Options`.

    Returns
    -------
    Comparison
    """
    options = Options.of(keywords)
    if options.cv is None:
        raise DataError("Models are compared on held-out sites, so cv must be 2 or more.")
    problem = options.understand(data, target)
    if problem.target.levels:
        raise DataError(
            f"The target {problem.target.name!r} holds labels, and compare is for measured "
            "numbers. Use fit_pitting, which is scored against guessing."
        )
    check_loss(options.loss, problem.y)
    physics.expected_directions(problem.target, problem.inputs, expected or {})
    calls = contenders(problem, options, models, effort)

    entries: dict[str, _Entry] = {}
    notes = problem.notes
    try:
        with progress_bar("Comparing models", len(calls), options.progress) as advance:
            for name, call in calls.items():
                entries[name] = _enter(call, problem, expected)
                advance()
    except KeyboardInterrupt:
        if not entries:
            raise
        notes = (f"Cut short before {', '.join(n for n in calls if n not in entries)}.", *notes)
    return _judged(entries, notes)


class _Entry(NamedTuple):
    model: Regression | None
    explanation: Explanation | None
    seconds: float
    note: str


def _enter(
    call: Callable[[], Regression], problem: Problem, expected: physics.Expected | None
) -> _Entry:
    """Fit and check one model. Its warnings and its failure become its note."""
    start, seconds, model, explanation, failure = time.perf_counter(), 0.0, None, None, []
    with warnings.catch_warnings(record=True) as caught:
        try:
            model = call()
            seconds = time.perf_counter() - start
            if model.cut_short:
                raise KeyboardInterrupt
            own = {name: way for name, way in (expected or {}).items() if name in model.offered}
            with warnings.catch_warnings(action="ignore"):
                explanation = explain(model, problem.X, "effects", expected=own, progress=False)
        except Exception as error:
            failure = [str(error) if isinstance(error, DataError) else repr(error)]
    cautions = [str(each.message) for each in caught if each.category is UserWarning]
    return _Entry(model, explanation, seconds, " ".join(dict.fromkeys(failure + cautions)))


def _judged(entries: dict[str, _Entry], notes: tuple[str, ...]) -> Comparison:
    models = {name: entry.model for name, entry in entries.items() if entry.model}
    if "mean" not in models:
        raise DataError(entries["mean"].note)
    explanations = {name: e.explanation for name, e in entries.items() if e.explanation}
    loss = "log" if models["mean"].loss == "log" else "squared"
    table = ranking.ranked({name: _held_out(model) for name, model in models.items()}, loss)
    table = table.reindex([*table.index, *(name for name in entries if name not in models)])
    table = table.fillna({"standing": ranking.FAILED}).rename_axis("model")
    table = table.assign(
        size=pd.Series({name: size_of(model) for name, model in models.items()}, dtype="Int64"),
        seconds=pd.Series({name: entries[name].seconds for name in models}),
        physics=[comparison_text.physics(explanations.get(name)) for name in table.index],
        note=[entries[name].note for name in table.index],
    )
    good = table[table["standing"].isin([ranking.LOWEST, ranking.WITHIN_NOISE])]
    return Comparison(
        table=table,
        models={name: models[name] for name in table.index if name in models},
        recommended=good["size"].idxmin(),
        explanations={name: explanations[name] for name in table.index if name in explanations},
        loss=loss,
        notes=notes,
    )


def _held_out(model: Regression) -> pd.DataFrame:
    assert model.validation and model.validation.table is not None
    return model.validation.table
