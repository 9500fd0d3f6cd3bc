"""HAI-i, the paper's agent without a schema. It trains on the blocks that it is tested on."""

import itertools

from aigym.tasks.briefing import Briefing
from aigym.tasks.task import Factory
from aigym_agents.clones import CloneGraph, fit_clone_graph
from aigym_agents.schemas.agent import HierarchicalAgent
from aigym_agents.schemas.goals import SchemaGoals
from aigym_agents.schemas.grounding import IdentityGrounding
from aigym_agents.schemas.schema import Schema


def task_graph(rewarded_places: list[list[int]], restarts: int = 1) -> CloneGraph:
    """Level 2 over the rewarded places of i blocks, with 2i clones of each."""
    sequence = list(itertools.chain(*rewarded_places))
    return fit_clone_graph(sequence, clones=2 * len(rewarded_places), restarts=restarts)


def hai(rewarded_places: list[list[int]]) -> Factory:
    graph = task_graph(rewarded_places)

    def factory(briefing: Briefing) -> HierarchicalAgent:
        agent = HierarchicalAgent(briefing)
        schema = Schema.of(graph, start=graph.counts.sum(axis=(0, 2)))
        grounding = IdentityGrounding(agent.map.size, graph.labels.tolist())
        agent.goals = SchemaGoals(agent.map, schema, grounding, agent.settings)
        return agent

    return factory
