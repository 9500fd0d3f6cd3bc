def command() -> None:
    """Show the tasks and the agents, and which fit which."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from aigym.errors import DISTRIBUTION, has_extra
    from aigym.registry import AGENTS, CORE_SUITE, TASKS, YARDSTICKS
    from aigym.tasks.task import get_task

    def table(*headings: str) -> Table:
        *short, last = headings
        columns = (Column(heading, no_wrap=heading != "Fits") for heading in short)
        return Table(*columns, last, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)

    tasks = table("Task", "Environment", "Episodes", "What it asks")
    for task in map(get_task, TASKS):
        name = task.name + " *" * (task.name in CORE_SUITE)
        tasks.add_row(name, task.env_id, str(task.episodes), task.summary)

    agents = table("Agent", "Fits", "What it is")
    for name, summary in YARDSTICKS.items():
        agents.add_row(name, "all", summary)
    for name, entry in AGENTS.items():
        fitted = ", ".join(entry.factories).replace(", ".join(CORE_SUITE), "core suite")
        agents.add_row(name, fitted, entry.summary + f" (extra: {entry.extra})" * bool(entry.extra))

    console = Console(markup=False, highlight=False)
    console.print(tasks, "* The core suite.\n", agents, sep="\n")
    for extra in sorted({entry.extra for entry in AGENTS.values() if entry.extra}):
        if not has_extra(extra):
            console.print(f'\nNot installed: pip install "{DISTRIBUTION}[{extra}]"')
    console.print("\nRank your own: aigym bench --agent my_module:MyAgent")
