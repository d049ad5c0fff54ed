"""Groups of options: a parameter annotated with a dataclass stands for all its fields."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as Typer should see it, with each group of options spread into its fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**values: Any) -> Any:
        built = {
            name: group(**{field: values.pop(field) for field in fields[name]})
            for name, group in groups.items()
        }
        return command(**built, **values)

    spread = [p for name in own for p in fields.get(name, {name: own[name]}).values()]
    run.__annotations__ = {p.name: p.annotation for p in spread}
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [p.replace(kind=p.KEYWORD_ONLY) for p in spread]
    )
    return run
