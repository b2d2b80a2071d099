"""Free text as a column for each common word."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from plainfit._data.labels import factorize
from plainfit._data.prose import UNSPACED, is_prose
from plainfit._data.state import State, require, stored_array
from plainfit._runtime.arrays import Floats

# Scripts without spaces give one word a character. So does punctuation, which carries tone.
_WORD = re.compile(rf"[^\W{UNSPACED}]{{1,30}}|[^\s\0]")
_DIGIT = re.compile(r"[1-9]")
_SAMPLE = 500


def holds_prose(values: Any) -> bool:
    texts, codes = factorize(values)
    sample = texts[:: len(texts) // _SAMPLE + 1]
    return is_prose(
        sample, len(texts), lambda: zip(texts, np.bincount(codes[codes >= 0]), strict=True)
    )


def _split(values: Any) -> tuple[list[list[str]], NDArray[Any]]:
    """The words of each different cell, and which of them each cell is. A missing one is last.

    Every digit becomes 0, so that all prices, or all telephone numbers, are one word.
    """
    texts, codes = factorize(values)
    words = [_WORD.findall(_DIGIT.sub("0", str(text).casefold())) for text in texts.tolist()]
    return [*words, []], codes


@dataclass
class Words:
    """A column for each word of `vocabulary`, and then one for the logarithm of the length.

    A word that is present counts as its `rarity`, and each row is scaled to length 1 (tf-idf).
    With no rarities, it counts as 1.
    """

    vocabulary: NDArray[Any] = field(repr=False)
    rarity: Floats | None = field(repr=False)

    @classmethod
    def fit(cls, values: Any, max_words: int, weigh: bool) -> Self:
        texts = _split(values)[0]
        counts = Counter(chain.from_iterable(map(set, texts)))
        repeated = sorted(word for word, count in counts.items() if count > 1)
        words = sorted(sorted(repeated, key=counts.__getitem__, reverse=True)[:max_words])
        rarity = 1 + np.log(len(texts) / np.array([counts[word] for word in words], np.float64))
        return cls(np.array(words, str), rarity if weigh else None)

    @classmethod
    def from_state(cls, state: State) -> Self:
        vocabulary = stored_array(state, "vocabulary", None, (None,))
        if state["rarity"] is None:
            return cls(vocabulary, None)
        rarity = stored_array(state, "rarity", np.float64, vocabulary.shape)
        require((rarity > 0).all(), "a word's rarity is invalid")
        return cls(vocabulary, rarity)

    def suffixes(self) -> list[str]:
        return [*(f"_has_{word}" for word in self.vocabulary.tolist()), "_length"]

    def write(self, values: Any, out: Floats) -> None:
        cells = self.as_sparse(values).tocoo()
        out[cells.row, cells.col] = cells.data

    def as_sparse(self, values: Any) -> Any:
        texts, codes = _split(values)
        place_of = {word: place for place, word in enumerate(self.vocabulary.tolist())}
        lengths = np.array([len(words) for words in texts])
        places = np.fromiter(map(place_of.get, chain.from_iterable(texts), repeat(-1)), np.intp)
        rows, is_known = np.arange(len(texts)).repeat(lengths), places >= 0
        present = scipy.sparse.csr_array(
            (np.ones(is_known.sum()), (rows[is_known], places[is_known])),
            shape=(len(texts), len(place_of)),
        )
        present.data[:] = 1 if self.rarity is None else self.rarity[present.indices]
        if self.rarity is not None:
            present.data /= np.sqrt(present.power(2).sum(axis=1)).repeat(np.diff(present.indptr))
        length = scipy.sparse.csr_array(np.log10(1 + lengths)[:, None])
        return scipy.sparse.hstack([present, length], format="csr")[codes]
