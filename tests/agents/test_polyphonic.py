import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import aigym
from aigym.envs.core.grid import DOWN, RIGHT, STAY
from aigym.harness.job import Job
from aigym_agents.papers.polyphonic.reproduce import ABLATIONS, reproduce
from aigym_agents.polyphonic.agent import POLYPHONIC, POLYPHONIC_PLUS
from aigym_agents.polyphonic.modes import detour, follow_modes
from aigym_agents.polyphonic.planning import voice_posteriors
from aigym_agents.polyphonic.voices import AVOID_THREAT, EXPLORE, RECHARGE, VERIFY, VOICES, Voice

MAP = "S.C.........\n.X..#.......\n............"


def started(factory=POLYPHONIC, text=MAP, goal=11, **settings):
    task = aigym.get_task("hazard").with_settings(map=text, p_detect=0.5, p_false=0.5)
    job = Job(functools.partial(factory, **settings), task)
    agent, rng = job.fresh_agent(0)
    agent.reset(job.env.reset(seed=0, options={"goal": goal})[0], rng)
    return job.env.unwrapped, agent


def step(env, agent, action):
    agent.observe(action, *env.step(action)[:2])


def by_enumeration(cells, voice, horizon, start, battery, previous):
    """Sections 1.10 to 1.14 of the paper, for all policies side by side."""
    policies = np.array(list(itertools.product(range(5), repeat=horizon)))
    here, energy = np.full(len(policies), start), 0
    for depth, actions in enumerate(policies.T):
        ahead = cells["successors"][here, actions]
        there = cells[ahead]
        battery = np.clip(battery - 1 + 15 * there["charger"], 0, 60)
        doubt = special.entr(there["hazard"]) + special.entr(1 - there["hazard"])
        terms = {
            "hazard": there["hazard"],
            "distance": there["to_subgoal"] / 24,
            "progress": -np.clip(cells["to_subgoal"][here] - there["to_subgoal"], -1, 1),
            "battery": np.maximum(0, 0.4 - battery / 60),
            "viability": np.maximum(0, there["charger_steps"] - battery + 13),
            "reset": there["reset"],
            "idle": ahead == here,
            "revisit": there["recent"] * ~there["charger"],
            "ambiguity": doubt,
            "epistemic": -doubt * (0.8 + 0.6 / (1 + there["visits"])),
            "reversal": (ahead == previous) & (ahead != here) & (depth == 0),
        }
        energy += sum(getattr(voice, term) * value for term, value in terms.items())
        energy += 100 * ((there["hazard"] > 0.25) | (there["reset"] > 0.6))
        here = ahead
    return special.softmax(-2 * energy).reshape(5, -1).sum(axis=1)


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(1, 60), st.booleans())
def test_the_recursion_equals_enumeration(seed, horizon, battery, weighted):
    rng = np.random.default_rng(seed)
    text = "S.C.C.......\n.XC.#.......\n............"
    env, agent = started(text=text, horizon=horizon, aversion=10 * weighted)
    agent.filter.chances[:] = rng.beta(1, 8, 144) * (agent.filter.prior > 0)
    for action in rng.integers(5, size=10):
        step(env, agent, action)
    for cell, previous in ((1, 0), (2, 3), (3, 15), (agent.cell, agent.recent[-2])):
        ours = voice_posteriors(agent.cells, agent.rules, agent.voices, cell, battery, previous)
        exact = [by_enumeration(agent.cells, v, horizon, cell, battery, previous) for v in VOICES]
        np.testing.assert_allclose(ours, exact, rtol=0, atol=1e-9)


def test_the_longest_horizon_plans_among_many_chargers():
    _, agent = started(text="\n".join(["S..........."] + ["C.C.C.C.C.C."] * 11), horizon=48)
    assert agent.actions.sum() == pytest.approx(1)


def test_voices_are_normalised_before_they_are_mixed():
    loud, quiet = Voice("Loud", idle=-1000), Voice("Quiet", progress=1)
    alone = [started(voices=[voice])[1].actions for voice in (loud, quiet)]
    assert started(voices=[loud, quiet])[1].actions == pytest.approx(np.mean(alone, axis=0))


