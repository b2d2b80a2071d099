"""Finding the column names among a file's first rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median_low
from typing import NamedTuple

from plainfit.tables.raw import RawTable, listed
from plainfit.tables.shapes import (
    BLANK,
    DATE,
    NUMBER,
    WORD,
    Row,
    count_cells,
    count_values,
    first_cell,
    folded,
    is_names,
    shape,
    words_among_values,
)

_PLAIN_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_MOST_FIGURES = 2  # More lines such as `Year,2024` are the table itself.
_YEARS = range(1800, 2200)
_REMARK = re.compile(
    r"(?is)#+ .*|.*\w ?:|```\w*|(exported|generated|printed|downloaded|prepared) (by|on|for)"
)
_RULE = re.compile(r"[-=:+]{2,}")
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|(in )?(\W{1,3}|°\w|\w{1,4}/\w{1,4}|[kmcµnd]?[gmlswv][²³23]?|[kmg]wh?|[hk]?pa"
    r"|k?hz|min|sec|hours|days|years|eur|usd|chf|gbp|pp[mb]|lbs?|bar|mph|bpm|mmhg|deg ?[cf]?)"
)


class Header(NamedTuple):
    """Which of the first rows hold the names, any groups above them, and the first data."""

    names: int
    groups: int | None
    data: int


def find_header(rows: Sequence[Row], follows_gap: Sequence[bool], valued: dict[int, str]) -> Header:
    """`rows` are the first that are not empty; `valued` describes the columns further down."""
    place = _first_full_row(rows, any(follows_gap))
    place = _past_details(rows, follows_gap, valued, place)
    if place + 1 < len(rows) and _is_finer(rows[place + 1], rows[place], rows[place + 2 :], valued):
        place += 1
    data = place + 1
    while data + 1 < len(rows) and _describes_columns(rows[data], rows[data + 1 :], valued):
        data += 1
    is_grouped = place and not follows_gap[place] and _needs_groups(rows[place], rows[place - 1])
    return Header(place, place - 1 if is_grouped else None, data)


def _first_full_row(rows: Sequence[Row], has_gaps: bool) -> int:
    """The first row that is about as full as the table is wide."""
    used = [place for place, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    counts = [count_cells(row) for row in rows]
    # The median is that of the data; but titles may outnumber the data, or the data be sparse.
    widest = max(counts)
    later = rows[counts.index(widest) + 1 :]
    all_words = all(shape(cell) in (WORD, BLANK) for cell in rows[counts.index(widest)])
    is_named = (
        all_words and later and not any(count > 1 for count in counts[: counts.index(widest)])
    )
    usual = widest if is_named else max(median_low(counts), min(counts[-2:]) * has_gaps)
    for index, (row, count) in enumerate(zip(rows, counts, strict=True)):
        row = [row[place] for place in used]
        lacks_only_row_names = not any(row[: usual - count]) and all(row[usual - count : usual])
        is_centred_title = (
            count == 1 and index + 1 < len(rows) and _is_title(row, rows[index + 1 :])
        )
        if 3 * count > 2 * usual or (lacks_only_row_names and not is_centred_title):
            return index
    raise AssertionError("Some row is as full as is usual.")


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    place = next(place for place, cell in enumerate(row) if cell)
    return len(below) > 1 and shape(below[0][place]) == WORD != shape(below[1][place])


def _past_details(
    rows: Sequence[Row], follows_gap: Sequence[bool], valued: dict[int, str], place: int
) -> int:
    """Lines such as `Account:,1234` are as full as a narrow table, whose names come after them."""
    for later in range(place + 1, len(rows) - 1):
        row, before = rows[later], rows[place:later]
        are_remarks = all(_REMARK.fullmatch(first_cell(each)) for each in before)
        are_remarks |= len(before) <= _MOST_FIGURES and all(map(_is_figure, before))
        is_apart = follows_gap[later] and 2 * len(before) <= len(rows) - later
        is_narrower = count_cells(row) < count_cells(rows[place])
        if not (are_remarks or is_apart) or is_narrower or _REMARK.fullmatch(first_cell(row)):
            continue
        is_repeat = any(_names_in(row) == _names_in(each) for each in before)
        may_name = is_names(row, valued) if valued else all(map(_is_detail, before))
        if may_name and not is_repeat and not _recurs(row, rows[later + 1 :], valued):
            return later
    return place


def _is_figure(row: Row) -> bool:
    """A label and its value, as in `Year,2024`."""
    return [shape(cell) for cell in row if cell] in ([WORD, NUMBER], [WORD, DATE])


def _is_detail(row: Row) -> bool:
    """A label and its value, unlike a form's header such as `Name:,City:` or `# name,city`."""
    label, *others = filter(None, row)
    is_label = bool(_REMARK.fullmatch(label)) and not label.startswith("#")
    return is_label and len(others) < 2 and not any(each.endswith((":", "?")) for each in others)


