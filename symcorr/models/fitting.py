"""The one harness under every ``fit_*``: fit all the rows, and repeat that in each fold.

An estimator has ``fit(X, y, groups=None)`` and the parameter ``random_state``. A regressor also
has the parameter ``loss``, and sets ``loss_``. It may have:

``inputs_``
    The columns that it ended up using.
``interrupted_``
    True if it caught Ctrl-C and kept its best so far.
``in_process``
    True if its folds must run in the calling process.
``prepare()``
    Work to do once before any worker starts, such as compiling.
"""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from symcorr import __version__
from symcorr.errors import DataError
from symcorr.models.folds import Split, split_of
from symcorr.models.loss import check_loss, usable
from symcorr.models.model import Record
from symcorr.models.options import Options
from symcorr.models.outliers import LIMIT, fit_without_outliers
from symcorr.models.validation import Points, Validation, mean_of, score
from symcorr.parallel import parallel_map
from symcorr.progress import progress_bar
from symcorr.table.frames import rows
from symcorr.table.problem import Problem


class _Fold(NamedTuple):
    """What a fold sends back: its test rows' predictions, and the inputs that it used."""

    table: pd.DataFrame
    inputs: tuple[str, ...]


@dataclass(frozen=True)
class Fit:
    """What `fit` found.

    Attributes
    ----------
    estimator
        Fitted to the rows of ``problem`` that ``kept`` marks: all but dropped outliers.
    validation
        None if it was skipped or cut short. A regressor's is scored. A classifier's has the
        column ``probability`` (of the last class) in its table, and is for the caller to score.
    """

    problem: Problem
    options: Options
    estimator: Any
    kept: np.ndarray
    validation: Validation | None
    notes: tuple[str, ...]
    cut_short: bool

    def fields(self, function: str, /, **arguments: object) -> dict[str, Any]:
        """The fields of `Model` (and of `Regression`, for a regressor) that any fit fills alike.

        ``function`` and ``arguments`` are the call that the user made, less the shared keywords.
        Pass plain values, and leave out or give as None those at their defaults.
        """
        problem, X = self.problem, self.problem.X[self.kept]
        numbers = X.select_dtypes("number")
        common = {
            "target_column": problem.target,
            "offered": problem.inputs,
            "used": tuple(getattr(self.estimator, "inputs_", X.columns)),
            "descriptors": getattr(problem, "descriptors", ()),
            "domain": {name: (float(x.min()), float(x.max())) for name, x in numbers.items()},
            "typical": {
                name: float(x.median()) if name in numbers else str(x.mode().iloc[0])
                for name, x in X.items()
            },
            "notes": problem.notes + self.notes,
            "record": self._record(function, arguments),
            "validation": self.validation,
            "cut_short": self.cut_short,
        }
        if is_classifier(self.estimator):
            return common
        loss, measured = self.estimator.loss_, problem.y.to_numpy()[self.kept]
        return common | {
            "loss": loss,
            "outliers": tuple(
                row if isinstance(row, int) else str(row)
                for row in problem.y.index[~self.kept].tolist()
            ),
            "fitted": Points.of(measured, self.estimator.predict(X), loss),
        }

    def _record(self, function: str, arguments: dict[str, object]) -> Record:
        file, digest, table = self.problem.source
        given = {"target": self.problem.target.name} | arguments
        given = {k: v for k, v in given.items() if v is not None and v != () and v != []}
        words = [f"{name}={value!r}" for name, value in (given | self.options.chosen()).items()]
        return Record(
            file=file or "",
            sha256=digest,
            rows=len(self.kept),
            sites=len(np.unique(self.problem.sites)),
            version=__version__,
            random_state=int(self.options.random_state),
            call=f"symcorr.{function}({', '.join([table, *words])})",
        )


def fit(problem: Problem, estimator: Any, options: Options, split: Split | None = None) -> Fit:
    """Fit a copy of the estimator to all the rows while others are fitted to the folds.

    The estimator's ``loss`` and ``random_state`` are set from the options. ``split`` replaces the
    usual folds. Ctrl-C returns what there is, unvalidated, if the estimator has a result by then.
    """
    estimator = _configured(estimator, problem, options)
    if options.cv and split is None:
        classes = is_classifier(estimator)
        split = split_of(problem, options.cv, options.random_state, classes=classes)
    folds = split.folds if options.cv and split else []
    if hasattr(estimator, "prepare"):
        estimator.prepare()

    task = partial(_run, estimator, problem, options.outliers == "drop")
    n_jobs = 1 if getattr(estimator, "in_process", False) else options.n_jobs
    label = "Fitting and validating" if folds else "Fitting"
    results: list[Any] = []
    with (
        progress_bar(label, 1 + len(folds), options.progress) as advance,
        closing(parallel_map(task, [None, *folds], n_jobs)) as outcomes,
    ):
        try:
            for outcome in outcomes:
                results.append(outcome)
                advance()
                if _interrupted(results[0][0]):
                    break
        except KeyboardInterrupt:
            if not results:
                raise

    (estimator, kept), *held_out = results
    cut_short = _interrupted(estimator) or len(held_out) < len(folds)
    result = Fit(problem, options, estimator, kept, None, (), cut_short)
    result = replace(result, notes=_notes(result))
    return _validated(result, split, held_out) if split and folds and not cut_short else result


