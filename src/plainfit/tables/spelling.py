"""Names and labels that are the same but for their spelling."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import polars as pl

from plainfit.tables.raw import RawTable, TableError, listed, quoted

YES = {
    *("yes", "y", "true", "t", "1", "ja", "oui", "si", "sí"),
    *("positive", "pos", "success", "converted", "clicked"),
}
NO = {
    *("no", "n", "false", "f", "0", "nein", "non"),
    *("negative", "neg", "failure", "not converted", "not clicked"),
}
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(\.0+)?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|#")
_NAMES_SHOWN = 12
_INITIALS = "mfwynjt"  # Of the sexes, yes and no, and true and false.
_MOST_ALWAYS_MERGED, _NEARLY_ALL = 10_000, 0.9


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", _fold(name))


def _label_key(label: str) -> str:
    """Spreadsheets and data frames turn the code 007 into 7 or 7.0."""
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(label)) else _fold(label)


def _grouped(texts: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return groups


def as_names(names: str | Iterable[object]) -> list[str]:
    """One name, or several, as a list."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))


def match_names(table: RawTable, wanted: Sequence[str]) -> dict[str, str]:
    """The table's own name for each wanted column that it has: the same, or the only one alike."""
    names, exact = table.cells.columns, set(wanted)
    present = set(names)
    alike = _grouped((name for name in names if name not in exact), _name_key)
    matches = [[name] if name in present else alike.pop(_name_key(name), []) for name in wanted]
    return {name: found[0] for name, found in zip(wanted, matches, strict=True) if len(found) == 1}


def find_columns(table: RawTable, wanted: Sequence[str], purpose: str) -> list[str]:
    """`match_names`, for columns that must all be there."""
    names, exact, found = table.cells.columns, set(wanted), match_names(table, wanted)
    if not (absent := [name for name in wanted if name not in found]):
        return [found[name] for name in wanted]
    others = {_name_key(name): name for name in names if name not in exact}
    nearest = difflib.get_close_matches(_name_key(absent[0]), others, n=1)
    hint = f"Its columns are {listed(names, _NAMES_SHOWN)}."
    hint = f"Did you mean {quoted(others[nearest[0]])}?" if nearest else hint
    raise table.error(f"it has no column {listed(absent)} {purpose}. {hint}")


def words_of(name: str) -> list[str]:
    """The words of a name such as OrderDate or order_date, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def merge_spellings(table: RawTable, labels: pl.Series, distinct: pl.Series) -> pl.Series:
    """Spell labels that differ only in case, spacing or a final period as the commonest one.

    `distinct` are the labels as the file has them. If nearly all rows differ, they are identifiers,
    and case may be what tells them apart.
    """
    if len(distinct) > max(_MOST_ALWAYS_MERGED, _NEARLY_ALL * len(labels)):
        return labels
    roughly_folded = distinct.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s.]", "")
    if roughly_folded.n_unique() == len(distinct):
        return labels
    counts = labels.drop_nulls().alias("label").value_counts()
    ranked = dict(counts.sort("count", "label", descending=[True, False]).iter_rows())
    twins = {key: group for key, group in _grouped(ranked, _fold).items() if len(group) > 1}
    if not twins:
        return labels
    example = listed(next(iter(twins.values())))
    found = f"Column {quoted(labels.name)} has labels spelled in several ways, such as {example}"
    if any(_case_matters(key, [ranked[twin] for twin in group]) for key, group in twins.items()):
        table.note("spelling", f"{found}. They were kept apart.", labels.name)
        return labels
    table.note("spelling", f"{found}. They were read as one.", labels.name)
    return labels.replace({twin: group[0] for group in twins.values() for twin in group[1:]})


def _case_matters(key: str, counts: list[int]) -> bool:
    """As in the genotypes AA and Aa, or letters that are as often small as capital."""
    if len(key) == 1:
        return key not in _INITIALS and 3 * counts[1] > counts[0]
    return len(key) == 2 and key[0] == key[1]


def match_labels(table: RawTable, labels: pl.Series, known: Sequence[str]) -> pl.Series:
    """Spell labels as they were in training, and point out those that were not there."""
    new = sorted(set(labels.drop_nulls().unique()).difference(known))
    if not new:
        return labels
    alike = _grouped(known, _label_key)
    twins = {label: found[0] for label in new if len(found := alike[_label_key(label)]) == 1}
    if unseen := [label for label in new if label not in twins]:
        message = f"Column {quoted(labels.name)} has values that training never saw"
        table.note("unseen", f"{message}: {listed(unseen, 3)}.", labels.name)
    return labels.replace(twins) if twins else labels


def find_label[Label](typed: object, labels: Iterable[Label], what: str) -> Label:
    """The label that a user means: the one spelled the same, or the only one spelled alike.

    `what` names the option in the error, as in "--positive".
    """
    spelled, typed = {str(label): label for label in labels}, str(typed)
    alike = _grouped(spelled, _label_key)[_label_key(typed.strip())]
    found = [typed] if typed in spelled else alike
    if len(found) != 1:
        choices = listed(found or spelled, _NAMES_SHOWN)
        raise TableError(f"{what} is {quoted(typed)}, but must be one of {choices}.")
    return spelled[found[0]]
