"""Rewrites the generated parts of the environment pages and of the README, but for its leaders."""

import dataclasses
import re
from pathlib import Path
from typing import Any

from gymnasium import spaces
from matplotlib.figure import Figure

import aigym
from aigym.harness.job import Job
from aigym.registry import TASKS

DOCS = Path(__file__).parent
PICTURED = {"abcd": 40, "geocaching": 18, "rooms": 43, "rule": 14, "hazard": 30}
"""The step at which each task is shown."""
SEED = 3
ANIMATIONS = "leaderboard/aigym_leaderboard/animations"
PAGES = [DOCS.parent / "README.md", *sorted((DOCS / "environments").glob("*.md"))]
SECTION = re.compile(
    r"(<!-- generated: (?:(\w+) of |(?=aigym/))(\S+) -->\n).*?(<!-- end generated -->)", re.DOTALL
)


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


def describe_metrics(task: str) -> str:
    glossary = aigym.get_task(task).glossary.items()
    rows = (f"| `{name}` | {metric.meaning} | {metric.better} |\n" for name, metric in glossary)
    return "| Metric | Meaning | Better |\n| --- | --- | --- |\n" + "".join(rows)


def show_animation(task: str) -> str:
    [path] = (DOCS.parent / ANIMATIONS / task).glob("*.gif")
    shown = f"{path.stem} playing {task}, beside its beliefs"
    return f"\n![{shown}](../../{ANIMATIONS}/{task}/{path.name})\n\n"


def headline(page: str) -> str:
    """The list that a page opens with."""
    return (DOCS / f"{page}.md").read_text("utf-8").split("\n\n")[1] + "\n"


def regenerated(page: str) -> str:
    writers = {
        None: describe,
        "metrics": describe_metrics,
        "animation": show_animation,
        "headline": headline,
    }
    return SECTION.sub(lambda match: match[1] + writers[match[2]](match[3]) + match[4], page)


def picture_of_tasks() -> Figure:
    figure = Figure((11, 2.7), layout="constrained")
    for axes, (task, step) in zip(figure.subplots(1, len(PICTURED)), PICTURED.items(), strict=True):
        env = aigym.get_task(task).make(render_mode="rgb_array")
        env.reset(seed=SEED)
        for action in Job("reference", task).play(SEED).actions[:step]:
            env.step(action)
        axes.imshow(env.render())
        axes.set(title=task, anchor="N")
        axes.axis("off")
    return figure


if __name__ == "__main__":
    picture_of_tasks().savefig(DOCS / "images" / "tasks.png", dpi=140)
    for path in PAGES:
        path.write_text(regenerated(path.read_text("utf-8")), "utf-8")
