"""A learned model in plain words, and as a graph."""

import functools
from collections.abc import Iterable
from pathlib import Path

from aigym_agents.general.experience import Vocabulary
from aigym_agents.general.model import Model
from aigym_agents.general.rewards import FIXED
from aigym_agents.general.transitions import UNCHANGED
from aigym_agents.general.variables import (
    START,
    Afterstate,
    Difference,
    Event,
    Filled,
    Latch,
    Variable,
)


def name_of(variable: Variable, vocabulary: Vocabulary) -> str:
    if isinstance(variable, Difference):
        first, second = (name_of(each, vocabulary) for each in (variable.afterstate, variable.less))
        return f"{first} less {second}"
    if isinstance(variable, Filled):
        return f"whether it has seen {name_of(variable.latch, vocabulary)}"
    if isinstance(variable, Afterstate):
        return f"next {name_of(variable.target, vocabulary)}"
    if isinstance(variable, Latch):
        source = name_of(variable.source, vocabulary)
        if variable.when is None:
            return f"{source} {variable.back} step{'s' * (variable.back > 1)} ago"
        if variable.when.signal == START:
            return f"first {source}"
        until = f" since {_event(variable.until, vocabulary)}" if variable.until else ""
        event = _event(variable.when, vocabulary) + " but one" * variable.back
        return f"{source} at the last {event}{until}"
    return vocabulary.names[variable.key] if variable.kind == "key" else variable.kind


def _event(event: Event, vocabulary: Vocabulary) -> str:
    if event.signal.kind == "last reward":
        return f"reward={vocabulary.levels[event.value]:.3g}"
    if event.signal.kind == "last action":
        return f"action={event.value - 1}" if event.value else "start"
    is_shifted = event.signal.kind == "key" and vocabulary.lows
    low = vocabulary.lows[event.signal.key] if is_shifted else 0
    return f"{name_of(event.signal, vocabulary)}={low + event.value}"


def describe(model: Model) -> str:
    """A line for each thing that the model holds."""
    vocabulary, reward = model.vocabulary, model.reward

    def listed(variables: Iterable[Variable]) -> str:
        return ", ".join(f"[{name_of(each, vocabulary)}]" for each in variables) or "nothing"

    lines = [
        f"Behind [{vocabulary.names[key]}] lies a map of {len(places.symbols)} places."
        for key, places in vocabulary.places.items()
    ]
    lines.append(f"The reward depends on {listed(reward.parents)}.")
    if (model.priors.concentrations[:-1, 0] < FIXED).any() or reward.pooling < FIXED:
        event = f", and after {_event(reward.cleared_by, vocabulary)}" if reward.cleared_by else ""
        lines.append(f"  It is learned afresh in each episode{event}.")
        lines.append(f"  Its prior depends on {listed(reward.grouped_by)}.")
    if reward.pooling < FIXED:
        lines.append(f"  An episode pools what it learns by {listed(reward.pooled_by)}.")
    if reward.rivals:
        lines.append("  Once one choice has won, it expects something else of the others.")
    for state, table in model.transitions.items():
        verb = "Changes in" if (table.values == UNCHANGED).any() else "Next values of"
        lines.append(f"{verb} {listed([state])} depend on {listed(table.parents)}.")
    if model.ending.values.any():
        lines.append(f"The ending depends on {listed(model.ending.parents)}.")
    return "\n".join(lines)


def draw(model: Model, path: Path) -> None:
    """An arrow leads from each parent, on the left, to what it predicts."""
    from matplotlib.figure import Figure

    name = functools.partial(name_of, vocabulary=model.vocabulary)
    children = [("reward", model.reward.parents)]
    children += [
        (f"then: {name(each)}", table.parents) for each, table in model.transitions.items()
    ]
    children += [("ending", model.ending.parents)] * bool(model.ending.values.any())
    parents = list(dict.fromkeys(parent for _, own in children for parent in own))
    figure = Figure(figsize=(3, 0.55 * max(len(parents), len(children))))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()

    def node(text: str, side: int, number: int, count: int) -> tuple[float, float]:
        place = side, (number + 0.5) / count
        box = {"boxstyle": "round", "facecolor": "whitesmoke", "edgecolor": "grey"}
        align = ("right", "left")[side]
        axes.text(*place, text, ha=align, va="center", bbox=box, parse_math=False)
        return 0.02 + 0.96 * side, place[1]

    tails = {each: node(name(each), 0, n, len(parents)) for n, each in enumerate(parents)}
    for number, (child, own) in enumerate(children):
        head = node(child, 1, number, len(children))
        for parent in own:
            arrow = {"arrowstyle": "-|>", "color": f"C{number}"}
            axes.annotate("", head, tails[parent], arrowprops=arrow)
    figure.savefig(path, dpi=110, bbox_inches="tight")