def _names_in(row: Row) -> set[str]:
    return set(folded(row)) - {""}


def _recurs(row: Row, below: Sequence[Row], valued: dict[int, str]) -> bool:
    """Whether a word of the row is also further down its column, as a label would be."""
    places = [place for place, cell in enumerate(row) if shape(cell) == WORD]
    others = [each for each in below if _names_in(each) != _names_in(row)]
    return any(each[place] == row[place] for each in others for place in places)


def _is_finer(lower: Row, upper: Row, below: Sequence[Row], valued: dict[int, str]) -> bool:
    """Whether `upper` only groups the columns that `lower` names."""
    are_units = all(_UNIT.fullmatch(word) for word in words_among_values(lower, valued))
    n_words = 1 if count_cells(lower) > count_cells(upper) else 2
    if are_units or not is_names(lower, valued, n_words) or _recurs(lower, below, valued):
        return False
    return len(_names_in(lower)) > len(_names_in(upper)) or any(
        upper[place] is None and lower[place] for place in valued
    )


def _needs_groups(names: Row, above: Row) -> bool:
    """Whether names recur, or lack, in a way that the row above makes good."""
    is_lacking = any(name is None and group for name, group in zip(names, above, strict=True))
    has_twins = len(_names_in(names)) < count_cells(names)
    return count_cells(above) > 1 and (is_lacking or has_twins)


def _describes_columns(row: Row, below: Sequence[Row], valued: dict[int, str]) -> bool:
    """Whether a row under the names holds units, a survey's questions or dashes, and no data."""
    if all(_RULE.fullmatch(cell) for cell in row if cell):
        return count_cells(row) > 1
    words = words_among_values(row, valued)
    if not words or count_values(row, valued) or _recurs(row, below, valued):
        return False
    return all(map(_UNIT.fullmatch, words)) or is_names(row, valued, at_least=2)


def is_data(header: Row, below: Row) -> bool:
    """Whether a row has values where the next has, and they are not names such as 2019, 2020."""
    shapes = [(shape(upper), shape(lower)) for upper, lower in zip(header, below, strict=True)]
    if (DATE, DATE) in shapes:
        return True
    if (WORD, NUMBER) in shapes or (WORD, DATE) in shapes or (NUMBER, NUMBER) not in shapes:
        return False
    found, next_found = _numbers(header), _numbers(below)
    are_years = bool(found) and _is_monotonic(found) and all(each in _YEARS for each in found)
    are_years &= len(found) > 1 or not any(each in _YEARS for each in next_found)
    are_places = found == list(range(len(found))) and len(found) >= max(count_cells(header), 2)
    return not (are_years or are_places or (_is_scale(found) and not _is_scale(next_found)))


def _numbers(row: Row) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in row if cell and _PLAIN_NUMBER.fullmatch(cell)]


def _is_monotonic(numbers: list[float]) -> bool:
    return sorted(set(numbers)) in (numbers, numbers[::-1])


def _is_scale(numbers: list[float]) -> bool:
    """Whether numbers go in about even steps, as those of questions, weeks or wavelengths do."""
    steps = [abs(after - before) for before, after in pairwise(numbers)]
    return len(steps) >= 2 and _is_monotonic(numbers) and max(steps) < 1.5 * min(steps)


def _or_leftwards(left: str | None, cell: str | None) -> str | None:
    """A group's name stands above the first of its columns only."""
    return cell or left


def column_names(table: RawTable, header: Row, groups: Row | None) -> list[str]:
    """A different name for each column."""
    names = [" ".join(unicodedata.normalize("NFC", cell or "").split()) for cell in header]
    if groups:
        counts = Counter(names)
        spread = accumulate(groups, _or_leftwards)
        names = [
            " ".join(f"{(group if name else own) or ''} {name}".split())
            if counts[name] > 1 or not name
            else name
            for name, group, own in zip(names, spread, groups, strict=True)
        ]
    names = [name or f"unnamed_{place}" for place, name in enumerate(names, 1)]
    taken, uses, renamed = set(names), Counter[str](), []
    for place, name in enumerate(names):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            names[place] = f"{name}_{uses[name]}"
            taken.add(names[place])
            renamed.append(names[place])
    if renamed:
        message = f"Some columns share a name, so the later ones are now {listed(renamed)}."
        table.note("renamed", message, *renamed)
    return names
