import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = {"python": [sys.executable], "plainfit": [sys.executable, "-m", "plainfit.cli"]}
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!```).*\n)*)", re.MULTILINE)


def without_scores(text):
    """Their last digits differ between processors, and with them the winner's name."""
    text = re.sub(r"\b0\.\d{3}\b", "SCORE", text)
    return re.sub(r".*95% interval", "95% interval", text)


def test_the_commands_print_what_the_page_shows(tmp_path):
    examples = COMMAND_AND_OUTPUT.findall((ROOT / "docs/first-table.md").read_text("utf-8"))
    assert len(examples) == 4
    for command, shown in examples:
        program, *arguments = shlex.split(command)
        arguments = [ROOT / each if each.startswith("examples/") else each for each in arguments]
        done = subprocess.run(
            PROGRAMS[program] + arguments, cwd=tmp_path, capture_output=True, text=True, check=True
        )
        printed = without_scores(done.stderr + done.stdout)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(without_scores(shown), printed, flags), printed
