"""All that training learns."""

import dataclasses

import numpy as np

from aigym_agents.general.experience import Experience, Vocabulary
from aigym_agents.general.rewards import Priors, Structure
from aigym_agents.general.search import Search
from aigym_agents.general.settings import GeneralSettings
from aigym_agents.general.transitions import Table, learn_exceptions, learn_transitions
from aigym_agents.general.variables import State, states_of


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    vocabulary: Vocabulary
    reward: Structure
    priors: Priors
    transitions: dict[State, Table]
    ending: Table
    values: dict[State, np.ndarray]
    """Those that each state variable took in training, the commonest first."""
    exceptions: np.ndarray
    """See `learn_exceptions`."""


def learn_model(experience: Experience, settings: GeneralSettings, last: Structure | None) -> Model:
    """The search for the reward's structure starts from `last`, among others."""
    search = Search(experience, settings)
    reward = search.best(last or Structure())
    transitions, ending = learn_transitions(experience, search.grammar, states_of(*reward.parents))
    counts = {state: np.bincount(experience.column(state)) for state in transitions}
    values = {
        state: np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
        for state, own in counts.items()
    }
    priors = search.fit.priors(reward)
    exceptions = learn_exceptions(experience, transitions, values)
    return Model(experience.vocabulary, reward, priors, transitions, ending, values, exceptions)
