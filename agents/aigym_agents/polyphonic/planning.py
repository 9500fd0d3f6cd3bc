"""Each voice's posterior over first actions, exactly, without listing policies.

Kernels take the agent's `cells`, a CELL record for each cell of the grid, and its `rules`.
"""

import numpy as np

from aigym.envs.hazard.dynamics import battery_after
from aigym.jit import Record, compiled, jitable
from aigym_agents.maths import logsumexp, softmax

ACTIONS = 5
CELL = np.dtype(
    [
        ("successors", np.int64, (ACTIONS,)),
        ("open", np.bool_),
        ("charger", np.bool_),
        ("hazard", float),
        ("entropy", float),  # of the hazard belief, in nats
        ("reset", float),
        ("visits", float),
        ("recent", float),  # visits among the last few positions
        ("to_goal", float),
        ("to_subgoal", float),
        ("charger_steps", float),
    ],
    align=True,
)


@jitable
def arrival_cost(voice: Record, rules: Record, there: Record, battery: int) -> float:
    """Risk + ambiguity - epistemic value of a predicted state (sections 1.10 to 1.12)."""
    threat = there.hazard > rules.hazard_threshold or there.reset > rules.reset_threshold
    shortfall = there.charger_steps - battery + rules.reserve * rules.battery
    risk = (
        voice.hazard * there.hazard
        + voice.distance * there.to_subgoal / (2 * rules.size)
        + voice.battery * max(0.0, rules.set_point - battery / rules.battery)
        + voice.viability * max(0.0, shortfall)
        + voice.reset * there.reset
        + voice.revisit * (0.0 if there.charger else there.recent)
        + rules.exclusion * threat
    )
    epistemic_value = there.entropy * (0.8 + 0.6 / (1 + there.visits))
    return risk + voice.ambiguity * there.entropy - voice.epistemic * epistemic_value


@jitable
def move_cost(voice: Record, cells: np.ndarray, cell: int, ahead: int, previous: int) -> float:
    """The control costs of a move, less its progress (section 1.7)."""
    if ahead == cell:
        return voice.idle
    progress = min(max(cells[cell].to_subgoal - cells[ahead].to_subgoal, -1.0), 1.0)
    return voice.reversal * (ahead == previous) - voice.progress * progress


@jitable
def predicted_battery(rules: Record, there: Record, battery: int) -> int:
    return max(0, battery_after(battery, there.charger, rules.charge, rules.battery))


@jitable
def _unfold(cells: np.ndarray, rules: Record, nodes: np.ndarray) -> tuple[int, int]:
    """Lists the distinct (cell, battery) states at each depth, from the root in `nodes[0]`.

    Returns how many have children, and how many there are. Those are -1 if `nodes` is too short.
    """
    latest = np.empty(len(cells), np.int64)  # each cell's newest node, which links to its twins
    for cell in range(len(cells)):
        latest[cell] = -1
    parents, count = 0, 1
    for _ in range(rules.horizon):
        layer = count
        for parent in range(parents, layer):
            if count + ACTIONS > len(nodes):
                return -1, -1
            for action in range(ACTIONS):
                ahead = cells[nodes[parent].cell].successors[action]
                battery = predicted_battery(rules, cells[ahead], nodes[parent].battery)
                child = latest[ahead]
                while child >= layer and nodes[child].battery != battery:
                    child = nodes[child].twin
                if child < layer:
                    child, node = count, nodes[count]
                    node.cell, node.battery, node.twin = ahead, battery, latest[ahead]
                    latest[ahead] = child
                    count += 1
                nodes[parent].children[action] = child
        parents = layer
    return parents, count


_NODE = np.dtype(
    [
        ("cell", np.int64),
        ("battery", np.int64),
        ("twin", np.int64),
        ("children", np.int64, (ACTIONS,)),
        ("value", float),
    ]
)


@compiled
def voice_posteriors(
    cells: np.ndarray,
    shared: np.ndarray,
    voices: np.ndarray,
    cell: int,
    battery: int,
    previous: int,
) -> np.ndarray:
    """(voices, actions): each voice's softmax over all policies (section 1.13), by first action.

    The paper enumerates 5^H policies. G is a sum over steps, so the same marginal follows from
    V_H = 0, Q_h(s, a) = -β cost + V_h+1(s') and V_h = logsumexp Q_h, as softmax Q_0. The state s
    includes the battery, which near a charger is no function of time.
    """
    rules, room, parents, count = shared[0], 16 * shared[0].horizon ** 2, -1, -1
    while count < 0:
        nodes = np.empty(room, _NODE)
        nodes[0].cell, nodes[0].battery = cell, battery
        parents, count = _unfold(cells, rules, nodes)
        room *= 2
    posteriors, values = np.empty((len(voices), ACTIONS)), np.empty(ACTIONS)
    for number in range(len(voices)):
        voice = voices[number]
        for index in range(count - 1, -1, -1):
            node = nodes[index]
            node.value = -rules.precision * arrival_cost(
                voice, rules, cells[node.cell], node.battery
            )
            if index < parents:
                for action in range(ACTIONS):
                    child = nodes[node.children[action]]
                    cost = move_cost(voice, cells, node.cell, child.cell, -1 if index else previous)
                    values[action] = child.value - rules.precision * cost
                node.value += logsumexp(values)
        softmax(values, 1.0, posteriors[number])
    return posteriors
