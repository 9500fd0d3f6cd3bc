"""Reads the rule task's table of trials, and works out what each subject saw."""

import itertools
import re
import warnings
from typing import Any, NamedTuple

from aigym.envs.rule.settings import CENTRE, FIRST_ANSWER, IMAGES, SLOTS, RuleSettings, parse_rule
from aigym.tasks.lookup import get_task
from aigym.tasks.task import Task
from aigym_agents.fitting.data import Block, DataWarning, Step, block_tasks, form_task
from aigym_agents.fitting.table import Row, require_columns

COLUMNS = ("subject", "trial", *SLOTS, "reveals", "answer", "correct")
REVEALS = 5
"""The most in a trial, unless a form sets another limit."""

_IMAGES = {name: image for image, name in enumerate(IMAGES)}
_SLOTS = {word: slot for slot, name in enumerate(SLOTS) for word in (name, name[0])}
_SLOTS |= {"center": CENTRE, "middle": CENTRE}
_WORD = re.compile(r"[^\s,;|/>→+_\-\[\]'\"]+")
_VERDICTS = dict.fromkeys(("true", "yes", "y", "correct"), True)
_VERDICTS |= dict.fromkeys(("false", "no", "n", "incorrect"), False)


class Trial(NamedTuple):
    row: Row
    number: int
    images: list[int]
    reveals: list[int]
    answer: int
    correct: bool

    @property
    def possible_slots(self) -> set[int]:
        """Where the feedback says that the right answer may have been."""
        chosen = {self.images.index(self.answer)}
        return chosen if self.correct else set(range(len(SLOTS))) - chosen


def read_trials(rows: list[Row], form: str | None) -> list[Block]:
    """One subject's blocks, from their rows in any order."""
    tasks = block_tasks(form_task(form)) if form else []
    settings = RuleSettings.of(tasks[0].settings if tasks else {"reveals": REVEALS})
    blocks: dict[str, dict[int, Trial]] = {}
    # Among numbered blocks, a word is a fault and not a block of its own.
    named = not any(row.number("block") >= 0 for row in rows if "block" in row.columns)
    for row in rows:
        require_columns(row, COLUMNS)
        trial = _parse(row, settings.reveals)
        label = _label(trial, len(tasks), settings.trials, named)
        earlier = blocks.setdefault(label, {}).setdefault(trial.number, trial)
        if earlier is not trial:
            hint = "" if "block" in row.columns else " Is a block column missing?"
            raise row.error("trial", f"trial {trial.number} is also at {earlier.row}.{hint}")
    if not any(trial.reveals for block in blocks.values() for trial in block.values()):
        _warn(rows[0], "reveals", f"{rows[0].subject()!r} revealed nothing in any trial.")
    read = []
    for label in sorted(blocks, key=lambda label: (len(label), label)):
        trials = [trial for _, trial in sorted(blocks[label].items())]
        _warn_of_gaps(trials)
        if tasks:
            task = tasks[int(label) - 1]
            _require_form(trials, task)
        else:
            task = get_task("rule").with_settings(reveals=REVEALS, trials=len(trials))
            _warn_of_contradictions(trials)
        read.append(_act_out(label, task, trials))
    return read


def _parse(row: Row, most_reveals: int) -> Trial:
    number = row.whole("trial")
    images = [row.choice(slot, _IMAGES, "tool, house or face") for slot in SLOTS]
    for slot, image in enumerate(images):
        if image in images[:slot]:
            raise row.error(SLOTS[slot], f"{IMAGES[image]} is in two slots, but all three differ.")
    typed = row["reveals"].casefold()
    words = [] if typed in ("none", "na") else _WORD.findall(typed)
    if not _SLOTS.keys() >= set(words):
        raise row.expected("reveals", "the slots in the order revealed, such as 'centre right'")
    if len(words) > most_reveals:
        raise row.error("reveals", f"{len(words)} reveals, but a trial allows {most_reveals}.")
    answer = row.choice("answer", _IMAGES, "tool, house or face")
    score = row.number("correct")
    correct = bool(score) if score in (0, 1) else row.choice("correct", _VERDICTS, "1 or 0")
    return Trial(row, number, images, [_SLOTS[word] for word in words], answer, correct)


def _label(trial: Trial, form_blocks: int, form_trials: int, named: bool) -> str:
    row = trial.row
    if "block" not in row.columns:
        block = max(trial.number - 1, 0) // form_trials + 1 if form_blocks else 1
        if form_blocks and block > form_blocks:
            raise row.error("trial", f"this form has only {form_blocks * form_trials} trials.")
        return str(block)
    if form_blocks and not 1 <= row.whole("block") <= form_blocks:
        raise row.expected("block", f"one of this form's blocks, 1 to {form_blocks}")
    if form_blocks or not named:
        return str(row.whole("block"))
    if not (row["block"] and row.word("block").isprintable()):
        raise row.expected("block", "a number or a name")
    return row.word("block")


def _warn(row: Row, column: str, reason: str) -> None:
    warnings.warn(str(row.error(column, reason)), DataWarning, stacklevel=2)


def _warn_of_gaps(trials: list[Trial]) -> None:
    for before, trial in itertools.pairwise(trials):
        if trial.number > before.number + 1:
            reason = f"trial {trial.number} follows {before.number}, so agents miss those between."
            _warn(trial.row, "trial", reason)
            return


def _warn_of_contradictions(trials: list[Trial]) -> None:
    possible = [set(range(len(SLOTS))) for _ in IMAGES]
    for trial in trials:
        possible[trial.images[CENTRE]] &= trial.possible_slots
        if not all(possible):
            reason = (
                "no one rule explains this feedback and the block's earlier feedback. "
                "Check that 1 means correct, and that each rule has its own block."
            )
            _warn(trial.row, "correct", reason)
            return


def _require_form(trials: list[Trial], task: Task) -> None:
    settings = RuleSettings.of(task.settings)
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
    steps = []
    for trial in trials:
        images[:] = trial.images
        rule[trial.images[CENTRE]] = min(trial.possible_slots)
        for action in (*trial.reveals, FIRST_ANSWER + trial.answer):
            steps.append(Step(action, *env.step(action)[:2]))
    return Block(label, task, first, steps)
