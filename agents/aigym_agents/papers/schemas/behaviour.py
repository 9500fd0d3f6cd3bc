"""Figures 2 and S2: simulations 1 and 2, on the usual maze and on the small one."""

import dataclasses
import itertools

import numpy as np
from matplotlib.figure import Figure

from aigym.tasks.lookup import get_task
from aigym.tasks.maze.metrics import RATE_WINDOW, blocks_of
from aigym_agents.papers.report import Report, Verdict, all_of, effect, mean_and_interval, within
from aigym_agents.papers.schemas import plots
from aigym_agents.papers.schemas.experiments import (
    EARLY_STEPS,
    LATE_STEPS,
    Experiment,
    Results,
    Scale,
    Series,
)
from aigym_agents.schemas.variants import SHAI_2C_L, SHAI_K, SHAI_PLUS, variant

NEAR_OPTIMAL = 0.95
LEAST_RATE = _LEAST_RATIO = 0.05
"""The smallest differences in reward rate, and in path length, that count as effects."""
_TRIALS = 10
_FIRST, _LAST = slice(1), slice(-5, None)
_LEARNER = Scale(blocks=4, block_steps=800)


def add_to(report: Report, abcd: Results, abcb: Results) -> None:
    if report.illustrated:
        _add_figure(report, abcd, abcb)
    _claim_abcd(report, abcd)
    _claim_abcb(report, abcb)
    _claim_first_block(report)


def _add_figure(report: Report, abcd: Results, abcb: Results) -> None:
    figure = Figure((17, 8), layout="constrained")
    rows = figure.subplots(2, 5, width_ratios=(2, 1.1, 1, 1, 1.2))
    for axes, letters, task, results, shown, online in (
        (rows[0], "abcde", "ABCD", abcd, "S-HAI L", "S-HAI L"),
        (rows[1], "fghij", "ABCB", abcb, "S-HAI-2C K", "S-HAI-2C L"),
    ):
        _draw_results(axes[[0, 2, 3]], letters[0] + letters[2:4], task, results)
        plots.groundings(axes[1], results[shown].groundings[:2], "Block", f"{letters[1]}  {shown}")
        for blocks, label in ((_FIRST, "First block"), (_LAST, "Last 5 blocks")):
            distances = results[online].relative_distances(blocks, _TRIALS)
            axes[4].plot(np.arange(1, _TRIALS + 1), distances, "o-", markersize=3, label=label)
        axes[4].set(xlabel="Trial", ylabel="Path length / shortest")
        axes[4].legend(fontsize=8)
        plots.title(axes[4], f"{letters[4]}  {online}")
    report.figure(
        "figure-2",
        figure,
        f"Figure 2. Reward rates over {RATE_WINDOW} steps (mean and standard error over blocks), "
        "groundings, steps and rewards for each block, and path lengths trial by trial.",
    )


def _draw_results(axes: np.ndarray, at: str, task: str, results: Results) -> None:
    plots.reward_curves(axes[0], results, f"{at[0]}  {task}")
    plots.boxes(axes[1], results, lambda series: series.steps_per_trial, f"{at[1]}  Steps a trial")
    plots.boxes(axes[2], results, lambda series: series.rewards, f"{at[2]}  Rewards a block")


def _rates(results: Results, *names: str) -> str:
    return "; ".join(f"{name} {mean_and_interval(results[name].rates(), 3)}" for name in names)


def _claim_near_optimal(report: Report, subject: str, results: Results, *names: str) -> None:
    rates = {name: results[name].late_rates for name in names}
    each = "; ".join(f"{name} {mean_and_interval(late, 3)}" for name, late in rates.items())
    verdict = all_of(within(late, NEAR_OPTIMAL) for late in rates.values())
    report.claim(subject, "near 1", f"last {LATE_STEPS} steps: {each}", verdict)


def _beat(results: Results, winners: tuple[str, ...], losers: tuple[str, ...]) -> Verdict:
    pairs = itertools.product(winners, losers)
    return all_of(effect(results[a].rates() - results[b].rates(), LEAST_RATE) for a, b in pairs)


def _abcd_order(abcd: Results) -> Verdict:
    random, half, full, *schemas = abcd
    return all_of([_beat(abcd, (full, *schemas), (half,)), _beat(abcd, (half,), (random,))])


def clones_help(abcb: Results) -> Verdict:
    """Whether both agents with clones earn more than both without."""
    return _beat(abcb, ("S-HAI-2C K", "S-HAI-2C L"), ("S-HAI K", "S-HAI L"))


