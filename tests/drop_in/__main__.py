"""Run scikit-learn's installed tests on our names: python -m tests.drop_in [FILE ...] [OPTION ...]

Files are named as in `swap.FAMILIES`, and options go to pytest.
"""

import os
import sys
from pathlib import Path

import pytest
import sklearn

from tests.drop_in.swap import FAMILY_OF_FILE
from tests.drop_in.verdict import LEAST_PASS_RATE, Tally


def main(arguments):
    root, tally = Path(sklearn.__file__).parent, Tally()
    files = [each for each in arguments if each in FAMILY_OF_FILE]
    options = [each for each in arguments if each not in FAMILY_OF_FILE]
    status = pytest.main(
        [
            *("-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}"),
            *("-p", "no:cacheprovider", "-p", "tests.drop_in.plugin"),
            *("-qq", "--no-summary", "--tb=short", "--disable-warnings"),
            *(options if arguments else ["--numprocesses=auto", "--maxprocesses=4"]),
            *(str(root / file) for file in files or FAMILY_OF_FILE),
        ],
        plugins=[tally],
    )

    for report in tally.unexplained():
        print(f"\n{report.nodeid}\n{report.longreprtext}")
    print("", *tally.summary(), sep="\n")
    if not arguments:
        print(
            f"At least {LEAST_PASS_RATE:.0%} must pass in any words, and no failure be unexplained."
        )
        for file in sorted(tally.unreached_files()):
            print(f"No case of {file} passed with our names.")
        for function, count in tally.outdated().items():
            print(f"Lower {function} to {count} in known_failures.toml.")
    has_run = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    return 0 if has_run and tally.holds(is_complete=not arguments) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
