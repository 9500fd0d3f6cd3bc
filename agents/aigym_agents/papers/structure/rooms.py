"""Chapter 4: concepts of rooms, by learning and by model reduction."""

import copy
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aigym.envs.rooms.settings import CELLS, KIND_OF_ROOM, ROOMS
from aigym.tasks.rooms.arrays import COLOUR, PRIOR_COUNT, ROOM
from aigym_agents.engine.neural import Responses, simulate_responses
from aigym_agents.fitting.regressors import dirichlet_divergence
from aigym_agents.papers.report import Report, effect, mean_and_interval, verdict_of, within
from aigym_agents.papers.structure.experiments import error_bars, job
from aigym_agents.papers.structure.forager import VISIT, VISITS_PER_BLOCK, Forager
from aigym_agents.papers.structure.responses import draw_responses
from aigym_agents.structure.rooms import RoomsAgent, room_identities

LENGTHS = (2, 10, 20, 30, 40, 50)
"""Training blocks. Each agent is tested at every length, where the thesis trains new ones."""

_THRESHOLD = 0.25
_IDENTITY, _EVEN_SPLIT = 0, 6
_TWENTY = LENGTHS.index(20)
_BMR, _NO_BMR, _INCURIOUS = "BMR", "no BMR", "no BMR, novelty off at test"


class _Life(NamedTuple):
    """One agent's results or, with a first axis for agents, everyone's."""

    curve: np.ndarray
    """(blocks,) the reward while it learns."""
    rooms: np.ndarray
    """(visits,)"""
    learnt: np.ndarray
    """(LENGTHS, colour, cell, context) counts, before BMR."""
    pruned: np.ndarray
    energies: np.ndarray
    """(LENGTHS, hypotheses) ΔF."""
    chosen: np.ndarray
    """(LENGTHS,) the hypothesis adopted, or -1."""
    tests: np.ndarray
    """(LENGTHS, groups, visits) rewards without further learning."""


class _Lab:
    """An environment, and the agents that are given other agents' counts for a test."""

    def __init__(self, report: Report, **task_settings: Any) -> None:
        self.env = VISIT.with_settings(**task_settings).make()
        self.test_blocks = report.sized(2, 20)
        self.curious, self.incurious = (Forager(novelty=n, learns=False) for n in ("spm", "off"))
        self.groups = (_BMR, _NO_BMR, _INCURIOUS) if report.illustrated else (_BMR, _NO_BMR)

    def forage(self, agent: Forager, blocks: int, seed: int) -> np.ndarray:
        self.env.reset(seed=seed)
        return agent.forage(self.env, blocks, np.random.default_rng(seed))

    def test(self, trained: Forager, seed: int, curious: bool = True) -> np.ndarray:
        """(visits,) rewards."""
        frozen = self.curious if curious else self.incurious
        frozen.recall(trained)
        return self.forage(frozen, self.test_blocks, seed).ravel()

    def life(self, seed: int) -> _Life:
        agent, rng, curves, stages = Forager(), np.random.default_rng(seed), [], []
        for blocks in np.diff(LENGTHS, prepend=0).tolist():
            self.env.reset(seed=seed)
            curves.append(agent.forage(self.env, blocks, rng).sum(axis=1))
            slept = copy.deepcopy(agent)
            energies, chosen = (
                slept.reduction.free_energies(),
                slept.reduction.select(_THRESHOLD, 0),
            )
            test_seed = int(rng.integers(2**62))
            tests = [
                self.test(slept if group == _BMR else agent, test_seed, group != _INCURIOUS)
                for group in self.groups
            ]
            chosen = -1 if chosen is None else chosen
            stages.append((agent.colours, slept.colours, energies, chosen, tests))
        by_length = map(np.array, zip(*stages, strict=True))
        return _Life(np.concatenate(curves), np.array(agent.rooms), *by_length)


def information_gain(counts: np.ndarray) -> float:
    """The divergence of the colours' Dirichlet posterior from its prior, in nats."""
    return dirichlet_divergence(counts, np.full_like(counts, PRIOR_COUNT))


def add_to(report: Report) -> None:
    lab, seeds = _Lab(report), report.seeds(report.sized(2, 60))
    lives = _Life(*map(np.array, zip(*map(lab.life, seeds), strict=True)))
    # Pruning leaves zeros, whose divergence is infinite, so this uses equation 7.3's posterior.
    claims = 8 * room_identities()[lives.chosen] * (lives.chosen >= 0)[..., None, None, None]
    gains = {
        name: np.array([list(map(information_gain, row)) for row in counts])
        for name, counts in (("before BMR", lives.learnt), ("after BMR", lives.learnt + claims))
    }
    _claim_performance(report, lives)
    _claim_concepts(report, lives, gains)
    strong = lives.curve[:, :20].sum(axis=1), gains["before BMR"][:, _TWENTY]
    _claim_preferences(report, lab, seeds, *strong)
    if report.illustrated:
        _add_controls(report, lives, seeds)
        _add_responses(report, lives.learnt[0, -1])
        _add_figures(report, lives, gains)
        _add_concepts(report, lives.learnt[0], lives.pruned[0])


