"""Chapter 4: model reduction among rooms, which are drawn at random, with no upper level."""

import copy
import itertools
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import special

from aigym.envs.rooms.settings import CELLS, FORMS, KIND_OF_ROOM, MOVES_PER_VISIT, ROOMS
from aigym.harness.job import Job
from aigym.tasks.lookup import get_task
from aigym_agents.engine.neural import Responses, simulate_responses
from aigym_agents.papers.report import Report, above_zero, mean_and_interval
from aigym_agents.papers.structure.experiments import error_bars, job, seeds
from aigym_agents.papers.structure.responses import draw_responses
from aigym_agents.structure.rooms import COLOUR, PRIOR_COUNT, ROOM, RoomsAgent, room_identities

LENGTHS = (2, 10, 20, 30, 40, 50)
"""Training blocks. Each agent is tested at every length, where the thesis trains new ones."""

_VISITS_PER_BLOCK = 5
_TEST_BLOCKS = 20
_THRESHOLD = 0.25
_IDENTITY, _EVEN_SPLIT = 0, 6
_TASK = get_task("rooms").with_settings(**FORMS["thesis"])


class _Results(NamedTuple):
    curves: np.ndarray
    """(agents, blocks). The rest are (agents, LENGTHS)."""
    rewards: dict[str, np.ndarray]
    gains: dict[str, np.ndarray]
    chosen: np.ndarray
    """The hypothesis adopted, or -1."""


def _train(seed: int, blocks: int, reward: float = 3) -> tuple[np.ndarray, list[RoomsAgent]]:
    """The reward in each block, and the agent after each of `LENGTHS`."""
    steps, copies = itertools.count(), []

    def keep(_: Any, agent: RoomsAgent) -> None:
        if next(steps) / (_VISITS_PER_BLOCK * MOVES_PER_VISIT) in LENGTHS:
            copies.append(copy.deepcopy(agent))

    task = _TASK.with_settings(visits=blocks * _VISITS_PER_BLOCK)
    episode = job(RoomsAgent, task, thesis=True, reward=reward).play(seed, watch=keep)
    return episode.rewards.reshape(blocks, -1).sum(axis=1), copies


def _frozen(counts: np.ndarray, novelty: str = "spm", **task_settings: Any) -> Job:
    task = _TASK.with_settings(**task_settings)
    frozen = job(RoomsAgent, task, thesis=True, learning_rate=0, novelty=novelty)
    frozen.agent.engine.set_counts("A", COLOUR, counts)
    return frozen


def _test(counts: np.ndarray, seed: int, **settings: Any) -> float:
    """Reward per visit, without further learning."""
    visits = _TEST_BLOCKS * _VISITS_PER_BLOCK
    return _frozen(counts, visits=visits, **settings).play(seed).rewards.sum() / visits


def _counts(agent: RoomsAgent) -> np.ndarray:
    return agent.engine.counts("A", COLOUR)


def information_gain(counts: np.ndarray) -> float:
    """The divergence of the colours' Dirichlet posterior from its prior, in nats."""
    both = np.array([np.full_like(counts, PRIOR_COUNT), counts])
    prior, posterior = special.gammaln(both).sum(axis=1) - special.gammaln(both.sum(axis=1))
    log_means = special.digamma(counts) - special.digamma(counts.sum(axis=0))
    return float(np.sum(prior - posterior) + np.sum((counts - PRIOR_COUNT) * log_means))


