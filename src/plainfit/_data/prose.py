"""What tells free text from long labels, for the table reader and the encoder alike."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

# These scripts put no spaces between words, which are about two characters long, or four in Thai.
_CHINESE_AND_JAPANESE, _THAI = "\u3040-\u30ff\u3400-\u9fff", "\u0e00-\u0e7f"
UNSPACED = _THAI + _CHINESE_AND_JAPANESE
A_WORD = rf"[{_CHINESE_AND_JAPANESE}]{{1,2}}|[{_THAI}]{{1,4}}|[^\s{UNSPACED}]+"
_MOST_WORDS_OF_A_LABEL, _MOST_WORDS_OF_A_FILLER = 6, 2
_FEW_LABELS, _MANY_LABELS = 10, 1000
_TELLING_CHARACTERS = 500


def is_prose(
    sample: Collection[Any], n_distinct: int, tally: Callable[[], Iterable[tuple[Any, int]]]
) -> bool:
    """Whether a column's cells are sentences that mostly differ, or are too many to be labels.

    sample : some of its different cells.
    tally : gives each different cell and its count. Fillers such as "no comment" are ignored.
    """
    if sum(map(_count_words, sample)) <= _MOST_WORDS_OF_A_LABEL * len(sample):
        return False
    if n_distinct > _MANY_LABELS:
        return True
    counts = [count for cell, count in tally() if _count_words(cell) > _MOST_WORDS_OF_A_FILLER]
    return len(counts) > max(sum(counts) / 2, _FEW_LABELS)


def _count_words(cell: Any) -> int:
    return len(re.findall(A_WORD, str(cell)[:_TELLING_CHARACTERS]))
