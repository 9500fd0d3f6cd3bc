"""Discrete active inference, for the structure-learning agents and for models of your own.

Numbered equations are those of Neacsu, "Structure Learning and learning structure with Active
Inference", unless another source is named.
"""

from aigym_agents.engine.engine import Engine, EngineSettings
from aigym_agents.engine.free_energy import Terms
from aigym_agents.engine.hierarchy import TwoLevels
from aigym_agents.engine.model import Dirichlet, Model
from aigym_agents.engine.outcomes import Likelihood
from aigym_agents.engine.reduction import Reduction
from aigym_agents.engine.symmetry import SymmetryWarning

__all__ = [
    "Dirichlet",
    "Engine",
    "EngineSettings",
    "Likelihood",
    "Model",
    "Reduction",
    "SymmetryWarning",
    "Terms",
    "TwoLevels",
]
