"""Lets several commands share a group of options, which Typer has no form for."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` for Typer: a parameter whose type is a dataclass is replaced by that class's fields."""
    own = inspect.signature(command).parameters
    groups = {
        name: (kind, inspect.signature(kind).parameters)
        for name, parameter in own.items()
        if isinstance(kind := parameter.annotation, type) and is_dataclass(kind)
    }
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in sorted(own, key=groups.__contains__)  # a command's own options head its help
        for parameter in (groups[name][1].values() if name in groups else [own[name]])
    ]

    def call(**values: Any) -> None:
        for name, (kind, fields) in groups.items():
            values[name] = kind(**{field: values.pop(field) for field in fields})
        command(**values)

    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return call
