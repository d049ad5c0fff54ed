"""Will it pit? A validated yes-or-no model from a table of tests."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from symcorr.errors import DataError, as_share
from symcorr.models.fitting import fit
from symcorr.models.forest.arrays import Forest
from symcorr.models.model import Model, Plots
from symcorr.models.options import Data, Options
from symcorr.models.pitting import summary
from symcorr.models.pitting.estimator import EVEN_ODDS, PittingClassifier
from symcorr.models.pitting.labels import Label
from symcorr.models.pitting.map import pitting_map
from symcorr.models.pitting.plots import importance_bars, roc_curve
from symcorr.models.pitting.problem import allow_for_rare_class, understand_tests, with_coded_labels
from symcorr.models.pitting.validation import PittingValidation, score, threshold_for
from symcorr.models.stored import UnsavedTable
from symcorr.models.validation import Validation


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
    plots: ClassVar[Plots] = {"map": pitting_map, "roc": roc_curve, "importance": importance_bars}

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
    def selection(self) -> pd.DataFrame:
        """Each feature's ``importance``, and its ``outcome``: Kept, Redundant or Too weak."""
        outcomes = dict.fromkeys(self.twins, "Redundant")
        outcomes |= dict.fromkeys(map(str, self.forest.features), "Kept")
        table = pd.DataFrame({"importance": self.importance})
        return table.assign(outcome=[outcomes.get(name, "Too weak") for name in table.index])

    @property
    def verdict(self) -> str:
        return summary.verdict(self)

    def description(self) -> list[str]:
        return summary.description(self)

    def facts(self) -> dict[str, list[str]]:
        return summary.facts(self)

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
    problem, classes = with_coded_labels(understand_tests(data, target, options), pits)
    problem, options = allow_for_rare_class(problem, options, classes)
    result = fit(problem, PittingClassifier(descriptors=False, select=select), options)
    chosen, validation = _threshold_and_scores(result.validation, recall, threshold)
    arguments = {
        "pits": None if pits is None else classes[1],
        "recall": recall,
        "threshold": threshold,
        "select": None if select else False,
        "descriptors": None if options.descriptors else False,
    }
    return PittingModel(
        **replace(result, validation=validation).fields("fit_pitting", **arguments),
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


def _threshold_and_scores(
    held_out: Validation | None, recall: float | None, threshold: float | None
) -> tuple[float, PittingValidation | None]:
    if recall is None:
        fixed = EVEN_ODDS if threshold is None else threshold
        return fixed, score(held_out, lambda _: fixed) if held_out else None
    if held_out is None:
        raise KeyboardInterrupt  # The folds were cut short, so no threshold can be set.
    rule = partial(threshold_for, recall=recall)
    return rule(held_out.table), score(held_out, rule)
