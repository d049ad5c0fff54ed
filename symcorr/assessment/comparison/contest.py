"""`compare`: fitting each contender, and recommending one."""

import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pandas as pd

from symcorr.assessment.comparison import ranking, sentences
from symcorr.assessment.comparison.contenders import KINDS, contenders
from symcorr.assessment.comparison.result import Comparison
from symcorr.errors import DataError, ExtrapolationWarning
from symcorr.explanation import physics
from symcorr.explanation.methods import explain
from symcorr.explanation.result import Explanation
from symcorr.models.loss import check_loss
from symcorr.models.model import Regression
from symcorr.models.options import Data, Options
from symcorr.progress import progress_bar
from symcorr.table.columns import find_header
from symcorr.table.problem import Problem


def compare(
    data: Data,
    target: str | None = None,
    *,
    models: Iterable[str] | None = None,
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
    models : list of str, optional
        Any of "log-linear", "laws" (those of the catalogue that suit the columns), "formula",
        "forest", "boosting" and "network"; by default all. A catalogue law may also be named. The
        "mean" is always fitted.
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
    options, expected = Options.of(keywords), expected or {}
    problem = _understood(data, target, options)
    physics.expected_directions(problem.target, problem.inputs, expected)  # It refuses mistakes.
    expected = {find_header(name, problem.inputs): way for name, way in expected.items()}
    calls = contenders(problem, options, KINDS if models is None else models, effort)

    entries: dict[str, _Entry] = {}
    notes = problem.notes
    try:
        with progress_bar("Comparing models", len(calls), options.progress) as advance:
            for name, call in calls.items():
                entries[name] = _entered(call, problem, expected)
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


def _understood(data: Data, target: str | None, options: Options) -> Problem:
    if options.cv is None:
        raise DataError("Models are compared on held-out sites, so cv= must be 2 or more.")
    problem = options.understand(data, target)
    if problem.target.levels:
        raise DataError(
            f"The target {problem.target.name!r} holds labels, and compare is for measured "
            "numbers. Use fit_pitting (symcorr fit --model pitting), which is scored against "
            "guessing."
        )
    check_loss(options.loss, problem.y)
    return problem


def _entered(
    call: Callable[[], Regression], problem: Problem, expected: physics.Expected
) -> _Entry:
    """Fit and check one model. Its warnings and its failure become its note."""
    start, seconds, model, explanation, failure = time.perf_counter(), 0.0, None, None, []
    with warnings.catch_warnings(record=True) as caught:
        try:
            model = _validated(call())
            seconds = time.perf_counter() - start
            explanation = _effects(model, problem, expected)
        except Exception as error:  # Whatever stops one model must not stop the rest.
            failure = [str(error) if isinstance(error, DataError) else repr(error)]
    cautions = [str(each.message) for each in caught if each.category is UserWarning]
    return _Entry(model, explanation, seconds, " ".join(dict.fromkeys(failure + cautions)))


def _validated(model: Regression) -> Regression:
    if model.cut_short:
        raise KeyboardInterrupt
    if model.validation is None:
        raise DataError(
            "Every held-out value is zero, so there is no error of logs. Pass loss='squared'."
        )
    return model


def _effects(model: Regression, problem: Problem, expected: physics.Expected) -> Explanation:
    own = {name: way for name, way in expected.items() if name in model.offered}
    with warnings.catch_warnings(action="ignore", category=ExtrapolationWarning):
        return explain(model, problem.X, "effects", expected=own, progress=False)


def _judged(entries: dict[str, _Entry], notes: tuple[str, ...]) -> Comparison:
    if (mean := entries["mean"].model) is None:
        raise DataError(entries["mean"].note)
    loss = "log" if mean.loss == "log" else "squared"
    table = _table(entries, loss)
    ranked = {name: entries[name] for name in table.index}
    return Comparison(
        table=table,
        models={name: entry.model for name, entry in ranked.items() if entry.model},
        recommended=ranking.contending(table)["size"].idxmin(),
        explanations={name: e.explanation for name, e in ranked.items() if e.explanation},
        loss=loss,
        notes=notes,
    )


def _table(entries: dict[str, _Entry], loss: str) -> pd.DataFrame:
    """`Comparison.table`: the models that were fitted, by their error, and then the failures."""
    models = {name: entry.model for name, entry in entries.items() if entry.model}
    table = ranking.ranked({name: ranking.held_out(model) for name, model in models.items()}, loss)
    table = table.reindex([*table.index, *(name for name in entries if name not in models)])
    table = table.fillna({"standing": ranking.FAILED}).rename_axis("model")
    return table.assign(
        size=pd.Series({name: model.size for name, model in models.items()}, dtype="Int64"),
        seconds=pd.Series({name: entries[name].seconds for name in models}),
        physics=[sentences.physics(entries[name].explanation) for name in table.index],
        note=[entries[name].note for name in table.index],
    )
