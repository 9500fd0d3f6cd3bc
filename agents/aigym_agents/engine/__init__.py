"""Discrete active inference, for the structure-learning agents and for models of your own."""

from aigym_agents.engine.engine import Engine, EngineSettings
from aigym_agents.engine.model import Dirichlet, Model
from aigym_agents.engine.reduction import Reduction

__all__ = ["Dirichlet", "Engine", "EngineSettings", "Model", "Reduction"]
