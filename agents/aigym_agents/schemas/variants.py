"""The registered agents, each a factory that takes a briefing."""

import functools
from typing import Any

from aigym.tasks.task import Factory
from aigym_agents.schemas.agent import HierarchicalAgent
from aigym_agents.schemas.settings import SchemaSettings


def variant(**settings: Any) -> Factory:
    """A hierarchical agent with these `SchemaSettings`."""
    return functools.partial(HierarchicalAgent, settings=SchemaSettings.of(settings))


SHAI_K = variant()
SHAI_L = variant(schema="online")
SHAI_2C_K = variant(clones=2)
SHAI_2C_L = variant(schema="online", clones=2)
SHAI_K_MOGL = variant(mixture=True)
SHAI_L_MOGL = variant(schema="online", mixture=True)
SHAI_PLUS = variant(clones=4, target="elimination", mixture=True, practice_blocks=100)
RANDOM_GOALS = variant(schema="none")
