"""A training run on disk: arrays as safetensors, and all else as JSON. Nothing is pickled."""

import dataclasses
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydantic
import safetensors.numpy

from aigym.errors import UsageError
from aigym.harness.storage import run_record, write_atomically
from aigym.tasks.task import spelling

Arrays = dict[str, np.ndarray]
SHIPPED = Path(__file__).parent / "weights"


class RunRecord(pydantic.BaseModel, frozen=True):
    format: Literal[2] = 2
    """Covers the arrays' names and the encodings too."""
    task: str
    task_version: int
    task_settings: dict[str, Any] = {}
    """Where training departed from the task of that name."""
    agent: str
    run: int
    settings: dict[str, Any]
    levels: list[int]
    """Of each column of the encoding."""
    steps: int
    """As counted at the environment."""
    curve: list[tuple[int, float]]
    """Steps so far, and the mean return of the training episodes since the last point."""

    @property
    def trained_on(self) -> str:
        return spelling(self.task, self.task_settings)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """Format 1 did not name its inputs, but their levels tell which they were."""
        if not isinstance(fields, dict) or fields.get("format") != 1:
            return fields
        levels, settings = fields.get("levels"), fields.get("settings")
        if not (isinstance(levels, list) and isinstance(settings, dict)):
            raise ValueError("it lacks levels or settings")
        inputs = "geocaching" if levels == [49, 6, 2] else "raw"
        if levels[:10] == [3] * 8 + [21, 21]:
            inputs = "hazard"
        return fields | {"format": 2, "settings": settings | {"inputs": inputs, "bins": 8}}


@dataclasses.dataclass(frozen=True)
class RunFiles:
    folder: Path
    run: int

    @property
    def record(self) -> Path:
        return run_record(self.folder, self.run)

    @property
    def weights(self) -> Path:
        return self.record.with_suffix(".safetensors")

    @property
    def checkpoint(self) -> Path:
        return self.record.with_suffix(".checkpoint")

    def save(self, record: RunRecord, weights: Arrays) -> None:
        write_atomically(self.weights, _packed(weights))
        write_atomically(self.record, f"{record.model_dump_json()}\n")
        self.checkpoint.unlink(missing_ok=True)

    def save_checkpoint(self, record: RunRecord, state: Arrays) -> None:
        """One file, so that a kill cannot part the record from its arrays."""
        text = np.frombuffer(record.model_dump_json().encode(), np.uint8)
        write_atomically(self.checkpoint, _packed({**state, "record": text}))

    def load_record(self) -> RunRecord:
        if not self.record.is_file():
            raise UsageError(f"{self.folder} holds no finished run {self.run}.")
        return _parsed(self.record.read_bytes(), self.record)

    def load_weights(self) -> Arrays:
        return _arrays(self.weights)

    def load_checkpoint(self) -> tuple[RunRecord, Arrays]:
        state = _arrays(self.checkpoint)
        return _parsed(bytes(state.pop("record", b"")), self.checkpoint), state


def _packed(arrays: Arrays) -> bytes:
    # safetensors copies memory as it lies, whatever the strides.
    return safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})


def _arrays(path: Path) -> Arrays:
    try:
        return safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, FileNotFoundError) as error:
        raise UsageError(f"{path} is not a readable safetensors file: {error}") from None


def _parsed(text: bytes, path: Path) -> RunRecord:
    try:
        return RunRecord.model_validate_json(text)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise UsageError(f"{path} is not a training record of this version: {cause}.") from None
