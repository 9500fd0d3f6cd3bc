"""The compiled cache, in real processes: it must never serve the wrong code, nor stop a run."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from aigym.jit import compiled
from callee import scaled

@compiled
def kernel(value):
    return scaled(value)
"""
CALLEE = """
from aigym.jit import jitable

@jitable
def scaled(value):
    return {} * value
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "caller.py").write_text(KERNEL)
    (tmp_path / "callee.py").write_text(CALLEE.format(2))

    def run(argument="3", before="", **variables):
        code = f"{before}\nfrom caller import kernel\n"
        code += f"print(kernel({argument}), len(kernel.stats.cache_hits))"
        environment = {name: text for name, text in os.environ.items() if "NUMBA" not in name}
        command = [sys.executable, "-B", "-c", code]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment | variables)
        return output.decode().split()

    return run


def test_the_cache_is_used_until_a_callee_in_another_file_changes(run, tmp_path):
    assert run() == ["6", "0"]
    assert run() == ["6", "1"]
    (tmp_path / "callee.py").write_text(CALLEE.format(5))
    assert run() == ["15", "0"]


def test_signatures_share_no_file_for_processes_to_race_on(run, tmp_path):
    run("3")
    before = {path: path.read_bytes() for path in (tmp_path / "__pycache__").iterdir()}
    assert run("0.5") == ["1.0", "0"]
    assert before
    assert all(path.read_bytes() == content for path, content in before.items())


def test_it_runs_where_no_cache_can_be_made(run, tmp_path):
    (tmp_path / "__pycache__").touch()
    blocked = str(tmp_path / "__pycache__" / "home")
    assert run(HOME=blocked, XDG_CACHE_HOME=blocked) == ["6", "0"]


def test_it_runs_where_the_cache_cannot_be_written(run, tmp_path):
    pytest.importorskip("resource")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(before=no_room) == ["6", "0"]
    assert not list((tmp_path / "__pycache__").iterdir())


def test_the_cache_follows_the_code_in_memory_and_the_values_that_it_reads(run, tmp_path):
    edit = f"import caller; open('callee.py', 'w').write({CALLEE.format(5)!r})"
    assert run(before=edit) == ["6", "0"]
    assert run() == ["15", "0"]
    (tmp_path / "callee.py").write_text(CALLEE.format("RATE") + "RATE = int(open('rate').read())")
    for rate, expected in (("1", ["3", "0"]), ("7", ["21", "0"]), ("1", ["3", "1"])):
        (tmp_path / "rate").write_text(rate)
        assert run() == expected
