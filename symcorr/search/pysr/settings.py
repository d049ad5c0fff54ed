"""The keywords for ``PySRRegressor``, in the spelling of its current release."""

import pickle
from collections.abc import Mapping
from math import inf
from typing import Any

from symcorr.errors import DataError
from symcorr.search.pysr.worker import OLD_NAMES

#: How many formulas PySR may evaluate. A count, so that a seed gives one answer on any machine.
EVALUATIONS = {"quick": 100_000, "normal": 400_000, "thorough": 4_000_000}

_OPERATORS = {
    "binary_operators": ["+", "-", "*", "/", "^"],
    "unary_operators": ["exp", "log", "sqrt"],
}
# Rate laws have no exp(exp(x)).
_UNNESTED = ("exp", "log", "sqrt")
_FIXED = {
    "maxsize": 25,
    "temp_equation_file": True,
    "update": False,
    "verbosity": 0,
    "progress": False,
}


def settings(
    given: Mapping[str, Any], effort: str, seed: int, huber: float = inf
) -> dict[str, Any]:
    """The user's options over symcorr's, without those of symcorr's that they would clash with."""
    new_names = {old: new for new, old in OLD_NAMES.items()}
    given = {new_names.get(name, name): value for name, value in given.items()}
    for name in given.keys() & {"operators", "constraints", "extra_sympy_mappings"}:
        if not isinstance(given[name], Mapping | None):
            raise DataError(f"The PySR option {name!r} must be a dict; got {given[name]!r}.")
    own: dict[str, Any] = _FIXED | {"random_state": seed}
    if "operators" not in given:
        own |= _OPERATORS
    if "niterations" not in given:
        own["niterations"] = 1_000_000
    if not given.keys() & {"niterations", "timeout_in_seconds"}:
        own["max_evals"] = EVALUATIONS[effort]
    serial = given.get("parallelism", "serial") == "serial"
    if serial and not given.keys() & {"procs", "multithreading"}:
        own |= {"parallelism": "serial", "deterministic": True}
    if huber < inf and not given.keys() & {"loss_function", "loss_function_expression"}:
        own["elementwise_loss"] = f"HuberLoss(Float32({huber!r}))"
    used = operators(own | given)
    own["constraints"] = {"^": (-1, 1)} if "^" in used else {}
    own["nested_constraints"] = {name: {name: 0} for name in _UNNESTED if name in used} or None
    return _portable(own | given)


def operators(options: Mapping[str, Any]) -> list[str]:
    """The names of the operators that these options let PySR use."""
    groups = [*map(options.get, _OPERATORS), *(options.get("operators") or {}).values()]
    listed = [[group] if isinstance(group, str) else group for group in groups if group]
    # The user's own come with their definitions, as in "inv(x) = 1/x".
    return [str(each).partition("(")[0].strip() for group in listed for each in group]


def _portable(options: dict[str, Any]) -> dict[str, Any]:
    """The options as they can be sent to the worker."""
    # The command line's JSON has no tuples, which PySR wants here.
    limits = (options["constraints"] or {}).items()
    options["constraints"] = {name: tuple(n) if isinstance(n, list) else n for name, n in limits}
    options["extra_sympy_mappings"] = list(options.get("extra_sympy_mappings") or ())
    for name, value in options.items():
        try:
            pickle.dumps(value)
        except (pickle.PicklingError, TypeError, AttributeError):
            raise DataError(
                f"The PySR option {name!r} cannot be sent to PySR's process. Give it as plain "
                "numbers, text, lists and dicts."
            ) from None
    return options