def test_voice_weights_follow_the_template_above_a_floor():
    weights = np.array([0.5, 0.5])
    template, modes = np.array([[3.0, 0, 0, 0, 0], [0, 1, 0, 0, 0]]), np.array([0.5, 0.5, 0, 0, 0])
    follow_modes(weights, template, modes, 0.4, 0.05)
    assert weights == pytest.approx([0.6, 0.4])
    follow_modes(weights, template, np.eye(5)[0], 1.0, 0.05)
    assert weights == pytest.approx(np.array([1, 0.05]) / 1.05)


def test_a_hit_marks_the_cell_and_its_neighbours_and_the_memory_fades():
    env, agent = started()
    step(env, agent, RIGHT)
    step(env, agent, DOWN)
    assert agent.cells["hazard"][[13, 1, 12, 14, 25]].tolist() == [0.99, *[0.25] * 4]
    assert agent.cells["reset"][[13, 14, 15]] == pytest.approx([1, 0.5, 0])
    step(env, agent, RIGHT)
    assert agent.cells["reset"][13] == pytest.approx(0.93)
    assert agent.actions[DOWN] < 1e-50


@pytest.mark.parametrize(("latch", "leaves_with"), [(0.85, range(51, 61)), (0, range(20, 40))])
def test_the_latch_holds_the_agent_on_a_charger(latch, leaves_with):
    env, agent = started(latch=latch)
    env.state.cell, env.state.battery = 1, 15
    step(env, agent, STAY)
    while agent.modes.argmax() == RECHARGE:
        step(env, agent, agent.act())
    assert agent.battery in leaves_with


@pytest.mark.parametrize(("persistence", "held"), [(6, 6), (1, 1)])
def test_a_stuck_agent_explores_and_its_subgoal_persists(persistence, held):
    env, agent = started(persistence=persistence)
    while agent.modes.argmax() != EXPLORE:
        step(env, agent, STAY)
    first, steps = agent.subgoal, 0
    agent.cells["visits"][first] = 100
    while agent.subgoal == first:
        step(env, agent, STAY)
        steps += 1
    assert first != (agent.goal,)
    assert steps == held


def test_shelter_is_safe_and_verifying_is_doubtful():
    env, agent = started()
    agent.filter.chances[[1, 13, 14]] = 0.9, 0.5, 0.9
    step(env, agent, STAY)
    distances = np.add(*np.divmod(np.arange(144), 12)) + 99 * ~agent.cells["open"]
    assert detour(agent.cells, distances, VERIFY) == 13
    assert detour(agent.cells, distances, AVOID_THREAT) in (3, 24)


def test_plus_routes_round_a_suspect_and_charges_before_a_long_trip():
    env, agent = started(POLYPHONIC_PLUS)
    before = agent.cells["to_goal"][3]
    agent.filter.chances[4] = 0.9
    env.state.battery = 30
    step(env, agent, STAY)
    assert agent.cells["to_goal"][3] > before + 4
    assert agent.subgoal == (2,)
    env, plain = started()
    env.state.battery = 30
    step(env, plain, STAY)
    assert plain.subgoal == (11,)


def test_action_values_are_the_log_of_what_act_maximises():
    _, agent = started()
    assert np.exp(agent.action_values()).sum() == pytest.approx(1)
    assert agent.act() == agent.action_values().argmax()


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: started(voices=[]), "1 to 64 Voice"),
        (lambda: started(horizon=49), "from 1 to 48"),
        (lambda: started(horizn=2), "Did you mean 'horizon'"),
        (lambda: Voice(shares=(1, 2)), "a number for each of Explore"),
        (lambda: Voice(hazard=float("nan")), "hazard must be"),
        (lambda: VOICES[0].scaled(hazrd=2), "Did you mean 'hazard'"),
    ],
)
def test_bad_settings_are_named(build, cause):
    with pytest.raises((aigym.UsageError, aigym.AgentError), match=cause):
        build()


def test_the_quick_reproduction_reports_every_ablation(tmp_path):
    page = reproduce(tmp_path, "quick").write().read_text("utf-8")
    assert all(f"Change in return: {name} |" in page for name in ABLATIONS)
    assert "nan" not in page
    assert {path.name for path in tmp_path.glob("*.png")} == {"run.png", "ablations.png"}
