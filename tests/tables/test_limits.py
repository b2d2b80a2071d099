"""Files beyond the limits, and damaged ones, are refused within little memory and time."""

import csv
import gzip
import io
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from plainfit.tables import limits, records, sources
from plainfit.tables.options import ReadOptions
from plainfit.tables.raw import Origin, RawTable

# Memory that is in use, since Polars reserves far more addresses than it touches. `getrusage`
# would not do: a child starts with its parent's peak.
READ_UNDER_A_CAP = """
import os, pathlib, resource, sys, threading, time
def peak_kilobytes():
    return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
def watch():
    while peak_kilobytes() < 1_500_000:
        time.sleep(0.02)
    os._exit(9)
threading.Thread(target=watch, daemon=True).start()
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import plainfit
for path in sys.argv[1:]:
    try:
        print(plainfit.read_table(path).shape)
    except ValueError as error:
        print(error)
"""


def packed_repeats(piece, n_megabytes):
    return gzip.compress(piece * (2**20 // len(piece))) * n_megabytes


def workbook_of_repeats():
    """A string of 32,000 bytes, stored once and used in 300,000 cells."""
    book = openpyxl.Workbook()
    book.active["A1"] = "x" * 32_000
    book.save(file := io.BytesIO())
    rows = b"<row>" + b'<c t="s"><v>0</v></c>' * 100 + b"</row>"
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in {*old.namelist()} - {"xl/sharedStrings.xml"}:
            new.writestr(
                name, old.read(name).replace(b"</sheetData>", rows * 3000 + b"</sheetData>")
            )
        new.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 32_000}</t></si></sst>")
    return changed.getvalue()


def parquet_of(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux reports it")
def test_small_files_that_unpack_to_huge_ones_are_refused(tmp_path):
    cases = {
        "over 2 GiB of text": packed_repeats(b"1,2\n", 4096),
        "over 100,000,000 rows": packed_repeats(b"\n", 100),
        "the limit is 100,000.": b"a," * 200_000,
        "the limit is 1,000,000.": b"a,b\n1," + b"x" * 2_000_000,
        "over the limit of 1,000,000 bytes": b'a,b\n"1" ,' + b"x" * 2_000_000,
        "unpack to over 8 GiB": workbook_of_repeats(),
    }
    paths = [tmp_path / str(place) for place in range(len(cases))]
    for path, content in zip(paths, cases.values(), strict=True):
        path.write_bytes(content)
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *paths]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [cause in line for cause, line in zip(cases, said, strict=True)] == [True] * len(
        cases
    ), said


@pytest.mark.parametrize(
    ("limit", "column", "message"),
    [
        ("MAX_CELLS", [[0] * 2000], "2,000 cells"),
        ("MAX_ROWS", [0] * 2000, "over 1,000 rows"),
        ("MAX_DATA_BYTES", ["x" * 2000], "unpack to over"),
    ],
    ids=["lists", "rows", "pages"],
)
def test_parquet_is_measured_before_it_is_unpacked(read, monkeypatch, limit, column, message):
    content = parquet_of(pl.DataFrame({"a": column}))
    assert len(read(content)) == len(column)
    monkeypatch.setattr(limits, limit, 1000)
    # Without its pages, only a look at the footer can give this message.
    footer = int.from_bytes(content[-8:-4], "little") + 8
    with pytest.raises(ValueError, match=message):
        read(b"PAR1" + bytes(len(content) - footer - 4) + content[-footer:])


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_another_library_s_parquet_passes_the_measuring(read, version):
    frame = pl.DataFrame(
        {"a": ["x", None, "y"] * 3000, "b": range(9000), "c": [[1.5], [], None] * 3000}
    )
    options = {"data_page_size": 100, "data_page_version": version, "write_page_index": True}
    frame.write_parquet(
        file := io.BytesIO(), use_pyarrow=True, row_group_size=4000, pyarrow_options=options
    )
    assert read(file.getvalue()).equals(frame)


def test_a_parquet_page_with_a_negative_count_is_refused(read):
    frame = pl.DataFrame({"a": [1.5, None, 2.5]})
    frame.write_parquet(file := io.BytesIO(), compression="uncompressed")
    # In a page's header: a structure whose first field, the count, goes from 3 to -4.
    with pytest.raises(ValueError, match="damaged") as refusal:
        read(file.getvalue().replace(b"\x2c\x15\x06", b"\x2c\x15\x07", 1))
    assert "impossible size" in str(refusal.value.__cause__)


def test_damaged_files_are_read_or_refused():
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "0", "200"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    outcomes = [line.partition(": ")[2] for line in done.stdout.splitlines()]
    assert (done.returncode, len(outcomes), set(outcomes)) == (0, 200, {"read", "refused"})


@pytest.mark.parametrize("seed", range(20))
def test_records_are_measured_as_the_csv_module_splits_them(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(records, "_BLOCK_BYTES", chance.choice([1, 50, 1000]))
    rows = [
        [
            "".join(chance.choices('ab,"\né', k=chance.choice([1, 3, 90])))
            for _ in range(chance.randint(1, 9))
        ]
        for _ in range(30)
    ]
    csv.writer(text := io.StringIO(), lineterminator=chance.choice(["\n", "\r\n"])).writerows(rows)
    table = RawTable("", ReadOptions(), origin=Origin(separator=","))
    found = records.measure_records(table, text.getvalue().encode())
    heights = [1 + "".join(row).count("\n") for row in rows]
    assert found.widths.tolist() == [len(row) for row in rows]
    assert found.lines.tolist() == [1 + sum(heights[:place]) for place in range(30)]
    assert (found.has_regular_quotes, found.has_stray_returns) == (True, False)


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff"a",b\r\nx,1\r\n"é",2',
        "T\n\na;b\n x;1\né;2\n",
        "sep=|\na|b\nx|1\né|2\n",
        'a,b\nx,1\n "é",2\n',
    ],
    ids=range(4),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_large_file_is_read_as_a_small_one(read, monkeypatch, content, encoding):
    monkeypatch.setattr(sources, "_SMALLEST_MAPPED", 8)
    assert read(content.encode(encoding)).to_dict(as_series=False) == {"a": ["x", "é"], "b": [1, 2]}


def test_another_encoding_late_in_a_file_is_noticed(read):
    rows = b"x,1\n" * 200_000
    assert read(b"a,b\n" + rows + "Köln,2\n".encode("cp1252"))["a"][-1] == "Köln"
    with pytest.raises(ValueError, match="line 200003: this is not utf-8"):
        read("a,b\né,1\n".encode() + rows + "Köln,2\n".encode("cp1252"))


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdin")
def test_a_table_can_come_through_a_pipe():
    program = "import plainfit; print(plainfit.read_table('/dev/stdin').rows())"
    done = subprocess.run([sys.executable, "-c", program], input=b"a,b\n1,2\n", capture_output=True)
    assert done.stdout.strip() == b"[(1, 2)]"
