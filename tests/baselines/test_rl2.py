import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import entropy

from aigym_baselines.learners.episodes import (
    Batch,
    distinct_rows,
    draw_actions,
    estimate_advantages,
)
from aigym_baselines.learners.recurrence import run_gru
from aigym_baselines.learners.soap import Soap
from aigym_baselines.trainer import Trainer

SMALL = {"lanes": 8, "minibatches": 2, "width": 8, "embedding": 8}


@given(st.integers(1, 30), st.integers(1, 4), st.integers(1, 20), st.sampled_from([0.1, 1, 50]))
def test_the_compiled_gru_matches_torchs_in_both_directions(steps, lanes, width, scale):
    torch.manual_seed(steps)
    gru = torch.nn.GRU(3, width)
    inputs, index = (scale * torch.randn(7, 3)).requires_grad_(), torch.randint(7, (steps, lanes))
    start, weights = torch.randn(lanes, width, requires_grad=True), torch.randn(steps, lanes, width)
    ours, theirs = (
        (memories, *torch.autograd.grad(memories, [inputs, start, *gru.parameters()], weights))
        for memories in (run_gru(gru, inputs, index, start), gru(inputs[index], start[None])[0])
    )
    torch.testing.assert_close(ours[0], theirs[0], rtol=0, atol=1e-5)
    torch.testing.assert_close(ours[1:], theirs[1:], rtol=1e-3, atol=1e-4 * max(scale, 1))
    with torch.inference_mode():
        assert torch.equal(run_gru(gru, inputs, index, start), ours[0])


@given(st.integers(0, 99), st.integers(1, 5))
def test_distinct_rows_rebuild_the_codes(seed, columns):
    codes = np.random.default_rng(seed).integers(2, size=(9, 4, columns), dtype=np.int16)
    distinct, places = distinct_rows(codes)
    assert (distinct[places] == codes).all()
    assert len(distinct) == len({tuple(row) for row in codes.reshape(-1, columns)})


def test_actions_follow_the_softmax():
    chances, lanes = np.array([0.1, 0.6, 1e-30, 0.3]), 1000
    outputs = np.tile(np.float32([*np.log(chances) + 100, 7]), (lanes, 1))
    actions, log_chances = np.zeros(lanes, int), np.zeros(lanes, np.float32)
    draw_actions(outputs, (np.arange(lanes) + 0.5) / lanes, actions, log_chances)
    assert np.bincount(actions).tolist() == [100, 600, 0, 300]
    np.testing.assert_allclose(np.exp(log_chances), chances[actions], rtol=1e-4)


@given(st.integers(0, 99), st.floats(0, 1))
def test_advantages_are_discounted_sums_of_errors(seed, trace):
    rng = np.random.default_rng(seed)
    rewards, discounts = rng.random((2, 6, 3), np.float32)
    values, lengths = rng.random((7, 3), np.float32), rng.integers(1, 7, 3)
    errors = rewards + discounts * values[1:] - values[:-1]
    expected = np.zeros((6, 3))
    for lane, length in enumerate(lengths):
        for first, later in zip(*np.triu_indices(length), strict=True):
            expected[first, lane] += errors[later, lane] * np.prod(
                trace * discounts[first:later, lane]
            )
    found = estimate_advantages(rewards, values, discounts, lengths, trace)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_batch_holds_whole_episodes_and_discounts_by_trial(tmp_path):
    changes = SMALL | {"discount": 0.5, "trace": 1, "clock": "feedback", "reward_scale": 1}
    trainer = Trainer("rule", "rl2", tmp_path, changes=changes)
    batch, returns = trainer.learner.play()
    feedback = batch.codes[1:, :, trainer.encoding.columns(["feedback"])[0]] * batch.live
    for lane in range(8):
        correct = feedback[feedback[:, lane] > 0, lane] == 1
        assert (len(correct), correct.sum()) == (32, returns[lane])
        assert batch.targets[0, lane] == pytest.approx(correct @ 0.5 ** np.arange(32), abs=1e-5)
    assert trainer.steps == 8 * batch.live.sum(0).max()


def test_the_update_sees_the_policy_that_played(tmp_path):
    """So each ratio is 1, and the clipped loss is the mean of standardised advantages."""
    changes = SMALL | {"value_weight": 0, "prediction_weight": 0, "entropy": 0}
    learner = Trainer("hazard", "rl2", tmp_path, changes=changes).learner
    learner.network.out.weight.data *= 100
    batch, _ = learner.play()
    assert learner.loss(batch.of(np.array([5, 0, 2])), 0).item() == pytest.approx(0, abs=1e-5)


