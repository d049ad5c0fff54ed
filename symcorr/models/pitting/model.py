"""Will it pit? A validated yes-or-no model from a table of tests."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from symcorr.errors import DataError
from symcorr.models.descriptors import broken_ratios
from symcorr.models.fitting import fit
from symcorr.models.forest.arrays import Forest
from symcorr.models.model import Model, Plots
from symcorr.models.options import Data, Options
from symcorr.models.pitting import plots as pitting_plots
from symcorr.models.pitting import summary as pitting_summary
from symcorr.models.pitting.estimator import EVEN_ODDS, PittingClassifier, as_share
from symcorr.models.pitting.labels import pitting_label, tells_of_pits, two_labels, verdict_among
from symcorr.models.pitting.validation import PittingValidation, score, threshold_for
from symcorr.models.stored import UnsavedTable
from symcorr.table.columns import describe
from symcorr.table.origin import source_of
from symcorr.table.problem import Problem
from symcorr.table.reading import as_frame

Label = bool | int | float | str

_FEWEST_SITES = 3
_FEW_CASES = 10


@dataclass(kw_only=True, eq=False, repr=False)
class PittingModel(Model):
    """What `fit_pitting` returns.

    Attributes
    ----------
    classes
        The user's two labels: first the one for no pitting, then the one for pitting.
    threshold
        `predict` says "pits" from this probability up.
    recall
        The share of pitting cases that the threshold was set to catch, if it was set so.
    importance
        Each candidate feature's share of the out-of-bag importance, largest first.
    twins
        For each feature dropped for its correlation, the one kept in its place.
    forest
        The trees, as plain arrays. They give the probability of pitting.
    tests
        The training rows, for the map. They are not saved, and are None in a loaded model.
    """

    validation: PittingValidation | None = None
    classes: tuple[Label, Label]
    threshold: float
    recall: float | None
    importance: dict[str, float]
    twins: dict[str, str]
    forest: Forest
    tests: UnsavedTable = None

    kind: ClassVar[str] = "pitting"
    plots: ClassVar[Plots] = {
        "map": pitting_plots.pitting_map,
        "roc": pitting_plots.roc,
        "importance": pitting_plots.importance,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        as_share("threshold", self.threshold)
        self.forest.check_reads([self.offered[name] for name in self.used])
        if any(tree.value.min() < 0 or tree.value.max() > 1 for tree in self.forest.trees):
            raise ValueError("the forest holds probabilities outside 0–1")

    def predict(self, data: pd.DataFrame) -> np.ndarray:
        """The user's own label for each row. Columns are matched by name.

        A value outside the model's domain gives an `~symcorr.ExtrapolationWarning`.
        """
        return np.array(self.classes)[(self._checked(data) >= self.threshold).astype(int)]

    def predict_proba(self, data: pd.DataFrame) -> np.ndarray:
        """For each row, the probabilities of no pitting and of pitting: column 1 is "pits"."""
        pits = self._checked(data)
        return np.column_stack([1 - pits, pits])

    @property
    def verdict(self) -> str:
        return pitting_summary.verdict(self)

    def description(self) -> list[str]:
        return pitting_summary.description(self)

    def facts(self) -> dict[str, list[str]]:
        facts = super().facts()
        return {"Valid for": facts.pop("Valid for")} | pitting_summary.facts(self) | facts

    def to_dict(self) -> dict[str, Any]:
        own = {"pits": self.classes[1], "threshold": self.threshold, "importance": self.importance}
        return super().to_dict() | own

    def _compute(self, features: pd.DataFrame) -> np.ndarray:
        return self.forest.predict(features)


def fit_pitting(
    data: Data,
    target: str | None = None,
    *,
    pits: Label | None = None,
    recall: float | None = None,
    threshold: float | None = None,
    select: bool = True,
    **keywords: Any,
) -> PittingModel:
    """Learn from a table of tests whether a steel pits, by the method of Qu et al. (2021).

    Descriptors are added, features are selected and a random forest is grown. The selection and
    the forest are repeated in every fold, with whole sites held out.

    Parameters
    ----------
    data : DataFrame or path
    target : str, optional
        A column of two labels, such as 0/1, yes/no or pitted/not, in any letter case. By default,
        the one named like "pitting", or whose labels say so.
    pits : label, optional
        The label that means "pits". It is asked for only if the labels leave that in doubt.
    recall : float, optional
        The share of pitting cases that must be caught, such as 0.9. It sets the threshold, from
        the held-out probabilities.
    threshold : float, optional
        The probability from which a row is said to pit: 0.5, unless this or ``recall`` is given.
    select : bool, default True
        Whether to drop weak and correlated features.
    **keywords
        Those of every ``fit_*`` function; see `~symcorr.models.options.Options`. Here
        ``descriptors`` is True by default.

    Returns
    -------
    PittingModel
    """
    options = Options.of({"descriptors": True} | keywords)
    _check(options, recall, threshold)
    recall = None if recall is None else as_share("recall", recall)
    threshold = None if threshold is None else as_share("threshold", threshold)
    problem, classes = _coded(_understand(data, target, options), pits)
    problem, options = _for_rare_class(problem, options, classes)
    result = fit(problem, PittingClassifier(descriptors=False, select=select), options)

    chosen = EVEN_ODDS if threshold is None else threshold
    validation = None
    if result.validation:
        rule = (lambda _: chosen) if recall is None else partial(threshold_for, recall=recall)
        validation = score(result.validation, rule)
        chosen = rule(validation.table)
    elif recall is not None:
        raise KeyboardInterrupt  # The folds were cut short, so no threshold can be set.

    arguments = {
        "pits": None if pits is None else classes[1],
        "recall": recall,
        "threshold": threshold,
    }
    result = replace(result, validation=validation)
    switches = {"select": select, "descriptors": options.descriptors}
    arguments |= {name: False for name, on in switches.items() if not on}
    return PittingModel(
        **result.fields("fit_pitting", **arguments),
        classes=classes,
        threshold=chosen,
        recall=recall,
        importance=result.estimator.importances_.to_dict(),
        twins=result.estimator.twins_,
        forest=result.estimator.forest_,
        tests=problem.X.assign(**{problem.target.name: np.array(classes)[problem.y]}),
    )


def _check(options: Options, recall: float | None, threshold: float | None) -> None:
    if (options.loss, options.outliers) != (Options.loss, Options.outliers):
        raise DataError("loss and outliers are for measured numbers, not for pitting. Omit them.")
    if recall is not None and threshold is not None:
        raise DataError("Give recall or threshold, not both: recall sets the threshold.")
    if recall is not None and options.cv is None:
        raise DataError("recall sets the threshold from held-out rows, so it needs cv=2 or more.")


def _understand(data: Data, target: str | None, options: Options) -> Problem:
    if isinstance(data, Problem):
        return options.understand(data, target)
    frame = as_frame(data)
    columns = describe(frame)
    target = verdict_among(columns) if target is None else target
    reasons = {}
    labelled = target in columns and (columns[target].levels or frame[target].nunique() == 2)
    if options.inputs is None and labelled:
        named = (target, str(options.groups))
        results = (name for name in columns if name not in named and tells_of_pits(columns[name]))
        reasons = {name: f"{name!r}: would give {target!r} away" for name in results}
    if options.inputs is None and options.descriptors:
        reasons |= {n: f"the table's own {n!r}, which lacks values" for n in broken_ratios(frame)}
    problem = options.understand(frame.drop(columns=list(reasons)), target)
    notes = [f"Left out {reason}." for reason in reasons.values()]
    return replace(problem, source=source_of(frame), notes=(*problem.notes, *notes))


def _coded(problem: Problem, pits: Label | None) -> tuple[Problem, tuple[Label, Label]]:
    """The problem with 1 for "pits" and 0 for not, and the labels that these stand for."""
    found, codes = two_labels(problem.y)
    labels = [int(x) if isinstance(x, float) and x.is_integer() else x for x in found.tolist()]
    pitted = labels.index(pitting_label(labels, pits, problem.target.name))
    y = pd.Series((codes == pitted).astype(int), index=problem.y.index, name=problem.y.name)
    note = f"{labels[pitted]!r} means that it pitted: {y.sum():,} of {len(y):,} rows."
    coded = replace(problem, y=y, notes=(note, *problem.notes))
    return coded, (labels[1 - pitted], labels[pitted])


def _for_rare_class(
    problem: Problem, options: Options, classes: tuple[Label, Label]
) -> tuple[Problem, Options]:
    """Refuse to validate on too few cases, and use no more folds than can each hold one."""
    sites = pd.Series(problem.sites).groupby(problem.y.to_numpy()).nunique()
    rarer, count = classes[sites.argmin()], int(sites.min())
    unit = "row" if len(set(problem.sites)) == len(problem.y) else "site"
    found = f"{rarer!r} occurs in only {count} {unit}{'s' * (count > 1)}"
    if options.cv is None or count >= max(_FEW_CASES, options.cv):
        return problem, options
    if count < _FEWEST_SITES:
        raise DataError(
            f"{found}, and validation needs {_FEWEST_SITES}. Add such tests, or pass cv=None for "
            "a model with no stated error."
        )
    folds = min(options.cv, count)
    note = f"{found}, so the held-out scores ({folds} folds) are rough."
    return replace(problem, notes=(*problem.notes, note)), replace(options, cv=folds)