def add_to(report: Report, quick: bool) -> None:
    agents = 2 if quick else 60
    curves, trained = zip(*(_train(seed, LENGTHS[-1]) for seed in seeds(agents)), strict=True)
    learnt = np.array([list(map(_counts, copies)) for copies in trained])
    _add_responses(report, learnt[0, -1], quick)

    choices = [[agent.reductions[0].select(_THRESHOLD, 0) for agent in row] for row in trained]
    chosen = np.nan_to_num(np.array(choices, float), nan=-1).astype(int)
    pruned = np.array([list(map(_counts, copies)) for copies in trained])
    # Pruning leaves zeros, whose divergence is infinite, so this uses equation 7.3's posterior.
    reduced = learnt + 8 * room_identities()[chosen] * (chosen >= 0)[..., None, None, None]
    gains = {
        name: np.array([list(map(information_gain, row)) for row in counts])
        for name, counts in (("before BMR", learnt), ("after BMR", reduced))
    }
    tests = seeds(agents, stream=1)
    rewards = {
        name: np.array(
            [
                [_test(some, seed, novelty=novelty) for some in row]
                for row, seed in zip(counts, tests, strict=True)
            ]
        )
        for name, counts, novelty in (
            ("BMR", pruned, "spm"),
            ("no BMR", learnt, "spm"),
            ("no BMR, novelty off at test", learnt, "off"),
        )
    }
    results = _Results(np.array(curves), rewards, gains, chosen)
    _add_claims(report, results)
    _add_controls(report, tests)
    _add_preferences(report, results.curves[:, :20].sum(axis=1), gains["before BMR"][:, 2])
    _add_figures(report, results)
    _add_concepts(report, learnt[0], pruned[0])


def _add_claims(report: Report, results: _Results) -> None:
    curves, rewards, gains, chosen = results
    early, late = curves[:, :10].mean(axis=1), curves[:, -10:].mean(axis=1)
    report.claim(
        "Reward per block grows with learning (figure 4.5a)",
        "rises",
        f"{mean_and_interval(early, 1)} in blocks 1–10, {mean_and_interval(late, 1)} in 41–50",
        above_zero(late - early),
    )
    with_bmr, without, incurious = rewards.values()
    report.claim(
        "BMR earns more per visit at every training length (figure 4.7)",
        "higher, and almost at peak",
        "; ".join(
            f"{LENGTHS[i]} blocks: {mean_and_interval(with_bmr[:, i])} against "
            f"{mean_and_interval(without[:, i])}"
            for i in (0, 1, -1)
        ),
        all(map(above_zero, (with_bmr - without).T)),
    )
    report.claim(
        "What is left of BMR's lead if the others stop seeking novelty at test",
        "–",
        "; ".join(
            f"{LENGTHS[i]} blocks: {mean_and_interval((with_bmr - incurious)[:, i])}"
            for i in (0, 1, 2)
        ),
        "ours",
    )
    before, after = gains.values()
    report.claim(
        "BMR raises information gain (figure 4.6e)",
        "markedly, at every length",
        f"{mean_and_interval(before[:, 2], 0)} nats to {mean_and_interval(after[:, 2], 0)} at 20 "
        "blocks; the rise is the hypothesis' own 8 counts a column, so any hypothesis gives one",
        "no test",
    )
    split, apart = np.sum(chosen[:, -1] == _EVEN_SPLIT), np.sum(chosen == _IDENTITY)
    report.claim(
        "After 50 blocks, twin rooms are split evenly (hypothesis 7, figure 4.8b)",
        "20 of 20",
        f"{split} of {len(chosen)}",
        bool(split >= 0.95 * len(chosen)),
    )
    report.claim(
        "No agent keeps all 16 rooms apart (hypothesis 1, section 4.3.3)",
        "0 of 60",
        f"{apart} of {chosen.size}",
        True if apart == 0 else "partly" if apart < chosen.size / 10 else False,
    )
    rows = [[name, *map(mean_and_interval, values.T)] for name, values in rewards.items()]
    report.table("Rooms: reward per visit, by training blocks", ["", *map(str, LENGTHS)], rows)


def _add_controls(report: Report, tests: range) -> None:
    counts = room_identities()[_EVEN_SPLIT]
    given = [_test(counts, seed) for seed in tests]
    moved = [_test(counts, seed, reward_cells="drawn") for seed in tests]
    report.claim(
        "The priors give the rooms away: they hold every reward, and the hypotheses the colours",
        "–",
        f"hypothesis 7 with no training earns {mean_and_interval(given)} per visit, and "
        f"{mean_and_interval(moved)} if the rewards are moved",
        "ours",
    )


def _add_preferences(report: Report, strong_reward: np.ndarray, strong_gain: np.ndarray) -> None:
    runs = [_train(seed, blocks=20, reward=0.5) for seed in seeds(len(strong_reward))]
    weak_reward = np.array([curve.sum() for curve, _ in runs])
    weak_gain = np.array([information_gain(_counts(copies[-1])) for _, copies in runs])
    for effect, weak, strong, sign in (
        ("earns less in 20 blocks (figure 4.10b)", weak_reward, strong_reward, -1),
        ("gains more information (figure 4.10c)", weak_gain, strong_gain, 1),
    ):
        report.claim(
            f"A utility of 0.5, not 3, {effect}",
            "one agent of each",
            f"{mean_and_interval(weak, 1)} against {mean_and_interval(strong, 1)}",
            above_zero(sign * (weak - strong)),
        )


