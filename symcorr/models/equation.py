"""A formula as a model."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from symcorr.errors import DataError, listing
from symcorr.expression.printing import code, typesetting
from symcorr.expression.printing.rounding import rounded
from symcorr.expression.tree import (
    Constant,
    Lookup,
    Node,
    Variable,
    columns_of,
    constants_of,
    evaluate,
    map_leaves,
    values_of,
    walk,
)
from symcorr.models import equation_summary, plots
from symcorr.models.model import Regression
from symcorr.models.stored import Array, Formula

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, eq=False)
class Alternative:
    """Another formula for the same table.

    Attributes
    ----------
    error
        Its RMSE on the training rows, of the logs for a log fit.
    name
        The catalogue law that it is, if any.
    stderr
        As in `Equation`.
    """

    formula: Formula
    error: float
    name: str = ""
    stderr: Array | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class Equation(Regression):
    """A formula with its constants, its valid ranges and the evidence for it.

    The formula is the model: `predict`, `sympy`, `python` and `excel` compute the same numbers.

    Attributes
    ----------
    formula
        The expression tree. Constants without a name are given one.
    stderr
        The standard error of each constant, in the order of `constants`; NaN where there is none.
    freedom
        The degrees of freedom of those errors: one number, or one for each constant.
    remarks
        What to know about a constant, by its name in `constants`: held, on its bound, and so on.
    physics
        What is proved of the formula over its whole domain.
    cautions
        Reasons not to use it: a fault inside its valid ranges, or data that contradict its rules.
    alternatives
        The search's front, best first, the chosen formula included.
    references
        Catalogue laws fitted to the same table.
    citation
        The source of a published law or form.
    """

    formula: Formula
    stderr: Array | None = None
    freedom: float | Array = math.inf
    remarks: dict[str, str] = field(default_factory=dict)
    physics: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    references: tuple[Alternative, ...] = ()
    citation: str = ""

    kind: ClassVar = "equation"
    plots: ClassVar = Regression.plots | {"front": plots.front}

    def __post_init__(self) -> None:
        self.formula = _with_names(self.formula, {self.target, *self.offered})
        reads = set(columns_of(self.formula))
        # Columns that were not offered come last, for the base class to refuse.
        self.used = (*(name for name in self.offered if name in reads), *reads - set(self.offered))
        super().__post_init__()
        for leaf in walk(self.formula):
            if isinstance(leaf, Variable) and self.offered[leaf.column].levels:
                raise ValueError(f"the category {leaf.column!r} is read as a number")
        shape = values_of(self.formula).shape
        arrays = [each for each in (self.stderr, self.freedom) if isinstance(each, np.ndarray)]
        if any(array.shape != shape for array in arrays):
            raise ValueError("there must be one standard error for each constant")

    @property
    def size(self) -> int:
        """The number of nodes in the formula."""
        return self.formula.size

    @property
    def constants(self) -> pd.DataFrame:
        """Each constant's ``value``, ``stderr``, 95 % ``lower`` and ``upper``, and ``remark``.

        One that depends on a category has a row for each level, named like ``k[epoxy]``.
        """
        names = [name for leaf in constants_of(self.formula) for name in _names(leaf)]
        values = values_of(self.formula)
        stderr = np.full(len(values), np.nan) if self.stderr is None else self.stderr
        margin = stderr * stdtrit(self.freedom, 0.975)
        table = {
            "value": values,
            "stderr": stderr,
            "lower": values - margin,
            "upper": values + margin,
            "remark": [self.remarks.get(name, "") for name in names],
        }
        return pd.DataFrame(table, index=pd.Index(names, name="name"))

    @property
    def front(self) -> pd.DataFrame:
        """The good formulas, best first, with ``size``, ``error``, ``chosen`` and ``equation``.

        The error is on the training rows. Only the chosen formula was validated; to validate
        another, pass its `sympy` to `~symcorr.fit_law`.
        """
        equations = [self._sibling(candidate) for candidate in self.alternatives]
        return pd.DataFrame(
            {
                "size": [equation.size for equation in equations],
                "error": [candidate.error for candidate in self.alternatives],
                "chosen": [equation is self for equation in equations],
                "equation": equations,
            }
        )

    @property
    def symbols(self) -> dict[str, "sympy.Symbol"]:
        """The symbol that stands for each column in `sympy`."""
        from symcorr.expression.printing.symbolic import sympy_symbols

        return sympy_symbols(self.used)

    @cached_property
    def short_names(self) -> dict[str, str]:
        """The symbol that stands for each column, and for the target, in text and LaTeX."""
        columns = [*(self.offered[name] for name in self.used), self.target_column]
        constants = [leaf.name for leaf in constants_of(self.formula)]
        return equation_summary.symbols_for(columns, taken=constants)

    @cached_property
    def rounded(self) -> Node:
        """The formula as it is printed, with its constants rounded to within 0.1 % of `predict`."""
        return rounded(self.formula, self.domain)

    def sympy(self) -> "sympy.Expr":
        """The formula as a SymPy expression in `symbols`, with every figure of its constants."""
        from symcorr.expression.printing.symbolic import to_sympy

        return to_sympy(self.formula)

    def latex(self) -> str:
        """The equation for LaTeX's math mode (with amsmath), in the symbols of `short_names`."""
        left = typesetting.to_latex(Variable(self.target), self.short_names)
        return f"{left} = {typesetting.to_latex(self.rounded, self.short_names)}"

    def python(self) -> str:
        """Source code that needs only NumPy, and defines ``predict(data)``."""
        return code.to_python(self.formula)

    def excel(self, cells: dict[str, str] | None = None) -> str:
        """A spreadsheet formula. It reads the inputs from ``cells``, or in order from A2, B2, …"""
        from xlsxwriter.utility import xl_rowcol_to_cell

        in_order = {name: xl_rowcol_to_cell(1, index) for index, name in enumerate(self.used)}
        if cells is not None and (missing := [name for name in self.used if name not in cells]):
            raise DataError(f"cells= needs a cell for each input; it lacks {listing(missing)}.")
        return code.to_excel(self.formula, cells or in_order)

    @property
    def verdict(self) -> str:
        if self.record is None and self.citation:
            return "Published law: its error on your data is unknown until you check it."
        if self.alternatives and not self.used and not self.cut_short:
            return f"No input explains {self.target}: no formula did better than a constant."
        return " ".join([*self.cautions, super().verdict])

    def description(self) -> list[str]:
        return equation_summary.description(self)

    def facts(self) -> dict[str, list[str]]:
        facts = super().facts()
        data = facts.pop("Data")
        return facts | equation_summary.facts(self) | {"Data": data}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "formula": code.to_exact(self.formula),
            "latex": self.latex(),
            "size": self.size,
            "constants": self.constants.to_dict("index"),
            "physics": list(self.physics),
            "cautions": list(self.cautions),
            "front": [
                {
                    "formula": code.to_exact(row.equation.formula),
                    "size": row.size,
                    "error": row.error,
                }
                for row in self.front.itertuples()
            ],
        }

    def __repr__(self) -> str:
        right = typesetting.to_text(self.rounded, self.short_names)
        return f"{self.short_names[self.target]} = {right}"

    def _compute(self, features: pd.DataFrame) -> np.ndarray:
        return evaluate(self.formula, features) + np.zeros(len(features))

    def _sibling(self, other: Alternative) -> "Equation":
        """Another formula of the front, without the evidence that is the chosen one's alone."""
        if other.formula.form == self.formula.form:
            return self
        return replace(
            self,
            formula=other.formula,
            stderr=other.stderr,
            # Its errors rest on the same sites, so they have about as few degrees of freedom.
            freedom=float(np.nanmin(np.append(self.freedom, math.inf))),
            validation=None,
            fitted=None,
            remarks={},
            cautions=(),
            alternatives=(),
            references=(),
            citation="",
        )


def _with_names(formula: Node, taken: set[str]) -> Node:
    """Name the unnamed constants c1, c2, … and those of categories k1, k2, …"""
    taken = taken | {leaf.name for leaf in constants_of(formula)}

    def named(leaf: Node) -> Node:
        if not isinstance(leaf, Constant | Lookup) or leaf.name:
            return leaf
        letter = "c" if isinstance(leaf, Constant) else "k"
        name = next(name for n in count(1) if (name := f"{letter}{n}") not in taken)
        taken.add(name)
        return replace(leaf, name=name)

    return map_leaves(formula, named)


def _names(leaf: Constant | Lookup) -> list[str]:
    if isinstance(leaf, Constant):
        return [leaf.name]
    return [f"{leaf.name}[{level}]" for level in leaf.levels]
