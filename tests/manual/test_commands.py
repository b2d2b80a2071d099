import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PUBLIC_TABLES = ROOT.parent / "shared/data/tables"
PROGRAMS = {"python": [sys.executable], "plainfit": [sys.executable, "-m", "plainfit.cli"]}
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!```|\$ ).*\n)*)", re.MULTILINE)
EXAMPLES = {
    page.name: examples
    for page in sorted((ROOT / "docs").glob("*.md"))
    if (examples := COMMAND_AND_OUTPUT.findall(page.read_text("utf-8")))
}


def without_scores(text):
    """Their last digits differ between processors, and with them the order of the models."""
    text = re.sub(r"(?s)(Compared by[^\n]*).*?(Scored on)", r"\1 \2", text)
    text = re.sub(r"(?m)(?<=   )0\.\d{3}   0\.\d{3} to 0\.\d{3}", "SCORE", text)
    return re.sub(r".*   95% interval   baseline", "95% interval", text)


def run(command, folder):
    program, *arguments = shlex.split(command)
    for name in {"titanic.csv", "penguins.csv"} & {*arguments}:
        if not PUBLIC_TABLES.exists():
            pytest.skip("needs the public tables beside the checkout")
        shutil.copyfile(PUBLIC_TABLES / name, folder / name)
    arguments = [ROOT / each if each.startswith("examples/") else each for each in arguments]
    return subprocess.run(
        PROGRAMS[program] + arguments,
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def test_the_pages_with_commands_are_found():
    assert {"first-table.md", "command-line.md", "drift.md", "scaling-out.md"} <= EXAMPLES.keys()


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_commands_print_what_the_page_shows(page, tmp_path):
    run("python examples/more_tables.py", tmp_path).check_returncode()
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for command, shown in EXAMPLES[page]:
        done = run(command, tmp_path)
        printed = without_scores(done.stdout)
        assert doctest.OutputChecker().check_output(without_scores(shown), printed, flags), printed
        assert done.returncode == ("failed:" in shown)
