"""Notices a key that history predicts and the present does not, and maps what lies behind it."""

import contextlib
import dataclasses
import functools

import numpy as np

from aigym.errors import UsageError
from aigym_agents.clones import learn_map
from aigym_agents.clones.walk import BREAK
from aigym_agents.maths import entropy

MAX_SYMBOLS, MAX_ACTIONS = 16, 8
_HISTORY = 6
_ATTEMPTS = 3

Belief = tuple[int, ...]
"""The places that fit all that has been seen."""


@dataclasses.dataclass(frozen=True, eq=False)
class Places:
    """A deterministic map. The place numbered `len(symbols)` stands for "not sure yet"."""

    symbols: np.ndarray
    """(places,) the key's value at each."""
    successors: np.ndarray
    """(places, actions), or -1 where the action was never taken."""
    starts: np.ndarray
    """The places in which an episode may begin."""

    @functools.cached_property
    def _moves(self) -> list[list[int]]:
        return self.successors.T.tolist()

    @functools.cached_property
    def _shows(self) -> list[int]:
        return [*self.symbols.tolist(), -1]

    def narrowed(self, belief: Belief, action: int, symbol: int) -> Belief:
        """The belief after a step, or at a start if `action` is BREAK. Empty if nothing fits."""
        if action == BREAK:
            ahead = self.starts.tolist()
        else:
            ahead = [self._moves[action][place] for place in belief]
        return tuple({place for place in ahead if self._shows[place] == symbol})

    def step(self, belief: Belief, action: int, symbol: int) -> Belief:
        """As `narrowed`, but where the map fails it starts again from the symbol alone."""
        fitting = self.narrowed(belief, action, symbol)
        return fitting or tuple(np.flatnonzero(self.symbols == symbol).tolist())

    def value(self, belief: Belief) -> int:
        return belief[0] if len(belief) == 1 else len(self.symbols)

    def track(self, symbols: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """(rows,) the value at each row, from the rows before it alone."""
        belief: Belief = ()
        values = []
        for action, symbol in zip([BREAK, *actions.tolist()], symbols.tolist(), strict=False):
            belief = self.step(belief, action, symbol)
            values.append(self.value(belief))
        return np.array(values, np.int16)

    def salience(self, belief: Belief) -> np.ndarray:
        """(actions,) the nats that each is expected to tell about the place."""
        shown = np.array(self._shows)[self.successors[list(belief)]] + 1
        return np.array([entropy(np.bincount(each) / max(len(belief), 1)) for each in shown.T])


def is_aliased(symbols: np.ndarray, actions: np.ndarray, present: list[np.ndarray]) -> bool:
    """Whether the key's own past predicts it clearly better than it does with any of `present`."""
    if symbols.max() >= MAX_SYMBOLS or actions.max() >= MAX_ACTIONS:
        return False
    now = symbols.astype(np.int64) * (MAX_ACTIONS + 1) + actions + 1
    span = MAX_SYMBOLS * (MAX_ACTIONS + 1)
    history = sum(np.roll(now, back) * span**back for back in range(1, _HISTORY)) + now
    misses = min(_miss_rate(now + span * other.astype(int), symbols, actions) for other in present)
    return misses > 0.05 and _miss_rate(history, symbols, actions) < 0.75 * misses


def _miss_rate(contexts: np.ndarray, symbols: np.ndarray, actions: np.ndarray) -> float:
    """How often a context is followed by another symbol than it was in an earlier episode."""
    rows = np.flatnonzero(actions != BREAK)
    rows = rows[np.argsort(contexts[rows], kind="stable")]
    episode, ahead = (actions == BREAK).cumsum()[rows], symbols[rows + 1]
    repeats = (np.diff(contexts[rows]) == 0) & (np.diff(episode) > 0)
    return float((np.diff(ahead)[repeats] != 0).sum() + 1) / (repeats.sum() + 1)


def learn_places(symbols: np.ndarray, actions: np.ndarray, seed: int) -> Places | None:
    """The smallest of a few maps that replay every episode, or None if there is none."""
    ends = np.flatnonzero(actions == BREAK)[:-1] + 1
    seen = np.split(symbols, ends)
    taken = [own[:-1] for own in np.split(actions, ends)]
    graphs = []
    with contextlib.suppress(UsageError):  # no map, which a further attempt is unlikely to find
        for attempt in range(_ATTEMPTS):
            graphs.append(learn_map(seen, taken, seed=seed + attempt))
    if not graphs:
        return None
    graph = min(graphs, key=len)
    starts = np.unique([path[0] for path in graph.decode(seen, taken)])
    # A few starts are taken to be all that there are. Many suggest that any place can be one.
    starts = starts if 10 * len(starts) <= len(seen) else np.arange(len(graph))
    places = Places(graph.emissions.astype(np.int64), graph.successors, starts)
    # A map is of no use if episodes are over before it can tell the place.
    return places if (places.track(symbols, actions) < len(graph)).mean() > 0.5 else None
