"""Geocaching as a generative model (thesis, chapter 3). Its one factor is the cell."""

import numpy as np

from aigym.envs.geocaching.settings import CELLS, GeocachingSettings
from aigym.tasks.arrays import Arrays, normalised, transitions

WHERE, WHAT = range(2)
"""The modalities."""
PRIOR_COUNT = 0.01
FIND_UTILITY = 3.0


def geocaching_arrays(successors: np.ndarray, utility: float = FIND_UTILITY) -> Arrays:
    """Before any hint. `successors` is (cells, actions), and `utility` is that of a find."""
    finds = np.full((2, CELLS), PRIOR_COUNT)
    return Arrays(
        A=[np.eye(CELLS), normalised(finds)],
        B=[transitions(successors)],
        C=[np.zeros(CELLS), np.array([0.0, utility])],
        D=[np.full(CELLS, 1 / CELLS)],
        A_dependencies=[[0], [0]],
        actions=np.arange(successors.shape[1])[:, None],
        modalities=("cell", "rewarded"),
        counts={("A", WHAT): finds},
    )


def hinted(settings: GeocachingSettings, hint: int) -> tuple[np.ndarray, np.ndarray]:
    """Counts for A[WHAT] that allow a find only in the hint's window, and a C[WHERE] towards it."""
    distances = settings.steps_to_window(hint)
    return PRIOR_COUNT * np.array([np.ones(CELLS), distances == 0]), -distances
