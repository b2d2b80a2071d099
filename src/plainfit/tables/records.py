"""Measuring the records of delimited text, which Polars splits but does not describe.

Each kind of byte gets a mask of one bit a byte, in 64-bit words, so that NumPy handles 64 bytes in
one step. Bit k of word w stands for byte 64·w + k.
"""

from codecs import BOM_UTF8
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plainfit._runtime.threads import parallel_map
from plainfit.tables import limits
from plainfit.tables.decoding import Content
from plainfit.tables.raw import RawTable

type Mask = NDArray[np.uint64]
type Counts = NDArray[np.signedinteger[Any]]

_BLOCK_BYTES = 1 << 21
_LINE_FEED, _RETURN, _SPACE = b"\n\r "
_ONE, _TOP = np.uint64(1), np.uint64(63)


class Records(NamedTuple):
    """Each record's first line and number of cells, and what else the text may need.

    has_stray_returns : a carriage return is in a cell, or ends a line by itself.
    may_have_padding : a cell may start or end with a blank, or be an empty pair of quotes.
    longest : a bound on a record's length in bytes.
    """

    lines: Counts
    widths: Counts
    quote: str | None
    has_regular_quotes: bool
    has_stray_returns: bool
    may_have_padding: bool
    longest: int


def measure_records(table: RawTable, content: Content, quote: str | None = '"') -> Records:
    """Measure UTF-8 text with the table's separator, in blocks of whole lines."""
    separator, quote_code = ord(str(table.origin.separator)), ord(quote) if quote else None
    bounds = [len(BOM_UTF8) * (content[: len(BOM_UTF8)] == BOM_UTF8)]
    while len(bounds) == 1 or bounds[-1] < len(content):
        bounds.append(content.find(b"\n", bounds[-1] + _BLOCK_BYTES) + 1 or len(content))
    spans, n_threads = list(pairwise(bounds)), pl.thread_pool_size()
    all_codes, n_lines = np.frombuffer(content, np.uint8), np.zeros(len(spans), np.int64)

    def count_quotes(span: tuple[int, int]) -> int:
        has_any = quote and content.find(quote.encode(), *span) >= 0
        return int(np.count_nonzero(all_codes[slice(*span)] == quote_code)) if has_any else 0

    def measure(k: int) -> _Block:
        codes = all_codes[slice(*spans[k])]
        if not len(codes) or codes[-1] != _LINE_FEED:
            codes = np.append(codes, np.uint8(_LINE_FEED))
        has_returns = content.find(b"\r", *spans[k]) >= 0
        marks = separator, quote_code if n_quotes[k] else None, _RETURN if has_returns else None
        block = _measure(codes, marks, is_quoted[k])
        n_lines[k] = len(block.separators)
        limits.check_shape(table, int(n_lines.sum()), 1)  # Before they fill the memory.
        return block

    n_quotes = parallel_map(count_quotes, spans, n_threads)
    is_quoted = np.cumsum([0, *n_quotes]) % 2 == 1  # At the start of each block, and at the end.
    parts = parallel_map(measure, range(len(spans)), n_threads)

    separators = np.concatenate([part.separators for part in parts])
    lines = np.arange(1, len(separators) + 1, dtype=np.int32)
    longest = max(part.longest_line for part in parts)
    if not (ends_record := np.concatenate([part.ends_record for part in parts])).all():
        separators = np.diff(np.cumsum(separators)[ends_record], prepend=0)
        lines = np.append(1, lines[ends_record] + 1)[:-1]
        longest = len(content)
    return Records(
        lines,
        separators + 1,
        quote,
        has_regular_quotes=not is_quoted[-1] and all(part.has_regular_quotes for part in parts),
        has_stray_returns=any(part.has_stray_returns for part in parts),
        may_have_padding=any(part.may_have_padding for part in parts),
        longest=longest,
    )


class _Block(NamedTuple):
    """For each line, its separators outside quotes, and whether its end is outside quotes too."""

    separators: Counts
    ends_record: NDArray[np.bool_]
    longest_line: int
    has_regular_quotes: bool
    has_stray_returns: bool
    may_have_padding: bool


def _measure(codes: NDArray[np.uint8], marks: tuple[int | None, ...], is_quoted: bool) -> _Block:
    """`marks` are the separator, the quote and the carriage return; None for one that is absent."""
    is_set = codes == _LINE_FEED  # Used again for each mask: new memory costs more than comparing.
    ends, feeds = np.flatnonzero(is_set), _mask(is_set)
    separators, quotes, returns = (
        np.zeros_like(feeds) if code is None else _mask(np.equal(codes, code, out=is_set))
        for code in marks
    )
    has_quotes = is_quoted or quotes.any()
    inside = _odd_so_far(quotes, is_quoted) if has_quotes else quotes
    opening, closing = quotes & inside, quotes & ~inside

    borders = ((separators | feeds | returns) & ~inside) | quotes
    follows_border, precedes_border = _following(borders), _preceding(borders)
    follows_border[0] |= _ONE
    # Read as signed, the bytes up to a space include all that are not ASCII, such as U+00A0's.
    blanks = _mask(np.less_equal(codes.view(np.int8), _SPACE, out=is_set)) & ~borders
    padding = (blanks & (follows_border | precedes_border)) | (opening & _preceding(closing))
    return _Block(
        separators=np.diff(_count_before(separators & ~inside, ends), prepend=0).astype(np.int32),
        ends_record=_at(inside, ends) == 0 if has_quotes else np.ones(len(ends), bool),
        longest_line=int(np.diff(ends, prepend=-1).max()),
        has_regular_quotes=not ((opening & ~follows_border) | (closing & ~precedes_border)).any(),
        has_stray_returns=bool((returns & (inside | ~_preceding(feeds))).any()),
        may_have_padding=bool(padding.any()),
    )


def _mask(is_set: NDArray[np.bool_]) -> Mask:
    packed = np.packbits(is_set, bitorder="little")
    packed.resize(len(packed) + -len(packed) % 8, refcheck=False)
    return packed.view("<u8")


def _following(mask: Mask) -> Mask:
    """The bytes that come just after one of the mask's."""
    shifted = mask << _ONE
    shifted[1:] |= mask[:-1] >> _TOP
    return shifted


def _preceding(mask: Mask) -> Mask:
    shifted = mask >> _ONE
    shifted[:-1] |= mask[1:] << _TOP
    return shifted


def _odd_so_far(mask: Mask, starts_odd: bool) -> Mask:
    """The bytes up to and including which the mask has an odd number of bits."""
    odd = mask.copy()
    for distance in (1, 2, 4, 8, 16, 32):
        odd ^= odd << np.uint64(distance)
    odd_words = odd >> _TOP
    carried = np.bitwise_xor.accumulate(odd_words) ^ odd_words ^ np.uint64(starts_odd)
    return odd ^ -carried


def _at(mask: Mask, places: Counts) -> Mask:
    return mask[places >> 6] >> (places & 63).astype(np.uint64) & _ONE


def _count_before(mask: Mask, places: Counts) -> Counts:
    words = places >> 6
    through_word = np.cumsum(np.bitwise_count(mask), dtype=np.int64)[words]
    return through_word - np.bitwise_count(mask[words] >> (places & 63).astype(np.uint64))
