"""Names for subjects, and for files of their data, which are never overwritten."""

import itertools
import re
import unicodedata
from pathlib import Path

from aigym.errors import UsageError

MAX_NAME = 200
_UNSAFE = ("Cc", "Cs")  # control codes, which a terminal would obey, and broken pairs


def subject_name(typed: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not 0 < len(name) <= MAX_NAME or any(unicodedata.category(c) in _UNSAFE for c in name):
        raise UsageError(
            f"A subject's name must be 1 to {MAX_NAME} printable characters, not {typed[:40]!r}."
        )
    return name


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """The first of `stem-1`, `stem-2`, ... that is free, with odd characters left out."""
    stem = "-".join(re.findall(r"\w+", stem))[:50]
    paths = (folder / f"{stem}-{number}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if not path.exists())
