"""The inductive cost of each state of a model, given the states that its factors should reach."""

from collections.abc import Callable
from typing import Any

import numpy as np

from aigym_agents.checks import checked_index, refuse_above
from aigym_agents.engine.layout import USE_MEAN_FIELD, Layout
from aigym_agents.inductive import steps_to_goals

LIKELY = 0.1
"""A way to a goal uses transitions likelier than this, as in pymdp, or the likeliest there are."""
_MAX_MOVES = 2**24


class Goals:
    """The states that some factors should reach, and what every state costs in their light."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.states: dict[int, list[int]] = {}
        self._costs: np.ndarray | None = None
        self._likely: dict[int, np.ndarray] = {}
        """For each factor, the transitions that the costs rest on."""

    def set(self, factor: int, states: Any) -> None:
        if states is None:
            self.states.pop(factor, None)
        else:
            name, size = f"A goal of factor {factor}", self.layout.model.states[factor]
            given = (list(states) if np.iterable(states) else []) or [states]
            self.states[factor] = [checked_index(name, state, size) for state in given]
        self._costs = None

    def costs(self, probabilities: Callable[[str, int], np.ndarray]) -> np.ndarray:
        """(belief,): the fewest steps to each factor's goal, summed over the factors.

        The way may pass through other factors, as when a door needs a key. A state with no way
        costs one step more than the longest way that there could be. The search is made again
        only when the goals or the likely transitions have changed.
        """
        model = self.layout.model
        for factor in range(len(model.B)):
            if factor not in self._likely or ("B", factor) in model.learnt:
                array = probabilities("B", factor)
                likely = (array > LIKELY) | (array == array.max(axis=0))
                if not np.array_equal(likely, self._likely.get(factor, ())):
                    self._likely[factor], self._costs = likely, None
        if self._costs is None:
            self._costs = np.zeros(self.layout.size)
            for factor in self.states:
                self._add_steps(factor, self._costs)
        return self._costs

    def _add_steps(self, factor: int, costs: np.ndarray) -> None:
        layout, factors = self.layout, _causes(self.layout, factor)
        cluster, sizes = layout.cluster_of[factor], layout.model.sizes(factors)
        levels = dict(zip(factors, np.indices(sizes).reshape(len(sizes), -1), strict=True))
        meets = np.isin(levels[factor], self.states[factor])
        steps = steps_to_goals(*_moves(layout, levels, self._likely), meets[None])[0]
        shape = [layout.model.states[f] if f in factors else 1 for f in layout.clusters[cluster]]
        layout.view(costs, cluster)[...] += steps.clip(max=len(steps)).reshape(shape)


def _causes(layout: Layout, factor: int) -> list[int]:
    """The factor, and those of its cluster that bear on how it moves."""
    found, cluster = [factor], layout.clusters[layout.cluster_of[factor]]
    for child in found:
        found += [f for f in layout.parents["B", child] if f in cluster and f not in found]
    return sorted(found)


def _moves(
    layout: Layout, levels: dict[int, np.ndarray], transitions: dict[int, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The joint states before and after each likely transition. `levels` has each factor's."""
    model, factors = layout.model, list(levels)
    controls = np.unique(model.actions[:, factors], axis=0)
    actions, sources = np.indices((len(controls), len(levels[factors[0]]))).reshape(2, -1)
    targets = np.zeros_like(sources)
    for place, factor in enumerate(factors):
        likely, parents = transitions[factor], model.B_dependencies[factor]
        # A parent that is not followed is taken to be in whichever state helps.
        likely = likely.max(axis=tuple(1 + n for n, f in enumerate(parents) if f not in levels))
        what = f"transitions on the way to a goal, through the factors {factors}"
        refuse_above(8 * _MAX_MOVES, len(sources) * len(likely), what, USE_MEAN_FIELD)
        columns = (*(levels[f][sources] for f in parents if f in levels), controls[actions, place])
        level, move = likely[:, *columns].nonzero()
        refuse_above(_MAX_MOVES, len(move), what, USE_MEAN_FIELD)
        actions, sources, targets = (
            actions[move],
            sources[move],
            targets[move] * len(likely) + level,
        )
    return sources, targets
