"""The results that ship with the package, and the table that a checkout keeps beside them."""

import re
from collections.abc import Iterable
from pathlib import Path

from aigym.errors import UsageError
from aigym.harness import storage
from aigym.harness.storage.result import Result
from aigym_leaderboard import tables
from aigym_leaderboard.crossover import crossover
from aigym_leaderboard.findings import findings
from aigym_leaderboard.formats import Table, escaped
from aigym_leaderboard.ranking import Leaderboard, board_key, rank

PACKAGE = Path(__file__).parent
RESULTS = PACKAGE / "results"
ANIMATIONS = PACKAGE / "animations"

_HEADLINE = re.compile(r"(<!-- generated: leaders -->\n).*?(<!-- end generated -->)", re.DOTALL)
_PREAMBLE = f"""# Leaderboard

Generated from [the stored results](aigym_leaderboard/results) by `aigym leaderboard refresh`.
[How entries are ranked, and how to add yours](../docs/leaderboard.md).

{tables.KEY}"""


def collect(sources: Iterable[Path]) -> tuple[list[Result], list[str]]:
    """The results under each source, and a line for each file that was refused."""
    kept: dict[object, tuple[Path, Result]] = {}
    refusals = []
    for source in sources:
        results, refused = storage.load_all(source)
        refusals += refused
        for path, result in results.items():
            first, twin = kept.setdefault((board_key(result), result.agent), (path, result))
            if twin is not result and twin != result:
                refusals.append(
                    f"Refused {str(path)!r}: {str(first)!r} has the same agent, task and seeds."
                )
    return [result for _, result in kept.values()], refusals


def stored_results(tasks: Iterable[str] | None = None) -> tuple[list[Result], list[str]]:
    folders = [RESULTS] if tasks is None else [RESULTS / storage.slug(t) for t in set(tasks)]
    return collect(folder for folder in folders if folder.exists())


def readme(leaderboard: Leaderboard) -> str:
    parts = [_PREAMBLE]
    if leaderboard.overalls:
        parts += _section(tables.headline_table(leaderboard))
    for overall in leaderboard.overalls:
        parts += _section(tables.overall_table(overall), escaped(" ".join(findings(overall))))
    for board in leaderboard.boards:
        parts += _section(tables.board_table(board))
        if (found := crossover(board)) and found.targets:
            table = tables.crossover_table(found).for_markdown()
            parts += ["Training steps that RL needs to reach each agent:", table]
    return "\n\n".join(parts) + "\n"


def with_headline(page: str, leaderboard: Leaderboard) -> str:
    """The project's README, with its table of leaders brought up to date."""
    if not leaderboard.overalls:
        return page
    table = tables.headline_table(leaderboard).for_markdown()
    return _HEADLINE.sub(lambda match: f"{match[1]}{table}\n{match[2]}", page)


def _section(table: Table, *opening: str) -> list[str]:
    subtitle = escaped(table.subtitle[0].upper() + table.subtitle[1:])
    return [f"## {escaped(table.title)}", *opening, f"{subtitle}.", table.for_markdown()]


class Checkout:
    """A clone of the repository, whose stored results can be changed."""

    def __init__(self, root: str | Path) -> None:
        package = Path(root, "leaderboard", PACKAGE.name)
        if not package.is_dir():
            raise UsageError(
                f"{Path(root).absolute()} is not a clone of aigym. Name one with --checkout."
            )
        self.results = package / RESULTS.name
        self.animations = package / ANIMATIONS.name
        self.readme = package.parent / "README.md"
        self.front_page = Path(root, "README.md")

    def path_of(self, result: Result) -> Path:
        return self.results / storage.place(result, len(result.seeds))

    def write_readme(self) -> list[str]:
        """Returns a line for each stored file that was refused."""
        self.results.mkdir(exist_ok=True)
        results, refusals = collect([self.results])
        leaderboard = rank(results)
        storage.write_atomically(self.readme, readme(leaderboard))
        if self.front_page.exists():
            page = self.front_page.read_text("utf-8")
            storage.write_atomically(self.front_page, with_headline(page, leaderboard))
        return refusals
