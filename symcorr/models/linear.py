"""The plainest models, which any other must beat: the mean, and a straight-line fit."""

from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression

from symcorr.expression.tree import Constant, Lookup, Node, Variable, call, evaluate
from symcorr.models.equation import Equation
from symcorr.models.fitting import fit
from symcorr.models.intervals import site_weights
from symcorr.models.loss import choose_loss, may_log, to_scale, usable
from symcorr.models.options import Options
from symcorr.models.validation import mean_of
from symcorr.table.problem import Problem


class _FormulaRegressor(RegressorMixin, BaseEstimator):
    formula_: Node

    def __init__(self, loss: str = "auto", time: str | None = None, random_state: Any = 0) -> None:
        self.loss = loss
        self.time = time
        self.random_state = random_state

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return evaluate(self.formula_, X) + np.zeros(len(X))


class _Mean(_FormulaRegressor):
    def fit(self, X: pd.DataFrame, y: pd.Series, groups: np.ndarray) -> Self:
        self.loss_ = choose_loss(self.loss, X, y)
        self.formula_ = Constant(mean_of(y.to_numpy(), groups, self.loss_))
        return self


class _Linear(_FormulaRegressor):
    """Least squares with sites weighing equally. In logs, ``time`` enters as a power."""

    def fit(self, X: pd.DataFrame, y: pd.Series, groups: np.ndarray) -> Self:
        logged = self.loss == "log" or (self.loss == "auto" and may_log(y))
        self.loss_ = "log" if logged else "squared"
        rows = usable(y, self.loss_)
        power = self.time if logged else None
        blocks = [_block(values[rows], name == power) for name, values in X.items()]
        matrix = np.hstack(blocks)
        scale = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), np.inf)
        line = LinearRegression().fit(
            matrix / scale, to_scale(y[rows], self.loss_), site_weights(groups[rows])
        )
        ends = np.cumsum([block.shape[1] for block in blocks])[:-1]
        weights = dict(zip(X, np.split(line.coef_ / scale, ends), strict=True))
        terms = [_term(X[name], each) for name, each in weights.items() if name != power]
        self.formula_ = reduce(Node.__add__, [Constant(float(line.intercept_)), *terms])
        if logged:
            self.formula_ = call("exp", self.formula_)
        if power:
            self.formula_ *= Variable(power) ** Constant(float(weights[power][0]))
        return self


def fit_mean(problem: Problem, options: Options) -> Equation:
    """The mean over sites, geometric where errors are ratios."""
    return _equation(problem, _Mean(), options, "mean")


def fit_linear(problem: Problem, options: Options) -> Equation:
    """Every input in one straight line: for the log of the target, if it has one."""
    time = problem.time if problem.time and problem.inputs[problem.time].low > 0 else None
    return _equation(problem, _Linear(time=time), options, "log-linear")


def _equation(problem: Problem, estimator: Any, options: Options, name: str) -> Equation:
    result = fit(problem, estimator, options)
    return Equation(**result.fields("compare", models=[name]), formula=result.estimator.formula_)


def _block(values: pd.Series, logged: bool) -> np.ndarray:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pd.get_dummies(values).to_numpy(float)
    return (np.log(values) if logged else values).to_numpy()[:, None]


def _term(values: pd.Series, weights: np.ndarray) -> Node:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Lookup(str(values.name), tuple(values.cat.categories), tuple(weights.tolist()))
    return Constant(float(weights[0])) * Variable(str(values.name))
