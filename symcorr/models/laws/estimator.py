"""The scikit-learn estimator that fits the constants of a known form."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d

from symcorr.errors import DataError, unknown
from symcorr.expression.tree import Constant, Lookup, Node, columns_of, evaluate, map_leaves
from symcorr.models.estimator import TableEstimator
from symcorr.models.laws.statement import Request, Statement
from symcorr.models.loss import check_loss, may_log, to_scale, usable
from symcorr.search.calibration.groupwise import GroupFits, fit_groups, refit
from symcorr.search.calibration.single import Calibration, calibrate, thinned
from symcorr.search.sample import Sample, kernel
from symcorr.table.columns import describe
from symcorr.table.frames import as_labels, rows


class LawRegressor(RegressorMixin, TableEstimator):
    """Fit a law's constants with a genetic algorithm, polished by least squares.

    `fit_law` is this estimator with validation, intervals and exports around it.

    Parameters
    ----------
    law
        A catalogue name, formula text or a SymPy expression. The columns of an array are ``x0``,
        ``x1``, ... By default, a plane through all the inputs.
    columns, fixed, bounds, start, by
        As for `fit_law`.
    loss
        ``"squared"``, ``"log"``, ``"huber"``, or ``"auto"`` for the likelier of the first two.
    random_state
        The seed.
    n_jobs
        How many processes share the groups of ``by``.

    Attributes
    ----------
    formula_
        The fitted expression tree.
    loss_
        The loss that was used.
    """

    def __init__(
        self,
        law: Any = None,
        *,
        columns: Mapping[str, str] | None = None,
        fixed: Mapping[str, float] | None = None,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
        start: Mapping[str, float] | None = None,
        by: str | None = None,
        loss: str = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.law = law
        self.columns = columns
        self.fixed = fixed
        self.bounds = bounds
        self.start = start
        self.by = by
        self.loss = loss
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def in_process(self) -> bool:
        """With ``by``, the workers take groups, and not folds."""
        return self.by is not None

    def prepare(self) -> None:
        """Compile the kernel, or load it."""
        kernel()

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Find the constants. ``groups`` gives each row's site."""
        table = self._learn_columns(X)
        if y is None:
            raise ValueError("LawRegressor requires y to be passed, but the target y is None.")
        target = column_or_1d(check_array(y, ensure_2d=False, dtype=float), warn=True)
        check_consistent_length(table, target)
        named = pd.Series(target, table.index, name=getattr(y, "name", None))
        check_loss(self.loss, named)
        statement = self._statement(table, named)
        if self.by is not None:
            if self.by not in table:
                raise unknown("column", self.by, table.columns)
            codes, levels = pd.factorize(as_labels(table[self.by]), sort=True)
            groups = codes
        inputs = table[columns_of(statement.form.formula)]
        sample = Sample.of(inputs, target, groups, "huber" if self.loss == "huber" else "squared")
        self.result_ = self._under_best_loss(statement, sample)
        self.loss_ = self.result_.sample.loss
        if isinstance(self.result_, GroupFits):
            self.levels_ = np.asarray(levels)[np.unique(codes[usable(target, self.loss_)])]
            self.formula_ = self.formula_for(self.result_.determined)
        elif self.result_.cost == np.inf:
            raise _never_defined(self.result_, inputs[usable(target, self.loss_)])
        else:
            self.formula_, self.interrupted_ = self.result_.form.formula, self.result_.interrupted
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The law's value in each row; NaN in a group that was not fitted."""
        table = self._read(X)
        if self.by is not None and not self.columns_[self.by].levels:
            table[self.by] = as_labels(table[self.by])
        return evaluate(self.formula_, table) + np.zeros(len(table))

    def formula_for(self, groups: np.ndarray) -> Node:
        """After a fit with ``by``, the formula with the constants of the groups in a mask."""
        assert isinstance(self.result_, GroupFits) and self.by is not None
        levels, values = tuple(self.levels_[groups]), self.result_.values[groups].T.tolist()
        lookups: dict[str, Node] = {
            name: Lookup(self.by, levels, tuple(column), name)
            for name, column in zip(self.result_.form.free().names, values, strict=True)
        }
        return map_leaves(
            self.result_.form.formula,
            lambda leaf: lookups.get(leaf.name, leaf) if isinstance(leaf, Constant) else leaf,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self.law is not None
        return tags

    def _statement(self, table: pd.DataFrame, y: pd.Series) -> Statement:
        if isinstance(self.law, Statement):
            return self.law
        target = y.name if isinstance(y.name, str) and y.name not in table else ""
        inputs = describe(table.assign(**{target: y.to_numpy()}))
        outcome = inputs.pop(target)
        inputs.pop(self.by or "", None)
        law, chosen = self.law, self.columns
        if law is None:
            numeric = [name for name, column in inputs.items() if not column.levels]
            chosen = {f"x{k}": name for k, name in enumerate(numeric)}
            law = " + ".join(["a", *(f"b{k} * x{k}" for k in range(len(chosen)))])
        request = Request(law, chosen, self.fixed, self.bounds, self.start)
        return request.state(table, inputs, outcome)

    def _under_best_loss(self, statement: Statement, plain: Sample) -> Calibration | GroupFits:
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        if self.loss == "log" or (self.loss == "auto" and may_log(plain.target)):
            positive = plain.subset(usable(plain.target, "log"))
            logged = self._solve(statement, replace(positive, loss="log"), seed)
            if self.loss == "log" or _likelier_in_logs(logged):
                return logged
        return self._solve(statement, plain, seed)

    def _solve(self, statement: Statement, sample: Sample, seed: int) -> Calibration | GroupFits:
        if self.by is None:
            return calibrate(statement.form, sample, seed, statement.conventional)
        if statement.form.held.all():
            raise DataError(
                "by= needs a constant to fit for each group, and the law has none left."
            )
        pooled = calibrate(statement.form, thinned(sample, seed), seed, statement.conventional)
        if pooled.interrupted:
            raise KeyboardInterrupt
        fits = fit_groups(pooled.form, sample, seed, self.n_jobs)
        usual = np.isin(pooled.form.names, statement.conventional) & ~fits.form.held
        if fits.determined.all() or not usual.any():
            return fits
        plainer = pooled.form.holding(usual, statement.form.values)
        again = fit_groups(plainer, sample, seed, self.n_jobs)
        return again if again.determined.sum() > fits.determined.sum() else fits


def _likelier_in_logs(logged: Calibration | GroupFits) -> bool:
    """Whether the rows are likelier under this fit than under the nearest in plain units."""
    plain = replace(logged.sample, loss="squared")
    if isinstance(logged, GroupFits):
        fitted = np.isfinite(logged.costs)
        if fitted.mean() < 0.9:
            return False
        in_logs, in_units = logged.costs[fitted].sum(), refit(logged, plain).costs[fitted].sum()
    elif logged.interrupted:
        return True
    else:
        free = logged.form.free()
        in_logs, (in_units,) = logged.cost, free.descend(plain, free.values[None], 200)[1]
    # The geometric mean makes the two sums of squares comparable, as in Box and Cox's method.
    return bool(in_logs * np.exp(2 * logged.sample.response.mean()) < in_units)


def _never_defined(failed: Calibration, inputs: pd.DataFrame) -> DataError:
    loss = failed.sample.loss
    values = evaluate(failed.form.formula, inputs) + np.zeros(len(inputs))
    bad = ~np.isfinite(to_scale(values, loss))
    return DataError(
        f"No constants were found at which the formula is finite{' and positive' * (loss == 'log')}"
        f" in every row; see {rows(inputs.index[bad])}. Look for a division by zero or a "
        "logarithm, root or power of a negative number, or give start= values."
    )
