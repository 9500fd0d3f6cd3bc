"""What epistemic terms and structure learning earn: `python -m benchmarks.ablations [AGENT...]`."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from aigym.harness.entrants import resolve
from aigym.harness.job import Job
from aigym.harness.storage.statistics import half_width
from aigym.roster import AGENTS
from aigym.tasks.lookup import get_task
from aigym.tasks.seeds import evaluation_seeds
from aigym_agents.general import GeneralAgent, Saved
from aigym_agents.polyphonic.agent import POLYPHONIC_PLUS
from aigym_agents.polyphonic.voices import VOICES, Voice

SEEDS = evaluation_seeds(200, seed=2027)
"""Neither the official episodes nor those used for tuning."""
_LEFT_OUT = ("-transfer", "-repeat", "-easy", "-hard", "-team")


class Ablation(NamedTuple):
    """The settings that take each part away, or None if the agent lacks it."""

    epistemic: dict[str, Any] | None
    structure: dict[str, Any] | None = None


def _incurious(voices: tuple[Voice, ...]) -> dict[str, Any]:
    return {"voices": [voice.scaled(epistemic=0, ambiguity=0) for voice in voices]}


_THESIS = {"salience": False, "novelty": "off"}
ABLATIONS = {
    "aif": Ablation(_THESIS),
    "aif-pl": Ablation(_THESIS),
    "aif-pl-no-novelty": Ablation(_THESIS),
    "aif-bmr": Ablation(_THESIS, {"structure": "none"}),
    "aif-bma": Ablation(_THESIS, {"structure": "none"}),
    "aif-open": Ablation({"epistemic": False}, {"structure": False}),
    "aif-general": Ablation({"novelty": False}, {"latches": False, "places": False}),
    "polyphonic": Ablation(_incurious(VOICES)),
    "polyphonic-plus": Ablation(_incurious(POLYPHONIC_PLUS.keywords["voices"])),
    "shai-k": Ablation({"epistemic": False}),
    "shai-plus": Ablation({"epistemic": False}),
    "shai-mix": Ablation(None, {"remembers": False}),
}


def ablated(agent: str, task: str, settings: dict[str, Any], run: int = 0) -> Job:
    """The built-in agent, with some of its settings replaced."""
    factory: Any = resolve(agent, get_task(task)).factory
    if isinstance(factory, Saved):  # it must train again
        factory = GeneralAgent
    if own := getattr(factory, "keywords", {}).get("settings"):  # S-HAI's come as one value
        settings = {"settings": own.of(vars(own) | settings)}
    return Job(functools.partial(factory, **settings), task, run)


def _returns(job: Job) -> np.ndarray:
    return np.array([episode.rewards.sum() for episode in job.episodes(SEEDS)])


@functools.cache
def _yardsticks(task: str) -> list[float]:
    return [_returns(Job(name, task)).mean() for name in ("random", "reference", "oracle")]


def row(agent: str, task: str) -> list[str]:
    """The share of the reference, the score, and each ablation's score with its paired change."""
    random, reference, oracle = _yardsticks(task)
    runs = range(resolve(agent, get_task(task)).runs)

    def scored(job: Callable[[int], Job]) -> np.ndarray:
        """(episodes,), averaged over the agent's training runs."""
        return (np.mean([_returns(job(run)) for run in runs], axis=0) - random) / (oracle - random)

    whole = scored(functools.partial(Job, agent, task))
    share = whole.mean() * (oracle - random) / (reference - random)
    cells = [f"`{agent}`", task, f"{share:.3f}", f"{whole.mean():.2f}"]
    for settings in ABLATIONS[agent]:
        if settings is None:
            cells.append("has none")
            continue
        scores = scored(functools.partial(ablated, agent, task, settings))
        change = scores - whole
        cells.append(f"{scores.mean():.2f} ({change.mean():+.2f} ± {half_width(change):.2f})")
    return cells


if __name__ == "__main__":
    for agent in sys.argv[1:] or ABLATIONS:
        for task in AGENTS[agent].tasks:
            if not task.endswith(_LEFT_OUT):
                print("|", " | ".join(row(agent, task)), "|", flush=True)
