def command() -> None:
    """Show the tasks, the suites and the agents."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from aigym.registry import TASKS
    from aigym.roster import AGENTS, YARDSTICKS
    from aigym.suites import RANKED
    from aigym.tasks.lookup import register_installed, registered

    def table(*headings: str) -> Table:
        *short, last = headings
        columns = (Column(heading, no_wrap=heading != "Ranked on") for heading in short)
        return Table(*columns, last, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)

    def briefly(names: tuple[str, ...]) -> str:
        suites = [suite for suite in RANKED if set(suite.tasks) <= set(names)]
        others = (name for name in names if not any(name in suite.tasks for suite in suites))
        return ", ".join([*(f"{suite.name} suite" for suite in suites), *others])

    register_installed()
    suite_of = {task: suite.name for suite in RANKED for task in suite.tasks}
    tasks = table("Task", "Suite", "Environment", "What it asks")
    for task in map(registered, TASKS):
        tasks.add_row(task.name, suite_of.get(task.name), task.env_id, task.summary)

    agents = table("Agent", "Ranked on", "What it is")
    for name, summary in YARDSTICKS.items():
        agents.add_row(name, "all", summary)
    for name, entry in AGENTS.items():
        agents.add_row(name, briefly(entry.tasks), entry.summary)

    advice = "Rank your own: aigym bench --agent my_module:MyAgent"
    Console(markup=False, highlight=False).print(tasks, "", agents, "", advice, sep="\n")
