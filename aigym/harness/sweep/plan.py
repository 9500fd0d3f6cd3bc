"""Which agent plays which task, and the work that this takes."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from aigym.errors import UsageError
from aigym.harness.entrants import Entrant, resolve
from aigym.harness.evaluation import scale_agents
from aigym.harness.run import Run
from aigym.harness.storage import folder_of, slug
from aigym.harness.storage.plain import digest, plain_settings
from aigym.harness.sweep.work import Work, library_versions, package_digest
from aigym.registry import BUILT_IN
from aigym.roster import AGENTS, YARDSTICKS
from aigym.suites import RANKED
from aigym.tasks.lookup import registered
from aigym.tasks.seeds import evaluation_seeds
from aigym.tasks.task import Factory, Task

MAX_SAVED_EPISODES = 100_000
"""Over all the runs of one result."""

_OUR_NAMES = {*AGENTS, *YARDSTICKS, *(name for suite in RANKED for name in suite.composites)}

LineUp = tuple[Task, Sequence[tuple[str | None, str | Factory]]]
"""A task, and the agents to play it. Each has a name to go by, or None to keep its own."""


@dataclasses.dataclass(eq=False)
class Match:
    """One agent on one task, with the runs that have come in."""

    task: Task
    entrant: Entrant
    given: Any
    """What a worker gets: the name that it can look up or, failing that, the factory."""
    seeds: range
    runs: dict[int, Run] = dataclasses.field(default_factory=dict)

    @property
    def complete(self) -> bool:
        return len(self.runs) == self.entrant.runs

    @property
    def all_ours(self) -> bool:
        """Whether our packages' digests cover all that decides its returns."""
        if not (self.entrant.built_in and self.task.name in BUILT_IN):
            return False
        return _definition(self.task) == _definition(registered(self.task.name))

    def work(self, run: int) -> Work:
        packages = {"aigym"}
        if self.entrant.built_in in AGENTS:
            factories = AGENTS[self.entrant.built_in].factories.values()
            packages |= {target.partition(".")[0] for target in factories}
        try:
            parcel = cloudpickle.dumps((self.task, self.given))
        except Exception as error:
            raise UsageError(
                f"{self.entrant.name} cannot be sent to a worker ({error}). Put it in a module, "
                "and name it as module:name."
            ) from error
        digests = {name: package_digest(name) for name in sorted(packages)}
        names = self.entrant.name, self.task.label
        return Work(*names, run, self.seeds, parcel, str(Path.cwd()), digests)

    def checkpoint(self, work: Work) -> tuple[Path, str]:
        """Where the work's run is saved, and a key to all that we know it to depend on."""
        task, seeds = self.task, self.seeds
        name = f"{slug(work.agent)}.{len(seeds)}-from-{seeds.start}.{work.run}"
        arguments = [getattr(self.given, each, None) for each in ("args", "keywords")]
        given = plain_settings({"arguments": arguments, **task.defaults})
        origin = [self.entrant.built_in, self.all_ours, work.packages, library_versions()]
        key = digest([task.version, given, origin])
        return Path(folder_of(task), name), key


def plan(
    line_ups: Iterable[LineUp], episodes: int | None, seed: int | None
) -> list[dict[str, Match]]:
    """For each task, its matches by the agent's name. The yardsticks of its scale come first."""
    tables: dict[str, dict[str, Match]] = {}
    for task, agents in line_ups:
        seeds = evaluation_seeds(task.episodes if episodes is None else episodes, seed)
        matches = tables.setdefault(folder_of(task), {})
        for name, agent in [*((None, agent) for agent in scale_agents(task)), *agents]:
            entrant = resolve(agent, task, name)
            if entrant.name != entrant.built_in and entrant.name in _OUR_NAMES:
                raise UsageError(f"{name} is the name of one of our rows. Choose another.")
            if entrant.runs * len(seeds) > MAX_SAVED_EPISODES:
                raise UsageError(
                    f"A saved result holds at most {MAX_SAVED_EPISODES:,} episodes over all its "
                    f"runs, and {entrant.name} would have {entrant.runs * len(seeds):,}."
                )
            by_name = isinstance(agent, str) and not agent.startswith("__main__:")
            match = Match(task, entrant, agent if by_name else entrant.factory, seeds)
            _require_same(matches.setdefault(entrant.name, match), match)
    return list(tables.values())


def _require_same(first: Match, second: Match) -> None:
    if first.given != second.given and first.entrant.factory is not second.entrant.factory:
        raise UsageError(f"Two agents are named {first.entrant.name}. Name them in a dict.")
    if _definition(first.task) != _definition(second.task):
        raise UsageError(f"Two tasks are named {first.task.label}. Give one another name.")


def _definition(task: Task) -> Mapping[str, Any]:
    return task.__getstate__() | {"settings": None, "trials": None}
