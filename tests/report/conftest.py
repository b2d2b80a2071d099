"""One report of each kind, from a table whose names and cells try to be anything but text."""

import os
import shutil

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from plainfit.cli import app

SCRIPT = "</title></svg><script>window.ran=1</script>"
IMAGE = "\"'><img src=x onerror=window.ran=1>"
MATHS = r"_$\frac{$ {{ 7*7 }}"
FOREIGN = "売上🙂 \x1b[31m\x07\u202e\\"
LONG = "W" * 400
FILE = "it's <b>.parquet"
READ = "abtest", "read", FILE, "--arm", "label", "--control", SCRIPT
COMMANDS = {
    "two_classes": (
        "train",
        FILE,
        "--target",
        FOREIGN,
        "--model",
        "linear",
        "--drop",
        "label",
        "--out",
        "m",
    ),
    "many_classes": ("train", FILE, "--target", "many", "--model", "tree"),
    "regression": ("train", FILE, "--target", SCRIPT, "--model", "linear", "--seed", "3"),
    "evaluate": ("evaluate", "m", FILE),
    "cluster": ("cluster", FILE, "--max-k", "4", "--drop", IMAGE, "--seed", "3"),
    "drift": ("drift", FILE, "later.parquet"),
    "drift_by": ("drift", FILE, "--by", "label"),
    "plan": ("abtest", "plan", "--baseline", "10%", "--lift", "20%", "--arms", "3"),
    "read": (*READ, "--outcome", MATHS, "--split", "1,1,1,1,2"),
}


def hostile_table(shift=0):
    rng = np.random.default_rng(shift)
    labels, group = np.array([SCRIPT, IMAGE, MATHS, FOREIGN, LONG]), np.arange(300) % 5
    noise = rng.normal(size=(5, 300))
    return pl.DataFrame(
        {
            SCRIPT: noise[0] + group + shift,
            IMAGE: noise[1],
            MATHS: 1e7 * (noise[2] + group + 9),
            LONG: 1e-7 * (noise[3] + group + shift),
            FOREIGN: np.where(noise[4] + group > 2, IMAGE, LONG),
            "label": labels[group // (shift + 1)],
            "many": [f"{label[:60]}{i // 5 % 3}" for i, label in enumerate(labels[group])],
        }
    )


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Holds NAME.html, and NAME.json with what `--json` printed, for each command."""
    folder = tmp_path_factory.mktemp("reports")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        hostile_table().write_parquet(FILE)
        hostile_table(1).write_parquet("later.parquet")
        for name, command in COMMANDS.items():
            arguments = [*command, "--json", "--report", f"{name}.html"]
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output
            (folder / f"{name}.json").write_text(result.stdout)
    return folder


@pytest.fixture(params=COMMANDS)
def report(request, folder):
    return folder / f"{request.param}.html"


@pytest.fixture
def hostile_text():
    """What a reader should see, at least in part, in any report of the table."""
    return SCRIPT


@pytest.fixture(scope="module")
def browser():
    found = [shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome")]
    if not any(found):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, found)))
        yield browser
        browser.close()
