"""A command that is told to stop while it writes."""

import subprocess
import sys

import pytest

STOPPED_WHILE_WRITING = """
import signal
from plainfit.cli import app, main
from plainfit.store.atomic import atomic_write

@app.command()
def write():
    with atomic_write("out.csv") as draft:
        draft.write_text("half")
        signal.raise_signal(signal.{name})

signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal.")
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGINT", 130)])
def test_a_signal_leaves_the_old_file_and_no_draft(tmp_path, name, status):
    (tmp_path / "out.csv").write_text("old")
    command = [sys.executable, "-c", STOPPED_WHILE_WRITING.format(name=name), "write"]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == status
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}
