"""Three ranges of seeds that cannot meet: official, fresh and training.

All lie far above the small seeds that people type into their own training code.
"""

import numpy as np

from aigym.envs.core.lanes import checked_seed
from aigym.settings import checked

MAX_EPISODES = 1_000_000
OFFICIAL = range(10**12, 10**12 + MAX_EPISODES)
FRESH = range(2**41, 2**52)  # exact as JSON numbers
TRAINING = range(2**62, 2**63)
_HEADROOM = 2**32  # for the episodes or lanes that count up from a seed


def _scatter(into: range, *entropy: int) -> int:
    drawn = int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])
    return into.start + drawn % (into.stop - into.start - _HEADROOM)


def evaluation_seeds(episodes: int, seed: int | None = None) -> range:
    """The official seeds or, given `seed`, a fresh set. More episodes extend the same set."""
    episodes = checked("episodes", episodes, int, (2, MAX_EPISODES))
    first = OFFICIAL.start if seed is None else _scatter(FRESH, checked_seed(seed))
    return range(first, first + episodes)


def training_seed(run: int, seed: int) -> int:
    """Maps any seed into the training range, far from its neighbours and from other runs."""
    return _scatter(TRAINING, run, checked_seed(seed))
