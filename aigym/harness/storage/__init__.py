"""Result files: versioned JSON, written whole or not at all, and checked when read.

Beside them are the `result` itself, its `statistics` and its tidy `table`.
"""

import json
import os
import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import pydantic

from aigym.errors import UsageError
from aigym.harness.storage.plain import digest, plain_settings
from aigym.harness.storage.result import Result, cause_of, checksum_of
from aigym.roster import AGENTS, MODELLED, YARDSTICKS
from aigym.tasks.seeds import OFFICIAL
from aigym.tasks.task import Task, spelling

FORMAT = 2
MAX_BYTES = 64 * 2**20
REPLACED = "replaced"
"""The subfolder that keeps every result that a newer one displaced."""


def run_record(folder: Path, run: int) -> Path:
    """Where `aigym train` describes a run. It writes this last, so it marks a finished one."""
    return folder / f"run-{run}.json"


def saved_runs(folder: Path, run: int | None) -> list[int]:
    """Just `run` or, if that is None, run 0 and the finished runs that follow it with no gap."""
    runs = [run or 0]
    while run is None and run_record(folder, len(runs)).exists():
        runs.append(len(runs))
    return runs


def write_atomically(path: Path, content: str | bytes) -> None:
    """A kill or a full disk leaves the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def slug(name: str) -> str:
    """A safe file name, which no other name shares, even where the file system ignores case."""
    safe = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:60]
    return safe if safe == name else f"{safe or 'x'}.{digest(name)[:8]}"


def folder_name(task: str, settings: Mapping[str, Any]) -> str:
    """One for each variant. `settings` are plain, as a result holds them."""
    if not settings:
        return slug(task)
    return f"{slug(spelling(task, settings)).partition('.')[0]}.{digest([task, settings])[:8]}"


def folder_of(task: Task) -> str:
    return folder_name(task.name, plain_settings(task.departures))


def place(result: Result, episodes: int) -> Path:
    """Where a result goes in a folder. `episodes` is the number that the task usually has."""
    parts, seeds = [slug(result.agent)], result.seed_set
    if len(seeds) != episodes:
        parts.append(f"{len(seeds)}-episodes")
    if seeds.start != OFFICIAL.start:
        parts.append(f"from-{seeds.start}")
    return Path(folder_name(result.task, result.task_settings), ".".join([*parts, "json"]))


def save(result: Result, path: str | Path, *, overwrite: bool = False) -> None:
    """Writes a field a line. It refuses to replace a file that holds anything else."""
    path = Path(path)
    if holds(path, result):
        return
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists, and holds something else.")
    fields = {"format": FORMAT, "checksum": result.checksum, **result.model_dump(mode="json")}
    lines = (
        f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in fields.items()
    )
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    if len(text) > MAX_BYTES:
        raise UsageError(f"{path} would be over the limit of {MAX_BYTES >> 20} MB for a result.")
    write_atomically(path, text)


def holds(path: Path, result: Result, *, timing: bool = True) -> bool:
    """Without `timing`, a result that differs in its speed alone counts as the same."""
    try:
        found = load(path)
    except UsageError:
        return False
    speed = {} if timing else {"seconds_per_step": result.seconds_per_step}
    return found.model_copy(update=speed) == result


def load(path: str | Path) -> Result:
    """The result in a file of any released format. An edited or damaged one is refused."""
    result, intact = read(Path(path))
    if not intact:
        _refuse(Path(path), "it was edited, as its checksum does not match")
    return result


def read(path: Path) -> tuple[Result, bool]:
    """A well-formed result, and whether it matches its checksum."""
    if not path.is_file():
        _refuse(path, "there is no such file")
    if path.stat().st_size > MAX_BYTES:
        _refuse(path, f"it is over the limit of {MAX_BYTES >> 20} MB")
    try:
        fields = json.loads(path.read_bytes(), parse_constant=_no_constant)
        if not isinstance(fields, dict) or "format" not in fields:
            raise ValueError("it is not an aigym result")
        version, checksum = fields.pop("format"), fields.pop("checksum", None)
        if version not in (1, FORMAT):
            raise ValueError(f"this version of aigym reads only formats 1 to {FORMAT}")
        result = Result.model_validate(_from_format_1(fields) if version == 1 else fields)
        result.model_dump_json()  # refuses text that could not be written again
        return result, checksum_of(json.dumps(fields)) == checksum
    except pydantic.ValidationError as error:
        _refuse(path, cause_of(error))
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        _refuse(path, f"it is cut short or is not JSON ({error})")
    except (ValueError, OSError) as error:
        _refuse(path, str(error))


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 said only whether an agent was informed, and gave unknown training as 0."""
    agent, task, settings = (
        str(fields.get("agent")),
        fields.get("task"),
        fields.get("agent_settings"),
    )
    family = AGENTS[agent].family if agent in AGENTS else None
    aided = isinstance(settings, dict) and (settings.get("fields") or settings.get("clock"))
    hand_made = task == "geocaching" or str(task).startswith("hazard")
    tailored = family in MODELLED or (family == "rl" and (aided or hand_made))
    knowledge = "informed" if fields.get("informed") else "tailored" if tailored else "general"
    known = bool(family or agent in YARDSTICKS or fields.get("training_steps"))
    kept = {name: value for name, value in fields.items() if name != "informed"}
    trained_on = str(task).removesuffix("-team") if family == "rl" else ""
    return kept | {"knowledge": knowledge, "training_known": known, "trained_on": trained_on}


def load_all(source: str | Path) -> tuple[dict[Path, Result], list[str]]:
    """The results in a file or under a folder, and a line for each file that was refused."""
    source = Path(source)
    if not source.exists():
        raise UsageError(f"There is no file or folder {source}.")
    results, refusals = {}, []
    for path in sorted(source.rglob("*.json")) if source.is_dir() else [source]:
        if any(part == REPLACED or part[0] == "." for part in path.relative_to(source).parts):
            continue
        try:
            results[path] = load(path)
        except UsageError as error:
            refusals.append(str(error))
    return results, refusals


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"it holds {name}")


def _refuse(path: Path, reason: str) -> NoReturn:
    raise UsageError(f"Refused {str(path)!r}: {reason}.") from None
