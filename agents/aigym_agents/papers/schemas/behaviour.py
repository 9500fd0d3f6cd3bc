"""Figures 2 and S2: simulations 1 and 2, on the usual maze and on the small one."""

import itertools

import numpy as np
from matplotlib.figure import Figure

from aigym.harness.job import Job
from aigym.tasks.maze.metrics import RATE_WINDOW
from aigym_agents.papers.report import Report, mean_and_interval
from aigym_agents.papers.schemas import plots
from aigym_agents.papers.schemas.experiments import EARLY_STEPS, Experiment, Results, Series
from aigym_agents.papers.schemas.significance import exceeds
from aigym_agents.schemas.variants import SHAI_K, SHAI_PLUS, variant

NEAR_OPTIMAL = 0.95
_TRIALS = 10
_CLEAR_GAP = 1.05
_FIRST, _LAST = slice(5), slice(-5, None)


def add_to(report: Report, abcd: Results, abcb: Results) -> None:
    figure = Figure((17, 8), layout="constrained")
    rows = figure.subplots(2, 5, width_ratios=(2, 1.1, 1, 1, 1.2))
    for axes, letters, task, results, shown, online in (
        (rows[0], "abcde", "ABCD", abcd, "S-HAI L", "S-HAI L"),
        (rows[1], "fghij", "ABCB", abcb, "S-HAI-2C K", "S-HAI-2C L"),
    ):
        _draw_results(axes[[0, 2, 3]], letters[0] + letters[2:4], task, results)
        plots.groundings(axes[1], results[shown].groundings[:2], "Block", f"{letters[1]}  {shown}")
        for blocks, label in ((_FIRST, "First 5 blocks"), (_LAST, "Last 5 blocks")):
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
    _claim_abcd(report, abcd)
    _claim_abcb(report, abcb)


def _draw_results(axes: np.ndarray, at: str, task: str, results: Results) -> None:
    plots.reward_curves(axes[0], results, f"{at[0]}  {task}")
    plots.boxes(axes[1], results, lambda series: series.steps_per_trial, f"{at[1]}  Steps a trial")
    plots.boxes(axes[2], results, lambda series: series.rewards, f"{at[2]}  Rewards a block")


def _rates(results: Results, *names: str) -> str:
    return "; ".join(f"{name} {mean_and_interval(results[name].rates(), 3)}" for name in names)


def _near_optimal(results: Results, *names: str) -> bool:
    return all(results[name].rates().mean() >= NEAR_OPTIMAL for name in names)


def _beat(results: Results, winners: tuple[str, ...], losers: tuple[str, ...]) -> bool:
    pairs = itertools.product(winners, losers)
    return all(exceeds(results[winner].rewards, results[loser].rewards) for winner, loser in pairs)


def _abcd_order_holds(abcd: Results) -> bool:
    random, half, full, *schemas = abcd
    return _beat(abcd, (full, *schemas), (half,)) and _beat(abcd, (half,), (random,))


def _clones_help(abcb: Results) -> bool:
    return _beat(abcb, ("S-HAI-2C K", "S-HAI-2C L"), ("S-HAI K", "S-HAI L"))


def _claim_abcd(report: Report, abcd: Results) -> None:
    random, half, full, *schemas = abcd
    loops = np.array([block.phases / block.optimal_rate for block in abcd[random].blocks])
    report.claim(
        "The shortest ABCD loop, in steps",
        "32, standard deviation 7.15",
        f"{loops.mean():.1f}, standard deviation {loops.std(ddof=1):.2f}",
        abs(loops.mean() - 32) < 2 * 7.15 / np.sqrt(len(loops)),
    )
    report.claim(
        "Both schema agents come near the optimal rate on ABCD (figure 2a)",
        "near 1",
        _rates(abcd, *schemas),
        _near_optimal(abcd, *schemas),
    )
    report.claim(
        f"{half} beats random goals, but trails {full} and the schema agents (figure 2c, d)",
        "yes",
        _rates(abcd, random, half, full),
        _abcd_order_holds(abcd),
    )
    ours, theirs = abcd["S-HAI K"].early_rates, abcd[full].early_rates
    report.claim(
        f"S-HAI nears the optimum sooner than {full}",
        "yes",
        f"first {EARLY_STEPS} steps: K {mean_and_interval(ours)}; "
        f"{full} {mean_and_interval(theirs)}",
        exceeds(ours, theirs),
    )
    first, *_, last = abcd["S-HAI L"].relative_distances(slice(None), _TRIALS)
    report.claim(
        "S-HAI L's paths shorten within a block (figure 2e)",
        "yes",
        f"{first:.2f} times the shortest in trial 1, {last:.2f} in trial {_TRIALS}",
        last < first,
    )


def _claim_abcb(report: Report, abcb: Results) -> None:
    cloned = ("S-HAI-2C K", "S-HAI-2C L")
    report.claim(
        "With clones, both come near the optimal rate on ABCB (figure 2f)",
        "near 1",
        _rates(abcb, *cloned),
        _near_optimal(abcb, *cloned),
    )
    report.claim(
        "Without clones, both earn less on ABCB (figure 2h, i)",
        "yes",
        _rates(abcb, "S-HAI K", "S-HAI L"),
        _clones_help(abcb),
    )
    first, last = (_later_trials(abcb["S-HAI-2C L"], blocks) for blocks in (_FIRST, _LAST))
    report.claim(
        "S-HAI-2C L's paths shorten more slowly in its first blocks (figure 2j)",
        "yes",
        f"trials 2 to {_TRIALS}: {first:.2f} times the shortest in the first 5 blocks, "
        f"{last:.2f} in the last 5",
        first > _CLEAR_GAP * last,
    )


def _later_trials(series: Series, blocks: slice) -> float:
    return float(np.nanmean(series.relative_distances(blocks, _TRIALS)[1:]))


def add_ablations(report: Report, abcd: Experiment, abcb: Experiment) -> None:
    four_symbols = abcb.play(lambda briefing: Job(SHAI_K, abcd.task).agent)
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
    figure = Figure((12, 7), layout="constrained")
    rows = figure.subplots(2, 3, width_ratios=(2, 1, 1))
    _draw_results(rows[0], "bcd", "ABCD", abcd)
    _draw_results(rows[1], "fgh", "ABCB", abcb)
    report.figure("figure-s2", figure, "Figure S2. The same on the small maze, of nine tiles.")
    holds = _abcd_order_holds(abcd), _clones_help(abcb)
    report.claim(
        "The small maze ranks the agents alike (figure S2)",
        "yes",
        f"ABCD: {_rates(abcd, *abcd)}. ABCB: {_rates(abcb, *list(abcb)[1:])}",
        all(holds) or ("partly" if any(holds) else False),
    )
