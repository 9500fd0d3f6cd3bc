"""Models to and from pymdp's agents. pymdp is imported only to build one."""

from typing import Any

import numpy as np

from aigym.errors import UsageError
from aigym.settings import checked
from aigym.tasks.arrays import FIXED_COUNT, normalised
from aigym_agents.checks import MAX_POLICIES, checked_index, refuse_above
from aigym_agents.engine.model import Dirichlet, Model


def model_arguments(agent: Any, index: int) -> dict[str, Any]:
    """The keywords of `Model`, for one of a batch of pymdp agents."""
    if not all(hasattr(agent, name) for name in ("A", "B", "C", "D", "E", "policies")):
        raise UsageError(f"from_pymdp takes a pymdp Agent, not a {type(agent).__name__}.")
    legacy = not hasattr(agent, "batch_size")
    index = checked_index("index", index, 1 if legacy else agent.batch_size)

    def own(array: Any) -> np.ndarray:
        return np.asarray(array if legacy else array[index], float)

    def distributions(letter: str) -> list[Any]:
        counts = getattr(agent, f"p{letter}", None)
        if counts is not None:
            return [Dirichlet(own(array)) for array in counts]
        return [normalised(own(array)) for array in getattr(agent, letter)]

    # pymdp's first row of C is for the next step, and ours for the start of the trial.
    timed = [np.atleast_2d(own(array).T if legacy else own(array)) for array in agent.C]
    policies = np.asarray(agent.policies if legacy else agent.policies.policy_arr)
    actions, habits = _actions_and_habits(policies, own(agent.E))
    return {
        **{letter: distributions(letter) for letter in "ABD"},
        "C": [rows if len(rows) == 1 else np.vstack([rows[:1], rows]) for rows in timed],
        "E": habits,
        "A_dependencies": agent.A_factor_list if legacy else agent.A_dependencies,
        "B_dependencies": agent.B_factor_list if legacy else agent.B_dependencies,
        "actions": actions,
    }


def _actions_and_habits(
    policies: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """From (policy, step, factor). E forbids the sequences that are not among the policies."""
    count, depth, factors = policies.shape
    actions, steps = np.unique(policies.reshape(-1, factors), axis=0, return_inverse=True)
    sequences = len(actions) ** depth
    refuse_above(MAX_POLICIES, sequences, f"sequences ({len(actions)} actions, depth {depth})")
    numbers = steps.reshape(count, depth) @ len(actions) ** np.arange(depth)[::-1]
    habits = np.bincount(numbers, weights, sequences)
    return actions, None if (habits == habits[0]).all() else normalised(habits)


def pymdp_agent(model: Model, policy_len: int, options: dict[str, Any]) -> Any:
    """A `pymdp.agent.Agent`, which learns A and B if the model does. It cannot learn D or E."""
    depth = checked("policy_len", policy_len, int, (1, 64))
    policies, actions = model.count_policies(depth), len(model.actions)
    for factor, parents in enumerate(model.B_dependencies):
        if factor not in parents:
            raise UsageError(f"pymdp needs B_dependencies[{factor}] to include {factor}.")
    try:
        from jax.numpy import asarray
        from pymdp.agent import Agent
    except ImportError:
        raise UsageError('to_pymdp needs pymdp: pip install "inferactively-pymdp>=1.0.4"') from None

    sequences = np.arange(policies)[:, None] // actions ** np.arange(depth)[::-1] % actions
    ahead = np.arange(1, depth + 1)
    arguments: dict[str, Any] = {
        **{x: [asarray(normalised(array)) for array in getattr(model, x)] for x in "ABD"},
        "C": [asarray(c[0] if len(c) == 1 else c.take(ahead, 0, mode="clip")) for c in model.C],
        "E": None if model.E is None else asarray(normalised(model.E)),
        "A_dependencies": [list(parents) for parents in model.A_dependencies],
        "B_dependencies": [list(parents) for parents in model.B_dependencies],
        "policies": asarray(model.actions[sequences]),
        "policy_len": depth,
    }
    for letter in {letter for letter, _ in model.learnt} & {"A", "B"}:
        arguments[f"p{letter}"] = [
            array if (letter, index) in model.learnt else FIXED_COUNT * array
            for index, array in enumerate(getattr(model, letter))
        ]
        arguments[f"learn_{letter}"] = arguments["use_param_info_gain"] = True
    return Agent(**arguments | options)
