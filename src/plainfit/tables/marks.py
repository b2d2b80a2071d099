"""Whether 1,234 and 1.234 are about one or about a thousand. Only such cells are in doubt."""

import polars as pl

from plainfit.tables.markers import MISSING_VALUES, are_markers
from plainfit.tables.numbers import find_unit, fits, other_mark, plainly, to_numbers
from plainfit.tables.options import DECIMAL_MARKS
from plainfit.tables.raw import RawTable, TableError, quoted, sample_of, text_columns

_IN_DOUBT = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}([^\d.,]\D*)?$"
_HAS_A_DOT = r"^-?\d+\.\d+$"
_DOT_CURRENCIES = ("$", "US$", "£", "¥", "₹", "USD", "GBP")
_CHOICES = r"^[1-9]\d?(,[1-9]\d?)*$"
_NEARLY_ALL = 0.9
_CELLS_SEARCHED, _FEWEST_ROWS_SEARCHED = 50_000, 20


def decimal_mark(table: RawTable, cells: pl.Series, unit: str, trained: str | None = None) -> str:
    """The mark to read a column by: the user's, its own, the other columns', or else training's."""
    if table.options.decimal:
        return table.options.decimal
    in_file = marks_in_file(table)
    if in_file == {"."} and not cells.str.contains(",", literal=True).any():
        return "."
    in_sample = _proven_marks(table, sample_of(cells), unit)
    doubtful = cells.filter(cells.str.contains(_IN_DOUBT))
    if doubtful.is_empty():
        return _only_one(in_sample) or _only_one(in_file) or trained or "."
    own = in_sample if len(in_sample) == 1 else _proven_marks(table, cells.unique(), unit)
    if len(own) > 1:
        raise _open_question(table, doubtful)
    return _only_one(own) or _only_one(in_file) or _unproven(table, cells, doubtful, unit, trained)


def _only_one(marks: set[str]) -> str:
    return next(iter(marks)) if len(marks) == 1 else ""


def _unproven(
    table: RawTable, cells: pl.Series, doubtful: pl.Series, unit: str, trained: str | None
) -> str:
    """The mark for a column that no other cell settles: training's, or the dot if it is likely."""
    has_commas = doubtful.str.contains(",", literal=True).any()
    has_whole = cells.str.contains(r"^\D*[1-9]\d{0,2}\D*$").any()
    if has_commas:
        # No way of writing decimals gives 950 beside 12,500: it would be 950,000, or else 12,5.
        is_open = not (has_whole and doubtful.str.contains(r",\d\d0").any())
        # Nor do three decimals always end in 00, as salaries and prices do.
        is_round = doubtful.n_unique() > 2 and doubtful.str.contains(r",\d00").all()
        is_open &= not (is_round and table.origin.separator == ",")
    elif table.origin.sheet is not None:
        is_open = has_whole  # The sheet holds these cells as text, so took their dots for no point.
    else:
        is_open = bool(marks_in_file(table)) and table.origin.separator != ","
    if is_open and not trained and unit not in _DOT_CURRENCIES:
        raise _open_question(table, doubtful)

    mark = trained or "."
    is_usual = table.origin.separator != ";" and (has_commas or not has_whole or len(doubtful) < 5)
    if mark == "," or not is_usual:
        value = to_numbers(doubtful[:1], mark, unit)[0]
        message = (
            f"Read {quoted(doubtful[0])} in column {quoted(cells.name)} as {value}. If that is "
            f"wrong, pass --decimal {other_mark(mark)}"
        )
        table.note("decimal", message, cells.name)
    return mark


def _open_question(table: RawTable, doubtful: pl.Series) -> TableError:
    mark = "," if "," in doubtful[0] else "."
    return table.error(
        f"in column {quoted(doubtful.name)}, the {mark!r} of {quoted(doubtful[0])} could mark "
        f"thousands or decimals. Pass --decimal {other_mark(mark)} for thousands, or "
        f"--decimal {mark} for decimals."
    )


def _proven_marks(table: RawTable, cells: pl.Series, unit: str) -> set[str]:
    """The marks without which some of the cells are no numbers."""
    cells = cells.drop_nulls()
    if table.origin.sheet is not None:  # Its true numbers were given their dots here.
        cells = cells.filter(~cells.str.contains(r"^-?\d+\.\d+(e[-+]\d+)?%?$"))
    plain = plainly(cells, unit).fill_null(cells)
    fitting = {mark: fits(plain, mark) for mark in DECIMAL_MARKS}
    return {mark for mark in DECIMAL_MARKS if (fitting[mark] & ~fitting[other_mark(mark)]).any()}


def are_choices(table: RawTable, cells: pl.Series) -> bool:
    """Whether cells such as 1,3 list the boxes that were ticked in a survey, in rising order."""
    if table.options.decimal == "," or not cells.str.contains(_CHOICES).all():
        return False
    if not cells.str.contains(",", literal=True).any():
        return False
    lists = [[int(choice) for choice in cell.split(",")] for cell in cells.unique()]
    if any(each != sorted(set(each)) for each in lists):
        return False
    if any(len(each) > 2 for each in lists):
        return True
    # Pairs may be decimals: in halves, in grades such as 1,7, or wherever semicolons are in use.
    seconds, firsts = {each[1] for each in lists if each[1:]}, {each[0] for each in lists}
    is_one_scale = max(seconds) <= max(firsts) + 1 and max(boxes := firsts | seconds) == len(boxes)
    return is_one_scale and len(seconds) > 1 and table.origin.separator != ";"


def marks_in_file(table: RawTable) -> set[str]:
    """What a sample of the columns of numbers proves."""
    if table.marks is None:
        table.marks = _search_file(table)
    return table.marks


def _search_file(table: RawTable) -> set[str]:
    texts = text_columns(table.cells)
    if not texts.width:
        return set()
    sample = sample_of(texts, max(_FEWEST_ROWS_SEARCHED, min(500, _CELLS_SEARCHED // texts.width)))
    together = pl.concat(sample.get_columns(), rechunk=True)
    marks: set[str] = set()
    if not together.str.contains(r"\d,\d|\d\.\d{3}\.\d").any():
        return _proven_marks(
            table, sample_of(together.filter(together.str.contains(_HAS_A_DOT))), ""
        )
    for cells in sample:
        cells = cells.filter(cells.is_not_null() & ~are_markers(cells, MISSING_VALUES))
        if cells.str.contains(r"\d[.,]\d").any() and not are_choices(table, cells):
            plain = plainly(cells, unit := find_unit(cells))
            if (fits(plain, ".") | fits(plain, ",")).sum() >= _NEARLY_ALL * len(cells):
                marks |= _proven_marks(table, cells, unit)
    return marks