def _configured(estimator: Any, problem: Problem, options: Options) -> Any:
    estimator = clone(estimator).set_params(random_state=options.random_state)
    if is_classifier(estimator):
        return estimator
    if problem.target.levels:
        raise DataError(
            f"The target {problem.target.name!r} holds labels, not numbers. Use fit_pitting "
            "(--model pitting), or choose another target."
        )
    check_loss(options.loss, problem.y)
    never_logged = options.loss == "auto" and problem.target.arbitrary_zero
    return estimator.set_params(loss="squared" if never_logged else options.loss)


def _interrupted(estimator: Any) -> bool:
    return getattr(estimator, "interrupted_", False)


def _run(
    estimator: Any, problem: Problem, drop: bool, fold: tuple[np.ndarray, np.ndarray] | None
) -> tuple[Any, np.ndarray] | _Fold:
    """Fit one fold and predict its test rows; or, given None, fit all the rows."""
    train = slice(None) if fold is None else fold[0]
    X, y, sites = problem.X.iloc[train], problem.y.iloc[train], np.asarray(problem.sites)[train]

    def fit_rows(mask: np.ndarray) -> Any:
        return clone(estimator).fit(X[mask], y[mask], groups=sites[mask])

    kept = np.ones(len(y), dtype=bool)
    fitted, kept = fit_without_outliers(fit_rows, X, y) if drop else (fit_rows(kept), kept)
    if fold is None:
        return fitted, kept
    if _interrupted(fitted):
        raise KeyboardInterrupt
    test = problem.X.iloc[fold[1]]
    table = pd.DataFrame({"predicted": fitted.predict(test)}, index=fold[1])
    if is_classifier(fitted):
        table["probability"] = fitted.predict_proba(test)[:, -1]
    return _Fold(table, tuple(getattr(fitted, "inputs_", ())))


def _notes(result: Fit) -> tuple[str, ...]:
    y, notes = result.problem.y, []
    if result.options.outliers == "drop":
        dropped = y.index[~result.kept]
        notes.append(
            f"Outliers left out of training (over {LIMIT} robust deviations from a pilot fit): "
            + (f"{rows(dropped)}." if len(dropped) else "none.")
        )
    if not is_classifier(result.estimator) and (
        zeros := np.sum(~usable(y, result.estimator.loss_))
    ):
        notes.append(f"Rows where {y.name} is zero ({zeros}) are left out of the fit in logs.")
    return tuple(notes)


def _validated(result: Fit, split: Split, folds: list[_Fold]) -> Fit:
    y, estimator, notes = result.problem.y, result.estimator, result.notes
    table = pd.concat([fold.table.assign(fold=k) for k, fold in enumerate(folds)]).sort_index()
    held = table.index.to_numpy()
    table = table.assign(measured=y.to_numpy()[held], site=split.units[held])
    counts = Counter(name for fold in folds for name in fold.inputs)
    validation = Validation(
        scheme=split.scheme,
        folds=len(folds),
        rows=len(table),
        sites=table["site"].nunique(),
        recurrence=dict(counts.most_common()),
        table=table,
    )
    table.index = y.index[held]
    if is_classifier(estimator):
        return replace(result, validation=validation)

    if not usable(table["measured"], estimator.loss_).any():
        return replace(result, notes=(*notes, "Every held-out value is zero, so none is scored."))
    means = [mean_of(y.to_numpy()[a], split.units[a], estimator.loss_) for a, _ in split.folds]
    table["baseline"] = np.array(means)[table["fold"]]
    failed = ~np.isfinite(table["predicted"].to_numpy())
    if failed.any():
        table["predicted"] = np.where(failed, table["baseline"], table["predicted"])
        notes += (
            f"Held-out rows that their fold could not predict ({failed.sum()}: a new category, "
            "or no finite value) are scored with the mean.",
        )
    return replace(result, validation=score(validation, estimator.loss_), notes=notes)