def _add_figures(report: Report, results: _Results) -> None:
    curves, rewards, gains, chosen = results
    figure = Figure((10, 6.4), layout="constrained")
    learning, testing, gaining, merging = figure.subplots(2, 2).flat
    error_bars(learning, np.arange(curves.shape[1]) + 1, curves, "")
    ceiling = np.mean([_test(room_identities()[_IDENTITY], seed) for seed in seeds(len(curves))])
    learning.axhline(_VISITS_PER_BLOCK * ceiling, linestyle="--", label="full knowledge")
    learning.legend(loc="lower right")
    learning.set(title="While learning (4.5a)", ylabel="reward per block")
    for axes, groups in ((testing, rewards), (gaining, gains)):
        for name, values in groups.items():
            error_bars(axes, LENGTHS, values, name)
        axes.legend()
    testing.set(title="At test (4.7a)", ylabel="reward per visit")
    gaining.set(title="Information gain (4.6e)", ylabel="nats")
    merging.bar(LENGTHS, 100 * np.mean(chosen == _EVEN_SPLIT, axis=0), width=5)
    merging.set(title="Twin rooms split evenly (4.8b)", ylabel="% of agents")
    figure.supxlabel("training blocks")
    report.figure("rooms", figure, f"Chapter 4, with {len(curves)} simulated agents.")


def _add_concepts(report: Report, learnt: np.ndarray, pruned: np.ndarray) -> None:
    figure = Figure((9, 6), layout="constrained")
    stages = zip(figure.subplots(2, 3), (learnt, pruned), ("before", "after"), strict=True)
    for row, counts, stage in stages:
        for axes, index in zip(row, (0, 2, -1), strict=True):
            pooled = counts[index].sum(axis=1)
            extent = (0.5, ROOMS + 0.5, ROOMS + 0.5, 0.5)
            axes.imshow(pooled / pooled.sum(axis=0), "Greys", vmin=0, extent=extent)
            axes.set(title=f"{LENGTHS[index]} blocks, {stage} BMR", xlabel="room", ylabel="colour")
            axes.set(xticks=(1, 8, 16), yticks=(1, 8, 16))
    caption = f"After figures 4.6 and 4.8a: one agent's P(colour | room), over all {CELLS} cells."
    report.figure("room-concepts", figure, caption)


def _visit(counts: np.ndarray, room: int) -> Responses:
    visitor = _frozen(counts, visits=1)
    episode = visitor.play(seeds(2)[0], {"room": room})
    outcomes = [(*seen, room) for seen in episode.states[["landed", "rewarded"]].tolist()]
    return simulate_responses(visitor.agent.engine, outcomes, episode.actions.tolist())


def _add_responses(report: Report, counts: np.ndarray, quick: bool) -> None:
    rooms = (1, 3, 14) if quick else range(ROOMS)
    visits = {room: _visit(counts, room) for room in rooms}
    figure = Figure((13, 6), layout="constrained")
    for part, room in zip(figure.subfigures(2, squeeze=False).flat, (1, 14), strict=True):
        draw_responses(part.subplots(1, 4), visits[room], ROOM)
        part.suptitle(f"Room {room + 1}")
    caption = "After figure 4.9: the units for the room, in twin rooms, after 50 blocks."
    report.figure("room-responses", figure, caption)

    alike = np.corrcoef([visit.field_potentials(ROOM).ravel() for visit in visits.values()])
    kinds = np.take(KIND_OF_ROOM, rooms)
    same = np.equal.outer(kinds, kinds)
    twins, others = alike[np.triu(same, 1)], alike[~same]
    report.claim(
        "Twin rooms evoke similar field potentials (figure 4.9)",
        "one example",
        f"correlation {twins.mean():.2f}; between other rooms, at most {others.max():.2f}",
        bool(twins.min() > others.max()),
    )
