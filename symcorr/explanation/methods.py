"""`explain`: one call for every model and every method."""

import inspect
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from symcorr.corrosion.expectations import Expectation
from symcorr.errors import DataError, listing, unknown
from symcorr.explanation import effects, physics, tables, trust
from symcorr.explanation.interpolation import with_quick_ph
from symcorr.explanation.permutation import shuffled_errors
from symcorr.explanation.predictors import Predictor, predictor_of
from symcorr.explanation.result import Explanation
from symcorr.explanation.shapley import shapley_values
from symcorr.explanation.subject import Findings, Subject
from symcorr.explanation.surrogates import local_surrogates
from symcorr.explanation.tables import Table
from symcorr.models.equation import Equation
from symcorr.models.laws.published import PublishedLaw
from symcorr.models.model import Model
from symcorr.models.options import Options
from symcorr.progress import Progress

METHODS = ("shap", "lime", "permutation", "effects", "attention")
MAX_ROWS = 1000
_LIME_SAMPLES = 2000
_SHUFFLES, _SHUFFLES_TO_CHECK = 10, 3


def explain(
    model: Any,
    data: Table | None = None,
    method: str = "shap",
    target: str | None = None,
    *,
    background: Table | None = None,
    inputs: Iterable[str] | None = None,
    expected: physics.Expected | None = None,
    samples: int | None = None,
    max_rows: int | None = MAX_ROWS,
    random_state: int | None = 0,
    progress: Progress = "auto",
) -> Explanation:
    """Say what drives a model, which way, whether that is physical, and how far to trust it.

    Parameters
    ----------
    model
        A symcorr model, a fitted scikit-learn estimator or pipeline, a Keras model, or a function
        of a DataFrame, of an array, or of arguments named like the columns. A classifier is
        explained by its probability.
    data : DataFrame, one row of it, array or path
        The rows to explain. Other columns, the target among them, may stay in it. Without it, a
        symcorr model is explained at points spread over its valid ranges.
    method : {"shap", "lime", "permutation", "effects", "attention"}
        The first two give each row's contributions. ``"effects"`` is the quickest, and gives a
        formula's exact derivatives. ``"attention"`` is for the network.
    target : str, optional
        The column that a model from elsewhere predicts, if its name does not make that clear.
    background : DataFrame, array or path, optional
        The rows to compare with; by default ``data`` itself.
    inputs : list of str, optional
        The columns that a model from elsewhere takes, in order, if it does not name them.
    expected : dict, optional
        Your own expectations for the physics check: by column, ``"+"``, ``"-"``, or None for none.
    samples : int, optional
        The predictions to spend on a row (SHAP and LIME), or the shuffles of each input.
    max_rows : int or None
        A longer table is sampled. None explains every row.
    random_state : int
        The seed. A row's explanation depends on it and on the background, not on the other rows.
    progress : bool or "auto"
        Whether to show a progress bar. ``"auto"`` does on a terminal and in a notebook.

    Returns
    -------
    Explanation
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    for name, value in {"samples": samples, "max_rows": max_rows}.items():
        if value is not None and not (isinstance(value, Integral) and value >= 2):
            raise DataError(f"{name} must be a whole number, 2 or more, or None; got {value!r}.")
    seed = Options.of({"random_state": random_state, "progress": progress}).random_state

    readings: tuple[str, ...] = ()
    if isinstance(model, PublishedLaw) and data is not None:
        model = model.over(tables.as_table(data, model))
        readings = model.notes
    rows, others, notes = tables.chosen(model, data, background)
    predictor = predictor_of(model, others, target, inputs)
    if method == "attention" and not hasattr(predictor.model, "attention_weights"):
        raise DataError("Only symcorr's network has attention weights. Use the method 'shap'.")
    wanted = physics.expected_directions(predictor.target, predictor.context, expected or {})
    # Sampling comes second, so that a fault is reported whichever rows are drawn.
    predictor.conform(rows)
    predictor.conform(others)
    if max_rows and len(rows) > max_rows:
        notes.append(f"{max_rows:,} of the {len(rows):,} rows were drawn at random; see max_rows.")
    rows, others = tables.sampled(rows, max_rows, seed), tables.sampled(others, MAX_ROWS, seed)
    if isinstance(predictor.model, Model):
        predictor.model.predict(rows)  # It warns of rows outside its valid ranges.
    elif not hasattr(predictor.model, "feature_names_in_"):
        notes.append(f"The model was given {listing(predictor.columns, most=30)}, in that order.")

    predictor, shortcut = with_quick_ph(predictor, rows, others)
    subject = Subject(predictor, rows, others, progress)
    found = _by_method(subject, method, samples, seed)
    spans = np.ptp(np.vstack([subject.rows, subject.background]), axis=0)
    if still := [name for name, span in zip(subject.names, spans, strict=True) if span == 0]:
        notes.append(f"No effect can show for what is the same in every row: {listing(still)}.")
    return _assembled(subject, method, found, wanted, [*notes, *shortcut, *readings])


def _by_method(
    subject: Subject, method: str, samples: int | None, seed: int
) -> dict[str, Findings]:
    """The findings of the method asked for, and of the two quick ones that it is checked by."""
    shuffles = (samples or _SHUFFLES) if method == "permutation" else _SHUFFLES_TO_CHECK
    found = {
        "effects": effects.effect_sizes(subject),
        "permutation": shuffled_errors(subject, shuffles, seed),
    }
    if not subject.names:
        constant = float(subject.predict(subject.rows)[0])
        found[method] = found["effects"]._replace(contributions=subject.rows, baseline=constant)
    elif method == "shap":
        found[method] = shapley_values(subject, samples or _affordable(subject.predictor), seed)
    elif method == "lime":
        found[method] = local_surrogates(subject, samples or _LIME_SAMPLES, seed)
    return found


def _affordable(predictor: Predictor) -> int:
    """The most predictions that SHAP spends on a row. A count, so that a seed has one result."""
    model = predictor.model
    if isinstance(model, Equation) and model.inputs == list(model.used):
        return 2**20
    if not inspect.isfunction(model):
        return 2**12
    used = inspect.getclosurevars(model)
    wraps_a_model = any(hasattr(x, "predict") for x in {**used.globals, **used.nonlocals}.values())
    return 2**12 if wraps_a_model else 2**18


def _assembled(
    subject: Subject,
    method: str,
    found: dict[str, Findings],
    wanted: dict[str, Expectation],
    notes: list[str],
) -> Explanation:
    predictor, rows = subject.predictor, subject.decode(subject.rows).set_axis(subject.index)
    background = subject.decode(subject.background)
    exact = predictor.model.compute if isinstance(predictor.model, Model) else predictor.compute
    own = found.pop("effects" if method == "attention" else method)
    importance = pd.Series(own.importance, subject.names, name="importance")
    importance = importance.sort_values(ascending=False, kind="stable")
    movements = effects.movements(subject).loc[importance.index]
    agreement = {
        name: trust.overlap(importance, pd.Series(other.importance, subject.names))
        for name, other in found.items()
    }
    by_row = {
        name: pd.DataFrame(values, rows.index, rows.columns)
        for name, values in {"contributions": own.contributions, "slopes": own.slopes}.items()
        if values is not None
    }
    if method == "attention":
        by_row["attention"] = predictor.model.attention_weights(rows)
        agreement["attention"] = trust.overlap(importance, by_row["attention"].mean())
    if method == "effects":
        by_row |= effects.derivatives(subject)
    return Explanation(
        method=method,
        target=predictor.outcome,
        columns=predictor.columns,
        importance=importance,
        measure=own.measure,
        spread=pd.Series(own.spread, subject.names, name="spread")[importance.index],
        direction=movements["direction"],
        curves=found.get("effects", own).curves or {},
        physics=physics.check(movements, wanted),
        agreement=pd.Series(agreement, name="agreement"),
        correlated=trust.correlated_pairs(background, list(subject.levels)),
        data=rows,
        prediction=pd.Series(exact(rows), rows.index, name="prediction"),
        background=background,
        notes=(f"Importance is the {own.measure}.", own.note, *notes),
        baseline=own.baseline,
        fit=None if own.fit is None else pd.Series(own.fit, rows.index, name="fit"),
        **by_row,
    )
