"""Figure 4: simulation 4, the cells' tuning across tasks."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aigym.envs.maze.layout import Layout
from aigym.harness.job import Job
from aigym.tasks.lookup import get_task
from aigym.tasks.maze.metrics import blocks_of
from aigym_agents.papers.report import Report
from aigym_agents.papers.schemas.plots import LETTERS, title
from aigym_agents.schemas.cells import Cells
from aigym_agents.schemas.variants import SHAI_K

# Some goals keep their well from one task to another, and some wells change their goal.
TASKS = ((0, 1, 7, 3), (1, 6, 0, 2), (8, 1, 5, 3), (0, 6, 5, 2))
_STEPS, _KEPT = 2500, 1000
_SEED = 1
_VARIABLES = {
    "goal_progress": "third of the leg",
    "goal_identity": "next goal",
    "goal_and_place": "next goal and its well",
    "place": "tile",
}
"""What each population is said to encode."""


@dataclasses.dataclass(frozen=True)
class Recording:
    """The last steps of one task: the cells, and the truth from the environment's side."""

    cells: dict[str, np.ndarray]
    truth: dict[str, np.ndarray]


def record(job: Job, goals: Sequence[int]) -> Recording:
    moments: list[Cells] = []
    episode = job.play(_SEED, {"goals": goals}, lambda env, agent: moments.append(Cells.of(agent)))
    (block,) = blocks_of(episode)
    elapsed = np.concatenate([np.arange(leg) / leg for leg in block.legs])
    kept = slice(len(elapsed) - _KEPT, len(elapsed))
    tiles, phases = (episode.states[name][kept].astype(int) for name in ("tile", "phase"))
    truth = {
        "goal_progress": (3 * elapsed[kept]).astype(int),
        "goal_identity": phases,
        "goal_and_place": np.take(goals, phases) * len(goals) + phases,
        "place": tiles,
    }
    return Recording(vars(Cells.stacked(moments[kept])), truth)


def transfer(recordings: Sequence[Recording], population: str, variable: str) -> float:
    """How often the nearest mean activity, learned on the other tasks, names the variable.

    Only values that the other tasks also show can be named, so only those are counted.
    """
    right = []
    for test in recordings:
        others = [other for other in recordings if other is not test]
        activity = np.concatenate([other.cells[population] for other in others])
        labels = np.concatenate([other.truth[variable] for other in others])
        values = np.unique(labels)
        means = np.array([activity[labels == value].mean(axis=0) for value in values])
        closeness = 2 * test.cells[population] @ means.T - (means**2).sum(axis=1)
        truth = test.truth[variable]
        right.append((values[closeness.argmax(axis=1)] == truth)[np.isin(truth, values)])
    return float(np.concatenate(right).mean())


def record_tasks() -> tuple[list[Recording], Layout]:
    job = Job(SHAI_K, get_task("abcd").with_settings(block_steps=_STEPS))
    return [record(job, goals) for goals in TASKS], job.env.unwrapped.world.layout


def add_to(report: Report) -> None:
    recordings, layout = record_tasks()
    report.figure(
        "figure-4",
        _figure(recordings, layout),
        "Figure 4. Each dot is one step of S-HAI K, placed on its tile with some jitter and "
        "coloured by the most active cell of a population. Letters mark the goals' wells. "
        "On the right, the progress cells' mean activity through the legs of each task.",
    )
    accuracies = {
        population: {each: transfer(recordings, population, each) for each in _VARIABLES}
        for population in _VARIABLES
    }
    rows = []
    for population, variable in _VARIABLES.items():
        accuracy = accuracies[population]
        name = population.replace("_", "-")
        rows.append([name, *(f"{share:.2f}" for share in accuracy.values())])
        own = accuracy[population]
        rival = max(accuracies[each][population] for each in _VARIABLES.keys() - {population})
        report.claim(
            f"The {name} cells encode the {variable} across tasks (figure 4)",
            "shown in plots",
            f"accuracy {own:.2f} in a held-out task; at most {rival:.2f} from other cells",
            "no test",  # each population is defined as the belief about its variable
        )
    report.table("Decoding in a held-out task", ["Cells", *_VARIABLES.values()], rows)


def _figure(recordings: Sequence[Recording], layout: Layout) -> Figure:
    figure = Figure((13, 10.5), layout="constrained")
    grid = figure.subplots(len(TASKS), len(_VARIABLES) + 1)
    palettes = ("viridis", "tab10", "tab20b", "turbo")
    for column, (population, palette) in enumerate(zip(_VARIABLES, palettes, strict=True)):
        winners = np.array([each.cells[population].argmax(axis=1) for each in recordings])
        ranks = np.searchsorted(np.unique(winners), winners)
        top = 9 if palette == "tab10" else ranks.max()
        for row, recording in enumerate(recordings):
            _draw_maze(grid[row, column], layout, TASKS[row])
            jitter = np.random.default_rng(_SEED).normal(0, 0.14, (2, _KEPT))
            rows, columns = np.divmod(layout.cells[recording.truth["place"]], layout.side) + jitter
            grid[row, column].scatter(columns, rows, 5, ranks[row], cmap=palette, vmin=0, vmax=top)
            title(grid[row, column], f"Task {row + 1}: {population.replace('_', '-')}")
    for axes, recording in zip(grid[:, -1], recordings, strict=True):
        activity, thirds = recording.cells["goal_progress"], recording.truth["goal_progress"]
        tuning = np.array([activity[thirds == third].mean(axis=0) for third in range(3)])
        for cell, name in enumerate(("Early cell", "Middle cell", "Late cell")):
            colour = colormaps["viridis"](cell / 2)
            axes.plot(["first", "second", "last"], tuning[:, cell], "o-", color=colour, label=name)
        axes.set(xlabel="Third of the leg", ylabel="Activity", ylim=(-0.03, 1.15))
    grid[0, -1].legend(fontsize=7, ncols=2, loc="upper center")
    return figure


def _draw_maze(axes: Axes, layout: Layout, goals: Sequence[int]) -> None:
    is_open = np.isin(np.arange(layout.side**2), layout.cells).reshape(layout.side, -1)
    axes.imshow(is_open, cmap="Greys", vmin=0, vmax=6)
    for letter, well in zip(LETTERS, goals, strict=False):
        row, column = divmod(layout.cells[layout.centres[well]], layout.side)
        axes.text(column - 1.4, row - 0.6, letter, weight="bold")
    axes.set_axis_off()
