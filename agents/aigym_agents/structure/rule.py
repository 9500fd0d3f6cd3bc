"""The agents for rule learning (thesis, chapter 5)."""

import copy
import dataclasses
import functools
from typing import Any, NamedTuple

import numpy as np

from aigym.envs.core.world import Observation
from aigym.envs.rule import settings as task
from aigym.errors import UsageError
from aigym.settings import setting
from aigym.tasks.briefing import Briefing
from aigym.tasks.rule.arrays import SCENE, WHAT
from aigym_agents.engine import Reduction
from aigym_agents.engine.planning import choose
from aigym_agents.structure.learning import StructureSettings
from aigym_agents.structure.rule_models import IDLE, Theory, open_theory, thesis_theory

FITTING_REWARD = 2.0
"""Section 5.5's. With no utility for being right, an agent never answers early, as people do."""

FORMS: dict[str, dict[str, Any]] = {
    name: {"thesis_rule": task.FORMS[name]["rule"], "margin": 0, "reward": reward}
    for name, reward in (
        ("experiment-1", FITTING_REWARD),
        ("experiment-2", FITTING_REWARD),
        ("simulation", 0),
    )
}
"""The thesis' own models, for the environment's forms of the same names."""

_RULE_BELIEFS = [f"slot of the answer under {image}" for image in task.IMAGES]
_LABELS = {"centre image": task.IMAGES, "answer": task.IMAGES} | dict.fromkeys(
    _RULE_BELIEFS, task.SLOTS
)


@dataclasses.dataclass(frozen=True)
class RuleAgentSettings(StructureSettings):
    reward: float = setting(0.0, "The utility of a correct answer", limits=(-100, 100))
    thesis_rule: str | None = setting(
        None, "Use the thesis' model, built around this rule: a word a block. None: assume no rule"
    )
    hypotheses: int = setting(20, "With `thesis_rule`: all 20 of table 5.1, or section 5.8's 4")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hypotheses not in (4, 20):
            raise UsageError(f"hypotheses must be 4 or 20, not {self.hypotheses}.")


class Adoption(NamedTuple):
    block: int
    trial: int
    """Within the block. Both count from 0."""
    hypothesis: str
    """A rule, such as 'LCR', or a row of the thesis' table 5.1."""


class _Naive:
    """The beliefs with which each block starts. Copies of an agent share them."""

    def __init__(self, settings: RuleAgentSettings, theories: list[Theory]) -> None:
        self.names = theories[0].names
        self.reductions = [
            Reduction(
                settings.engine(theory.model),
                A={WHAT: theory.what},
                D=None if theory.scenes is None else {SCENE: theory.scenes},
            )
            for theory in theories
        ]

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Naive":
        return self


class RuleAgent:
    """Plans one action ahead, and learns at the end of each trial.

    A trial that ends with `progress` back at 0 starts a block, and the agent forgets the rule.
    `adoptions` lists the hypotheses that model reduction has accepted.
    """

    informed = True

    def __init__(self, briefing: Briefing, **settings: Any) -> None:
        self.settings = chosen = RuleAgentSettings.of(settings)
        reveals = briefing.model.reveals
        if chosen.thesis_rule is None:
            theories = [open_theory(reveals, chosen.reward)]
        else:
            rules = task.parse_rule(chosen.thesis_rule, briefing.model.blocks)
            theories = [thesis_theory(r, chosen.hypotheses, reveals, chosen.reward) for r in rules]
        self._naive = _Naive(chosen, theories)
        self.belief_labels = _LABELS | {"hypotheses": self._naive.names}

    @staticmethod
    def for_fitting(played: Any, form: str | None) -> dict[str, Any]:
        """The thesis' utilities for fitting and, in one of its experiments, its models."""
        if form is None:
            return {"reward": FITTING_REWARD}
        return FORMS[form] | {"thesis_rule": played.world().settings.rule}

    def reset(self, observation: Observation, rng: np.random.Generator) -> None:
        self.rng = rng
        self.adoptions: list[Adoption] = []
        self._start_block(0)
        self._start_trial()

    def _start_block(self, block: int) -> None:
        self.block, self.trial = block, 0
        naive = self._naive.reductions
        self.reduction = copy.deepcopy(naive[block % len(naive)])
        self.engine = self.reduction.engine

    def _start_trial(self) -> None:
        self.engine.start()
        self._means = list(range(IDLE))  # the engine's action for each of the environment's

    @property
    def adopted(self) -> list[str]:
        """The hypothesis in force in this block, if any."""
        return [found.hypothesis for found in self.adoptions if found.block == self.block]

    def action_values(self) -> np.ndarray:
        return self.engine.action_values().take(self._means)

    def act(self) -> int:
        return choose(self.action_values(), self.settings.action_precision, self.rng.random())

    def observe(self, action: int, observation: Observation, reward: float) -> None:
        feedback, meant = int(observation["feedback"]), self._means[action]
        if meant == IDLE or (feedback and action < task.FIRST_ANSWER):  # a repeat, or a forfeit
            self.engine.observe(IDLE, (None, None, None))
        else:
            outcomes = int(observation["what"]), int(observation["where"]), feedback
            self.engine.observe(meant, outcomes)
        if feedback:
            self._end_trial(new_block=observation["progress"][0] == 0)
        elif self.settings.thesis_rule is None:
            # A second look shows the same image, which the thesis' model would count again.
            self._means[action] = IDLE

    def _end_trial(self, new_block: bool) -> None:
        self.engine.learn()
        if self.reduction.adopted is None:
            self.settings.revise(self.reduction)
            if (adopted := self.reduction.adopted) is not None:
                self.adoptions.append(Adoption(self.block, self.trial, self._naive.names[adopted]))
        self.trial += 1
        of_feedback = self.engine.log_evidence
        if new_block:
            self._start_block(self.block + 1)
        self._start_trial()
        self.engine.log_evidence = of_feedback  # the next trial's start would hide it

    def beliefs(self) -> dict[str, np.ndarray]:
        what = self.engine.probabilities("A", WHAT)[:3].reshape(3, 3, 3, -1)
        targets = self.engine.probabilities("D", SCENE).reshape(3, 3)
        targets /= targets.sum(axis=1, keepdims=True)
        scene = self.engine.posterior(SCENE).reshape(3, 3)
        shows_target = np.einsum("tctw,ct->cw", what, targets)[:, :3]
        return {
            "centre image": scene.sum(axis=1),
            "answer": scene.sum(axis=0),
            **dict(zip(_RULE_BELIEFS, shows_target, strict=True)),
            "hypotheses": self.reduction.weights(),
        }


AIF = functools.partial(RuleAgent, learning_rate=0)
AIF_PL = functools.partial(RuleAgent)
AIF_BMR = functools.partial(RuleAgent, structure="reduce")
AIF_BMA = functools.partial(RuleAgent, structure="average")
