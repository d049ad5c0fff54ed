"""The catalogue laws that suit a table."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from symcorr.corrosion.laws import LAWS, Law
from symcorr.errors import DataError
from symcorr.expression.tree import Constant, Node, columns_of, evaluate, walk, with_numbers
from symcorr.models.laws.binding import RATES, Binding, for_target
from symcorr.models.laws.conversions import in_target_unit
from symcorr.table.columns import Column


class KnownLaw(NamedTuple):
    """A name that `~symcorr.fit_law` takes, and that law's formula over a table's columns."""

    name: str
    formula: Node

    def seeds(self) -> list[Node]:
        """Starts for a search: the form; and a published law as it stands, for few sites' data."""
        values = {
            leaf.name: leaf.value for leaf in walk(self.formula) if isinstance(leaf, Constant)
        }
        return [self.formula, *[with_numbers(self.formula, values)] * LAWS[self.name].published]


def matching_laws(inputs: Mapping[str, Column], target: Column) -> list[KnownLaw]:
    """The laws whose inputs the table has, and whose result is of the target's kind.

    Each takes and gives the table's own units. Its constants are at their starting values, and
    those that are conventions are plain numbers. Of one law's versions for several metals, the
    one nearest the target in size is given.
    """
    versions: dict[str, list[KnownLaw]] = {}
    for law in LAWS.values():
        if law.constants and _suits(law, target) and (known := _bound(law, inputs, target)):
            versions.setdefault(law.formula, []).append(known)
    middles = {name: (column.low + column.high) / 2 for name, column in inputs.items()}
    return [
        min(found, key=lambda known: _misfit(known.formula, middles, target))
        for found in versions.values()
    ]


def _bound(law: Law, inputs: Mapping[str, Column], target: Column) -> KnownLaw | None:
    """The law over these columns, if their units are clear and they give half of its inputs."""
    ends = {name: [column.low, column.high] for name, column in inputs.items()}
    try:
        formula = Binding(for_target(law, target), inputs, ends, {}).formula
    except DataError:
        return None
    if 2 * len(columns_of(formula)) < len(columns_of(law.tree)):
        return None
    conventions = {name: law.constants[name] for name in law.conventional}
    return KnownLaw(law.name, with_numbers(in_target_unit(formula, law, target)[0], conventions))


def _misfit(formula: Node, middles: Mapping[str, float], target: Column) -> float:
    """How far the formula is from the middle of the target's range, in logs."""
    with np.errstate(all="ignore"):
        misfit = abs(np.log(2 * evaluate(formula, middles) / (target.low + target.high)))
    return float(np.nan_to_num(misfit, nan=np.inf))


def _suits(law: Law, target: Column) -> bool:
    gives = law.gives.quantity
    if law.published or gives.name == "pit_depth":
        return target.holds(gives.name)
    if target.holds(*RATES):
        return gives.name in RATES or len(law.inputs) > 1
    return gives.cumulative and target.quantity is not None and target.quantity.cumulative
