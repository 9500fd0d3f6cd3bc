"""A job: one agent, built once for one task and training run, and played on fresh copies."""

import copy
import dataclasses
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.errors import AgentError, UsageError
from aigym.harness.agents import Entrant, resolve
from aigym.harness.plain import digest
from aigym.harness.team import play_team
from aigym.settings import checked
from aigym.tasks.briefing import Briefing, has_method
from aigym.tasks.seeds import training_seed
from aigym.tasks.task import Episode, Factory, Task, get_task
from aigym.tasks.training import Training

Watcher = Callable[[Any, Any], None]
"""Called with the environment and the agent, after the reset and after each step."""

_PROTOCOL = ("reset", "act", "observe")


def brief(training: Training, informed: bool) -> Briefing:
    task = training.task
    world = task.world()
    seed = training_seed(training.run, 0) % 2**31
    return Briefing(
        task=task.name,
        observation_space=world.observation_space(),
        action_space=spaces.Discrete(world.actions, seed=seed),
        horizon=world.horizon,
        run=training.run,
        seed=seed,
        make_env=training.make_env,
        make_vector_env=training.make_vector_env,
        _model=task.model(world) if informed else None,
    )


def _declared_steps(agent: Any) -> int:
    steps = getattr(agent, "training_steps", None)
    return 0 if steps is None else int(checked("training_steps", steps, float, (0, 10**15)))


def _copied(agent: Any, memo: dict[int, Any]) -> Any:
    """A deep copy. Functions are never copied, so one that closes over `self` is made anew."""
    twin = copy.deepcopy(agent, memo)
    for name, value in list(getattr(twin, "__dict__", {}).items()):
        if isinstance(value, types.FunctionType) and value.__closure__:
            own = [cell.cell_contents is agent for cell in value.__closure__]
            if any(own):
                cells = zip(value.__closure__, own, strict=True)
                closure = tuple(types.CellType(twin) if mine else cell for cell, mine in cells)
                rebound = types.FunctionType(
                    value.__code__, value.__globals__, None, value.__defaults__, closure
                )
                rebound.__kwdefaults__ = value.__kwdefaults__
                vars(twin)[name] = rebound
    return twin


class Job:
    def __init__(self, agent: str | Factory | Entrant, task: str | Task, run: int = 0) -> None:
        self.task = get_task(task)
        self.entrant = resolve(agent, self.task)
        self.run = run
        self.env = self.task.make()
        training = Training(self.task, run)
        self.briefing = brief(training, self.entrant.informed)
        try:
            self.agent = self.entrant.factory(self.briefing)
            self.declared_steps = _declared_steps(self.agent)
        except Exception as error:
            raise self.failure("while it was built", error) from error
        finally:
            training.open = False
        self.counted_steps = training.steps
        missing = [name for name in _PROTOCOL if not has_method(self.agent, name)]
        if missing:
            raise UsageError(f"{self.entrant.name} is no agent: it lacks {', '.join(missing)}.")

    @property
    def sees_teammates(self) -> bool:
        return bool(self.task.solo_env_id and self.entrant.attribute("teammates", False))

    def failure(self, when: str, error: Exception) -> AgentError:
        return AgentError(
            f"{self.entrant.name} failed on {self.task.name} {when}: "
            f"{type(error).__name__}: {error}"
        )

    def fresh_agent(self, seed: int, *player: int) -> tuple[Any, np.random.Generator]:
        """A copy of the agent, and its random stream, which the environment's cannot predict."""
        # Hashed, as a generator shows its seed, and this one would rebuild the hidden problem.
        rng = np.random.default_rng(int(digest([self.run, int(seed), *player]), 16))
        # An agent that samples the briefing's action space must not carry its stream over.
        shared = self.briefing
        space = spaces.Discrete(shared.action_space.n, seed=rng)
        memo = {
            id(shared): dataclasses.replace(shared, action_space=space),
            id(shared.action_space): space,
            id(shared.observation_space): shared.observation_space,
        }
        return _copied(self.agent, memo), rng

    def play(
        self, seed: int, options: dict[str, Any] | None = None, watch: Watcher | None = None
    ) -> Episode:
        if self.task.solo_env_id:
            return play_team(self, seed, options, watch)
        env = self.env.unwrapped
        observation, _ = env.reset(seed=seed, options=options)
        kept = env.world.history_dtype
        record = env.records.view(np.uint8).data[: kept.itemsize]
        states, rewards = bytearray(record), []
        try:
            agent, rng = self.fresh_agent(seed)
            if self.entrant.sees_hidden:
                agent.attach(env)
            agent.reset(observation, rng)
            terminated = truncated = False
            while True:
                if watch:
                    watch(env, agent)
                if terminated or truncated:
                    break
                action = agent.act()
                observation, reward, terminated, truncated, _ = env.step(action)
                agent.observe(action, observation, reward)
                states += record
                rewards.append(reward)
        except Exception as error:
            raise self.failure(f"at seed {seed}, step {len(rewards)}", error) from error
        records = np.frombuffer(states, kept)
        return Episode(env.world, records, records["last_action"][1:], np.array(rewards))
