"""Hashes, and any settings as plain, finite and small JSON data."""

import argparse
import dataclasses
import hashlib
import json
import re
import types
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

MAX_CHARACTERS = 10_000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def digest(data: Any) -> str:
    """A short hash of bytes, or of JSON data whatever the order of its keys."""
    if not isinstance(data, bytes):
        data = json.dumps(data, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def plain_settings(settings: Any) -> dict[str, Any]:
    """Whatever is large becomes a hash, so that a change to it still shows."""
    if settings is None:
        return {}
    if dataclasses.is_dataclass(settings) and not isinstance(settings, type):
        settings = {
            each.name: getattr(settings, each.name) for each in dataclasses.fields(settings)
        }
    if not isinstance(settings, Mapping):
        described = _plain(settings)
        return described if isinstance(described, dict) else {"settings": described}
    return {plain_text(name): _plain(value) for name, value in settings.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Set | Iterator):  # one has no order, and the other may have no end
        value = sorted(value, key=repr) if isinstance(value, Set) else plain_text(value)
    try:
        simple = to_jsonable_python(value, bytes_mode="hex", fallback=_simpler)
        text = json.dumps(simple, ensure_ascii=False).encode()
    except (ValueError, TypeError):  # a loop, or text that is not Unicode
        text = json.dumps(plain_text(value)).encode()
    if len(text) > MAX_CHARACTERS:
        return f"<{type(value).__name__} {digest(text)}>"
    return json.loads(text, parse_constant=lambda name: str(float(name)))


def _simpler(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.size > MAX_CHARACTERS and value.dtype != object:
        return f"<array {value.shape} {digest(value.tobytes())}>"
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, argparse.Namespace | types.SimpleNamespace):
        return vars(value)
    return dict(value) if isinstance(value, Mapping) else plain_text(value)


def plain_text(value: Any) -> str:
    """Without memory addresses, which differ from one process to the next."""
    return _ADDRESS.sub("", str(value)).encode(errors="backslashreplace").decode()
