"""Puts games in PettingZoo's registry, whichever of the two packages is imported first.

PettingZoo has no plug-ins. Importing it here would slow every `import aigym`, and would switch the
process's audio driver, so registration waits until something else imports it.
"""

import importlib.machinery
import sys
from types import ModuleType
from typing import Any


def register_game(env_id: str, parallel: str, aec: str) -> None:
    """`parallel` and `aec` name the makers of the two forms, as `module:name`."""
    game = _Game(env_id, {"parallel": parallel, "aec": aec})
    if "pettingzoo" in sys.modules:
        game.register(sys.modules["pettingzoo"])
    else:
        sys.meta_path.insert(0, game)


class _Game:
    """An import finder that finds nothing of its own, but follows PettingZoo's import."""

    def __init__(self, env_id: str, makers: dict[str, str]) -> None:
        self.env_id = env_id
        self.makers = makers

    def register(self, pettingzoo: ModuleType) -> None:
        for form, maker in self.makers.items():
            pettingzoo.register(form, self.env_id, maker)

    def find_spec(self, name: str, *where: Any) -> importlib.machinery.ModuleSpec | None:
        if name != "pettingzoo":
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec: Any = next(filter(None, (finder.find_spec(name, *where) for finder in later)), None)
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                self.register(module)

            spec.loader.exec_module = execute_and_register
        return spec
