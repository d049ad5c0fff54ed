"""How the prediction responds as each input changes: effect curves, directions and derivatives.

Direction is measured here and nowhere else, by moving an input and watching the prediction. It is
never read from the sign of a contribution, which says only whether a row's value is high or low.
"""

import numpy as np
import pandas as pd

from symcorr.explanation.findings import Findings
from symcorr.explanation.subject import Subject
from symcorr.expression.calculus import derivative
from symcorr.expression.tree import evaluate

_BINS = 20
_ONE_WAY = 0.85  # the share of all movement that must go the same way
_ROUNDING = 1e-12


def effect_sizes(subject: Subject) -> Findings:
    """Each input's curve, centred on the background rows, and their mean distance from zero."""
    curves, sizes = {}, []
    for column in subject.each_column("Tracing effects"):
        name, values = subject.names[column], subject.background[:, column]
        trace = _level_effects if subject.category[column] else _accumulated_effects
        points, effects = trace(subject, column)
        at_rows = np.interp(values, points, effects)
        sizes.append(np.abs(at_rows - at_rows.mean()).mean())
        if subject.category[column]:
            points = subject.levels[name].to_numpy(object)[points.astype(int)]
        curves[name] = pd.Series(effects - at_rows.mean(), pd.Index(points, name=name))
    return Findings(
        importance=np.array(sizes),
        spread=np.zeros(len(sizes)),
        measure="mean size of the effect",
        note="Effects are accumulated local effects; a category's are means over the rows.",
        curves=curves,
    )


def movements(subject: Subject) -> pd.DataFrame:
    """The mean ``rise`` and ``fall`` of the prediction as an input climbs a quarter of its values.

    Both are shares of the predictions' mean distance from their mean. ``direction`` sums them up.
    """
    here = subject.predict(subject.background)
    scale = np.abs(here - here.mean()).mean() or 1.0
    found = pd.DataFrame({"rise": np.nan, "fall": np.nan, "direction": "category"}, subject.names)
    for column in np.flatnonzero(~subject.category).tolist():
        levels, at = np.unique(subject.background[:, column], return_inverse=True)
        stride = -(-len(levels) // 4)
        below, above = subject.moved(column, levels.take([at - stride, at + stride], mode="clip"))
        steps = np.array([here - below, above - here])
        steps[np.abs(steps) <= _ROUNDING * np.abs(here)] = 0
        rise, fall = np.maximum(steps, 0).mean() / scale, np.maximum(-steps, 0).mean() / scale
        found.iloc[column] = rise, fall, _direction(rise, fall)
    return found


def derivatives(subject: Subject) -> dict[str, pd.DataFrame]:
    """A formula's exact ``slopes`` and ``elasticities`` at each row; nothing for other models."""
    if not subject.predictor.is_formula:
        return {}
    model, columns = subject.predictor.model, subject.predictor.columns
    table = subject.decode(subject.rows)
    slopes = pd.DataFrame(np.nan, subject.index, subject.names)
    elasticities = slopes.copy()
    for name in table.columns[~subject.category]:
        slopes[name] = evaluate(derivative(model.formula, name), table) + np.zeros(len(table))
        if not (columns[name].arbitrary_zero or model.target_column.arbitrary_zero):
            elasticities[name] = slopes[name] * table[name].to_numpy() / model.compute(table)
    return {"slopes": slopes, "elasticities": elasticities}


def _direction(rise: float, fall: float) -> str:
    if rise + fall == 0:
        return "flat"
    if max(rise, fall) < _ONE_WAY * (rise + fall):
        return "mixed"
    return "+" if rise > fall else "-"


def _accumulated_effects(subject: Subject, column: int) -> tuple[np.ndarray, np.ndarray]:
    """Apley and Zhu's curve: each row crosses only its own bin, so it stays near the data."""
    values = subject.background[:, column]
    edges = np.unique(values)
    if len(edges) == 1:
        return edges, np.zeros(1)
    if len(edges) > _BINS:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, _BINS + 1), method="nearest"))
    bins = np.maximum(np.searchsorted(edges, values), 1) - 1
    low, high = subject.moved(column, edges[[bins, bins + 1]])
    return edges, np.cumsum([0, *np.bincount(bins, high - low) / np.bincount(bins)])


def _level_effects(subject: Subject, column: int) -> tuple[np.ndarray, np.ndarray]:
    """Levels have no order to accumulate along, so each is tried on every row."""
    codes = np.unique(subject.background[:, column])
    effects = subject.moved(column, codes[:, None]).mean(axis=1)
    return codes, effects - effects[0]