def test_the_loss_is_the_sum_of_its_terms_step_by_step(tmp_path):
    changes = SMALL | {"entropy": 0.5, "value_weight": 0.25, "prediction_weight": 0.1, "clip": 0.2}
    trainer = Trainer("rule", "rl2", tmp_path, changes=changes)
    learner, network = trainer.learner, trainer.learner.network
    batch, _ = learner.play()
    network.out.weight.data *= 100  # so that ratios leave the clip range
    inputs = torch.tensor(trainer.encoding.one_hot(batch.codes)).float()
    earned, terms = batch.advantages[batch.live], []
    for lane, steps in enumerate(batch.live.sum(0)):
        activity, _ = network(inputs[:, lane], torch.arange(steps)[:, None], torch.zeros(1, 8))
        for step, (*logits, value) in enumerate(network.decide(activity).tolist()):
            _, action, played, advantage, target, _ = (array[step, lane] for array in batch)
            chances, advantage = softmax(logits), (advantage - earned.mean()) / earned.std()
            ratio = chances[action] / np.exp(played)
            gain = advantage * (min(ratio, 1.2) if advantage > 0 else max(ratio, 0.8))
            forecast = network.predict(activity[step], torch.eye(6)[action])
            fit = torch.distributions.Bernoulli(logits=forecast).log_prob(inputs[step + 1, lane])
            terms.append([gain, entropy(chances), (value - target) ** 2, fit.sum().item()])
    expected = np.mean(terms, 0) @ [-1, -0.5, 0.25, -0.1]
    assert learner.loss(batch, 0).item() == pytest.approx(expected, abs=1e-4)


def test_a_hazard_batch_holds_the_mapped_codes_and_the_shaped_rewards(tmp_path):
    changes = SMALL | {"discount": 0, "shaping": 0.5}
    trainer = Trainer("hazard", "rl2", tmp_path, changes=changes)
    env, encoding = trainer.learner.env, trainer.encoding
    env.reset(seed=0)
    batch, _ = trainer.learner.play()
    env.reset(seed=0)
    before, notes = encoding.read(env.reset()[0], None)
    for step in range(40):
        observation, rewards, *_ = env.step(batch.actions[step])
        codes, notes = encoding.read(observation, notes)
        assert (batch.codes[step + 1] == codes).all()
        rise = encoding.potential(codes) - encoding.potential(before)
        np.testing.assert_allclose(batch.targets[step], rewards + 0.5 * rise, atol=1e-5)
        before = codes


def test_training_raises_the_return(tmp_path):
    changes = {"steps": 150_000, "lanes": 64, "width": 16}
    curve = Trainer("geocaching", "rl2", tmp_path, changes=changes).train().curve
    assert curve[0][1] < 1
    assert curve[-1][1] > 2


def test_cutting_a_minibatch_to_its_longest_episode_keeps_its_loss(tmp_path):
    learner = Trainer("rule", "rl2", tmp_path, changes=SMALL).learner
    batch, _ = learner.play()
    lanes = batch.live.sum(0).argsort()[:4]
    cut, whole = batch.of(lanes), Batch(*(array.take(lanes, 1) for array in batch))
    assert len(cut.live) < len(whole.live)
    assert learner.loss(cut, 0).item() == pytest.approx(learner.loss(whole, 0).item())


def test_an_update_keeps_to_a_device_other_than_the_cpu(tmp_path):
    """torch's `meta` device holds no numbers, but refuses tensors from the CPU as a GPU does."""
    learner = Trainer("rule", "rl2", tmp_path, changes=SMALL).learner
    batch, _ = learner.play()
    learner.device = torch.device("meta")
    optimiser = Soap(learner.network.to("meta").parameters())
    learner.loss(Batch(batch.codes[:4], *(array[:3] for array in batch[1:])), 0).backward()
    for state in optimiser.state.values():
        state["step"] += 1  # past the first axes, which are found on the CPU
    optimiser.step()
    assert all(state["step"] == 2 for state in optimiser.state.values())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_finds_the_cpus_gradients_and_trains(tmp_path):
    gradients = []
    for device in ("cpu", "cuda"):
        changes = SMALL | {"steps": 800}
        trainer = Trainer("rule", "rl2", tmp_path / device, device=device, changes=changes)
        trainer.learner.env.reset(seed=0)
        trainer.learner.loss(trainer.learner.play()[0], 0).backward()
        gradients.append([weight.grad.cpu() for weight in trainer.learner.network.parameters()])
        assert trainer.train().steps >= 800
    torch.testing.assert_close(*gradients, rtol=1e-2, atol=1e-4)
