"""Rules that the rule task never draws: `python -m benchmarks.strange_rules`."""

from collections.abc import Callable, Sequence

import numpy as np

from aigym.envs.rule.settings import CORRECT, FIRST_ANSWER, INCORRECT
from aigym.harness.job import Job
from aigym_agents.papers.report import mean_and_interval
from benchmarks.ablations import SEEDS

Draw = Callable[[np.random.Generator], np.ndarray]
RULES: dict[str, Draw] = {
    "centre": lambda rng: np.broadcast_to(rng.integers(3, size=(3, 1)), (3, 3, 3)),
    "any": lambda rng: rng.integers(3, size=(3, 3, 3)),
}
"""Each draws (left, centre, right) the answer to those images."""


def late_accuracy(agent: str, rule: str, seeds: Sequence[int]) -> np.ndarray:
    """(episodes,) over the last 8 trials of `rule`, with feedback rewritten to follow the rule."""
    job, paid = Job(agent, "rule"), []
    for seed in seeds:
        player, rng = job.fresh_agent(seed)
        answers, done = RULES[rule](np.random.default_rng(seed)), False
        player.reset(job.env.reset(seed=seed)[0], rng)
        while not done:
            right = FIRST_ANSWER + answers[*job.env.unwrapped.state["images"]]
            action = player.act()
            observation, reward, done, *_ = job.env.step(action)
            if observation["feedback"]:
                paid.append(reward := float(action == right))
                observation = observation | {"feedback": CORRECT if reward else INCORRECT}
            player.observe(action, observation, reward)
    return np.reshape(paid, (len(seeds), -1))[:, -8:].mean(axis=1)


if __name__ == "__main__":
    for rule in RULES:
        for agent in ("aif-pl", "aif-bma", "aif-open"):
            print(rule, agent, mean_and_interval(late_accuracy(agent, rule, SEEDS), 3))
