"""Frozen settings that are validated once, and that describe themselves for the docs."""

import dataclasses
import functools
import numbers
import typing
from collections.abc import Mapping
from typing import Any, Self, TypeVar

import numpy as np

from aigym.errors import UsageError, unknown

Default = TypeVar("Default")

_ACCEPTED: dict[type, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "text"),
}
_type_hints: Any = functools.cache(typing.get_type_hints)


def setting(
    default: Default,
    meaning: str,
    *,
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
    length: bool = False,
) -> Default:
    """A field of `Settings`. `length` marks those that an agent may change while it trains."""
    metadata = {"meaning": meaning, "limits": limits, "choices": choices, "length": length}
    return dataclasses.field(default=default, metadata=metadata)


def checked(name: str, value: Any, kind: type, limits: tuple[float, float] | None = None) -> Any:
    """`value` as a plain bool, int, float or str within its inclusive limits."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    accepted, description = _ACCEPTED[kind]
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise UsageError(f"{name} must be {description}, not {value!r}.")
    if limits and not limits[0] <= value <= limits[1]:
        raise UsageError(f"{name} must be from {limits[0]:,} to {limits[1]:,}, not {value}.")
    return kind(value)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Checks each scalar field against its annotation, limits and choices.

    A subclass checks anything else in its own `__post_init__`, after calling this one.
    """

    def __post_init__(self) -> None:
        hints = _type_hints(type(self))
        for field in dataclasses.fields(self):
            value, hint = getattr(self, field.name), hints[field.name]
            kinds = typing.get_args(hint) if type(None) in typing.get_args(hint) else (hint,)
            if kinds[0] not in _ACCEPTED or (value is None and type(None) in kinds):
                continue
            value = checked(field.name, value, kinds[0], field.metadata.get("limits"))
            choices = field.metadata.get("choices")
            if choices and value not in choices:
                raise unknown(field.name, value, choices)
            object.__setattr__(self, field.name, value)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Settings from keywords, with the nearest match for a misspelt one."""
        names = [field.name for field in dataclasses.fields(cls)]
        for name in values:
            if name not in names:
                raise unknown("setting", name, names)
        return cls(**values)

    @classmethod
    def lengths(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls) if field.metadata.get("length")]
