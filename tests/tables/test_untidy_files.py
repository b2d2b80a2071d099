"""However a table is saved, it reads as the clean one, or the reader asks what it cannot know."""

import random
import runpy
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

from plainfit import read_table

untidy = runpy.run_path(str(Path(__file__).with_name("untidy.py")))
SEEDS_PER_TEST = 25


def check(seed, writer, path):
    """Return whether the file was read without a question."""
    chance = random.Random(seed)
    clean = untidy["clean_table"](chance)
    path.write_bytes(untidy[writer](clean, chance))
    try:
        frame = read_table(path)
    except ValueError as error:
        if "Pass --date-order" not in str(error) and "Pass --decimal" not in str(error):
            raise
        return False
    assert_frame_equal(frame, clean, rel_tol=1e-12)
    return True


@pytest.mark.parametrize("writer", ["as_text_file", "as_workbook"])
@pytest.mark.parametrize("first", range(0, 100, SEEDS_PER_TEST))
def test_an_untidy_file_reads_as_the_clean_one(writer, first, tmp_path):
    seeds = range(first, first + SEEDS_PER_TEST)
    n_read = sum(check(seed, writer, tmp_path / f"{seed}") for seed in seeds)
    assert n_read >= 0.8 * SEEDS_PER_TEST
