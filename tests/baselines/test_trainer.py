import copy
import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import aigym
from aigym.envs.core.vector import CompiledVectorEnv
from aigym.harness.job import Job
from aigym.registry import TASKS
from aigym.tasks.seeds import FRESH, OFFICIAL, TRAINING
from aigym_baselines import trainer as trainer_module
from aigym_baselines.catalogue import BASELINES, tuned_settings
from aigym_baselines.curves import Curve
from aigym_baselines.encodings import batch_of_one
from aigym_baselines.shipped import Trained
from aigym_baselines.trainer import Trainer

TINY = {
    "q-learning": {"steps": 2000, "lanes": 16, "history": 2},
    "dqn": {"steps": 6000, "lanes": 64, "history": 3, "width": 8, "batch": 8, "replay": 10_000},
    "ppo": {"steps": 2000, "lanes": 32, "history": 3, "width": 8, "rollout": 16, "epochs": 1},
    "recurrent-ppo": {"steps": 2000, "lanes": 32, "width": 8, "rollout": 16, "epochs": 1},
    "rl2": {"steps": 3000, "lanes": 8, "minibatches": 2, "width": 8, "embedding": 8},
}


class Killed(Exception):
    pass


def tiny(agent, folder, run=0, task="rule", **changes):
    return Trainer(task, agent, folder, run=run, changes=TINY[agent] | changes)


def killed_near_the_end(trainer):
    def kill():
        if trainer.steps >= 0.9 * trainer.settings.steps:
            raise Killed

    with pytest.raises(Killed):
        trainer.train(kill)
    return trainer


@pytest.fixture
def frequent_checkpoints(monkeypatch):
    monkeypatch.setattr(trainer_module, "CHECKPOINT_SECONDS", 0)


@pytest.mark.parametrize("agent", BASELINES)
def test_every_task_has_valid_settings(agent):
    for task in TASKS:
        assert tuned_settings(agent, task, {}).steps >= (100_000 if "100k" in agent else 500_000)


@pytest.mark.parametrize("agent", TINY)
def test_a_killed_run_resumes_from_its_checkpoint(agent, tmp_path, frequent_checkpoints):
    first = killed_near_the_end(tiny(agent, tmp_path))
    second = tiny(agent, tmp_path)
    assert second.record() == first.record()
    before, after = first.learner.state(), second.learner.state()
    for name in ("dones", "timeouts"):  # a resumed DQN marks its break in the replay buffer
        before.pop(name, None), after.pop(name, None)
    np.testing.assert_equal(after, before)
    assert second.train().steps >= TINY[agent]["steps"]
    assert {path.name for path in tmp_path.iterdir()} == {"run-0.json", "run-0.safetensors"}
    assert tiny(agent, tmp_path).train(pytest.fail) == second.record()


@pytest.mark.parametrize("agent", TINY)
def test_training_and_evaluation_seeds_cannot_meet(
    agent, tmp_path, monkeypatch, frequent_checkpoints
):
    """Every stream that a learner starts, resumed or not, is seeded in the training range."""
    assert max(OFFICIAL.stop, FRESH.stop) < TRAINING.start
    seeds, reset = [], CompiledVectorEnv._reset_lanes

    def recording(env, lane_seeds, options):
        seeds.extend(seed for seed in lane_seeds.tolist() if seed >= 0)
        reset(env, lane_seeds, options)

    monkeypatch.setattr(CompiledVectorEnv, "_reset_lanes", recording)
    killed_near_the_end(tiny(agent, tmp_path))
    tiny(agent, tmp_path).train()
    tiny(agent, tmp_path, run=1).train()
    assert len(set(seeds)) == len(seeds) >= 2 * TINY[agent]["lanes"]
    assert all(seed in TRAINING for seed in seeds)


@pytest.mark.parametrize("agent", TINY)
def test_a_run_is_repeatable_and_differs_from_the_next(agent, tmp_path):
    weights = []
    for folder, run in (("a", 0), ("b", 0), ("a", 1)):
        (trainer := tiny(agent, tmp_path / folder, run)).train()
        weights.append(trainer.files.weights.read_bytes())
    assert weights[0] == weights[1] != weights[2]
    assert (Trained(tmp_path / "a").runs, Trained(tmp_path / "a", run=1).runs) == (2, 1)


def preferences_in_torch(agent, learner, inputs):
    """What the trained network itself gives along an episode of one-hot inputs."""
    if agent == "rl2":
        activity, _ = learner.network(inputs, torch.arange(len(inputs))[:, None], torch.zeros(1, 8))
        return learner.network.decide(activity)[:, :-1]
    policy = learner.model.policy
    if agent == "recurrent-ppo":
        start = torch.zeros(1, 1, 8), torch.zeros(1, 1, 8)
        return policy.get_distribution(inputs, start, torch.zeros(len(inputs)))[
            0
        ].distribution.logits
    padded = torch.cat([torch.zeros(2, inputs.shape[1]), inputs])
    stacked = torch.cat([padded[:-2], padded[1:-1], padded[2:]], 1)
    if agent == "dqn":
        return policy.q_net(stacked)
    return policy.get_distribution(stacked).distribution.logits


