"""Reads the rule task's table of trials, and works out what each subject saw."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from aigym.envs.rule.settings import CENTRE, FIRST_ANSWER, IMAGES, LEFT, SLOTS, parse_rule
from aigym.errors import UsageError
from aigym.tasks.blocks import Block, Step
from aigym.tasks.rows import MISSING, Row, grouped, in_order
from aigym.tasks.task import Task

REVEALS = 5
"""The most in a trial, unless the task sets another limit."""

_IMAGES = {name: image for image, name in enumerate(IMAGES)}
_SLOTS = {word: slot for slot, name in enumerate(SLOTS) for word in (name, name[0])}
_SLOTS |= {"center": CENTRE, "middle": CENTRE}
_WORD = re.compile(r"[^\s,;|/>→+_\-\[\]'\"]+")
_NO_ANSWER = MISSING | {"miss", "missed", "timeout", "timed out", "no response"}


class Trial(NamedTuple):
    row: Row
    images: list[int]
    reveals: list[int]
    answer: int | None
    """None if the trial was missed."""
    correct: bool

    @property
    def possible_slots(self) -> set[int]:
        """Where the feedback says that the right answer may have been."""
        chosen = set() if self.answer is None else {self.images.index(self.answer)}
        return chosen if self.correct else set(range(len(SLOTS))) - chosen


def read_trials(task: Task, rows: Sequence[Row]) -> list[Block]:
    """One subject's blocks, from their rows in any order."""
    if "reveals" not in task.settings:
        task = task.with_settings(reveals=REVEALS)
    settings = task.world().settings
    if settings.is_open or settings.process != "human":
        raise UsageError(f"A table of trials cannot describe {task.label}. It needs a step table.")
    has_rules = settings.rule is not None
    blocks, reveals = [], 0
    for label, (own, part) in (_form_blocks if has_rules else _free_blocks)(task, rows).items():
        ordered = in_order(_one_row_a_trial(own), "trial", "block")
        trials = [_parse(row, settings.reveals) for row in ordered]
        if has_rules:
            _require_form(trials, part)
        else:
            part = part.with_settings(trials=len(trials), blocks=1)
            _warn_of_contradictions(trials)
        reveals += sum(len(trial.reveals) for trial in trials)
        blocks.append(_act_out(label, part, trials))
    if not reveals:
        rows[0].warn("reveals", f"{rows[0]['subject']!r} revealed nothing in any trial.")
    return blocks


def _free_blocks(task: Task, rows: Sequence[Row]) -> dict[str, tuple[list[Row], Task]]:
    return {label: (own, task) for label, own in grouped(rows, "block").items()}


def _form_blocks(task: Task, rows: Sequence[Row]) -> dict[str, tuple[list[Row], Task]]:
    """Each block has its own rule. Blocks and trials count from 0 or from 1."""
    parts, length = task.trials.block_tasks(task), task.world().settings.trials
    column, span = ("block", 1) if all("block" in row for row in rows) else ("trial", length)
    first = min(1, *(row.whole(column) for row in rows))
    blocks: dict[int, list[Row]] = {}
    for row in rows:
        block = (row.whole(column) - first) // span
        if block >= len(parts):
            last = first + len(parts) * span - 1
            raise row.expected(column, f"one of this form's {column}s, {first} to {last}")
        blocks.setdefault(block, []).append(row)
    shift = first if column == "block" else 1
    return {str(block + shift): (blocks[block], parts[block]) for block in sorted(blocks)}


def _one_row_a_trial(rows: list[Row]) -> list[Row]:
    """Some software repeats a trial's images on the row of each screen, with no response."""
    silent = [row.is_blank(("reveals", "answer", "correct")) for row in rows]
    seen = {row.whole("trial"): row for row, quiet in zip(rows, silent, strict=True) if not quiet}
    kept = []
    for row, quiet in zip(rows, silent, strict=True):
        other = seen.setdefault(row.whole("trial"), row)
        if not quiet or other is row or any(row.word(s) != other.word(s) for s in SLOTS):
            kept.append(row)
    return kept


def _parse(row: Row, most_reveals: int) -> Trial:
    images = [row.choice(slot, _IMAGES, "tool, house or face") for slot in SLOTS]
    for slot, image in enumerate(images):
        if image in images[:slot]:
            raise row.error(SLOTS[slot], f"{IMAGES[image]} is in two slots, but all three differ.")
    words = [] if row.lacks("reveals") else _WORD.findall(row.word("reveals"))
    if not _SLOTS.keys() >= set(words):
        raise row.expected("reveals", "the slots in the order revealed, such as 'centre right'")
    if len(words) > most_reveals:
        raise row.error("reveals", f"{len(words)} reveals, but a trial allows {most_reveals}.")
    reveals = [_SLOTS[word] for word in words]
    if row.word("answer") not in _NO_ANSWER:
        answer = row.choice("answer", _IMAGES, "tool, house or face")
        return Trial(row, images, reveals, answer, row.verdict("correct"))
    if row.word("correct") not in _NO_ANSWER and row.verdict("correct"):
        raise row.error("answer", "there is no answer, but the trial is marked correct.")
    return Trial(row, images, reveals, None, False)


def _warn_of_contradictions(trials: list[Trial]) -> None:
    possible = [set(range(len(SLOTS))) for _ in IMAGES]
    for trial in trials:
        possible[trial.images[CENTRE]] &= trial.possible_slots
        if not all(possible):
            reason = (
                "no one rule explains this feedback and the block's earlier feedback. "
                "Check that 1 means correct, and that each rule has its own block."
            )
            trial.row.warn("correct", reason)
            return


def _require_form(trials: list[Trial], task: Task) -> None:
    settings = task.world().settings
    if len(trials) > settings.trials:
        raise trials[-1].row.error("trial", f"a block of this form has {settings.trials} trials.")
    (rule,) = parse_rule(settings.rule, 1)
    for trial in trials:
        slot = rule[trial.images[CENTRE]]
        if slot not in trial.possible_slots:
            reason = f"this form's rule makes {IMAGES[trial.images[slot]]} the right answer here."
            raise trial.row.error("correct", reason)


def _act_out(label: str, task: Task, trials: list[Trial]) -> Block:
    """Stages each trial in the environment, so that the observations are its own."""
    env: Any = task.make().unwrapped
    first, _ = env.reset(seed=0)
    images, rule = env.state.images, env.state.rule[0]
    steps, missed, times = [], [], []
    for trial in trials:
        images[:] = trial.images
        rule[trial.images[CENTRE]] = min(trial.possible_slots)
        steps += [Step(action, *env.step(action)[:2]) for action in trial.reveals]
        if trial.answer is None:  # a forfeit, which in the environment is one reveal too many
            env.state.reveals_left = 0
            missed.append(len(steps))
        last = LEFT if trial.answer is None else FIRST_ANSWER + trial.answer
        steps.append(Step(last, *env.step(last)[:2]))
        times += [trial.row.times()] * (len(trial.reveals) + 1)
    allowed = np.ones((len(steps), env.world.actions), bool)
    allowed[missed] = np.arange(env.world.actions) == LEFT
    return Block(label, task, first, steps, allowed, times=times)
