"""A policy gradient inside one `jit`, on `aigym.jax`, and then its score. Needs the `jax` extra."""

import jax
import jax.numpy as jnp
import numpy as np

import aigym
from aigym.jax import FunctionalEnv

LANES, ROLLOUT, UPDATES, RATE, DISCOUNT = 256, 16, 60, 5.0, 0.6
env = FunctionalEnv("rooms")


def loss(weights, carry, key):
    def step(carry, key):
        state, seen = carry
        logits = jax.nn.log_softmax(seen @ weights)
        actions = jax.random.categorical(key, jax.lax.stop_gradient(logits))
        state, seen, rewards, _, _ = jax.vmap(env.step)(state, actions)
        return (state, seen), (logits[jnp.arange(LANES), actions], rewards)

    carry, (chosen, rewards) = jax.lax.scan(step, carry, jax.random.split(key, ROLLOUT))
    ahead = jnp.arange(ROLLOUT) - jnp.arange(ROLLOUT)[:, None]
    returns = jnp.triu(DISCOUNT**ahead) @ rewards
    return -(chosen * (returns - returns.mean(1, keepdims=True))).mean(), carry


@jax.jit
def train(key):
    def update(carry, key):
        weights, lanes = carry
        gradient, lanes = jax.grad(loss, has_aux=True)(weights, lanes, key)
        return (weights - RATE * gradient, lanes), None

    first, second = jax.random.split(key)
    lanes = jax.vmap(env.reset)(jax.random.split(first, LANES))
    weights = jnp.zeros((env.observation_space.shape[0], env.actions))
    return jax.lax.scan(update, (weights, lanes), jax.random.split(second, UPDATES))[0][0]


WEIGHTS = np.asarray(train(jax.random.key(0)))


class Linear:
    observation, training_steps = "flat", LANES * ROLLOUT * UPDATES

    def __init__(self, briefing):
        pass

    def reset(self, observation, rng):
        self.seen, self.rng = observation, rng

    def act(self):
        return (self.seen @ WEIGHTS + self.rng.gumbel(size=env.actions)).argmax()

    def observe(self, action, observation, reward):
        self.seen = observation


print(aigym.evaluate(Linear, "rooms", episodes=20, seed=1))