@pytest.mark.parametrize("agent", list(TINY)[1:])
@torch.no_grad()
def test_stored_weights_act_as_the_trained_network(agent, tmp_path):
    trainer = tiny(agent, tmp_path)
    network = trainer.learner.network if agent == "rl2" else trainer.learner.model.policy
    for parameter in network.parameters():
        parameter.copy_((0.4 * torch.randn_like(parameter)).half())
    trainer.files.save(trainer.record(), trainer.learner.weights())
    job = Job(Trained(tmp_path), "rule")
    player, rng = job.fresh_agent(0)
    observation, _ = job.env.reset(seed=0)
    player.reset(batch_of_one(observation), [rng])
    codes, found = [], []
    for _ in range(25):
        codes.append(trainer.encoding.codes_of_one(observation))
        found.append(player.preferences[0])
        observation, reward, *_ = job.env.step((action := player.act())[0])
        player.observe(action, batch_of_one(observation), reward)
    inputs = torch.tensor(trainer.encoding.one_hot(np.array(codes))).float()
    expected = preferences_in_torch(agent, trainer.learner, inputs).numpy()
    np.testing.assert_allclose(np.diff(found), np.diff(expected), atol=1e-4)


def test_q_learning_learns_and_plays_without_torch(tmp_path):
    script = f"""
import sys
sys.modules["torch"] = None
import aigym
from aigym_baselines.shipped import Trained
from aigym_baselines.trainer import Trainer

changes = {{"steps": 400_000}}
record = Trainer("geocaching", "q-learning", {str(tmp_path)!r}, changes=changes).train()
result = aigym.evaluate(Trained({str(tmp_path)!r}), "geocaching", episodes=60, seed=1)
print(record.curve[0][1], record.curve[-1][1], result.returns.mean())
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    first, last, evaluated = map(float, output.split())
    assert first < 1
    assert min(last, evaluated) > 2


def test_q_targets_mix_returns_by_the_trace_and_stop_at_an_episodes_end(tmp_path):
    learner = tiny("q-learning", tmp_path, discount=0.5, trace=0.25).learner
    learner.values[2][5], learner.values[3][0], learner.values[5][0] = 16, 100, 8
    steps = [(0, 1, 0, 1, 0, 2), (0, 2, 1, 4, 1, 3), (1, 3, 0, 0, 0, 4), (0, 4, 2, 1, 0, 5)]
    learner.update(steps, rate=1)
    assert learner.values[1][0] == 1 + 0.5 * (0.75 * 16 + 0.25 * 4)
    assert (learner.values[2][1], learner.values[3][0], learner.values[4][2]) == (4, 100, 5)


def test_the_table_keeps_its_most_visited_states(tmp_path):
    (trainer := tiny("q-learning", tmp_path, rows=5)).train()
    visits, kept = trainer.learner.visits, trainer.files.load_weights()["states"].tolist()
    assert [visits[state] for state in kept] == sorted(visits.values(), reverse=True)[:5]


def test_a_curve_is_dense_early_and_credits_each_return_late():
    curve = Curve()
    for steps in range(100, 1_000_001, 100):
        curve.add(steps, [steps] * 30)
    steps, means = np.array(curve.points).T
    assert steps[:5].tolist() == [100, 200, 300, 400, 500]
    assert len(steps) < 200
    assert ((means <= steps) & (means > np.r_[0, steps[:-1]])).all()


@pytest.mark.parametrize("task", ["rule", "hazard"])
def test_a_copy_made_mid_episode_continues_alike(task, tmp_path):
    tiny("rl2", tmp_path, task=task).train()
    job = Job(Trained(tmp_path), task)
    player, rng = job.fresh_agent(0)
    player.reset(batch_of_one(job.env.reset(seed=0)[0]), [rng])
    twin, steps = copy.deepcopy(player), []
    for _ in range(20):
        observation, reward, *_ = job.env.step((action := player.act())[0])
        player.observe(action, batch_of_one(observation), reward)
        steps.append((action, batch_of_one(observation), reward, player.preferences))
    for *step, preferences in steps:
        assert twin.act() == step[0]
        twin.observe(*step)
        assert (twin.preferences == preferences).all()


@pytest.mark.parametrize("hazard_map", [False, True])
def test_only_weights_that_use_the_hazard_map_are_informed(hazard_map, tmp_path):
    tiny("rl2", tmp_path, task="hazard", hazard_map=hazard_map).train()
    for task in ("hazard", "hazard-team"):
        assert aigym.evaluate(Trained(tmp_path), task, episodes=2, seed=1).informed == hazard_map


def test_weights_refuse_another_task_format_or_a_damaged_file(tmp_path):
    (trainer := tiny("q-learning", tmp_path)).train()
    with pytest.raises(aigym.AgentError, match="trained on rule, with other observations"):
        Job(Trained(tmp_path), "abcd")
    with pytest.raises(aigym.AgentError, match="other observations"):
        Job(Trained(tmp_path), aigym.get_task("rule").with_settings(reveals=5))
    record = trainer.record().model_dump()
    trainer.files.weights.write_bytes(b"\x80\x04 a pickle")
    with pytest.raises(aigym.AgentError, match="not a readable safetensors file"):
        Job(Trained(tmp_path), "rule")
    trainer.files.record.write_text(json.dumps(record | {"task_version": 99}))
    with pytest.raises(aigym.AgentError, match="another version of rule"):
        Job(Trained(tmp_path), "rule")
    trainer.files.record.write_text(json.dumps(record | {"format": 3}))
    with pytest.raises(aigym.UsageError, match="of this version: format"):
        Trained(tmp_path)
    with pytest.raises(aigym.UsageError, match="no finished run 0"):
        Trained(tmp_path / "nowhere")
