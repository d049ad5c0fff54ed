"""Exact derivatives of a formula, as formulas."""

from symcorr.expression.operators import OPERATORS
from symcorr.expression.tree import Call, Node, Number, Variable, chained

_ONE = Number(1.0)


def derivative(formula: Node, column: str) -> Node:
    """The derivative by a numeric column. At a kink it is the slope on one side."""
    return _chain(formula, Variable(column)) or Number(0.0)


def _chain(node: Node, subject: Variable) -> Node | None:
    """The derivative, or None where it is identically zero."""
    if not isinstance(node, Call):
        return _ONE if node == subject else None
    terms = []
    for arg, partial in zip(node.args, OPERATORS[node.operator].partials, strict=True):
        if (inner := _chain(arg, subject)) is not None:
            outer = partial(node.args[0], node.args[-1], node)
            outer = outer if isinstance(outer, Node) else Number(outer)
            terms.append(outer if inner == _ONE else inner if outer == _ONE else outer * inner)
    return chained("add", terms) if terms else None
