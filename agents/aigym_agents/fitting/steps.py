"""Reads the step table, and checks each row against the game that its seed gives."""

import json
import math
from typing import Any

from aigym.envs.core.world import Observation
from aigym.errors import UsageError
from aigym.play.steps import COLUMNS, FORMAT, observed_columns, playable
from aigym.tasks.task import Task
from aigym_agents.fitting.data import Block, Step, block_tasks, form_task
from aigym_agents.fitting.table import Row, require_columns


def read_steps(rows: list[Row], form: str | None) -> list[Block]:
    """One subject's blocks, numbered in the order in which their games first appear."""
    games: dict[tuple[str, str, int], dict[int, Row]] = {}
    for row in rows:
        require_columns(row, COLUMNS)
        if row.whole("format") != FORMAT:
            raise row.expected("format", f"{FORMAT}, the format that this version reads")
        game = games.setdefault((row["task"].casefold(), row["settings"], row.whole("seed")), {})
        earlier = game.setdefault(row.whole("step"), row)
        if earlier is not row:
            raise row.error("step", f"this step of this subject and seed is also at {earlier}.")
    blocks: list[Block] = []
    for game in games.values():
        ordered = [row for _, row in sorted(game.items())]
        task = _task(ordered[0], form)
        first, steps = _play_back(task, ordered)
        for part, taken in zip(block_tasks(task), _split(task, steps), strict=False):
            blocks.append(Block(str(len(blocks) + 1), part, first, taken))
    return blocks


def _task(row: Row, form: str | None) -> Task:
    try:
        settings = json.loads(row["settings"] or "{}")
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise row.expected("settings", "a JSON object")
    for column, given in (("task", {}), ("settings", settings)):
        try:
            task = playable(row["task"].casefold(), given)
        except UsageError as error:
            raise row.error(column, str(error)) from None
    if form:
        allowed = [part.world().settings for part in block_tasks(form_task(form))]
        if any(part.world().settings not in allowed for part in block_tasks(task)):
            raise row.error("settings", f"this game was not played with --form {form}.")
    return task


def _play_back(task: Task, rows: list[Row]) -> tuple[Observation, list[Step]]:
    env: Any = task.make().unwrapped
    world = env.world
    actions = {
        word: action
        for action, name in enumerate(world.action_names)
        for word in (name, str(action))
    }
    if "reveal centre" in actions:
        actions["reveal center"] = actions["reveal centre"]
    expected_action = f"one of {', '.join(world.action_names)}"
    keys = [key for key in observed_columns(world) if key in world.discretes]
    first = observation = env.reset(seed=rows[0].whole("seed"))[0]
    steps, ended = [], False
    for number, row in enumerate(rows):
        if row.whole("step") != number:
            raise row.error("step", f"step {number} of this subject and seed is missing.")
        if ended:
            raise row.error("step", f"the game ended at step {number - 1}.")
        if number:
            action = row.choice("action", actions, expected_action)
            observation, reward, terminated, truncated, _ = env.step(action)
            if not math.isclose(row.number("reward"), reward, rel_tol=1e-5):
                raise row.expected("reward", f"{reward:g}, as this seed and these actions give")
            steps.append(Step(action, observation, reward))
            ended = terminated or truncated
        for key in keys:
            if key in row.columns and row.whole(key) != observation[key]:
                raise row.expected(key, f"{observation[key]}, as this seed and these actions give")
    return first, steps


def _split(task: Task, steps: list[Step]) -> list[list[Step]]:
    """Cuts a rule game between its blocks, so that each ends as a whole game does."""
    parts: list[list[Step]] = [[]]
    for step in steps:
        parts[-1].append(step)
        seen = step.observation
        if task.name == "rule" and seen["feedback"] and seen["progress"][0] == 0:
            seen["progress"][0] = 1
            parts.append([])
    return [part for part in parts if part]