def _claim_performance(report: Report, lives: _Life) -> None:
    early, late = lives.curve[:, :10].mean(axis=1), lives.curve[:, -10:].mean(axis=1)
    report.claim(
        "Reward per block grows with learning (figure 4.5a)",
        "rises",
        f"{mean_and_interval(early, 1)} in blocks 1–10, {mean_and_interval(late, 1)} in 41–50",
        effect(late - early, least=0.5),
    )
    rewards, misses = lives.tests.mean(axis=-1), 100 * (lives.tests == 0).mean(axis=-1)
    for subject, values, sign, least in (
        ("Averaged over training lengths, BMR earns more a visit (figure 4.7a)", rewards, 1, 0.1),
        ("It leaves fewer visits without a reward, in % (figure 4.7b)", misses, -1, 3),
    ):
        with_bmr, without = values[..., 0], values[..., 1]
        pairs = (
            f"{LENGTHS[i]} blocks: {mean_and_interval(with_bmr[:, i])} against "
            f"{mean_and_interval(without[:, i])}"
            for i in (0, 1, -1)
        )
        leads = sign * (with_bmr - without)
        report.claim(subject, "yes", "; ".join(pairs), effect(leads.mean(axis=1), least))


def _claim_concepts(report: Report, lives: _Life, gains: dict[str, np.ndarray]) -> None:
    before, after = (mean_and_interval(each[:, _TWENTY], 0) for each in gains.values())
    report.claim(
        "BMR raises information gain (figure 4.6e)",
        "markedly, at every length",
        f"{before} nats to {after} at 20 blocks; the rise is the hypothesis' own 8 counts a "
        "column, so any hypothesis gives one",
        "no test",
    )
    split = lives.chosen[:, -1] == _EVEN_SPLIT
    report.claim(
        "After 50 blocks, twin rooms are split evenly (hypothesis 7, figure 4.8b)",
        "20 of 20",
        f"{split.sum()} of {len(split)}",
        within(split, 0.8),
    )
    rivals = np.delete(lives.energies, _EVEN_SPLIT, axis=-1).min(axis=-1)
    leads = rivals - lives.energies[..., _EVEN_SPLIT]
    report.claim(
        "At every training length, hypothesis 7 has the least free energy (figure 4.8c)",
        "consistently",
        "its lead over the best rival, in nats: "
        + "; ".join(
            f"{LENGTHS[i]} blocks: {mean_and_interval(leads[:, i], 1)}" for i in (0, 1, -1)
        ),
        verdict_of([within(lead, 0) == "reproduced" for lead in leads.T]),
    )
    apart = (lives.chosen == _IDENTITY).any(axis=1)
    report.claim(
        "No agent keeps all 16 rooms apart (hypothesis 1, section 4.3.3)",
        "0 of 60",
        f"{apart.sum()} of {len(apart)}; twins' counts are identical, so no data can favour it",
        "no test",
    )


def _claim_preferences(
    report: Report, lab: _Lab, seeds: range, strong_reward: np.ndarray, strong_gain: np.ndarray
) -> None:
    agents = {seed: Forager(reward=0.5) for seed in seeds}
    weak_reward = np.array([lab.forage(agent, 20, seed).sum() for seed, agent in agents.items()])
    weak_gain = np.array([information_gain(agent.colours) for agent in agents.values()])
    for outcome, weak, strong, sign in (
        ("earns less in 20 blocks (figure 4.10b)", weak_reward, strong_reward, -1),
        ("gains more information (figure 4.10c)", weak_gain, strong_gain, 1),
    ):
        report.claim(
            f"A utility of 0.5, not 3, {outcome}",
            "one agent of each",
            f"{mean_and_interval(weak, 1)} against {mean_and_interval(strong, 1)}",
            effect(sign * (weak - strong), least=0.05 * strong.mean()),
        )


