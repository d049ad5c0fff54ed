"""A formula's terms and factors, in the order and with the signs that a person would write.

Unlike those of `~symcorr.expression.simplify`, these are the formula's own parts: nothing is merged
or multiplied out, so a constant is shown with the value and the name that it has.
"""

from symcorr.expression.tree import Call, Constant, Lookup, Node, Number, Scalar, Variable, call


def signed(node: Node) -> tuple[bool, Node]:
    """Whether a term carries a minus sign, and the term without it. The value is kept exactly."""
    match node:
        case Number(value) if value < 0:
            return True, Number(-value)
        case Constant(value, name) if value < 0:
            return True, Constant(-value, name)
        case Call("neg", (inner,)):
            negative, inner = signed(inner)
            return not negative, inner
        case Call("mul" | "div", (left, right)):
            (first, left), (second, right) = signed(left), signed(right)
            return first != second, call(node.operator, left, right)
    return False, node


def terms(node: Node) -> list[tuple[bool, Node]]:
    """The terms of a sum, each as from `signed`. A plain number leads if it saves a minus.

    An offset follows its variable, as in ``T + 273.15`` and ``t − 20``.
    """
    found = _terms(node)
    if len(found) == 2 and isinstance(found[0][1], Scalar) and isinstance(found[1][1], Variable):
        found.reverse()
    if found[0][0]:
        found.sort(key=lambda term: term[0] or not isinstance(term[1], Scalar))
    return found


def factors(node: Node) -> list[Node]:
    """The factors of a product: numbers, categories, powers, brackets, functions, exponentials."""
    found = [f for f in _factors(node) if not (isinstance(f, Scalar) and f.value == 1)]
    return sorted(found, key=_place) or [Number(1.0)]


def _terms(node: Node) -> list[tuple[bool, Node]]:
    match node:
        case Call("add", (left, right)):
            return _terms(left) + _terms(right)
        case Call("sub", (left, right)):
            negative, right = signed(right)
            return [*_terms(left), (not negative, right)]
    return [signed(node)]


def _factors(node: Node) -> list[Node]:
    if isinstance(node, Call) and node.operator == "mul":
        return _factors(node.args[0]) + _factors(node.args[1])
    return [node]


def _place(factor: Node) -> int:
    match factor:
        case Number() | Constant():
            return 0
        case Lookup():
            return 1
        case Call("pow", (Variable(), exponent)) if signed(exponent)[0]:
            return 3
        case Variable() | Call("pow" | "sqrt", (Variable(), *_)):
            return 2
        case Call("add" | "sub" | "div" | "pow" | "sqrt"):
            return 4
        case Call("exp"):
            return 6
    return 5
