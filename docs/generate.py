"""Rewrites the spaces and settings on the environment pages. Run `python docs/generate.py`."""

import dataclasses
import re
from pathlib import Path
from typing import Any

from gymnasium import spaces

import aigym
from aigym.registry import TASKS

PAGES = sorted((Path(__file__).parent / "environments").glob("*.md"))
SECTION = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def describe_space(space: Any) -> str:
    if isinstance(space, spaces.Discrete):
        return f"`Discrete({space.n})`"
    return f"`Box({space.low.min():g}, {space.high.max():g}, {space.shape}, {space.dtype})`"


def describe_setting(field: dataclasses.Field, value: object) -> str:
    limits, choices = field.metadata.get("limits"), field.metadata.get("choices") or ()
    allowed = "{:,} to {:,}".format(*limits) if limits else ", ".join(f"`{c}`" for c in choices)
    return f"| `{field.name}` | `{value!r}` | {allowed} | {field.metadata['meaning']} |"


def describe(env_id: str) -> str:
    name = next(name for name, entry in TASKS.items() if entry.env_id == env_id)
    world = aigym.get_task(name).world()
    actions = ", ".join(f"{number} {name}" for number, name in enumerate(world.action_names))
    fields = dataclasses.fields(world.settings)
    lines = [
        f"`{env_id}` lasts at most {world.horizon:,} steps. Actions: {actions}.",
        "",
        "| Observation | Space |",
        "| --- | --- |",
        *(f"| `{key}` | {describe_space(space)} |" for key, space in world.observed.items()),
        "",
        "| Setting | Default | Allowed | Meaning |",
        "| --- | --- | --- | --- |",
        *(describe_setting(field, getattr(world.settings, field.name)) for field in fields),
    ]
    return "\n".join(lines) + "\n"


def regenerated(page: str) -> str:
    return SECTION.sub(lambda match: match[1] + describe(match[2]) + match[3], page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(regenerated(path.read_text("utf-8")), "utf-8")