def _add_controls(report: Report, lives: _Life, seeds: range) -> None:
    rewards = lives.tests.mean(axis=-1)
    leads = (rewards[..., 0] - rewards[..., 2]).T
    report.claim(
        "What is left of BMR's lead if the others stop seeking novelty at test",
        "BMR ends epistemic foraging (section 4.3.2)",
        "; ".join(f"{LENGTHS[i]} blocks: {mean_and_interval(leads[i])}" for i in (0, 1, 2)),
        "ours",
    )
    groups = zip((_BMR, _NO_BMR, _INCURIOUS), rewards.T, strict=True)
    rows = [[name, *map(mean_and_interval, values)] for name, values in groups]
    report.table("Rooms: reward per visit, by training blocks", ["", *map(str, LENGTHS)], rows)

    entered = [len(set(rooms[:ROOMS])) for rooms in lives.rooms]
    report.claim(
        "Novelty at the upper level leads to new rooms",
        "–",
        f"{mean_and_interval(entered, 1)} different rooms in the first {ROOMS} visits; "
        f"{ROOMS * (1 - (1 - 1 / ROOMS) ** ROOMS):.1f} by chance",
        "ours",
    )
    told = Forager()
    told.lower.set_counts("A", COLOUR, room_identities()[_EVEN_SPLIT])
    labs = _Lab(report), _Lab(report, reward_cells="drawn")
    given, moved = ([lab.test(told, seed).mean() for seed in seeds] for lab in labs)
    report.claim(
        "The priors give the rooms away: they hold every reward, and the hypotheses the colours",
        "–",
        f"hypothesis 7 with no training earns {mean_and_interval(given)} per visit, and "
        f"{mean_and_interval(moved)} if the rewards are moved",
        "ours",
    )


def _add_figures(report: Report, lives: _Life, gains: dict[str, np.ndarray]) -> None:
    figure = Figure((14, 7), layout="constrained")
    learning, gaining, earning, missing, merging, comparing = figure.subplots(2, 3).flat
    error_bars(learning, np.arange(LENGTHS[-1]) + 1, lives.curve, "")
    learning.set(title="While learning (4.5a)", ylabel=f"reward in {VISITS_PER_BLOCK} visits")
    for name, values in gains.items():
        error_bars(gaining, LENGTHS, values, name)
    for group, name in enumerate((_BMR, _NO_BMR, _INCURIOUS)):
        tests = lives.tests[:, :, group]
        error_bars(earning, LENGTHS, tests.mean(axis=-1), name)
        error_bars(missing, LENGTHS, 100 * (tests == 0).mean(axis=-1), name)
    gaining.legend(loc="lower right")
    earning.legend(loc="lower right")
    missing.legend(loc="upper right")
    gaining.set(title="Information gain (4.6e)", ylabel="nats")
    earning.set(title="At test (4.7a)", ylabel="reward per visit", ylim=(0, None))
    missing.set(title="At test (4.7b)", ylabel="% of visits with no reward", ylim=(0, 80))
    merging.bar(LENGTHS, 100 * np.mean(lives.chosen == _EVEN_SPLIT, axis=0), width=5)
    merging.set(title="Twin rooms split evenly (4.8b)", ylabel="% of agents")
    for axes in (learning, gaining, earning, missing, merging):
        axes.set_xlabel("training blocks")
    _draw_energies(comparing, lives.energies)
    report.figure("rooms", figure, f"Chapter 4, with {len(lives.curve)} simulated agents.")


def _draw_energies(axes: Any, energies: np.ndarray) -> None:
    """A row for each agent at each length, relative to its best hypothesis."""
    agents, _, hypotheses = energies.shape
    excess = energies - energies.min(axis=-1, keepdims=True)
    extent = (0.5, hypotheses + 0.5, agents * len(LENGTHS), 0)
    image = axes.imshow(
        np.vstack(excess.swapaxes(0, 1)), aspect="auto", extent=extent, interpolation="nearest"
    )
    axes.set_yticks(agents * (np.arange(len(LENGTHS)) + 0.5), map(str, LENGTHS))
    axes.set(title="Free energy (4.8c)", xlabel="hypothesis", xticks=range(1, hypotheses + 1))
    axes.set_ylabel("agents, by training blocks")
    axes.figure.colorbar(image, ax=axes, label="nats above the best")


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


def _visit(counts: np.ndarray, room: int, seed: int) -> Responses:
    visitor = job(RoomsAgent, VISIT, thesis=True, learning_rate=0)
    visitor.agent.engine.set_counts("A", COLOUR, counts)
    episode = visitor.play(seed, {"room": room})
    outcomes = [(*seen, room) for seen in episode.states[["landed", "rewarded"]].tolist()]
    return simulate_responses(visitor.agent.engine, outcomes, episode.actions.tolist())


def _add_responses(report: Report, counts: np.ndarray) -> None:
    rooms = report.sized((1, 3, 14), tuple(range(ROOMS)))
    visits = {room: _visit(counts, room, report.seeds(2)[0]) for room in rooms}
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
        "no test",  # twins' counts are identical, so their units must respond alike
    )
