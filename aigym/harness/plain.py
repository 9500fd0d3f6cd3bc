"""Describes any settings as plain, finite and small JSON data."""

import argparse
import dataclasses
import enum
import hashlib
import json
import math
import re
import types
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pydantic

MAX_DEPTH = 8
MAX_CHARACTERS = 10_000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def digest(data: Any) -> str:
    """A short hash of bytes, or of JSON data whatever the order of its keys."""
    if not isinstance(data, bytes):
        data = json.dumps(data, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def plain_settings(settings: Any) -> dict[str, Any]:
    if settings is None:
        return {}
    described = _plain(settings, ())
    return described if isinstance(described, dict) else {"settings": described}


def _plain(value: Any, parents: tuple[int, ...]) -> Any:
    """Whatever is large becomes a hash, so that a change to it still shows."""
    if id(value) in parents or len(parents) > MAX_DEPTH:
        return "..."
    described = _describe(value, (*parents, id(value)))
    if parents and len(json.dumps(described)) > MAX_CHARACTERS:
        return f"<{type(value).__name__} {digest(described)}>"
    return described


def _describe(value: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(value, np.ndarray) and value.size > MAX_CHARACTERS and value.dtype != object:
        return f"<array {value.shape} {digest(value.tobytes())}>"
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, argparse.Namespace | types.SimpleNamespace | pydantic.BaseModel):
        value = vars(value)
    if isinstance(value, Mapping):
        return {_text(key): _plain(item, parents) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, parents) for item in value]
    if isinstance(value, Set):
        return sorted((_plain(item, parents) for item in value), key=repr)
    exact = isinstance(value, int) and abs(value) < 2**63 and not isinstance(value, enum.Enum)
    if value is None or exact or (isinstance(value, float) and math.isfinite(value)):
        return value
    return _text(value)


def _text(value: Any) -> str:
    """Without memory addresses, which differ from one process to the next."""
    return _ADDRESS.sub("", str(value)).encode(errors="backslashreplace").decode()