def _claim_abcd(report: Report, abcd: Results) -> None:
    _, half, full, *schemas = abcd
    layout = get_task("abcd").world().layout
    tasks = np.array(list(itertools.permutations(range(len(layout.centres)), 4)))
    loops = np.array(list(map(layout.loop_steps, tasks)))
    report.claim(
        "The shortest ABCD loop, in steps",
        "32, standard deviation 7.15, over 40 tasks",
        f"{loops.mean():.1f}, standard deviation {loops.std():.2f}, over all {len(loops):,}",
        abs(loops.mean() - 32) < 2 * 7.15 / np.sqrt(40),
    )
    subject = "Both schema agents come near the optimal rate on ABCD (figure 2a)"
    _claim_near_optimal(report, subject, abcd, *schemas)
    report.claim(
        f"{half} beats random goals, but trails {full} and the schema agents (figure 2c, d)",
        "yes",
        _rates(abcd, *abcd),
        _abcd_order(abcd),
    )
    ours, theirs = abcd["S-HAI K"].early_rates, abcd[full].early_rates
    report.claim(
        f"S-HAI nears the optimum sooner than {full}",
        "yes",
        f"first {EARLY_STEPS} steps: K {mean_and_interval(ours)}; "
        f"{full} {mean_and_interval(theirs)}",
        effect(ours - theirs, LEAST_RATE),
    )
    first, last = (abcd["S-HAI L"].path_ratios(trial, trial) for trial in (1, _TRIALS))
    report.claim(
        "S-HAI L's paths shorten within a block (figure 2e)",
        "yes",
        f"{mean_and_interval(first)} times the shortest in trial 1, "
        f"{mean_and_interval(last)} in trial {_TRIALS}",
        effect(first - last, _LEAST_RATIO),
    )


def _claim_abcb(report: Report, abcb: Results) -> None:
    subject = "With clones, both come near the optimal rate on ABCB (figure 2f)"
    _claim_near_optimal(report, subject, abcb, "S-HAI-2C K", "S-HAI-2C L")
    report.claim(
        "Without clones, both earn less on ABCB (figure 2h, i)",
        "yes",
        _rates(abcb, *list(abcb)[1:]),
        clones_help(abcb),
    )


def _claim_first_block(report: Report) -> None:
    """A schema is learned once, so one learner gives one sample, and only its first block shows."""
    job = Experiment.of("abcb", dataclasses.replace(_LEARNER, seed=report.seed)).job(SHAI_2C_L)
    episodes = job.episodes(report.seeds(report.sized(2, 200)))
    ratios = np.array([Series(list(blocks_of(each))).path_ratios(2, 5) for each in episodes])
    first, last = ratios[:, 0], ratios[:, -1]
    report.claim(
        "S-HAI-2C L's paths shorten more slowly at first (figure 2j)",
        "yes",
        f"trials 2 to 5, over {len(ratios)} learners: {mean_and_interval(first)} times the "
        f"shortest in block 1, {mean_and_interval(last)} in block {_LEARNER.blocks}",
        effect(first - last, _LEAST_RATIO),
    )


def add_ablations(report: Report, abcd: Experiment, abcb: Experiment) -> None:
    four_symbols = abcb.play(lambda briefing: abcd.job(SHAI_K).agent)
    report.claim(
        "S-HAI K with the ABCD schema, and no clones, on ABCB",
        "not reported",
        mean_and_interval(four_symbols.rates(), 3),
        "ours",
    )
    for subject, factory in (
        ("S-HAI K with targets from a softmax of the counts", variant(target="softmax")),
        ("shai-plus", SHAI_PLUS),
    ):
        series = abcd.play(factory)
        report.claim(
            f"{subject}, on ABCD",
            "not reported",
            f"{mean_and_interval(series.rates(), 3)}; "
            f"first {EARLY_STEPS} steps {mean_and_interval(series.early_rates)}",
            "ours",
        )


def add_small_maze(report: Report, abcd: Results, abcb: Results) -> None:
    if report.illustrated:
        figure = Figure((12, 7), layout="constrained")
        rows = figure.subplots(2, 3, width_ratios=(2, 1, 1))
        _draw_results(rows[0], "bcd", "ABCD", abcd)
        _draw_results(rows[1], "fgh", "ABCB", abcb)
        report.figure("figure-s2", figure, "Figure S2. The same on the small maze, of nine tiles.")
    report.claim(
        "The small maze ranks the agents alike (figure S2)",
        "yes",
        f"ABCD: {_rates(abcd, *abcd)}. ABCB: {_rates(abcb, *list(abcb)[1:])}",
        all_of([_abcd_order(abcd), clones_help(abcb)]),
    )
