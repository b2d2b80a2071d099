"""A command that is told to stop while it writes."""

import signal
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
        signal.raise_signal(signal.SIGTERM)

main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal.")
def test_sigterm_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    command = [sys.executable, "-c", STOPPED_WHILE_WRITING, "write"]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 128 + signal.SIGTERM
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}
