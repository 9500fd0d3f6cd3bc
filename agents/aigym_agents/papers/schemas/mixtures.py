"""Figure 3: simulation 3, with a mixture of grounding likelihoods."""

import numpy as np
from matplotlib.figure import Figure

from aigym_agents.papers.report import Report, effect, mean_and_interval
from aigym_agents.papers.schemas import plots
from aigym_agents.papers.schemas.behaviour import LEAST_RATE
from aigym_agents.papers.schemas.experiments import (
    EARLY_STEPS,
    Experiment,
    Results,
    Series,
    simulate_mixtures,
)

_SHOWN_STEPS = 3000
_MIXED = "S-HAI K MoGL"


def add_to(report: Report, experiment: Experiment, single: Results) -> None:
    repeating = experiment.with_repeats()
    fresh, repeated = simulate_mixtures(experiment, single), simulate_mixtures(repeating)
    is_repeat = repeating.is_repeat
    if report.illustrated:
        report.figure(
            "figure-3",
            _figure(fresh, repeated, is_repeat),
            "Figure 3. The mixture's first components, reward rates without and with repeated "
            "blocks, and the state of S-HAI K MoGL at the end of each block of the second series.",
        )
    mixed, plain = fresh[_MIXED].early_rates, fresh["S-HAI K"].early_rates
    report.claim(
        "On new tasks the mixture starts more slowly (figure 3b)",
        "yes",
        _compared(mixed, plain),
        effect(plain - mixed, LEAST_RATE),
    )
    mixed, plain = (repeated[name].early_rates[is_repeat] for name in (_MIXED, "S-HAI K"))
    report.claim(
        "On repeated tasks the mixture starts faster (figure 3c)",
        "yes",
        _compared(mixed, plain),
        effect(mixed - plain, LEAST_RATE),
    )
    tasks = len(is_repeat), int((~is_repeat).sum())
    components = _components(fresh[_MIXED]), _components(repeated[_MIXED])
    report.claim(
        "The mixture has a component for each task (figures 3d and S1)",
        "in most cases",
        f"{components[0]} for {tasks[0]} tasks; with repeats, {components[1]} for {tasks[1]}",
        bool(np.allclose(components, tasks, rtol=0.25)),
    )
    series = repeated[_MIXED]
    refuted = np.array(series.best_kept) < series.agent.settings.threshold
    report.claim(
        "Only new tasks take the log likelihood under the threshold (figure 3e)",
        "typically",
        f"{refuted[~is_repeat].sum()} of {tasks[1]} new blocks, "
        f"{refuted[is_repeat].sum()} of {is_repeat.sum()} repeated ones",
        np.mean(refuted != is_repeat) >= 0.9,
    )


def _compared(mixed: np.ndarray, plain: np.ndarray) -> str:
    return (
        f"first {EARLY_STEPS} steps: K MoGL {mean_and_interval(mixed)}; "
        f"K {mean_and_interval(plain)}"
    )


def _components(series: Series) -> int:
    """Those kept, and the last block's if it is new."""
    mixture = series.agent.goals.mixture
    return max(len(mixture.hits), mixture.component + 1)


def _figure(fresh: Results, repeated: Results, is_repeat: np.ndarray) -> Figure:
    figure = Figure((13, 7), layout="constrained")
    axes = figure.subplot_mosaic("abc;ade", width_ratios=(1, 2, 2))
    hits = fresh[_MIXED].agent.goals.mixture.hits[:5]
    shares = hits / np.maximum(hits.sum(axis=2, keepdims=True), 1)
    plots.groundings(axes["a"], list(shares), "z =", "a  Components")
    plots.reward_curves(axes["b"], fresh, "b  Every task new", _SHOWN_STEPS)
    plots.reward_curves(axes["c"], repeated, "c  With repeats", _SHOWN_STEPS)

    series, blocks = repeated[_MIXED], np.arange(1, len(is_repeat) + 1)
    posteriors = np.zeros((len(series.posteriors[-1]), len(blocks)))
    for block, posterior in enumerate(series.posteriors):
        posteriors[: len(posterior), block] = posterior
    axes["d"].pcolormesh(blocks, np.arange(1, len(posteriors) + 1), posteriors, cmap="Blues")
    axes["d"].set(xlabel="Block", ylabel="Component")
    plots.title(axes["d"], "d  Q(z)")

    best = np.array(series.best_kept)
    for chosen, label in ((~is_repeat, "New task"), (is_repeat, "Repeated task")):
        axes["e"].plot(blocks[chosen], best[chosen], "o", markersize=4, label=label)
    axes["e"].axhline(series.agent.settings.threshold, color="C3", ls=":", label="Threshold")
    axes["e"].set(xlabel="Block", ylabel="Log likelihood")
    axes["e"].legend(fontsize=8)
    plots.title(axes["e"], "e  The best earlier component")
    return figure
