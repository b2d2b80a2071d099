"""Writing results without harming the input, or whoever opens them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from plainfit.store.atomic import atomic_write, check_destination
from plainfit.tables.raw import RawTable, has_plain_cells, quoted

_STANDARD_STREAMS = (1, 2)
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
_KNOWN_ENDINGS = {
    *(".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".gz", ".json"),
    *(".pdf", ".docx", ".md", ".png", ".html", ".onnx", ".plainfit"),
}
_STARTS_A_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_SIGNED_NUMBER = r"^([-+][\d\s.,'’%$€£]*([eE][-+]?\d+)?|-+)$"
# A spreadsheet set to another separator than the file's starts a new cell within this one.
_FORMULA_WITHIN = r"""([;,\t\r\n]"*)([=@]|[-+][^\s,;]*[(|])"""


class Output(NamedTuple):
    """A file to write, the flag that named it, and its format's ending if there is only one."""

    flag: str
    path: Path | None
    ending: str | None = None


def report_output(path: Path | None) -> Output:
    return Output("--report", path, ".html")


def check_outputs(outputs: Iterable[Output], *inputs: Path | None) -> None:
    """Refuse, before any work, an output that cannot be written, or is an input or another output.

    A path of None is ignored throughout.
    """
    taken = {f"the input {path}": path for path in inputs if path}
    for flag, out, ending in outputs:
        if out is None:
            continue
        if str(out) == "-":
            raise ValueError(f"{flag} cannot go to standard output. Name a file.")
        check_destination(out)
        if out.exists() and any(_is_open_as(out, stream) for stream in _STANDARD_STREAMS):
            raise ValueError(f"{flag} {out} is where this command prints. Name a file of its own.")
        for what, path in taken.items():
            if _are_one_file(out, path):
                raise ValueError(f"{flag} would overwrite {what}. Choose another name.")
        taken[f"the file of {flag}, {out}"] = out
        if ending:
            _check_ending(flag, out, ending)


def _check_ending(flag: str, out: Path, ending: str) -> None:
    """Refuse a name that promises another format: the file would not open, and may replace data."""
    if out.suffix.lower() in _KNOWN_ENDINGS - {ending}:
        cure = f"Name it {out.with_suffix(ending)}"
        raise ValueError(f"{flag} is written as {ending}, not as {out.suffix}. {cure}.")


def _are_one_file(first: Path, second: Path) -> bool:
    first, second = first.expanduser(), second.expanduser()
    if first.exists() and second.exists():
        return first.samefile(second)
    # Neither may exist yet, and some file systems ignore case.
    return os.path.realpath(first).casefold() == os.path.realpath(second).casefold()


def _is_open_as(path: Path, descriptor: int) -> bool:
    """/dev/stdout can lead to a log that the shell appends to, which a rename would destroy."""
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def beside_input(table: RawTable, added: list[pl.Series]) -> pl.DataFrame:
    """The table as it was written, then the new columns. Its own of those names are renamed."""
    cells = table.cells
    for name in [column.name for column in added if column.name in cells.columns]:
        free = f"input_{name}"
        while free in cells.columns:
            free = f"input_{free}"
        table.note("renamed", f"The table's own {quoted(name)} is now {quoted(free)}.", name)
        cells = cells.rename({name: free})
    return cells.hstack(added)


def check_table_format(out: Path) -> None:
    if out.suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise ValueError(f"Cannot write a table as {out}. End its name in .csv, .tsv or .parquet.")


def write_table(frame: pl.DataFrame, out: Path) -> None:
    """Write CSV, TSV or Parquet, as the name's ending says."""
    with _writing(out) as draft:
        if separator := _SEPARATORS.get(out.suffix.lower()):
            _write_text([frame], draft, separator)
        else:
            frame.write_parquet(draft)


def write_parts(frames: Iterable[pl.DataFrame], out: Path) -> None:
    """As `write_table`, for consecutive rows that need not be in memory together."""
    with _writing(out) as draft:
        if separator := _SEPARATORS.get(out.suffix.lower()):
            _write_text(frames, draft, separator)
            return
        with TemporaryDirectory(prefix=".plainfit-", dir=draft.parent) as folder:
            paths: list[Path] = []
            for frame in frames:
                paths.append(Path(folder, f"{len(paths)}.parquet"))
                frame.write_parquet(paths[-1], compression="lz4")
            pl.scan_parquet(paths, glob=False).sink_parquet(draft)


@contextmanager
def _writing(out: Path) -> Iterator[Path]:
    """Polars reports a full disk in its own way, and without the file's name."""
    with atomic_write(out) as draft:
        try:
            yield draft
        except (OSError, pl.exceptions.ComputeError) as error:
            if "os error" not in str(error):
                raise
            raise OSError(f"Could not write {out}: {error}") from None


def _write_text(frames: Iterable[pl.DataFrame], path: Path, separator: str) -> None:
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            if odd := [column.name for column in frame if not has_plain_cells(column)]:
                found = f"A text file cannot hold the column {quoted(odd[0])}"
                raise ValueError(f"{found}. Write .parquet.")
            header = _as_plain_text(pl.Series(frame.columns)).to_frame().transpose()
            cells = pl.DataFrame(map(_as_plain_text, frame))
            for part in (cells,) if index else (header, cells):
                part.write_csv(file, separator=separator, include_header=False)


def _as_plain_text(column: pl.Series) -> pl.Series:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula."""
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    cells = column.cast(pl.String)
    if not cells.str.contains(f"{_STARTS_A_FORMULA}|{_FORMULA_WITHIN}").any():
        return cells
    cells = cells.str.replace_all(_FORMULA_WITHIN, "${1}'${2}")
    is_risky = cells.str.contains(_STARTS_A_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
    return ("'" + cells).zip_with(is_risky, cells).alias(column.name)
