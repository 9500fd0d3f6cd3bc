"""What every task promises. Each check is named after its promise, and raises if it is broken.

Most stand for a fault that users of other suites have reported.
"""

import copy
import itertools
import pickle
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from aigym.envs.core.forms import FORMS
from aigym.envs.core.world import World
from aigym.errors import UsageError
from aigym.harness.evaluation import evaluate
from aigym.harness.job import Job
from aigym.tasks.task import Task

STEPS = 600
Check = Callable[[Task], None]


def checks_for(task: Task) -> list[Check]:
    """A team game and a Gymnasium task have no drivers of ours to check."""
    compiled = isinstance(task.world(), World) and not task.game
    return [*ENVIRONMENT_CHECKS * compiled, *TASK_CHECKS]


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _require_same(first: Any, second: Any, what: str) -> None:
    _require(data_equivalence(first, second, exact=True), f"{what} differ.")


def _require_refusal(
    env: Any, error: type[Exception], call: Callable[..., Any], **given: Any
) -> None:
    before = env.unwrapped.records.tobytes()
    try:
        call(**given)
    except error:
        _require(env.unwrapped.records.tobytes() == before, f"refusing {given} changed the state.")
    else:
        raise AssertionError(f"{given} was not refused with {error.__name__}.")


def _random_actions(task: Task, *shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).integers(task.world().actions, size=shape).tolist()


def _started(task: Task, seed: int | None = 0, **keywords: Any) -> Any:
    env = task.make(**keywords)
    env.reset(seed=seed)
    return env


def _rollout(env: Any, actions: Iterable[int]) -> list[Any]:
    steps = []
    for action in actions:
        steps.append(env.step(action))
        if steps[-1][2] or steps[-1][3]:
            steps.append(env.reset())
    return steps


def gymnasium_accepts_it(task: Task) -> None:
    with warnings.catch_warnings(action="error"):
        check_env(task.make().unwrapped)


def stock_algorithms_can_read_its_spaces(task: Task) -> None:
    """Stable-Baselines3 fails on each of these."""
    for key, space in task.make().observation_space.items():
        _require(key != "type", "a key is named 'type'.")
        if isinstance(space, gymnasium.spaces.Box):
            _require(space.shape, f"{key} has no shape. Use (1,).")
            image = space.dtype == np.uint8 and space.high.max() == 255
            _require(not image, f"{key} would be taken for an image. Use another dtype.")
        else:
            plain = isinstance(task.world().observed[key], gymnasium.spaces.Discrete)
            _require(plain and not task.world().observed[key].start, f"{key} must count from 0.")


def observations_stay_in_their_space(task: Task) -> None:
    env, constant = task.make(), set(task.world().observed) - set(task.world().history_dtype.names)
    first = env.reset(seed=1)[0]
    _require(
        (first["last_action"], first["rewarded"]) == (env.action_space.n, 0), "a reset is off."
    )
    for action in _random_actions(task, STEPS):
        seen, reward, terminated, truncated, info = env.step(action)
        for key, space in env.observation_space.items():
            _require(seen[key] in space, f"{key} was {seen[key]}, outside {space}.")
        for key in constant:
            _require_same(first[key], seen[key], f"{key} is declared constant, but its values")
        _require((seen["last_action"], seen["rewarded"]) == (action, reward > 0), "a step is off.")
        kinds = type(reward), type(terminated), type(truncated), info
        _require(kinds == (float, bool, bool, {}), f"a step gave {kinds}. Pay a float.")
        _require(np.isfinite(reward), f"a reward was {reward}.")
        if terminated or truncated:
            first = env.reset()[0]


def a_seed_decides_the_episode_whatever_came_before(task: Task) -> None:
    """It fails where `reset` leaves a field as it was, or where a draw bypasses the stream."""
    used, fresh, actions = _started(task, 5), task.make(), _random_actions(task, 300)
    _rollout(used, actions + actions[:7])
    _require_same(used.reset(seed=np.array(9)), fresh.reset(seed=np.int32(9)), "first observations")
    _require_same(_rollout(used, actions), _rollout(fresh, actions), "a used and a new one's steps")


def a_copy_made_mid_episode_continues_identically(task: Task) -> None:
    clones: list[Callable[[Any], Any]] = [copy.deepcopy]
    if isinstance(task.world_target, str):  # pickle needs a class that it can import
        clones.append(lambda env: pickle.loads(pickle.dumps(env)))
    for clone in clones:
        env = _started(task)
        _rollout(env, _random_actions(task, 20))
        twin, actions = clone(env), _random_actions(task, STEPS + 100, seed=1)
        _require_same(_rollout(env, actions), _rollout(twin, actions), "the copies' steps")
        lanes, batches = task.make_vector(3), _random_actions(task, 50, 3)
        lanes.reset(seed=0)
        lanes.step(batches[0])
        twin = clone(lanes)
        for batch in batches:
            _require_same(lanes.step(batch), twin.step(batch), "the vector copies' steps")


def outputs_share_memory_with_nothing(task: Task) -> None:
    single, lanes = task.make(), task.make_vector(2)
    outputs = [single.reset(seed=0), single.step(0), lanes.reset(seed=0)]
    outputs += map(lanes.step, _random_actions(task, 2, 2))
    values = [value for observation, *rest in outputs for value in (*observation.values(), *rest)]
    arrays = [value for value in values if isinstance(value, np.ndarray)]
    arrays += [single.unwrapped.records, lanes.records]
    shared = any(np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2))
    _require(not shared, "an output would change later.")


def native_vector_equals_sync_vector(task: Task) -> None:
    for mode in AutoresetMode:
        _compare_vectors(task, mode, None if task.world().horizon <= 500 else 70)


