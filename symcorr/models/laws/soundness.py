"""Whether a fitted law makes physical sense. The form was the user's choice, so we only report."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from symcorr.errors import listing
from symcorr.expression.calculus import derivative
from symcorr.expression.shape import Domain, is_finite, is_monotone, is_non_negative, is_zero
from symcorr.expression.tree import Lookup, Node, columns_of, evaluate, walk
from symcorr.table.columns import Column

_PROBES = 2000


def examine(fields: Mapping[str, Any], X: pd.DataFrame) -> dict[str, Any]:
    """The ``domain``, ``physics`` and ``cautions`` of a law, from its other fields and its rows.

    The domain is the range of the rows, with time down to zero if the law is sound that far.
    """
    formula, target = fields["formula"], fields["target_column"]
    domain = {name: (float(X[name].min()), float(X[name].max())) for name in fields["domain"]}
    positive = bool(target.quantity and target.quantity.never_negative and target.low >= 0)
    times = [n for n in columns_of(formula) if fields["offered"][n].holds("exposure_time")]
    for time in [name for name in times if domain[name][0] < domain[name][1]]:
        wider = domain | {time: (min(domain[time][0], 0.0), domain[time][1])}
        if is_finite(formula, wider) and (not positive or is_non_negative(formula, wider)):
            domain = wider
    findings = list(_findings(formula, domain, target, positive, times, X, fields.get("by")))
    return {
        "domain": domain,
        "physics": tuple(text for text, _ in findings),
        "cautions": tuple(f"This law {text}." for text, grave in findings if grave),
    }


def _findings(
    formula: Node,
    domain: Domain,
    target: Column,
    positive: bool,
    times: list[str],
    X: pd.DataFrame,
    by: str | None,
) -> Iterator[tuple[str, bool]]:
    """Each statement, and whether it is a reason not to use the law."""

    def where_negative(tested: Node) -> str | None:
        points = _probes(formula, domain, X)
        below = evaluate(tested, points) + np.zeros(len(points)) < 0
        groups = f" for {by} {listing(map(repr, points[by][below].unique()))}" if by else ""
        return f"inside its valid ranges{groups}" if below.any() else None

    if not is_finite(formula, domain):
        yield "may have a pole, or be undefined, inside its valid ranges", True
        return
    yield "no poles", False
    if positive and is_non_negative(formula, domain):
        yield "never negative", False
    elif positive:
        where = where_negative(formula)
        yield f"goes negative {where}" if where else "not proved non-negative", bool(where)
    if times and target.quantity and target.quantity.cumulative:
        time = times[0]
        starts = is_zero(formula, {**domain, time: (0.0, 0.0)})
        yield f"{'zero' if starts else 'not shown to be zero'} at {time} = 0", False
        if is_monotone(formula, domain, time):
            yield f"never shrinks with {time}", False
        elif where := where_negative(derivative(formula, time)):
            yield f"shrinks with {time} {where}", True
        else:
            yield f"not proved to grow with {time}", False


def _probes(formula: Node, domain: Domain, X: pd.DataFrame) -> pd.DataFrame:
    """The rows, and random points on the corners and inside the domain, in every group."""
    rng = np.random.default_rng(0)
    levels = {leaf.column: leaf.levels for leaf in walk(formula) if isinstance(leaf, Lookup)}
    count = max([_PROBES, *(8 * len(each) for each in levels.values())])
    points = {name: np.resize(np.array(each, object), count) for name, each in levels.items()}
    for name in [name for name in columns_of(formula) if name not in levels]:
        low, high = domain[name]
        points[name] = np.clip(rng.uniform(2 * low - high, 2 * high - low, count), low, high)
    return pd.concat([X[list(points)].astype(dict.fromkeys(levels, object)), pd.DataFrame(points)])
