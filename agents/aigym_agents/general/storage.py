"""A trained model on disk: its structure as JSON, and its counts as safetensors."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydantic
import safetensors.numpy

from aigym.errors import UsageError
from aigym.harness.storage import write_atomically
from aigym_agents.general.experience import Vocabulary
from aigym_agents.general.model import Model
from aigym_agents.general.places import Places
from aigym_agents.general.rewards import Priors, Structure
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.transitions import Table
from aigym_agents.general.variables import Afterstate, State, Variable


class Record(pydantic.BaseModel, frozen=True):
    format: Literal[1] = 1
    trained_on: str
    settings: GeneralSettings
    curve: list[tuple[int, float]]
    names: list[str]
    sizes: list[int]
    lows: list[int] = []
    actions: int
    levels: list[float]
    places: list[int]
    afterstates: list[Afterstate]
    reward: Structure
    states: list[State]
    parents: list[tuple[Variable, ...]]
    """Of each state variable, and then of the ending."""
    checksum: str = ""
    """Of the rest and of the arrays, since compiled code trusts them to agree."""


def _digest(record: str | bytes, arrays: bytes) -> str:
    text = json.dumps(json.loads(record) | {"checksum": ""}, sort_keys=True)
    return hashlib.sha256(text.encode() + arrays).hexdigest()


def save(
    path: Path,
    model: Model,
    trained_on: str,
    settings: GeneralSettings,
    curve: list[tuple[int, float]],
) -> None:
    """Writes the record at `path`, and the arrays beside it."""
    vocabulary, tables = model.vocabulary, [*model.transitions.values(), model.ending]
    parts: dict[str, list[Any]] = {
        "model": [model.priors, [model.exceptions]],
        "places": [
            (each.symbols, each.successors, each.starts) for each in vocabulary.places.values()
        ],
        "afterstates": [vocabulary.afterstates.values()],
        "values": [model.values.values()],
        "tables": [(table.rows, table.values, table.counts) for table in tables],
    }
    arrays = safetensors.numpy.save(
        {
            f"{name}.{number}.{field}": _narrowed(array)
            for name, items in parts.items()
            for number, item in enumerate(items)
            for field, array in enumerate(item)
        }
    )
    record = Record(
        trained_on=trained_on,
        settings=settings,
        curve=curve,
        names=vocabulary.names,
        sizes=vocabulary.sizes,
        lows=list(vocabulary.lows),
        actions=vocabulary.actions,
        levels=vocabulary.levels.tolist(),
        places=list(vocabulary.places),
        afterstates=list(vocabulary.afterstates),
        reward=model.reward,
        states=list(model.transitions),
        parents=[table.parents for table in tables],
    )
    record = record.model_copy(update={"checksum": _digest(record.model_dump_json(), arrays)})
    write_atomically(path.with_suffix(".safetensors"), arrays)
    write_atomically(path, f"{record.model_dump_json()}\n")


def _narrowed(array: np.ndarray) -> np.ndarray:
    whole = array.dtype.kind in "iu"
    kind = np.min_scalar_type(-1 - int(array.max(initial=0))) if whole else float
    return np.ascontiguousarray(array, kind)


def load_record(path: Path) -> Record:
    if not path.is_file():
        raise UsageError(f"{path.parent} holds no {path.name}. `aigym train` writes one.")
    try:
        return Record.model_validate_json(path.read_bytes())
    except pydantic.ValidationError:
        raise UsageError(f"{path} is not a model of aif-general at format 1.") from None


def load(path: Path) -> tuple[Record, Model]:
    record, beside = load_record(path), path.with_suffix(".safetensors")
    content = beside.read_bytes() if beside.is_file() else b""
    if _digest(path.read_bytes(), content) != record.checksum:
        raise UsageError(f"{path} or the arrays beside it are missing, damaged or edited.")
    arrays = safetensors.numpy.load(content)

    def item(name: str, number: int = 0) -> list[np.ndarray]:
        prefix = f"{name}.{number}."
        own = [arrays[f"{prefix}{n}"] for n in range(sum(key.startswith(prefix) for key in arrays))]
        return [array.astype(np.int64 if array.dtype.kind == "i" else float) for array in own]

    vocabulary = Vocabulary(
        record.names,
        record.sizes,
        record.actions,
        np.array(record.levels),
        {key: Places(*item("places", number)) for number, key in enumerate(record.places)},
        dict(zip(record.afterstates, item("afterstates"), strict=True)),
        record.lows,
    )
    *tables, ending = (Table(own, *item("tables", n)) for n, own in enumerate(record.parents))
    return record, Model(
        vocabulary,
        record.reward,
        Priors(*item("model")),
        dict(zip(record.states, tables, strict=True)),
        ending,
        dict(zip(record.states, item("values"), strict=True)),
        *item("model", 1),
    )
