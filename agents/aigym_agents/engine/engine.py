"""The engine: an agent's beliefs, plans and counts under one model."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError
from aigym.settings import Settings, checked, setting
from aigym_agents import checks
from aigym_agents.checks import checked_index
from aigym_agents.engine import planning
from aigym_agents.engine.core import Core
from aigym_agents.engine.free_energy import GOAL, NOVELTY, SALIENCE, TERMS, UTILITY, Terms
from aigym_agents.engine.goals import Goals
from aigym_agents.engine.habits import Habits, forget
from aigym_agents.engine.layout import Layout
from aigym_agents.engine.model import Model
from aigym_agents.engine.outcomes import START, STAY, Outcomes, encode
from aigym_agents.engine.sophisticated import Search
from aigym_agents.engine.symmetry import warn_of_symmetry
from aigym_agents.engine.tables import NOVELTIES, refresh
from aigym_agents.engine.trial import Trial


@dataclasses.dataclass(frozen=True)
class EngineSettings(Settings):
    depth: int = setting(1, "Actions in a policy", limits=(1, 64))
    horizon: int | None = setting(None, "Actions in a trial; plans stop there", limits=(1, 10**9))
    action_precision: float = setting(512.0, "α", limits=(0, 10**9))
    policy_precision: float = setting(1.0, "γ", limits=(0, 10**9))
    occam_window: float = setting(3.0, "Less likely policies drop out", limits=(0, math.inf))
    learning_rate: float = setting(1.0, "η", limits=(0, 10**9))
    salience: bool = setting(True, "Whether to seek information about states")
    novelty: str = setting("spm", "The formula for information about counts", choices=NOVELTIES)
    recover: bool = setting(True, "Whether an impossible outcome overrules the belief")
    forgetting: float = setting(0.0, "The share of learnt counts lost in learn()", limits=(0, 1))
    mean_field: bool = setting(False, "Whether to treat coupled factors as independent")
    sophisticated: bool = setting(False, "Whether plans answer the outcomes that they foresee")


class Engine:
    """Each trial: `start`, then `act` and `observe` in turn. `learn` whenever counts should grow.

    Keywords are the fields of `EngineSettings`.

    Attributes:
        time: the actions taken in this trial.
        log_evidence: ln P(the latest outcomes), which is -inf if one was impossible. Under mean
            field, or for soft outcomes, it is minus the variational free energy.
        trial_log_evidence: its sum over the trial.
    """

    def __init__(self, model: Model, **settings: Any) -> None:
        if not isinstance(model, Model):
            raise UsageError(f"Engine takes a Model, not a {type(model).__name__}.")
        self.model, self.settings = model, EngineSettings.of(settings)
        chosen = self.settings
        self._habits = Habits(model, 1 if chosen.sophisticated else chosen.depth)
        self.layout = layout = Layout(model, chosen.mean_field)
        self._core = Core(layout, chosen.novelty, self._habits.length, chosen.sophisticated)
        self.tables = self._core.tables
        self.priors = self.tables.counts.copy()
        """The share of each count that no observation brought."""
        self._utilities = list(model.C)
        self._core.utilities = _side_by_side(self._utilities)
        self._terms = UTILITY + SALIENCE * chosen.salience + NOVELTY * (chosen.novelty != "off")
        self._goals = Goals(layout)
        learns = bool(model.learnt) and (chosen.learning_rate > 0 or chosen.forgetting > 0)
        self._learns_habits = learns and ("E", 0) in model.learnt
        self._trial = Trial(self._core, learns, chosen.recover)
        if learns:
            warn_of_symmetry(model)
        self.start()

    def start(
        self, outcomes: Outcomes | None = None, priors: Mapping[int, ArrayLike] | None = None
    ) -> None:
        """Begins a trial from D. Steps that `learn` has not counted are dropped.

        Args:
            outcomes: as for `observe`.
            priors: for some factors, (states,) probabilities that stand in for D in this trial.
        """
        seen = [None] * len(self.model.A) if outcomes is None else outcomes
        event, vectors = encode(START if priors is None else STAY, seen, self.model.outcomes)
        before = self._trial.belief if priors is None else self._belief_from(priors)
        self._trial.restart()
        if self._learns_habits:
            self._habits.restart()
        self.time = 0
        self.log_evidence = self.trial_log_evidence = self._trial.add(before, event, vectors)

    def observe(self, action: int, outcomes: Outcomes) -> None:
        """Updates the belief after any action, whether or not `act` chose it.

        Args:
            action: a row of `model.actions`.
            outcomes: for each modality, an index, (outcome,) probabilities, a `Likelihood`, or
                None if nothing was observed.
        """
        action = checked_index("The action", action, self._core.actions)
        event, vectors = encode(action, outcomes, self.model.outcomes)
        self.log_evidence = self._trial.add(self._trial.belief, event, vectors)
        self.trial_log_evidence += self.log_evidence
        self.time += 1
        if self._learns_habits:
            self._habits.observe(action)

    def act(self, rng: np.random.Generator) -> int:
        """A row of `model.actions`, drawn from σ(α · `action_values()`)."""
        return planning.choose(self.action_values(), self.settings.action_precision, rng.random())

    def learn(self) -> None:
        """Counts the trial's steps since the last call, each in the light of later ones."""
        if not self._trial.waiting:
            return
        tables = self.tables
        rate, forgetting = self.settings.learning_rate, self.settings.forgetting
        if forgetting:
            forget(tables.counts, self.priors, forgetting)
            tables.columns["stale"] = tables.columns["start"] < len(tables.counts)
        self._trial.count(rate)
        refresh(tables)
        if self._learns_habits:
            self._habits.learn(rate, forgetting)

    def action_values(self) -> np.ndarray:
        """(actions,): the log probability of each, before α is applied."""
        settings, out = self.settings, np.empty(self._core.actions)
        steps, values = self._plan(self._terms)
        habits = self._habits.logarithms(steps)
        planning.marginalise(values, habits, settings.policy_precision, settings.occam_window, out)
        return out

    def expected_free_energy(self) -> np.ndarray:
        """G, with an axis for each action of a policy. Sophisticated inference has only the first.

        It includes the inductive cost of any goals.
        """
        steps, values = self._plan(self._terms)
        return -values.reshape((len(self.model.actions),) * steps)

    def expected_terms(self) -> Terms:
        """G's utility, salience, novelty and inductive cost apart. One that is turned off is 0."""
        plans = [self._plan(self._terms & term) for term in TERMS]
        shape = (len(self.model.actions),) * plans[0][0]
        utility, salience, novelty, nearness = (values.reshape(shape) for _, values in plans)
        return Terms(utility, salience, novelty, 0 - nearness)

    def expected_outcomes(self, action: int | None) -> list[np.ndarray]:
        """For each modality, (outcome,) probabilities after `action`; if None, at a new `start`."""
        code = START if action is None else checked_index("The action", action, self._core.actions)
        belief = self._core.updated(self._trial.belief, code)
        return [self._core.forecast(belief, modality)[0] for modality in range(len(self.model.A))]

    def log_habits(self, depth: int) -> np.ndarray:
        """ln E up to a constant, summed over whatever follows the first `depth` actions."""
        steps = checked_index("depth", depth, self._habits.length + 1)
        return self._habits.logarithms(steps).copy()

    def evidence_for_actions(self, outcomes: Outcomes) -> np.ndarray:
        """(actions,): ln P(outcomes), were each to be taken now."""
        event, vectors = encode(START, outcomes, self.model.outcomes)
        before, soft = self._trial.belief, np.empty((1, 0)) if vectors is None else vectors[None]
        events = (np.array([[action, *event[1:]]]) for action in range(len(self.model.actions)))
        return np.array([self._core.infer(before, each, soft, before.copy()) for each in events])

    def posterior(self, factor: int | None = None) -> np.ndarray:
        """The belief about one factor or, with an axis for each, about all."""
        if factor is None:
            return self.layout.joint(self._trial.belief[0])
        return self.layout.marginal(self._trial.belief[0], self._checked_factor(factor))

    def smoothed(self, factor: int | None = None, steps: int | None = None) -> np.ndarray:
        """(steps, ...): the `posterior` at each step, given the whole trial so far.

        The last row is the present. By default the first is the trial's start.
        """
        whole = self.time + 1
        beliefs = self._trial.smoothed(
            whole if steps is None else checked("steps", steps, int, (1, whole))
        )
        if factor is None:
            size = len(beliefs) * math.prod(self.model.states)
            checks.refuse_above(checks.MAX_BELIEFS, size, "joint states", "Ask for one factor.")
            return np.array([self.layout.joint(belief) for belief in beliefs])
        factor = self._checked_factor(factor)
        return np.array([self.layout.marginal(belief, factor) for belief in beliefs])

    def probabilities(self, letter: str, index: int = 0) -> np.ndarray:
        """An array as now believed, such as `probabilities("A", 0)`."""
        array = self.model.array(letter, index)
        if (letter, index) in self.model.learnt:
            array = self._counts(letter, index)
        return array / array.sum(axis=0)

    def counts(self, letter: str, index: int = 0) -> np.ndarray:
        """The counts of a learnt array, such as `counts("B", 1)` or `counts("E")`."""
        return self._counts(letter, index).copy()

    def set_counts(self, letter: str, index: int, counts: ArrayLike) -> None:
        """Replaces what was learnt about an array with a new prior, of the same shape."""
        name, shape = f"{letter}[{index}]", self.model.prior_counts(letter, index).shape
        array = checks.checked_counts(name, counts)
        array = self.model.with_controls(index, array) if letter == "B" else array
        checks.require_shape(name, array, shape)
        if letter == "E":
            self._habits.replace(array)
            return
        for store in (self.tables.counts, self.priors):
            self.layout.part(store, (letter, index))[...] = array
        columns, first = self.tables.columns, self.layout.first_entries[letter, index]
        low, high = np.searchsorted(columns["start"], [first, first + array.size])
        columns["stale"][low:high] = True
        refresh(self.tables)

    def set_utilities(self, modality: int, utilities: ArrayLike) -> None:
        """Replaces C[modality] with (outcome,) or (time, outcome) utilities."""
        self._utilities[modality] = self.model.checked_utilities(modality, utilities)
        self._core.utilities = _side_by_side(self._utilities)

    def set_goal(self, factor: int, states: int | list[int] | None) -> None:
        """Plans inductively, towards any of a factor's `states`. None takes its goal away.

        Each step of a plan then costs the expected number of steps that remain, so a goal draws
        the agent from beyond its `depth`.
        """
        self._goals.set(self._checked_factor(factor), states)
        self._terms = self._terms | GOAL if self._goals.states else self._terms & ~GOAL

    def _counts(self, letter: str, index: int) -> np.ndarray:
        self.model.prior_counts(letter, index)
        if letter == "E":
            return self._habits.counts
        return self.layout.part(self.tables.counts, (letter, index))

    def _plan(self, terms: int) -> tuple[int, np.ndarray]:
        """How many actions a policy has, and (policies,) the sum of these terms of -G."""
        settings, core, belief = self.settings, self._core, self._trial.belief
        depth, horizon = settings.depth, settings.horizon
        if horizon is not None:
            if self.time >= horizon:
                raise UsageError(f"The trial has reached its horizon of {horizon}. Call start().")
            depth = min(depth, horizon - self.time)
        if self._terms & GOAL:
            core.nearness = -self._goals.costs(self.probabilities)
        if not settings.sophisticated:
            return depth, core.values(belief, depth, self.time, terms)
        habits = self._habits.logarithms(1)
        sets = [terms] if terms == self._terms else [self._terms, terms]
        search = Search(core, sets, habits, settings.policy_precision, settings.occam_window)
        return 1, search.action_values(belief, depth, self.time)[-1]

    def _belief_from(self, priors: Mapping[int, ArrayLike]) -> np.ndarray:
        if not isinstance(priors, Mapping):
            raise UsageError("priors must be a dict from a factor to its probabilities.")
        marginals = [self.probabilities("D", factor) for factor in range(len(self.model.D))]
        for factor, given in priors.items():
            name, shape = f"priors[{factor}]", marginals[self._checked_factor(factor)].shape
            prior = checks.checked_probabilities(name, given)
            checks.require_shape(name, prior, shape)
            marginals[factor] = prior / prior.sum()
        return self.layout.independent(marginals)[None]

    def _checked_factor(self, factor: Any) -> int:
        return checked_index("The factor", factor, len(self.model.B))


def _side_by_side(utilities: list[np.ndarray]) -> np.ndarray:
    times = np.arange(max(map(len, utilities)))
    rows = np.hstack([array.take(times, axis=0, mode="clip") for array in utilities])
    return np.ascontiguousarray(rows)
