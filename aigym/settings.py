"""Frozen settings that are validated once, and that describe themselves for the docs."""

import contextlib
import dataclasses
import functools
import numbers
import re
import typing
from collections.abc import Container, Iterable, Mapping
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
_WORDS = {"true": True, "false": False, "none": None}
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_type_hints: Any = functools.cache(typing.get_type_hints)


def setting(
    default: Default,
    meaning: str,
    *,
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
    length: bool = False,
    only_with: str = "",
    not_with: str = "",
) -> Default:
    """A field of `Settings`.

    Args:
        default: its value unless another is given.
        meaning: a line for the docs.
        limits: the least and the greatest number allowed.
        choices: the texts allowed.
        length: whether it only sets an episode's length, so that an agent may change it to train.
        only_with: a setting that must be on for this one to have any effect.
        not_with: one that draws what this one fixes, and so must be off.
    """
    metadata = {"meaning": meaning, "limits": limits, "choices": choices, "length": length}
    metadata |= {"only_with": only_with, "not_with": not_with}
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


def parse_change(change: str, text_names: Container[str] = ()) -> tuple[str, Any]:
    """`name=value` as typed. A value is a number, true, false or none where it reads as one.

    The settings in `text_names` take text, even if it is all digits.
    """
    name, equals, text = (part.strip() for part in change.partition("="))
    if not equals:
        raise UsageError(f"A setting is written NAME=VALUE, not {change!r}.")
    name = name.replace("-", "_")
    if text.lower() in _WORDS:
        return name, _WORDS[text.lower()]
    if name not in text_names:
        digits = text.replace(",", "") if _GROUPED.fullmatch(text) else text
        with contextlib.suppress(ValueError):
            return name, int(digits)
        with contextlib.suppress(ValueError):
            return name, int(number) if (number := float(digits)).is_integer() else number
    return name, text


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
        self._refuse_ignored(())

    def _refuse_ignored(self, given: Container[str]) -> None:
        """A setting that is ignored would still name a variant, and mislabel its results."""
        for field in dataclasses.fields(self):
            needed, rival = field.metadata.get("only_with"), field.metadata.get("not_with")
            if not (needed or rival):
                continue
            name, changed = field.name, getattr(self, field.name) != field.default
            if needed and changed and not getattr(self, needed):
                raise UsageError(f"{name} has no effect unless {needed} is set too.")
            if rival and (changed or name in given) and getattr(self, rival):
                raise UsageError(f"{name} fixes what {rival} draws, so it needs {rival}=False.")

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Settings from keywords, with the nearest match for a misspelt one."""
        cls.check_names(values)
        settings = cls(**values)
        settings._refuse_ignored(values)
        return settings

    @classmethod
    def check_names(cls, given: Iterable[str]) -> None:
        names = [field.name for field in dataclasses.fields(cls)]
        for name in given:
            if name not in names:
                raise unknown("setting", name, names)

    @classmethod
    def text_names(cls) -> list[str]:
        return [name for name, hint in _type_hints(cls).items() if hint in (str, str | None)]

    @classmethod
    def rivals(cls) -> dict[str, str]:
        """For each setting that fixes something, the one that would draw it."""
        rivals = {field.name: field.metadata.get("not_with") for field in dataclasses.fields(cls)}
        return {name: rival for name, rival in rivals.items() if rival}

    @classmethod
    def lengths(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls) if field.metadata.get("length")]