def _compare_vectors(task: Task, mode: AutoresetMode, limit: int | None) -> None:
    native = task.make_vector(3, autoreset_mode=mode, max_episode_steps=limit)
    makers = [lambda: task.make(max_episode_steps=limit)] * 3
    plain = gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode)
    for name in ("observation_space", "action_space"):
        _require(getattr(native, name) == getattr(plain, name), f"their {name}s differ.")
    _require(native.metadata["autoreset_mode"] is mode, "its metadata lacks the mode.")

    def both(method: str, *arguments: Any, **keywords: Any) -> Any:
        ours = getattr(native, method)(*arguments, **copy.deepcopy(keywords))
        _require_same(
            ours, getattr(plain, method)(*arguments, **keywords), f"{mode.value} {method}s"
        )
        return ours

    both("reset", seed=[4, 2, 2**70])
    both("reset", seed=11)
    endings = 0
    for step, actions in enumerate(_random_actions(task, 560, 3)):
        _, _, terminated, truncated, _ = both("step", np.array(actions))
        ended = terminated | truncated
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            both("reset", options={"reset_mask": ended})
        if step in (7, 30):
            mask = np.array([step == 7, True, False])
            both("reset", seed=None if step == 7 else 3, options={"reset_mask": mask})
    _require(endings >= 3, "too few episodes ended.")


def flat_and_text_hold_what_the_dict_does(task: Task) -> None:
    envs = [task.make(observation=form) for form in FORMS]
    actions = _random_actions(task, 150)
    texts: dict[str, bytes] = {}
    for steps in zip(*([env.reset(seed=0), *_rollout(env, actions)] for env in envs), strict=True):
        seen, flat, text = (step[0] for step in steps)
        expected = gymnasium.spaces.flatten(envs[0].observation_space, seen)
        _require_same(flat, np.asarray(expected, np.float32), "flat and gymnasium's flatten")
        _require(flat in envs[1].observation_space, "flat left its space.")
        _require(text in envs[2].observation_space, "text left its space.")
        _require(texts.setdefault(text, flat.tobytes()) == flat.tobytes(), "two share one text.")


def an_episode_ends_by_its_horizon_with_one_flag(task: Task) -> None:
    env, horizon = task.make(), task.world().horizon
    _require_refusal(env, ResetNeeded, env.step, action=0)
    env.reset(seed=0)
    for steps, action in enumerate(_random_actions(task, min(horizon, 10**6)), 1):
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated or steps == horizon:
            _require(terminated != truncated, "it needs exactly one flag.")
            _require(terminated or steps == horizon, "it was truncated early.")
            _require_refusal(env, ResetNeeded, env.step, action=0)
            return


def a_refused_action_or_reset_changes_nothing(task: Task) -> None:
    env, lanes = _started(task), task.make_vector(2)
    lanes.reset(seed=0)
    for action in (task.world().actions, -1, 1.7, "up", None, [0, 1], 2**80):
        _require_refusal(env, UsageError, env.step, action=action)
        _require_refusal(lanes, UsageError, lanes.step, actions=[0, action])
    for seed in (-1, 1.5):
        _require_refusal(env, UsageError, env.reset, seed=seed)
    for name in ("no_such_option", *task.world().options):
        _require_refusal(env, UsageError, env.reset, seed=3, options={name: "nonsense"})


def rendering_changes_nothing_and_keeps_its_size(task: Task) -> None:
    for mode in ("rgb_array", "ansi"):
        env = _started(task, render_mode=mode)
        before, frame = env.records.tobytes(), env.render()
        _require(env.records.tobytes() == before, f"{mode} changed the state.")
        lanes = task.make_vector(2, render_mode=mode)
        lanes.reset(seed=0)
        _require(np.array_equal(lanes.render()[0], frame), f"a lane's {mode} differs.")
        _rollout(env, _random_actions(task, 9))
        _require(np.shape(env.render()) == np.shape(frame), f"{mode} changed its size.")


def a_seed_replays_its_episode(task: Task) -> None:
    job = Job("random", task)
    first, _, again = job.episodes([1, 2, 1])
    _require_same(first.rewards, again.rewards, "the rewards")


def the_yardsticks_come_in_order(task: Task) -> None:
    """A few episodes are noisy, so only a significant reversal counts."""
    names = ["random", *(name for name in ("reference", "oracle") if getattr(task, name))]
    results = [evaluate(name, task, episodes=min(task.episodes, 12), seed=0) for name in names]
    for lower, higher in itertools.pairwise(results):
        reversal = lower.return_estimate() - higher.return_estimate()
        _require(not reversal.is_positive(0.999), f"{lower.agent} beats {higher.agent}.")


def a_person_can_be_shown_it(task: Task) -> None:
    if isinstance(task.world(), World) and not task.game:
        display = task.display(task.world())
        scene = display.scene(task.make().reset(seed=0)[0])
        _require(len(scene.tiles) % scene.columns == 0, "a scene's last row is not full.")
        _require(max(display.keys.values()) < task.world().actions, "a key has no action.")


ENVIRONMENT_CHECKS: list[Check] = [
    gymnasium_accepts_it,
    stock_algorithms_can_read_its_spaces,
    observations_stay_in_their_space,
    a_seed_decides_the_episode_whatever_came_before,
    a_copy_made_mid_episode_continues_identically,
    outputs_share_memory_with_nothing,
    native_vector_equals_sync_vector,
    flat_and_text_hold_what_the_dict_does,
    an_episode_ends_by_its_horizon_with_one_flag,
    a_refused_action_or_reset_changes_nothing,
    rendering_changes_nothing_and_keeps_its_size,
]
TASK_CHECKS: list[Check] = [
    a_seed_replays_its_episode,
    the_yardsticks_come_in_order,
    a_person_can_be_shown_it,
]
