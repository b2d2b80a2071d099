import os
import subprocess
import sys

USE = """
import numpy as np
from plainfit.preprocessing import StandardScaler
StandardScaler().fit_transform(np.random.default_rng(1).normal(size=(700, 7)))
"""


def python(cache, *arguments):
    environment = os.environ | {"PLAINFIT_CACHE_DIR": str(cache)}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


def test_after_a_warmup_there_is_nothing_left_to_compile(tmp_path):
    done = python(tmp_path, "-m", "plainfit.cli", "warmup", "scaler")
    assert (done.returncode, done.stderr) == (0, "")
    assert str(tmp_path) in done.stdout
    compiled = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    assert python(tmp_path, "-c", USE).returncode == 0
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == compiled


def test_a_cache_that_cannot_be_written_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    done = python(tmp_path / "file" / "cache", "-m", "plainfit.cli", "warmup", "scaler")
    assert done.returncode == 2
    assert "Set PLAINFIT_CACHE_DIR" in done.stderr


def test_an_unknown_part_lists_the_known_ones(tmp_path):
    done = python(tmp_path, "-m", "plainfit.cli", "warmup", "forrests")
    assert done.returncode == 2
    assert "forests" in done.stderr
