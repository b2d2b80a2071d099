"""The disk cache, through real processes that import a small package of kernels."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from plainfit._runtime import cache

MODULES = {
    "constants": "OFFSET = 100\n",
    "helpers": """
from plainfit._runtime.kernels import inline

from .constants import (
    OFFSET,
)

@inline
def shifted(x):
    return x + OFFSET
""",
    "scales": """
from typing import NamedTuple
from plainfit._runtime.kernels import compiled_methods

@compiled_methods
class Scale(NamedTuple):
    factor: int

    def times(self, x):
        return self.factor * x
""",
    "unrelated": "",
    "main": """
from plainfit._runtime.kernels import kernel
from toy import helpers

@kernel
def compute(scale, x):
    return scale.times(helpers.shifted(x))
""",
}
PROGRAM = """
import toy.unrelated
from toy.main import compute
from toy.scales import Scale
{before}
print(compute(Scale(2), 1), "loaded" if compute.stats.cache_hits else "compiled")
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, source in MODULES.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)
    return tmp_path


def run(folder, before="", cache_folder="cache"):
    return subprocess.run(
        [sys.executable, "-B", "-c", PROGRAM.format(before=before)],
        cwd=folder,
        env=os.environ | {"PLAINFIT_CACHE_DIR": str(folder / cache_folder)},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.strip()


def edit(folder, module, old, new):
    path = folder / "toy" / f"{module}.py"
    path.write_text(path.read_text().replace(old, new))


def test_kernel_is_compiled_again_exactly_when_code_that_it_reaches_changes(toy):
    assert run(toy) == "202 compiled"
    edit(toy, "unrelated", "", "x = 1")
    assert run(toy) == "202 loaded"
    edit(toy, "constants", "100", "200")
    assert run(toy) == "402 compiled"
    edit(toy, "scales", "factor * x", "factor + x")
    assert run(toy) == "203 compiled"
    assert len(list((toy / "cache").iterdir())) == 1


def test_code_in_memory_is_not_filed_under_a_later_edit(toy):
    assert run(toy, before="open('toy/constants.py', 'w').write('OFFSET = 7')") == "202 compiled"
    assert run(toy) == "16 compiled"


def test_two_processes_may_fill_one_cache_at_once(toy):
    with ThreadPoolExecutor(2) as pool:
        assert {output.split()[0] for output in pool.map(run, [toy, toy])} == {"202"}
    assert run(toy) == "202 loaded"
    assert len(list((toy / "cache").iterdir())) == 1


def test_a_reader_never_sees_half_an_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAINFIT_CACHE_DIR", str(tmp_path))
    versions = [bytes([byte]) * 200_000 for byte in range(3)]

    def write_and_read(code):
        cache.write_entry("kernel", "variant", "sources", code)
        return cache.read_entry("kernel", "variant", "sources")

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(write_and_read, versions * 30)) <= set(versions)


def test_kernel_works_with_nowhere_to_write(toy):
    assert run(toy, cache_folder="toy/main.py/not-a-folder") == "202 compiled"


def test_damaged_entry_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAINFIT_CACHE_DIR", str(tmp_path))
    cache.write_entry("kernel", "variant", "sources", b"machine code")
    assert cache.read_entry("kernel", "variant", "sources") == b"machine code"
    (path,) = tmp_path.iterdir()
    for damaged in (path.read_bytes()[:-1], path.read_bytes().replace(b"code", b"cold"), b""):
        path.write_bytes(damaged)
        assert cache.read_entry("kernel", "variant", "sources") is None


def test_read_only_install_uses_the_users_cache(tmp_path, monkeypatch):
    (tmp_path / "package").touch()  # Not even root can make a folder inside a file.
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "package")
    monkeypatch.delenv("PLAINFIT_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    cache.write_entry("kernel", "variant", "sources", b"machine code")
    assert len(list((tmp_path / "home" / "plainfit").iterdir())) == 1
    assert cache.read_entry("kernel", "variant", "sources") == b"machine code"
