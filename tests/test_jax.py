import jax
import jax.numpy as jnp
import numpy as np
import pytest

import aigym
from aigym.jax import FunctionalEnv


@pytest.mark.parametrize(("task", "form"), [("rule,trials=3", "flat"), ("hazard,steps=9", "dict")])
def test_jit_scan_and_vmap_give_the_vector_environments_steps(task, form):
    env, keys = FunctionalEnv(task, form), jax.random.split(jax.random.key(0), 6)
    actions = np.random.default_rng(0).integers(env.actions, size=(6, 25))

    def episode(key, actions):
        def step(state, action):
            found = env.step(state, action)
            return found.state, found[1:]

        return jax.lax.scan(step, env.reset(key)[0], actions)[1]

    found = jax.jit(jax.vmap(jax.vmap(episode)))(keys.reshape(2, 3), actions.reshape(2, 3, 25))
    found = jax.tree.map(lambda array: array.reshape(6, *array.shape[2:]), found)
    lanes = aigym.get_task(task).make_vector(6, observation=form, autoreset_mode="SameStep")
    lanes.reset(seed=0)
    lanes.records.view(np.uint32)[:] = np.ravel(jax.vmap(env.reset)(keys)[0])
    expected = [lanes.step(batch)[:4] for batch in actions.T]
    expected = jax.tree.map(lambda *steps: np.stack(steps, axis=1), *expected)
    np.testing.assert_equal(jax.tree.map(np.asarray, found), expected)
    assert (expected[2] | expected[3]).any()
    alone = jax.tree.map(np.asarray, episode(keys[4], actions[4]))
    np.testing.assert_equal(alone, jax.tree.map(lambda array: array[4], expected))


def test_a_step_is_pure_and_keys_differ():
    env = FunctionalEnv("geocaching")
    state, other = (env.reset(jax.random.key(seed))[0] for seed in (0, 1))
    first = env.step(state, 0)
    assert not jnp.array_equal(env.step(other, 0).state, first.state)
    assert jnp.array_equal(env.step(state, 0).state, first.state)


def test_bad_input_is_named():
    with pytest.raises(aigym.UsageError, match="one player"):
        FunctionalEnv("hazard-team")
    env = FunctionalEnv("abcd")
    with pytest.raises(Exception, match="Invalid action 9"):
        jax.block_until_ready(env.step(env.reset(jax.random.key(0))[0], 9))
