"""Tables S1 to S4: paired t-tests over blocks."""

import itertools

import numpy as np
from scipy import stats

from aigym_agents.papers.report import Report, verdict_of
from aigym_agents.papers.schemas.experiments import Results

LEVEL = 0.05
# The published p-values of each pair of agents, in the order of `itertools.combinations`.
# fmt: off
_PUBLISHED = {
    "S1": (1.76e-14, 1.23e-27, 3.70e-31, 3.47e-31, 5.22e-6, 4.89e-8, 4.79e-8, 0.0949, 0.0937, 0.321),  # noqa: E501
    "S2": (7.22e-7, 2.85e-19, 1.88e-26, 2.77e-26, 2.44e-6, 2.90e-7, 2.38e-7, 0.393, 0.357, 0.177),
    "S3": (6.91e-27, 5.37e-27, 2.30e-27, 2.11e-27, 0.185, 8.64e-14, 2.02e-14, 1.08e-15, 1.27e-16, 0.0234),  # noqa: E501
    "S4": (1.61e-22, 1.97e-23, 1.65e-20, 4.89e-21, 0.186, 3.13e-11, 4.54e-12, 2.53e-11, 2.48e-12, 0.0133),  # noqa: E501
}
# fmt: on


def p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Two-sided. Differences that never vary leave the t statistic undefined."""
    differences = first - second
    if np.ptp(differences) == 0:
        return float(differences[0] == 0)
    return float(stats.ttest_rel(first, second).pvalue)


def add_to(report: Report, abcd: Results, abcb: Results) -> None:
    for table, task, results, measure in (
        ("S1", "ABCD", abcd, "steps_per_trial"),
        ("S2", "ABCD", abcd, "rewards"),
        ("S3", "ABCB", abcb, "steps_per_trial"),
        ("S4", "ABCB", abcb, "rewards"),
    ):
        rows, agreements = [], []
        for pair, published in zip(
            itertools.combinations(results, 2), _PUBLISHED[table], strict=True
        ):
            first, second = (getattr(results[name], measure) for name in pair)
            measured = p_value(first, second)
            # The paper lists its agents from worst to best.
            in_order = (second.mean() > first.mean()) == (measure == "rewards")
            if published < LEVEL:  # that two agents did not differ is no claim that they are equal
                agreements.append(measured < LEVEL and in_order)
            means = f"{first.mean():.1f}, {second.mean():.1f}"
            rows.append((", ".join(pair), means, _starred(published), _starred(measured)))
        subject = f"Table {table}: {measure.replace('_', ' ')} on {task}"
        report.table(subject, ("Agents", "Our means", "Published p", "Measured p"), rows)
        report.claim(
            subject,
            f"{len(agreements)} of {len(rows)} pairs differ",
            f"{sum(agreements)} of those differ, in the same direction",
            verdict_of(agreements),
        )


def _starred(p: float) -> str:
    return f"{p:.3g} ({'*' if p < LEVEL else 'n.s.'})"
