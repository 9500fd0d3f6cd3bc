"""`aif-general`: an active inference agent that learns its own model of any discrete task."""

from aigym_agents.general.agent import GeneralAgent, Saved
from aigym_agents.general.settings import GeneralSettings

__all__ = ["GeneralAgent", "GeneralSettings", "Saved"]
