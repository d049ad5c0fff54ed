"""The scikit-learn estimator that searches for a formula."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import _check_y

from symcorr.errors import DataError, unknown
from symcorr.expression.tree import Node, columns_of, evaluate
from symcorr.models.discovery.guesses import over_columns, read_guesses, with_levels
from symcorr.models.discovery.knowledge import Names, Wishes, proved
from symcorr.models.estimator import TableEstimator
from symcorr.models.laws.matching import matching_laws
from symcorr.models.loss import check_loss, may_log, usable
from symcorr.progress import Progress
from symcorr.search.interrupts import deferred_interrupt
from symcorr.search.pysr.engine import Engine
from symcorr.search.sample import Sample, kernel
from symcorr.search.symbolic import discovery
from symcorr.search.symbolic.physics import Physics
from symcorr.search.symbolic.pool import Pool
from symcorr.search.symbolic.seeds import loosened, scaled
from symcorr.search.symbolic.selection import conclude
from symcorr.table.columns import Column, describe
from symcorr.table.frames import rows

#: The form is searched for on at most about this many rows; its constants are fitted to all.
SEARCH_ROWS = 4000


class SymbolicRegressor(RegressorMixin, TableEstimator):
    """Search for the formula that describes a table most briefly, errors included.

    `fit_expression` is this estimator with validation, intervals and exports around it. Quantities
    are recognised by the headers of ``X`` and the name of ``y``.

    Parameters
    ----------
    engine, require, increasing, decreasing, domain, physics, guesses, catalogue, effort
        As for `fit_expression`.
    pysr_options
        As for `fit_expression`.
    loss
        ``"squared"``, ``"log"``, ``"huber"``, or ``"auto"`` for the likelier of the first two.
    columns
        What the columns are, the target last, where that is known already.
    random_state
        The seed.
    progress
        Whether to show a bar while Julia starts; ``"auto"`` for a terminal or notebook only.

    Attributes
    ----------
    formula_
        The chosen expression tree.
    front_
        That and the other good formulas, best first.
    loss_
        The loss that was used.
    inputs_
        The columns that the formula reads.
    """

    def __init__(
        self,
        *,
        engine: str = "gp",
        require: Names = (),
        increasing: Names = (),
        decreasing: Names = (),
        domain: Mapping[str, tuple[float | None, float | None]] | None = None,
        physics: bool = True,
        guesses: Any = (),
        catalogue: bool = True,
        effort: str = "normal",
        pysr_options: Mapping[str, Any] | None = None,
        loss: str = "auto",
        columns: Sequence[Column] | None = None,
        random_state: int | None = 0,
        progress: Progress = "auto",
    ) -> None:
        self.engine = engine
        self.require = require
        self.increasing = increasing
        self.decreasing = decreasing
        self.domain = domain
        self.physics = physics
        self.guesses = guesses
        self.catalogue = catalogue
        self.effort = effort
        self.pysr_options = pysr_options
        self.loss = loss
        self.columns = columns
        self.random_state = random_state
        self.progress = progress

    @property
    def in_process(self) -> bool:
        """Whether folds must run here, to share the one process that has started Julia."""
        return self.engine == "pysr"

    def check(self) -> None:
        """Refuse an engine, or options for it, that cannot be used."""
        if self.engine not in ("gp", "pysr"):
            raise unknown("engine", self.engine, ("gp", "pysr"))
        if self.effort not in discovery.EFFORTS:
            raise unknown("effort", self.effort, discovery.EFFORTS)
        if self.engine == "pysr":
            self._pysr().check()
        elif self.pysr_options:
            raise DataError('pysr_options is for engine="pysr" (--engine pysr). Add that too.')

    def prepare(self) -> None:
        """Check the options, and compile the kernel or load it."""
        self.check()
        kernel()

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search. ``groups`` gives each row's site. Ctrl-C keeps the best formula so far."""
        self.prepare()
        table, target = self._training_rows(X, y)
        inputs, outcome = self._described(table, target)
        wishes = Wishes(self.require, self.increasing, self.decreasing, self.domain, self.physics)
        rules = wishes.rules(inputs, outcome)
        sample = Sample.of(table, target, groups, "huber" if self.loss == "huber" else "squared")
        if rules.clock:
            _require_started(table[rules.clock])
            # Every law is zero there, so these rows say nothing of which is right.
            sample = sample.subset(sample.columns[rules.clock] > 0)
        given = [over_columns(guess, inputs) for guess in read_guesses(self.guesses)]
        given = [loosened(with_levels(guess, sample.levels)) for guess in given]
        if self.catalogue:
            given += [scaled(f) for law in matching_laws(inputs, outcome) for f in law.seeds()]
        pool = self._search(sample, rules, given, outcome)
        self.loss_, self.rules_, self.searched_ = pool.sample.loss, pool.physics, pool.sample
        fitted = sample.subset(usable(sample.target, self.loss_))
        self.sample_ = replace(fitted, loss=self.loss_, huber=pool.sample.huber)
        self.front_ = conclude(pool, self.sample_)
        if not self.front_:
            raise _no_formula(self.rules_)
        self.formula_ = self.front_[0]
        self.inputs_ = [name for name in table if name in columns_of(self.formula_)]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The formula's value in each row; NaN for a level that no training row had."""
        table = self._read(X)
        return evaluate(self.formula_, table) + np.zeros(len(table))

    def _search(self, sample: Sample, rules: Physics, given: list[Node], outcome: Column) -> Pool:
        rng, pool = np.random.default_rng(self.random_state), None
        self.interrupted_ = False
        try:
            with deferred_interrupt():
                pool = self._seeded(_thinned(sample, rng), rules, given, outcome)
                if self.engine == "pysr":
                    # The seeds have settled the loss. The formulas are to be PySR's.
                    pool = Pool(pool.sample, pool.physics, given)
            self._explore(pool, int(rng.integers(2**31)))
            if self._may_log(sample, outcome) and sample.target.min() > 0 and self.engine == "gp":
                pool = discovery.reconsidered(pool, rules)
        except KeyboardInterrupt:
            if pool is None or not pool.candidates or pool.best.broken:
                raise
            self.interrupted_ = True
        return pool

    def _explore(self, pool: Pool, seed: int) -> None:
        if self.engine == "pysr":
            self._pysr().explore(pool, seed)
        else:
            discovery.explore(pool, discovery.EFFORTS[self.effort], seed)

    def _pysr(self) -> Engine:
        return Engine(self.pysr_options or {}, self.effort, self.progress)

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[pd.DataFrame, pd.Series]:
        table = self._learn_columns(X)
        if y is None:
            raise ValueError("SymbolicRegressor requires y to be passed, but the target y is None.")
        check_consistent_length(table, values := _check_y(y, y_numeric=True).astype(float))
        if len(table) < 3:
            raise DataError(f"A formula needs 3 rows or more; got n_samples = {len(table)}.")
        name = getattr(y, "name", None)
        name = name if isinstance(name, str) and name not in table else ""
        target = pd.Series(values, table.index, name=name or None)
        check_loss(self.loss, target)
        return table, target

    def _described(self, table: pd.DataFrame, y: pd.Series) -> tuple[dict[str, Column], Column]:
        """The inputs and the target, with the ranges of these rows alone."""
        if self.columns is not None:
            *inputs, outcome = self.columns
        elif y.name:
            *inputs, outcome = describe(table.assign(**{str(y.name): y})).values()
        else:
            inputs, outcome = list(self.columns_.values()), Column("")
        return {column.name: column.over(table[column.name]) for column in inputs}, outcome.over(y)

    def _may_log(self, sample: Sample, outcome: Column) -> bool:
        return self.loss == "auto" and may_log(sample.target) and not outcome.arbitrary_zero

    def _seeded(self, sample: Sample, rules: Physics, given: list[Node], outcome: Column) -> Pool:
        """A seeded pool under the loss that was asked for, or under the likelier one."""
        if self.loss == "huber":
            return discovery.robust_pool(sample, rules, given)
        if self.loss != "log" and not self._may_log(sample, outcome):
            return discovery.seeded_pool(sample, rules, given)
        positive = sample.subset(usable(sample.target, "log"))
        logged = discovery.seeded_pool(replace(positive, loss="log"), rules, given)
        if self.loss == "log":
            return logged
        plain = discovery.seeded_pool(positive, rules, given)
        if discovery.likelier_in_logs(logged, plain):
            return logged
        return (
            plain if len(positive) == len(sample) else discovery.seeded_pool(sample, rules, given)
        )


def _thinned(sample: Sample, rng: np.random.Generator) -> Sample:
    """At most `SEARCH_ROWS` rows at random, and a few of every level of each category."""
    if len(sample) <= SEARCH_ROWS:
        return sample
    order = rng.permutation(len(sample))
    chosen = [order[:SEARCH_ROWS]]
    for name in sample.levels:
        chosen.append(pd.Series(order).groupby(sample.columns[name][order]).head(10).to_numpy())
    return sample.subset(np.unique(np.concatenate(chosen)))


def _require_started(time: pd.Series) -> None:
    if len(early := time.index[time < 0]):
        raise DataError(
            f"Column {time.name!r} is an elapsed time, but is negative in {rows(early)}. "
            "Correct those cells, or use physics=False (--no-physics)."
        )


def _no_formula(rules: Physics) -> DataError:
    demands = [*proved(rules), *(f"depends on {name}" for name in rules.required)]
    return DataError(
        f"No formula fits these rows under the rules: {'; '.join(demands)}. Ask for less with "
        "require=, increasing= and decreasing=, or lift the default rules with physics=False."
    )
