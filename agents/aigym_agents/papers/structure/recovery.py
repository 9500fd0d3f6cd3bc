"""Chapter 5's fitting, on simulated subjects, and the agents beside its people."""

import numpy as np
from matplotlib.figure import Figure

from aigym_agents.fitting.candidates import DEFAULT_AGENTS
from aigym_agents.fitting.laplace import THESIS_PRIOR
from aigym_agents.fitting.parameters import Prior
from aigym_agents.fitting.recovery import recover_models, recover_precision
from aigym_agents.fitting.simulation import simulate
from aigym_agents.papers.report import Report, all_of, mean_and_interval, within

WIDE_PRIOR = Prior(variance=1)
RECOVERED = 0.9
"""The protected exceedance probability at which a group's generating model counts as found."""

PEOPLE: dict[str, dict[str, tuple[float, ...]]] = {
    "experiment-1": {
        "16 people who discovered the rules": (73.2, 81.8, 87.9),
        "12 people who did not": (38.5, 42.2, 50.5),
    },
    "experiment-2": {
        "16 people who discovered the rules": (87.9,),
        "17 people who did not": (46.0,),
    },
}
"""Mean percent correct by block, from the thesis' sections 5.4.2.1 and 5.6.2."""


_PRECISIONS = np.array([0.25, 0.5, 1, 2, 4])
_PUBLISHED_ERRORS = np.log([0.82, 1.15])


def add_to(report: Report) -> None:
    # The thesis' prior would return 1 from any data, so only the wide one tests recovery.
    fitted = _fitted_precisions(report, WIDE_PRIOR)
    errors = np.log(fitted / _PRECISIONS[:, None])
    by_level = zip(np.expm1(errors.mean(axis=1)), _PRECISIONS, strict=True)
    report.claim(
        "Action precision is recovered from 32 trials (figure 5.9)",
        "within -18% and +15%, near α = 1",
        "error of the geometric mean, with a prior variance of 1: "
        + ", ".join(f"{error:+.0%} at {level:g}" for error, level in by_level),
        all_of(within(each, *_PUBLISHED_ERRORS) for each in errors),
    )
    if report.illustrated:
        _compare_priors(report, fitted)
        _add_model_recovery(report, subjects=report.sized(3, 16), groups=report.sized(1, 10))
        _add_people(report, subjects=report.sized(3, 100))


def _fitted_precisions(report: Report, prior: Prior) -> np.ndarray:
    """(_PRECISIONS, subjects)"""
    true = np.repeat(_PRECISIONS, report.sized(2, 200))
    fitted = recover_precision("aif-bmr", true, form="experiment-2", prior=prior, seed=report.seed)
    return fitted.reshape(len(_PRECISIONS), -1)


def _compare_priors(report: Report, wide: np.ndarray) -> None:
    tight = _fitted_precisions(report, THESIS_PRIOR)
    figure = Figure((5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.loglog(_PRECISIONS, _PRECISIONS, color="grey", linewidth=0.8, base=2)
    for name, fitted, shift in (("the thesis', 1/32", tight, 0.96), ("1", wide, 1.04)):
        true = np.repeat(_PRECISIONS, fitted.shape[1])
        axes.plot(true * shift, fitted.ravel(), ".", alpha=0.4, label=name)
    labels = [f"{level:g}" for level in _PRECISIONS]
    axes.set(xlabel="true α", ylabel="fitted α")
    axes.set_xticks(_PRECISIONS, labels)
    axes.set_yticks(_PRECISIONS, labels)
    axes.legend(title="prior variance of ln α")
    caption = "Action precision fitted to simulated `aif-bmr` subjects of experiment 2."
    report.figure("precision-recovery", figure, caption)
    measured = (
        f"α = 4 comes back as {mean_and_interval(tight[-1])}, "
        f"or as {mean_and_interval(wide[-1])} with a prior variance of 1"
    )
    report.claim("The thesis' prior pulls other precisions towards 1", "", measured, "ours")


def _add_model_recovery(report: Report, subjects: int, groups: int) -> None:
    rows = []
    for form in (None, *PEOPLE):
        seeds = range(report.seed * groups, (report.seed + 1) * groups)
        fits = [recover_models(subjects=subjects, form=form, seed=seed) for seed in seeds]
        # (groups, generating agent, fitted agent)
        protected = np.array(
            [[each.groups["all"].selection.protected for each in group.values()] for group in fits]
        )
        hits = (protected.diagonal(axis1=1, axis2=2) >= RECOVERED).sum(axis=0)
        name = form or "benchmark"
        for agent, means, count in zip(DEFAULT_AGENTS, protected.mean(axis=0), hits, strict=True):
            rows.append([name, agent, *(f"{mean:.3f}" for mean in means), f"{count} of {groups}"])
        report.claim(
            f"Model recovery, {name} form: groups of {subjects} simulated at α = 1 in which the "
            f"generating model's protected exceedance probability reaches {RECOVERED}",
            "",
            ", ".join(f"{a} {n} of {groups}" for a, n in zip(DEFAULT_AGENTS, hits, strict=True)),
            "ours",
        )
    headings = ["Form", "Simulated from", *DEFAULT_AGENTS, "Groups recovered"]
    report.table("Model recovery: mean protected exceedance probability", headings, rows)


def _add_people(report: Report, subjects: int) -> None:
    for form, people in PEOPLE.items():
        rows: list[list[object]] = [[f"{who}, published", *means] for who, means in people.items()]
        for agent in DEFAULT_AGENTS:
            for precision in (1, 512):
                simulated = simulate(
                    agent, subjects, form=form, precision=precision, seed=report.seed
                )
                correct = 100 * np.mean([[b.correct for b in s.blocks] for s in simulated], axis=2)
                by_block = (mean_and_interval(block, 1) for block in correct.T)
                rows.append([f"{subjects} simulated `{agent}`, α = {precision}", *by_block])
        headings = ["Who", *(f"Block {number}" for number in range(1, len(rows[0])))]
        report.table(f"Percent correct in {form}: people and the thesis' models", headings, rows)
