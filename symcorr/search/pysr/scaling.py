"""The rows as PySR sees them, and the way back to the table's own columns and units."""

from dataclasses import dataclass

import numpy as np

from symcorr.expression.tree import Constant, Lookup, Node, Variable, call, evaluate, substitute
from symcorr.search.sample import Sample
from symcorr.search.symbolic.physics import Physics


@dataclass(frozen=True)
class Scaled:
    """A sample with all its numbers near one, where PySR's constants start.

    They are rounded to single precision, so a change of units gives PySR the very same numbers.

    Attributes
    ----------
    meanings
        The formula that each of ``x0``, ``x1``, … stands for.
    centre, unit, logged
        ``y`` is the target, or its logarithm, less the centre and over the unit.
    huber
        Huber's threshold on the scale of ``y``; infinite under the other losses.
    """

    X: np.ndarray
    y: np.ndarray
    meanings: dict[str, Node]
    centre: float
    unit: float
    logged: bool
    huber: float

    def restored(self, formula: Node) -> Node:
        """A formula for ``y`` in ``x0``, ``x1``, … as one for the target in the table's columns."""
        formula = Constant(self.unit) * substitute(formula, self.meanings)
        formula = formula + Constant(self.centre) if self.centre else formula
        return call("exp", formula) if self.logged else formula


def scale(sample: Sample, physics: Physics) -> Scaled:
    """Scale each column, keeping its zero where that has a meaning."""
    response, logged = sample.response, sample.loss == "log"
    centre = 0.0 if physics.non_negative and not logged else float(np.mean(response))
    # A logarithm keeps its scale, at which a power's exponent is itself.
    unit = 1.0 if logged else float(np.mean(np.abs(response - centre))) or 1.0
    y = (response - centre) / unit
    inputs = [
        _category(name, sample, y) if name in sample.levels else _number(name, sample, physics)
        for name in sample.columns
    ]
    X = np.column_stack([evaluate(each, sample.columns) for each in inputs])
    meanings = {f"x{place}": each for place, each in enumerate(inputs)}
    huber = float(np.float32(sample.huber / unit))
    return Scaled(X.astype(np.float32), y.astype(np.float32), meanings, centre, unit, logged, huber)


def _number(name: str, sample: Sample, physics: Physics) -> Node:
    """An amount over its usual value, so that powers stay powers; anything else standardised."""
    x, column = Variable(name), sample.columns[name]
    if name not in physics.arbitrary and physics.domain[name][0] >= 0 and column.max() > 0:
        return Constant(1 / float(np.median(column[column > 0]))) * x
    spread = float(np.std(column)) or 1.0
    return Constant(1 / spread) * x + Constant(-float(np.mean(column)) / spread)


def _category(name: str, sample: Sample, y: np.ndarray) -> Node:
    """Each level's mean of ``y``. In a formula these become constants, and are fitted again."""
    column, levels = sample.columns[name], sample.levels[name]
    rows = (y[column == level] for level in levels)
    return Lookup(name, levels, tuple(float(np.mean(own if len(own) else y)) for own in rows))
