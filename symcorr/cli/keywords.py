"""The Python keywords in a message, as the options that a user of the command would type."""

import ast
import re
import shlex
from collections.abc import Collection
from typing import Any

_RENAMED = {
    "columns": "column",
    "expected": "expect",
    "guesses": "guess",
    "n_jobs": "jobs",
    "random_state": "seed",
}
_NONE = {"--cv": "0"}

_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_VALUE = rf"""{_TEXT}|\{{(?:{_TEXT}|[^'"}}])*\}}|None|True|False|-?\d+(?:\.\d+)?"""
# The user's own words come in quotes, and are passed over whole.
_MENTION = re.compile(
    rf"(?<!\w){_TEXT}|(?<!\S)(?P<name>[a-z_]+)=(?P<value>{_VALUE})?(?=[\s.,;]|$)"
    rf"(?: \((?P<given>--(?:{_TEXT}|[^')])*)\))?"
)


def in_options(message: str, options: Collection[str]) -> str:
    """The message with ``rate='mean'`` as ``--rate mean``, where that is among the ``options``.

    Where the message follows a keyword with an example of its option, in brackets, that stands.
    """

    def reworded(found: re.Match[str]) -> str:
        name, value, given = found.group("name", "value", "given")
        option = name and "--" + _RENAMED.get(name, name).replace("_", "-")
        if option not in options:
            return found[0]
        if given and " " in given:
            return given
        try:
            return _typed(option, ast.literal_eval(value)) if value else option
        except (ValueError, SyntaxError):
            return found[0]

    return _MENTION.sub(reworded, message)


def _typed(option: str, value: Any) -> str:
    match value:
        case True:
            return option
        case False:
            return option.replace("--", "--no-")
        case None:
            return f"{option} {_NONE.get(option, 'none')}"
        case dict():
            pairs = (f"{name}={'...' if each is ... else each}" for name, each in value.items())
            return " ".join(_typed(option, pair) for pair in pairs)
    return f"{option} {shlex.quote(str(value))}"
