"""A fit or a recovery, for the terminal."""

import numpy as np
from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from aigym_agents.fitting.parameters import Z95
from aigym_agents.fitting.recovery import Recovery
from aigym_agents.fitting.result import Fit, SubjectFit, leaders

_ADOPTIONS_SHOWN = 3
_DOUBTFUL = "? marks a fit that did not converge, and each total that counts one."


def fit_summary(fit: Fit) -> Group:
    return Group(_subjects(fit), _parameters(fit), _groups(fit), *map(Text, _notes(fit)))


def _subjects(fit: Fit) -> Table:
    table = _table("Log evidence", ["subject"], ["chance", *fit.agents])
    table.add_column("best", overflow="fold")
    table.add_column("adopted (block:trial)", overflow="fold")
    for subject in fit.subjects:
        found = subject.posteriors.values()
        evidence = (_marked(f"{each.log_evidence:.1f}", each.trouble) for each in found)
        best = Text(_marked(" = ".join(subject.best), any(each.trouble for each in found)))
        chance = f"{subject.chance:.1f}"
        table.add_row(Text(subject.name), chance, *evidence, best, Text(_adopted(subject)))
    return table


def _parameters(fit: Fit) -> Table:
    numbers = ["95% of the prior", "median", "least to most", "identified in"]
    table = _table("Parameters", ["agent", "parameter"], numbers)
    for agent, model in fit.models.items():
        doubtful = any(subject.posteriors[agent].trouble for subject in fit.subjects)
        for n, each in enumerate(model.parameters):
            found = [subject.posteriors[agent].estimates[each.name] for subject in fit.subjects]
            values = [estimate.value for estimate in found]
            table.add_row(
                Text("" if n else agent),
                Text(each.name),
                f"{each.value(-Z95):.3g} to {each.value(Z95):.3g}",
                _marked(f"{np.median(values):.3g}", doubtful),
                _marked(f"{min(values):.3g} to {max(values):.3g}", doubtful),
                f"{sum(estimate.identified for estimate in found)} of {len(found)}",
            )
    return table


def _groups(fit: Fit) -> Table:
    numbers = ["log evidence", "log Bayes factor", "frequency", "protected exceedance"]
    table = _table("Groups", ["group", "agent"], numbers)
    for name, group in fit.groups.items():
        best_agents, found = leaders(fit.agents, group.log_evidence), group.selection
        verdict = "best" if len(best_agents) == 1 else "tied best"
        for n, agent in enumerate(fit.agents):
            factor = verdict if agent in best_agents else f"{group.log_bayes_factors[n]:.1f}"
            table.add_row(
                "" if n else f"{name} ({group.size})",
                Text(agent),
                _marked(f"{group.log_evidence[n]:.1f}", group.unconverged[n]),
                _marked(factor, any(group.unconverged)),
                _marked(f"{found.frequencies[n]:.2f}", any(group.unconverged)),
                _marked(f"{found.protected[n]:.3f}", any(group.unconverged)),
            )
        table.add_section()
    return table


def _notes(fit: Fit) -> list[str]:
    everyone, missed = fit.groups["all"], sum(subject.missed for subject in fit.subjects)
    fits = [each for subject in fit.subjects for each in subject.posteriors.values()]
    notes = {
        _DOUBTFUL: fit.troubles,
        "Where a parameter is not identified, its estimate owes much to the prior.": not all(
            estimate.identified for each in fits for estimate in each.estimates.values()
        ),
        f"Missed trials: {missed}. Their other steps count as choices.": missed,
        "No agent explains these choices better than chance does.": (
            everyone.log_evidence.max() < everyone.chance
        ),
    }
    return [note for note, applies in notes.items() if applies]


def recovery_summary(recovery: Recovery) -> Group:
    numbers = [*recovery.fits, "protected exceedance of its own"]
    models = _table("Share of subjects that each agent fits best", ["simulated from"], numbers)
    for n, (source, fit) in enumerate(recovery.fits.items()):
        shares = (f"{share:.2f}" for share in recovery.confusion[n])
        own = _marked(f"{recovery.protected[n, n]:.3f}", fit.troubles)
        models.add_row(Text(source), *shares, own)
    numbers = ["rank correlation", "95% intervals cover", "identified in"]
    parameters = _table("Parameters", ["agent", "parameter"], numbers)
    for each in recovery.parameters:
        identified = f"{sum(found.identified for found in each.estimates)} of {len(each.true)}"
        found = f"{each.correlation:.2f}", f"{each.coverage:.0%}", identified
        parameters.add_row(Text(each.agent), Text(each.parameter.name), *found)
    doubtful = any(fit.troubles for fit in recovery.fits.values())
    return Group(models, parameters, *[Text(_DOUBTFUL)] * doubtful)


def _marked(text: str, doubtful: object) -> str:
    return f"{text}?" if doubtful else text


def _table(title: str, words: list[str], numbers: list[str]) -> Table:
    columns = [Column(heading, overflow="fold") for heading in words]
    columns += [Column(Text(heading), justify="right", overflow="fold") for heading in numbers]
    return Table(*columns, title=title, box=box.SIMPLE_HEAD, collapse_padding=True)


def _adopted(subject: SubjectFit) -> str:
    adopters = {agent: found for agent, found in subject.adoptions.items() if found}
    lines = []
    for agent, found in adopters.items():
        shown = [f"{each.hypothesis} {each.block}:{each.trial}" for each in found]
        if len(shown) > _ADOPTIONS_SHOWN:
            shown[1:] = [f"{len(shown) - 1} more"]
        lines.append((f"{agent}: " if len(adopters) > 1 else "") + ", ".join(shown))
    return "\n".join(lines)
