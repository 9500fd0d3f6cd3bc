import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import VecNormalize

import aigym
from aigym.harness.job import Job
from aigym.registry import TASKS
from aigym.testing import check_agent
from aigym_baselines.batched import TorchAgent
from aigym_baselines.sb3 import NativeVecEnv, SB3Agent, make_vec_env

IDS = [entry.env_id for entry in TASKS.values() if entry.env_id in gym.registry]
BRIEF = {"n_steps": 16, "batch_size": 16, "n_epochs": 1}
STOCK = {
    "PPO": lambda env: PPO("MultiInputPolicy", env, seed=0, **BRIEF),
    "DQN": lambda env: DQN("MultiInputPolicy", env, seed=0, buffer_size=64, learning_starts=8),
    "RecurrentPPO": lambda env: RecurrentPPO(
        "MultiInputLstmPolicy", env, seed=0, policy_kwargs={"lstm_hidden_size": 8}, **BRIEF
    ),
}


@pytest.fixture(autouse=True)
def logs_in_a_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("SB3_LOGDIR", str(tmp_path))


@pytest.mark.parametrize("algorithm", STOCK)
@pytest.mark.parametrize(
    "env_id", [env_id for env_id in IDS if "Open" not in env_id]
)  # same spaces
def test_stock_algorithms_train_on_every_id(env_id, algorithm):
    for env in (
        gym.make(env_id, max_episode_steps=7),
        make_vec_env(env_id, 2, max_episode_steps=7),
    ):
        model = STOCK[algorithm](env)
        before = model.policy.parameters_to_vector()
        after = model.learn(16).policy.parameters_to_vector()
        assert np.isfinite(after).all()
        assert (after != before).any()


@pytest.mark.parametrize("limit", [9, 70])
@pytest.mark.parametrize("env_id", IDS)
def test_the_adapter_equals_their_own_function(env_id, limit):
    keywords = {"n_envs": 3, "seed": 5, "env_kwargs": {"max_episode_steps": limit}}
    ours, theirs = make_vec_env(env_id, **keywords), env_util.make_vec_env(env_id, **keywords)
    assert isinstance(ours, NativeVecEnv)
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    for actions in np.random.default_rng(0).integers(ours.action_space.n, size=(75, 3)):
        (observation, *rest), found = theirs.step(actions), ours.step(actions)
        for info in (*rest[-1], *found[-1]):
            info.get("episode", {}).pop("t", None)
        np.testing.assert_equal(found, (dict(observation), *rest))
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))


def test_the_adapter_forwards_each_lanes_options_once():
    env = make_vec_env("aigym/Geocaching-v0", 3)
    env.set_options([{"start": 5}, {}, {"start": 7}])
    assert env.reset()["cell"].tolist() == [5, 90, 7]
    assert env.reset()["cell"].tolist() == [90, 90, 90]


def test_the_adapter_renders_and_refuses_what_it_cannot_do():
    env = make_vec_env("aigym/Geocaching-v0", 2, render_mode="rgb_array")
    env.reset()
    assert env.render().shape[0] == 2 * env.get_images()[0].shape[0]
    with pytest.raises(aigym.UsageError, match="SameStep"):
        NativeVecEnv(gym.make_vec("aigym/ABCD-v0", 2))


@pytest.mark.parametrize("algorithm", STOCK)
def test_a_wrapped_model_keeps_to_the_protocol_and_leaves_torchs_stream_alone(algorithm):
    model = STOCK[algorithm](gym.make("aigym/RuleLearning-v0")).learn(16)
    stream = torch.get_rng_state()
    check_agent(SB3Agent(model), "rule")
    result = aigym.evaluate(SB3Agent(model), "rule", episodes=2, seed=1)
    assert (result.training_steps, result.training_declared) == (16, True)
    assert torch.equal(stream, torch.get_rng_state())


def test_a_wrapped_model_sees_normalised_observations():
    env = VecNormalize(make_vec_env("aigym/RuleLearning-v0", 1), norm_obs_keys=["progress"])
    model = STOCK["PPO"](env).learn(32)
    env.training = False
    env.seed(3)
    observation, expected, ended = env.reset(), [], False
    while not ended:
        action, _ = model.predict(observation, deterministic=True)
        observation, _, (ended,), _ = env.step(action)
        expected.append(action[0])
    assert Job(SB3Agent(model, deterministic=True), "rule").play(3).actions.tolist() == expected


def test_wrapping_refuses_other_objects_and_other_tasks():
    with pytest.raises(aigym.UsageError, match="takes a Stable-Baselines3 model"):
        SB3Agent("model.zip")
    with pytest.raises(aigym.AgentError, match="was trained on"):
        Job(SB3Agent(STOCK["PPO"](gym.make("aigym/RuleLearning-v0"))), "abcd")


