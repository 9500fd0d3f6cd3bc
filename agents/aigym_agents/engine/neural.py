"""Simulated neural responses: a trial's inference, replayed as gradient descent on free energy.

A unit stands for one state of one factor at one time in the trial. Factors are coupled by mean
field, and times by belief propagation, so the descent ends at the engine's exact posterior
wherever that factorises. The replay explains choices; it does not alter them.
"""

import copy
import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy import signal, special

from aigym.errors import UsageError
from aigym.settings import checked
from aigym_agents.checks import MAX_BELIEFS, refuse_above
from aigym_agents.engine.engine import Engine
from aigym_agents.engine.outcomes import SOFT, Outcomes, checked_outcome

STEP_SECONDS = 0.25
"""So the 4 Hz rhythm in these responses is an assumption, not a finding."""

_LOG_FLOOR = -16.0
_STEP_SIZE = 1 / 4
_SETTLED = 1 / 128
_MAX_PRECISION = 64


@dataclasses.dataclass(frozen=True)
class Responses:
    firing_rates: list[np.ndarray]
    """For each factor, (steps × iterations, time in the trial, state): the beliefs."""
    precision: np.ndarray
    """(steps × iterations,): γ"""
    iterations: int

    @property
    def sampling_rate(self) -> float:
        return self.iterations / STEP_SECONDS

    @property
    def dopamine(self) -> np.ndarray:
        """SPM's blend of the change in precision and its level."""
        return 8 * np.diff(self.precision, prepend=self.precision[0]) + self.precision / 8

    @property
    def reaction_times(self) -> np.ndarray:
        """(steps,): seconds until no belief moves by 1/128. The thesis times the computer."""
        changes = [abs(self.field_potentials(f)).max(axis=1) for f in range(len(self.firing_rates))]
        moving = np.max(changes, axis=0).reshape(-1, self.iterations) > _SETTLED
        return (moving * np.arange(1, self.iterations + 1)).max(axis=1) / self.sampling_rate

    def field_potentials(self, factor: int) -> np.ndarray:
        """(steps × iterations, units): the change in each firing rate, from flat beliefs."""
        rates = self.firing_rates[factor]
        return np.diff(rates.reshape(len(rates), -1), axis=0, prepend=1 / rates.shape[-1])

    def time_frequency(self, factor: int) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies in Hz, and (frequency, steps × iterations): the units' mean amplitude."""
        potentials = self.field_potentials(factor)
        window = signal.windows.hann(2 * self.iterations)
        transform = signal.ShortTimeFFT(window, hop=1, fs=self.sampling_rate)
        return transform.f, abs(transform.stft(potentials.T, 0, len(potentials))).mean(axis=0)


def simulate_responses(
    engine: Engine, outcomes: Sequence[Outcomes], actions: Sequence[int], iterations: int = 16
) -> Responses:
    """Replays a trial under the engine's present counts, and leaves the engine as it was.

    `outcomes` starts with those that came before the first action.
    """
    if len(outcomes) != len(actions) + 1:
        raise UsageError(f"{len(actions)} actions need {len(actions) + 1} lists of outcomes.")
    if any(parents != (f,) for f, parents in enumerate(engine.model.B_dependencies)):
        raise UsageError("Responses need a model whose every B depends only on its own factor.")
    iterations = checked("iterations", iterations, int, (1, 10_000))
    units = len(outcomes) * sum(engine.model.states)
    refuse_above(MAX_BELIEFS, len(outcomes) * iterations * units, "firing rates")
    engine = copy.deepcopy(engine)
    engine.start(outcomes[0])
    network = _Network(engine, len(outcomes))
    prior_precision = engine.settings.policy_precision
    rates, precisions = [], [prior_precision] * iterations
    for step, seen in enumerate(outcomes):
        network.see(step, seen)
        if step < len(actions):
            costs = engine.expected_free_energy()
            log_habits = engine.log_habits(costs.ndim).reshape(costs.shape)
            network.expect(step, special.softmax(log_habits - precisions[-1] * costs))
        rates += [network.descend() for _ in range(iterations)]
        if step < len(actions):
            evidence = engine.evidence_for_actions(outcomes[step + 1]).clip(_LOG_FLOOR)
            evidence = evidence.reshape(-1, *[1] * (costs.ndim - 1))
            for _ in range(iterations):
                gamma = _revised(precisions[-1], prior_precision, costs, log_habits, evidence)
                precisions.append(gamma)
            engine.observe(actions[step], outcomes[step + 1])
            network.take(step, actions[step])
    return Responses(
        list(map(np.array, zip(*rates, strict=True))), np.array(precisions), iterations
    )


