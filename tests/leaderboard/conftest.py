import numpy as np
import pytest

from aigym import Result
from aigym.suites import CORE
from aigym.tasks.seeds import evaluation_seeds

AWKWARD = ["<script>console.error('ran')</script>", "a|b", "[red]", "../x", "$\\frac$ :smile: 例"]


def simulated(agent, score, task="abcd", *, runs=1, episodes=200, noise=1.0, seed=None, **fields):
    """A made-up result. Each episode has a difficulty that all agents share."""
    difficulty = np.random.default_rng(0).normal(0, 10, episodes)
    own = np.random.default_rng(list(agent.encode())).normal(0, noise, (runs, episodes))
    returns = 100 * score + difficulty + own - own.mean()
    defaults = {
        "task": task,
        "task_version": 0,
        "task_settings": {},
        "agent": agent,
        "agent_settings": {},
        "knowledge": "general",
        "sees_teammates": False,
        "training_steps": 0,
        "training_declared": False,
        "package_version": "0",
        "seconds_per_step": 1e-6 * len(agent) ** 2,
        "seeds": list(evaluation_seeds(episodes, seed)),
        "returns": returns,
        "random_returns": difficulty,
        "oracle_returns": difficulty + 100,
        "lengths": np.full_like(returns, 500),
        "episode_metrics": {"rate": returns / 500},
        "curve": np.linspace(0, score, 50).tolist(),
        "learning_curves": [[]] * runs,
    }
    return Result(**defaults | fields)


@pytest.fixture(name="simulated")
def simulated_fixture():
    return simulated


@pytest.fixture
def awkward():
    return AWKWARD


@pytest.fixture
def suite():
    """The core suite, with the papers' agents at 0.5 and `rl2` climbing to 0.7."""
    curve = [(10**power, 14.0 * (power - 2)) for power in range(3, 7)]
    training = {"runs": 3, "training_steps": 10**7, "learning_curves": [curve] * 3}
    return [
        result
        for task, paper in zip(CORE.tasks, CORE.composites["papers"], strict=True)
        for result in (
            simulated("oracle", 1, task, noise=0),
            simulated("reference", 0.9, task, knowledge="informed"),
            simulated("rl2", 0.7, task, **training),
            simulated(paper, 0.5, task, knowledge="tailored"),
            simulated("random", 0, task, noise=0),
        )
    ]
