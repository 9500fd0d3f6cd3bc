"""Reads the step table, and checks each row against the game that its seed gives."""

import copy
import json
import math
from numbers import Integral
from typing import Any

from aigym.envs.core.world import Observation
from aigym.errors import UsageError
from aigym.harness.storage.plain import plain_settings
from aigym.harness.storage.table import as_cell
from aigym.play.steps import FORMAT, observed_columns, playable
from aigym.registry import in_test
from aigym.tasks.blocks import Block, Step
from aigym.tasks.display import named_parts
from aigym.tasks.foreign import PREFIX, GymnasiumTask
from aigym.tasks.lookup import registered
from aigym.tasks.rows import Row
from aigym.tasks.task import Task
from aigym_agents.fitting.data import block_tasks, form_task


def read_steps(rows: list[Row], form: str | None, given: Task | None) -> list[Block]:
    """One subject's blocks, numbered in the order in which their games first appear."""
    games: dict[tuple[str, str, int], dict[int, Row]] = {}
    for row in rows:
        if row.whole("format") != FORMAT:
            raise row.expected("format", f"{FORMAT}, the format that this version reads")
        game = games.setdefault((row["task"].casefold(), row["settings"], row.whole("seed")), {})
        earlier = game.setdefault(row.whole("step"), row)
        if earlier is not row:
            raise row.error("step", f"this step of this subject and seed is also at {earlier}.")
    blocks: list[Block] = []
    for game in games.values():
        ordered = [row for _, row in sorted(game.items())]
        task = _task(ordered[0], form, given)
        first, steps = _play_back(task, ordered)
        if not steps and len(games) > 1:
            ordered[0].warn("step", "this game has no step, and is left out.")
        timed = iter(ordered[1:])
        for part, taken in zip(block_tasks(task), _split(task, steps), strict=False):
            times = [next(timed).times() for _ in taken]
            blocks.append(Block(str(len(blocks) + 1), part, first, taken, times=times))
    return blocks


def _task(row: Row, form: str | None, given: Task | None) -> Task:
    try:
        settings = json.loads(row["settings"] or "{}")
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise row.expected("settings", "a JSON object")
    task = given if given and given.name.casefold() == row.word("task") else None
    try:
        task = playable(task or _named(row["task"], settings))
    except UsageError as error:
        raise row.error("task", f"{error} If the task is your own, name it with --task.") from None
    try:
        task = _as_played(task, settings)
    except UsageError as error:
        raise row.error("settings", str(error)) from None
    if form:
        allowed = [part.world().settings for part in block_tasks(form_task(form))]
        if any(part.world().settings not in allowed for part in block_tasks(task)):
            raise row.error("settings", f"this game was not played with --form {form}.")
    return task


def _named(name: str, settings: dict[str, Any]) -> Task:
    """Neither a file's name for a task nor its settings may choose what is imported."""
    if name.startswith(PREFIX) and name.count(":") == 1 and not settings:
        return GymnasiumTask.of(name.removeprefix(PREFIX))
    return registered(name.casefold())


def _as_played(task: Task, settings: dict[str, Any]) -> Task:
    """The task with a game's settings. A variant that was asked for must be the one played."""
    if task.departures or isinstance(task, GymnasiumTask):
        own = plain_settings(task.departures)
        if in_test(own) != in_test(settings):
            raise UsageError(f"this game was not played on {task.label}.")
        return task
    return task.with_settings(**settings).checked()


def _play_back(task: Task, rows: list[Row]) -> tuple[Observation, list[Step]]:
    env: Any = task.make()
    world = env.world
    actions = {
        word: action
        for action, name in enumerate(world.action_names)
        for word in (
            name.casefold(),
            name.casefold().replace("centre", "center"),
            as_cell(name).casefold(),
            str(action),
        )
    }
    expected_action = f"one of {', '.join(world.action_names)}"
    first = observation = copy.deepcopy(env.reset(seed=rows[0].whole("seed"))[0])
    parts, headings = named_parts(first), observed_columns(world)
    whole = {k: name.casefold() for k, name in headings.items() if isinstance(parts[k], Integral)}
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
            steps.append(Step(action, copy.copy(observation), reward))
            ended = terminated or truncated
        parts = named_parts(observation)
        for key, column in whole.items():
            if column in row and row.number(column) != parts[key]:
                raise row.expected(column, f"{parts[key]}, as this seed and these actions give")
    return first, steps


def _split(task: Task, steps: list[Step]) -> list[list[Step]]:
    remaining = iter(steps)
    blocks = task.trials.split([step.observation for step in steps])
    return [
        [next(remaining)._replace(observation=seen) for seen in each] for each in blocks if each
    ]