def _revised(
    gamma: float, prior: float, costs: np.ndarray, log_habits: np.ndarray, evidence: np.ndarray
) -> float:
    """Half a step towards 1/γ = β + (π - π₀)·G, where π has seen the outcome and π₀ has not.

    Precision rises when what happened bears out the policies that looked best.
    """
    if prior == 0:
        return 0.0
    scores = log_habits - gamma * costs
    shift = np.sum((special.softmax(scores + evidence) - special.softmax(scores)) * costs)
    return 1 / max((1 / gamma + 1 / prior + shift) / 2, 1 / (_MAX_PRECISION * prior))


class _Network:
    def __init__(self, engine: Engine, steps: int) -> None:
        self.model = model = engine.model
        self.A = [engine.probabilities("A", m) for m in range(len(model.A))]
        self.D = [engine.probabilities("D", f) for f in range(len(model.B))]
        self.B = [engine.probabilities("B", f)[..., u] for f, u in enumerate(model.actions.T)]
        self.moves = [np.array([B.mean(axis=2)] * steps) for B in self.B]
        """For each factor, (time, next, previous): as taken, as planned or, beyond that, any."""
        self.beliefs = [np.full((steps, size), 1 / size) for size in model.states]
        self.seen: list[tuple[int, tuple[int, ...], np.ndarray]] = []

    def see(self, step: int, outcomes: Outcomes) -> None:
        for modality, (outcome, A) in enumerate(zip(outcomes, self.A, strict=True)):
            if outcome is not None:
                table = _log_likelihood(A, *checked_outcome(modality, outcome, len(A)))
                self.seen.append((step, self.model.A_dependencies[modality], table))

    def expect(self, step: int, policies: np.ndarray) -> None:
        for ahead in range(min(policies.ndim, len(self.beliefs[0]) - step)):
            chances = np.einsum(policies, range(policies.ndim), [ahead])
            for moves, B in zip(self.moves, self.B, strict=True):
                moves[step + ahead] = B @ chances

    def take(self, step: int, action: int) -> None:
        for moves, B in zip(self.moves, self.B, strict=True):
            moves[step] = B[..., action]

    def descend(self) -> list[np.ndarray]:
        """One step down the gradient of equation 1, in log beliefs, for each factor in turn."""
        for factor, beliefs in enumerate(self.beliefs):
            depolarisation = np.log(beliefs)
            depolarisation += _STEP_SIZE * (self._messages(factor) - depolarisation)
            self.beliefs[factor] = special.softmax(depolarisation, axis=1)
        return list(self.beliefs)

    def _messages(self, factor: int) -> np.ndarray:
        """(time, state): the log of the likelihood, forward and backward messages together."""
        log_likelihood = np.zeros_like(self.beliefs[factor])
        for step, parents, table in self.seen:
            if factor in parents:
                others = [x for f in parents if f != factor for x in (self.beliefs[f][step], [f])]
                log_likelihood[step] += np.einsum(table, parents, *others, [factor])
        likelihood, moves = special.softmax(log_likelihood, axis=1), self.moves[factor]
        forward, backward = np.ones((2, *likelihood.shape))
        forward[0] = self.D[factor]
        for step in range(1, len(likelihood)):
            past = moves[step - 1] @ (forward[step - 1] * likelihood[step - 1])
            future = (backward[-step] * likelihood[-step]) @ moves[-step - 1]
            forward[step], backward[-step - 1] = past / past.sum(), future / future.sum()
        return _log(special.softmax(log_likelihood + _log(forward * backward, -200), axis=1))


def _log_likelihood(A: np.ndarray, outcome: int, vector: np.ndarray | None) -> np.ndarray:
    if vector is None:
        return _log(A[outcome])
    if outcome == SOFT:
        return np.tensordot(vector, _log(A), 1)
    return _log(np.tensordot(vector / vector.max(), A, 1))


def _log(probabilities: np.ndarray, floor: float = _LOG_FLOOR) -> np.ndarray:
    return np.log(probabilities + np.exp(floor))
