"""What each fitted agent computed at each step, for a regression on neural data."""

import bisect
import contextlib
import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from aigym.tasks.briefing import has_method
from aigym_agents.engine import Engine
from aigym_agents.fitting.candidates import Candidate, Values
from aigym_agents.fitting.data import Subject
from aigym_agents.fitting.estimation import fitted_choices
from aigym_agents.fitting.replay import Replay
from aigym_agents.fitting.table import heading

Row = dict[str, Any]


def regressor_rows(name: str, model: Candidate, subject: Subject, values: Values) -> Iterator[Row]:
    """A row for each of the subject's steps, with the agent's parameters at `values`."""
    rule = (np.array([values[each.name]]) for each in model.choice_rule)
    chances = iter(np.exp(fitted_choices(model, subject, values)[0].log_chances(*rule)[0]).tolist())
    replay = Replay(model, subject, values)
    for block in subject.blocks:
        rows = []
        with replay.entering(block) as job:
            agent, _ = replay.start(job, block)
            for replay.step, (action, observation, reward) in enumerate(block.steps):
                chance, chose = next(chances), block.options[replay.step].sum() > 1
                row: Row = {
                    "subject": subject.name,
                    "agent": name,
                    "block": block.label,
                    "trial": bisect.bisect_left(block.trial_ends, replay.step) + 1,
                    "step": replay.step + 1,
                    "action": job.briefing.action_names[action] if chose else None,
                    "reward": float(reward),
                    "choice_probability": chance if chose else None,
                }
                agent.action_values()
                beliefs = _labelled_beliefs(agent)
                with _listening(getattr(agent, "engine", None), row):
                    agent.observe(action, copy.copy(observation), reward)
                own = agent.regressors() if has_method(agent, "regressors") else {}
                row |= {str(key): float(x) for key, x in own.items() if key not in row} | beliefs
                times = block.times[replay.step] if block.times else {}
                rows.append(row | {"table_" * (key in row) + key: times[key] for key in times})
        yield from rows


def _labelled_beliefs(agent: Any) -> dict[str, float]:
    beliefs = agent.beliefs() if has_method(agent, "beliefs") else {}
    return {
        f"{heading(name)}_{'_'.join(str(label).split())}": float(value)
        for name, labels in getattr(agent, "belief_labels", {}).items()
        if np.ndim(beliefs.get(name, 0)) == 1
        for label, value in zip(labels, beliefs[name], strict=False)
    }


@contextlib.contextmanager
def _listening(engine: Any, row: Row) -> Iterator[None]:
    """Measures an engine round its calls, as an agent may start a new trial straight after."""
    if not isinstance(engine, Engine):
        yield
        return
    learnt = engine.model.learnt if engine.settings.learning_rate else ()
    if learnt:
        row["count_information"] = 0.0
    kind = type(engine)

    def observe(action: int, outcomes: Any) -> None:
        policies = special.softmax(
            -engine.settings.policy_precision * engine.expected_free_energy()[action]
        )
        for term, values in engine.expected_terms()._asdict().items():
            row[term] = float((policies * values[action]).sum())
        blind = copy.deepcopy(engine)
        kind.observe(blind, action, [None] * len(engine.model.A))
        kind.observe(engine, action, outcomes)
        row["surprise"] = row.get("surprise", 0.0) - engine.log_evidence
        row.setdefault("state_information", 0.0)
        for factor in range(len(engine.model.B)):
            gain = special.rel_entr(engine.posterior(factor), blind.posterior(factor))
            row["state_information"] += max(float(gain.sum()), 0.0)

    def learn() -> None:
        before = {array: engine.counts(*array) for array in learnt}
        kind.learn(engine)
        for array, counts in before.items():
            row["count_information"] += dirichlet_divergence(engine.counts(*array), counts)

    vars(engine).update(observe=observe, learn=learn)
    try:
        yield
    finally:
        del vars(engine)["observe"], vars(engine)["learn"]


def dirichlet_divergence(after: np.ndarray, before: np.ndarray) -> float:
    """KL(after ‖ before), summed over the columns of (outcomes, ...) counts. Zeros stay zero."""
    after, before = (counts.reshape(len(counts), -1) for counts in (after, before))
    changed = (after != before).any(axis=0)
    after, before = after[:, changed], before[:, changed]
    totals, live = after.sum(axis=0), before > 0
    new, old = after[live], before[live]
    logs = special.digamma(new) - special.digamma(np.broadcast_to(totals, after.shape)[live])
    normalisers = special.gammaln(totals) - special.gammaln(before.sum(axis=0))
    parts = special.gammaln(old) - special.gammaln(new) + (new - old) * logs
    return max(math.fsum(normalisers) + math.fsum(parts), 0.0)
