"""Impossible model files, and saves that are cut short."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Writing past the limit fails as on a full disk; unless its signal is ignored, it also kills.
SAVE_UNDER_A_LIMIT = """
import pathlib, resource, signal, sys, polars, plainfit
from plainfit.workflow.output import write_table
sample, path, action = sys.argv[1:]
model = plainfit.load(sample)
signal.signal(signal.SIGXFSZ, getattr(signal, action))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
frame, path_of = polars.DataFrame({"a": range(9999)}), pathlib.Path(path).with_suffix
for write in (
    lambda: plainfit.save(model, path),
    lambda: write_table(frame, path_of(".csv")),
    lambda: write_table(frame, path_of(".parquet")),
):
    try:
        write()
    except OSError as error:
        print(error)
"""


def test_impossible_contents_never_crash():
    command = [sys.executable, HERE / "damage.py", "0", "15"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    cases = [line.split() for line in done.stdout.splitlines()]
    assert (done.returncode, "FAILED" in done.stdout) == (0, False), done.stdout[-2000:]
    sampled = {path.stem for path in HERE.glob("samples/*/*.plainfit")}
    assert {case[1] for case in cases if case[-1] == "refused"} == sampled


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a limit on file size")
@pytest.mark.parametrize("action", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "kill"])
def test_the_old_file_survives(tmp_path, action):
    paths = [tmp_path / name for name in ("old.plainfit", "old.csv", "old.parquet")]
    for path in paths:
        path.write_text("old")
    arguments = [HERE / "samples/v1/Ridge.plainfit", paths[0], action]
    command = [sys.executable, "-c", SAVE_UNDER_A_LIMIT, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert [path.read_text() for path in paths] == ["old"] * 3
    if action == "SIG_DFL":
        assert done.returncode == -signal.SIGXFSZ
    else:
        said = done.stdout.splitlines()
        assert [path.name in line for path, line in zip(paths, said, strict=True)] == [True] * 3
        assert sorted(tmp_path.iterdir()) == sorted(paths)
