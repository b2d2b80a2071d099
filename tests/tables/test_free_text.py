"""What tells free text from labels."""

import numpy as np
import polars as pl
import pytest

import plainfit
from plainfit.preprocessing._words import holds_prose

RNG = np.random.default_rng(0)
WORDS = ["the", "parcel", "came", "late", "and", "was", "wet", "but", "whole"]
COMMENTS = [" ".join(RNG.choice(WORDS, 10)) for _ in range(60)]
UNSPACED = ["".join(RNG.choice(list("这个产品非常好我很喜欢不太满意"), 20)) for _ in range(60)]
THAI = ["".join(RNG.choice(list("สนคาดมากสงเรวบรการ"), 40)) for _ in range(60)]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (COMMENTS + [None] * 240, "text"),
        (COMMENTS + ["NA"] * 240, "text"),
        (COMMENTS + ["no comment", "none"] * 120, "text"),
        (UNSPACED, "text"),
        ([cell[:4] for cell in UNSPACED], "category"),
        (THAI, "text"),
        ([cell[:20] for cell in THAI], "category"),
        (COMMENTS[:20] * 10 + ["none"] * 100, "category"),
        (COMMENTS[:5] + ["none"] * 100, "category"),
        (UNSPACED[:20] * 10, "category"),
    ],
)
def test_sentences_are_text_whatever_fills_the_other_rows(tmp_path, cells, kind):
    pl.DataFrame({"row": range(len(cells)), "count": cells}).write_csv(tmp_path / "t.csv")
    assert plainfit.describe(tmp_path / "t.csv").as_json()["columns"][1]["kind"] == kind
    assert holds_prose(np.array(cells, object)) == (kind == "text")


def test_two_unspaced_characters_count_as_a_word():
    assert plainfit.describe({"x": UNSPACED}).as_json()["columns"][0]["mean_words"] == 10
