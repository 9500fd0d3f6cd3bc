"""Clone-structured graphs: hidden Markov models in which each state emits one observation.

After George et al., "Clone-structured graph representations enable flexible learning and
vicarious evaluation of cognitive maps".
"""

from aigym_agents.clones.em import fit_clone_graph
from aigym_agents.clones.graph import CloneGraph
from aigym_agents.clones.maps import learn_map

__all__ = ["CloneGraph", "fit_clone_graph", "learn_map"]