def test_a_wrapped_model_carries_its_recurrent_state():
    """By the answer, the left image is out of sight, so only memory can beat chance."""
    task = aigym.get_task("rule").with_settings(rule="LLL")
    shape = {"lstm_hidden_size": 5, "net_arch": []}
    model = RecurrentPPO("MultiInputLstmPolicy", task.make(), policy_kwargs=shape)
    sizes = [gym.spaces.flatdim(part) for part in model.observation_space.values()]
    starts = dict(zip(model.observation_space, np.cumsum([0, *sizes]), strict=False))
    what, where = starts["what"], starts["where"]
    lstm, out = model.policy.lstm_actor, model.policy.action_net
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter.zero_()
        write, keep, content, show = lstm.weight_ih_l0.view(4, 5, -1)
        write[:, where : where + 4] = show[:, where : where + 4] = 20
        keep[:, where : where + 4] = -20
        # Units 0 to 2 take the image in the left slot, and hold it while the centre is in view.
        content[range(3), range(what, what + 3)] = 5
        write[:3, where + 1], keep[:3, where + 1] = -20, 20
        # Units 3 and 4 mark the left slot and the centre.
        content[3, where] = content[4, where + 1] = 5
        out.bias[:] = torch.tensor([1.0, 0, -9, -9, -9, -9])
        out.weight[1, 3] = 9
        out.weight[range(3, 6), range(3)], out.weight[3:, 4] = 10, 10

    class Forgetful(SB3Agent):
        def act(self):
            self.memory = None
            return super().act()

    def correct(wrapper):
        agent = wrapper(model, deterministic=True)
        return aigym.evaluate(agent, task, episodes=2, seed=1).returns.mean()

    assert correct(SB3Agent) == 32
    assert correct(Forgetful) < 16


def test_each_lane_answers_for_itself(tmp_path):
    env = make_vec_env("aigym/Geocaching-v0", 3, seed=1, observation="flat")
    env.reset()
    env.set_attr("note", "mine", indices=1)
    assert env.get_attr("note", 1) == ["mine"]
    assert env.get_attr("observation_space") == [env.observation_space] * 3
    assert len({int(state.rng) for state in env.get_attr("state")}) == 3
    [(first, _)] = env.env_method("reset", seed=9, options={"start": 5}, indices=[2])
    assert first.argmax() == 5
    assert env.step(np.full(3, 4))[0].argmax(axis=1).tolist() == [90, 90, 5]
    logged = make_vec_env("aigym/Geocaching-v0", 2, monitor_dir=str(tmp_path), steps=5)
    assert (
        len(list(tmp_path.glob("*.monitor.csv"))),
        logged.get_attr("spec")[0].max_episode_steps,
    ) == (2, 5)


def test_training_logs_its_returns():
    model = STOCK["PPO"](make_vec_env("aigym/RuleLearning-v0", 2, trials=2)).learn(32)
    assert {episode["r"] for episode in model.ep_info_buffer} <= {0, 1, 2}
    assert len(model.ep_info_buffer) > 3


def test_a_model_trained_on_flattened_observations_is_scored():
    env = gym.wrappers.FlattenObservation(gym.make("aigym/RuleLearning-v0"))
    model = PPO("MlpPolicy", env, seed=0, **BRIEF).learn(16)
    observation, expected, ended = env.reset(seed=3)[0], [], False
    while not ended:
        expected.append(int(model.predict(observation, deterministic=True)[0]))
        observation, _, ended, _, _ = env.step(expected[-1])
    assert Job(SB3Agent(model, deterministic=True), "rule").play(3).actions.tolist() == expected


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_saved_model_that_lost_its_normaliser_is_refused(algorithm, tmp_path):
    def reloaded(env):
        algorithm("MlpPolicy", env, seed=0, **BRIEF if algorithm is PPO else {}).learn(16).save(
            tmp_path / "m"
        )
        return algorithm.load(tmp_path / "m")

    plain = make_vec_env("aigym/RuleLearning-v0", 2, observation="flat")
    assert SB3Agent(reloaded(plain)).normaliser is None
    model = reloaded(normaliser := VecNormalize(plain))
    with pytest.raises(aigym.UsageError, match=r"normaliser=VecNormalize\.load"):
        SB3Agent(model)
    assert (
        aigym.evaluate(SB3Agent(model, normaliser=normaliser), "rule", episodes=2).returns.size == 2
    )


def test_a_torch_policy_samples_its_softmax_whatever_its_batch(monkeypatch):
    chances = torch.tensor([0.1, 0.2, 0.3, 0.4])
    agent = TorchAgent(lambda seen, memory: (chances.log().expand(len(seen), 4), None))
    together = [episode.actions for episode in Job(agent, "abcd").episodes(range(8))]
    assert np.bincount(np.ravel(together)) / 4000 == pytest.approx(chances.numpy(), abs=0.025)
    assert np.array_equal(Job(agent, "abcd").play(5).actions, together[5])
    with pytest.raises(aigym.AgentError, match=r"logits of \(1, 4\), not \(4,\)"):
        Job(TorchAgent(lambda seen, memory: (chances, None)), "abcd").play(0)
