import importlib
import subprocess
import sys

import pytest

from aigym import UsageError
from aigym.errors import EXTRAS, require_extra

HEAVY = {"numba", "torch", "matplotlib", "pygame", "scipy", "pydantic", "PIL", "pandas"}


@pytest.mark.parametrize("code", ["import aigym", "import aigym.cli.main as m; m.build_app()"])
def test_starting_loads_nothing_heavy(code):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not HEAVY & set(subprocess.check_output(command, text=True).split())


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_missing_extra_names_its_install_command(extra, monkeypatch):
    monkeypatch.setitem(sys.modules, EXTRAS[extra][0], None)
    with pytest.raises(UsageError, match=rf'pip install "active-inference-gym\[{extra}\]"'):
        require_extra(extra, "This")


@pytest.mark.parametrize("module", ["aigym", "aigym.authoring"])
def test_every_public_class_and_function_has_a_docstring_of_its_own(module):
    module = importlib.import_module(module)
    public = {name: getattr(module, name) for name in module.__all__}
    bare = [
        name
        for name, value in public.items()
        if callable(value) and (value.__doc__ or f"{name}(").startswith(f"{name}(")
    ]
    assert bare == []
