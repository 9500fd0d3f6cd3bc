"""Fits one agent to one subject."""

import functools

import numpy as np

from aigym.tasks.briefing import has_method
from aigym_agents.fitting.candidates import Candidate, Values
from aigym_agents.fitting.data import Subject
from aigym_agents.fitting.draws import PARTICLES, Follower
from aigym_agents.fitting.integration import Gaussian, nested
from aigym_agents.fitting.laplace import Posterior, fit_choice_rule
from aigym_agents.fitting.likelihood import Choices
from aigym_agents.fitting.replay import Replay, replayed_values

MAX_PASSES = 8
NOISY_NATS = 3.0


def estimate(model: Candidate, subject: Subject) -> Posterior:
    @functools.cache  # a whole-number setting meets the same value often
    def at(*settings: float) -> Gaussian:
        values = {each.name: value for each, value in zip(model.settings, settings, strict=True)}
        return fitted_choices(model, subject, values)[1]

    def given(scores: np.ndarray) -> Gaussian:
        return at(*(each.value(score) for each, score in zip(model.settings, scores, strict=True)))

    return Posterior.of(model.parameters, nested(given, len(model.settings)))


def fitted_choices(model: Candidate, subject: Subject, values: Values) -> tuple[Choices, Gaussian]:
    """The choices under these settings, and the posterior over the choice rule.

    If the agent draws, particles follow it under the last estimate, until that stops moving.
    """
    replay = Replay(model, subject, values)
    lists = has_method(model.job_for(subject.blocks[0].task, values).agent, "intentions")
    choices = Follower(replay).choices() if lists else replayed_values(replay)
    found = fit_choice_rule(choices, model.choice_rule)
    if not replay.drew:
        return choices, found
    for stream in range(1, MAX_PASSES + 1):
        guide = [each.value(mean) for each, mean in zip(model.choice_rule, found.mean, strict=True)]
        choices = Follower(Replay(model, subject, values, stream), PARTICLES, guide).choices()
        last, found = found, fit_choice_rule(choices, model.choice_rule)
        moved = found.mean - last.mean
        if stream > 1 and moved @ np.linalg.solve(found.covariance, moved) < 1:
            noise = abs(found.log_evidence - last.log_evidence)
            trouble = f"two sums over its private draws differ by {noise:.0f} nats"
            return choices, found._replace(trouble=trouble) if noise > NOISY_NATS else found
    return choices, found._replace(trouble="the sum over its private draws did not settle")
