"""A job: one agent, built once for one task and training run, and played on fresh copies."""

import contextlib
import copy
import dataclasses
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from aigym.envs.core.forms import checked_form, space_in
from aigym.errors import AgentError, UsageError
from aigym.harness.entrants import Entrant, resolve
from aigym.harness.stages import Batch, Crew, Solo, Stage, Team, stage_for
from aigym.harness.streams import agent_stream, global_streams
from aigym.roster import YARDSTICKS
from aigym.settings import checked
from aigym.tasks.briefing import Briefing, has_method
from aigym.tasks.episode import Episode
from aigym.tasks.lookup import get_task
from aigym.tasks.seeds import training_seed
from aigym.tasks.task import Factory, Task
from aigym.tasks.training import Training

Watcher = Callable[[Any, Any], None]
"""Called with the environment and the agent, after the reset and after each step."""

MOST_AT_ONCE, MOST_STEPS_AT_ONCE = 256, 2**21
"""The episodes that a batched agent plays together, and the steps that they can take in all."""
_CARRIED_OVER: list[Factory] = []
_PROTOCOL = ("reset", "act", "observe")


class Job:
    """Builds the agent, which trains it if it trains. `run` is which training run, from 0."""

    def __init__(self, agent: str | Factory | Entrant, task: str | Task, run: int = 0) -> None:
        self.task = get_task(task)
        self.entrant = entrant = resolve(agent, self.task)
        self.run = run
        self.sees_teammates = bool(self.task.game and entrant.attribute("teammates", False))
        form = entrant.attribute("observation", "dict")  # a class may use the name for its own data
        self.form = checked_form(form) if isinstance(form, str) else "dict"
        self.batched = entrant.attribute("batched", False)
        if not isinstance(self.batched, bool):
            checked("batched", self.batched, int, (1, 10**6))
        self.stages = [self.new_stage()]
        training = Training(self.task, run, self.form)
        self.briefing = self._brief(training)
        try:
            with self._seeded("training"):
                self.agent = entrant.factory(self.briefing)
            steps = getattr(self.agent, "training_steps", None)
            steps = steps if steps is None else checked("training_steps", steps, float, (0, 1e15))
        except Exception as error:
            if isinstance(error, UsageError) and entrant.built_in in YARDSTICKS:
                raise  # a yardstick is part of the task, so the fault is in its settings
            raise self.failure("while it was built", error) from error
        finally:
            training.open = False
        self.counted_steps = training.steps
        self.declared_steps = None if steps is None else int(steps)
        missing = [name for name in _PROTOCOL if not has_method(self.agent, name)]
        if missing:
            raise UsageError(f"{entrant.name} is no agent: it lacks {', '.join(missing)}.")

    @property
    def env(self) -> Any:
        return self.stages[0].env

    @property
    def at_once(self) -> int:
        """How many episodes are played together."""
        asked = MOST_AT_ONCE if self.batched is True else self.batched
        return max(min(asked, MOST_STEPS_AT_ONCE // self.briefing.horizon), 1)

    def new_stage(self, **keywords: Any) -> Stage:
        return stage_for(self.task, self.sees_teammates, self.form, **keywords)

    def play(
        self, seed: int, options: dict[str, Any] | None = None, watch: Watcher | None = None
    ) -> Episode:
        """One episode. `options` go to the environment's `reset`."""
        return next(self.episodes([seed], options, watch))

    def episodes(
        self,
        seeds: Sequence[int],
        options: dict[str, Any] | None = None,
        watch: Watcher | None = None,
    ) -> Iterator[Episode]:
        """An episode for each seed, in order. In a team, `watch` is shown the first player."""
        for first in range(0, len(seeds), self.at_once):
            together = seeds[first : first + self.at_once]
            with self._seeded(int(together[0])):
                played = self._play(together, options, watch)
            yield from played

    def _play(self, seeds: Sequence[int], options: Any, watch: Watcher | None) -> list[Episode]:
        stage: Any = self.stages[0]
        if self.batched:
            self.stages += [self.new_stage() for _ in seeds[len(self.stages) :]]
            stage = Batch(self.stages[: len(seeds)])
        observation = stage.start(seeds if self.batched else seeds[0], options)
        number = 0
        try:
            agent, rng = self._cast(seeds)
            watched = agent.agents[0] if isinstance(agent, Crew) else agent
            if self.batched and has_method(agent, "lanes_ended"):
                stage.on_end = agent.lanes_ended
            agent.reset(observation, rng)
            step, ended = stage.step, False
            for number in itertools.count():  # noqa: B007 (a failure reports it)
                if watch:
                    watch(stage.env, watched)
                if ended:
                    break
                action = agent.act()
                observation, reward, ended = step(action)
                agent.observe(action, observation, reward)
            notes = self._metrics_of(agent, len(seeds))
        except Exception as error:
            where = f"seed {seeds[0]}" + f" to {seeds[-1]}" * (len(seeds) > 1)
            raise self.failure(f"at {where}, step {number}", error) from error
        played = stage.episodes()
        for episode, own in zip(played, notes, strict=False):
            episode.agent_metrics.update(own)
        return played

    def _metrics_of(self, agent: Any, episodes: int) -> list[dict[str, float]]:
        """The agent's own, for each episode. In a team, they are means per player."""
        players = agent.agents if isinstance(agent, Crew) else [agent]
        if not has_method(players[0], "episode_metrics"):
            return []
        reports = [player.episode_metrics() for player in players]
        means = {
            name: np.reshape([each[name] for each in reports], (episodes, -1)).mean(axis=1)
            for name in reports[0]
        }
        return [{name: float(mean[n]) for name, mean in means.items()} for n in range(episodes)]

    def _cast(self, seeds: Sequence[int]) -> tuple[Any, Any]:
        """The agent that plays these seeds, and what its `reset` takes for randomness."""
        stage = self.stages[0]
        seats = [(seat,) for seat in range(stage.seats)] if isinstance(stage, Team) else [()]
        if self.batched:
            rngs = [agent_stream(self.run, seed, *seat) for seed in seeds for seat in seats]
            return self._copy(rngs[0]), rngs
        agents, streams = zip(*(self.fresh_agent(seeds[0], *seat) for seat in seats), strict=True)
        if self.entrant.built_in == "oracle":
            for seat, agent in enumerate(agents):
                agent.attach(stage.env_of(seat) if isinstance(stage, Team) else stage.env)
        return (Crew(stage, agents), streams) if isinstance(stage, Team) else (*agents, *streams)

    def fresh_agent(self, seed: int, *seat: int) -> tuple[Any, np.random.Generator]:
        """A copy of the agent, and its random stream, which the environment's cannot predict."""
        rng = agent_stream(self.run, seed, *seat)
        return self._copy(rng), rng

    def _copy(self, rng: np.random.Generator) -> Any:
        # An agent that samples the briefing's action space must not carry its stream over.
        shared = self.briefing
        space = copy.copy(shared.action_space)
        space._np_random = rng
        memo = {
            id(shared): dataclasses.replace(shared, action_space=space),
            id(shared.action_space): space,
            id(shared.observation_space): shared.observation_space,
        }
        return copy.deepcopy(self.agent, memo)

    def _seeded(self, occasion: int | str) -> contextlib.AbstractContextManager[None]:
        if self.entrant.ours and isinstance(self.stages[0], Solo | Team):
            return contextlib.nullcontext()  # our own code never draws from the global streams
        return global_streams(self.run, occasion)

    def _brief(self, training: Training) -> Briefing:
        task, seed = self.task, training_seed(self.run, 0) % 2**31
        world = task.world() if self.entrant.built_in in YARDSTICKS else task.training_world()
        space = world.observation_space()
        if self.sees_teammates and self.form != "dict":  # their keys are folded into the form
            space = self.env.observation_space(self.env.possible_agents[0])
        return Briefing(
            task=task.name,
            observation_space=space_in(self.form, space),
            action_names=tuple(world.action_names),
            instructions=task.display(world).instructions,
            action_space=spaces.Discrete(world.actions, seed=seed),
            horizon=task.world().horizon,
            run=self.run,
            seed=seed,
            make_env=training.make_env,
            make_vector_env=training.make_vector_env,
            _model=task.model(world) if self.entrant.knowledge == "informed" else None,
        )

    def failure(self, when: str, error: Exception) -> AgentError:
        return AgentError(
            f"{self.entrant.name} failed on {self.task.label} {when}: "
            f"{type(error).__name__}: {error}"
        )

    @contextlib.contextmanager
    def without_carry_over(self, seeds: Sequence[int]) -> Iterator[None]:
        """Plays the first seed before and after, and refuses an agent that did not act the same.

        It stays refused in this process, where it may since have learned all that it can.
        """

        def actions() -> list[list[Any]]:
            first = seeds[: min(self.at_once, 2)]  # a batch of one trips up some networks
            return [episode.actions.tolist() for episode in self.episodes(first)]

        factory, had_torch = self.entrant.factory, "torch" in sys.modules
        before = actions()
        if had_torch != ("torch" in sys.modules):  # it came too late to be seeded
            before = actions()
        yield
        if before != actions() or any(factory is other for other in _CARRIED_OVER):
            _CARRIED_OVER.append(factory)
            raise AgentError(
                f"{self.entrant.name} acted differently on {self.task.label} when seed {seeds[0]} "
                "was played again, so something carries over between episodes. Keep what it learns "
                "on self, not in a class, a module or a closure, and seed its own generators from "
                "the rng of reset(). If it cannot repeat itself, set repeatable = False."
            )
