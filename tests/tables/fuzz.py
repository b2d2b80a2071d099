"""Damaged table files: python tests/tables/fuzz.py FIRST COUNT

Each must be read, or refused with a message that names it. This is a program of its own, as one
failure that it looks for is a crash. It prints each case before trying it.
"""

import io
import json
import logging
import random
import re
import runpy
import sys
import tempfile
import zipfile
from pathlib import Path

import plainfit

untidy = runpy.run_path(str(Path(__file__).with_name("untidy.py")))
PIECES = [
    b",",
    b";",
    b"\t",
    b'"',
    b"\n",
    b"\r",
    b"\0",
    b" ",
    b"\xff",
    b"\xc2\xa0",
    b"-",
    b".",
    b"0",
]
PIECES += [
    b"Total",
    b"1e999",
    b"9" * 40,
    b"NaN",
    b"inf",
    b"31/02/2024",
    b"$",
    b"%",
    b"(",
    b"*",
    b"#",
]
PIECES += ["٣".encode(), "²".encode(), b"1,234", b"12:00", b"0000-01-01", b"sep=;\n", b"a"]
NUMBERS = [b"0", b"-1", b"1", b"99", b"1048576", b"4294967295", b"9" * 30, b"1e308", b"", b"x"]


def damaged_bytes(content, chance):
    for _ in range(chance.randint(1, 3)):
        at, length = chance.randrange(len(content) + 1), chance.choice([0, 0, 0, 1, 1, 5, 60])
        content = content[:at] + chance.choice([b"", *PIECES]) + content[at + length :]
    return content[: chance.randrange(len(content) + 1)] if chance.random() < 0.1 else content


def damaged_workbook(content, chance):
    """A sound archive, with a number, a reference or a few bytes changed in one part."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = chance.choice([each for each in parts if each.startswith("xl/") and "theme" not in each])
    found = list(re.finditer(rb'\d+(?=["<])|(?<=[":])[A-Z](?=\d)', parts[name]))
    if found and chance.random() < 0.8:
        match = chance.choice(found)
        new = chance.choice(NUMBERS if match[0].isdigit() else [b"A", b"XFD", b"Z" * 9, b""])
        parts[name] = parts[name][: match.start()] + new + parts[name][match.end() :]
    else:
        parts[name] = damaged_bytes(parts[name], chance)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return file.getvalue()


def damaged_parquet(frame, chance):
    frame.write_parquet(file := io.BytesIO(), compression=chance.choice(["uncompressed", "zstd"]))
    content = bytearray(file.getvalue())
    for _ in range(chance.randint(1, 3)):
        content[chance.randrange(len(content))] = chance.choice(
            [0, 1, 127, 255, chance.randrange(256)]
        )
    return bytes(content)


def damaged_file(chance):
    kind = chance.choice(["scraps", "cells", "cells", "text", "workbook", "Parquet"])
    frame = untidy["clean_table"](chance).head(12)
    if kind == "scraps":
        usual = [b",", b"\n", b"a", b"1"] * 6
        return kind, b"".join(chance.choices(PIECES + usual, k=chance.randrange(25)))
    if kind == "cells":
        rows = [
            [str(cell or "").encode() for cell in row] for row in (frame.columns, *frame.rows())
        ]
        for _ in range(chance.randint(1, 30)):
            row = chance.choice(rows)
            row[chance.randrange(len(row))] = b"".join(
                chance.choices(PIECES[7:], k=chance.randrange(3))
            )
        return kind, b"\n".join(map(b"\t".join, rows[: chance.randint(2, 13)])).replace(
            b"\xff", b""
        )
    if kind == "text":
        return kind, damaged_bytes(untidy["as_text_file"](frame, chance), chance)
    if kind == "workbook":
        return kind, damaged_workbook(untidy["as_workbook"](frame, chance), chance)
    return kind, damaged_parquet(frame, chance)


def outcome(path):
    try:
        description = plainfit.describe(path)
    except ValueError as error:
        if not str(error).startswith(str(path)):
            raise
        return "refused"
    json.dumps([description.as_json(), repr(description)], allow_nan=False)
    return "read"


def main(seeds):
    logging.getLogger("plainfit").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            kind, content = damaged_file(random.Random(seed))
            (path := Path(folder, "damaged")).write_bytes(content)
            print(seed, kind, end=": ", flush=True)
            try:
                print(outcome(path))
            except BaseException as error:  # A panic in Rust is no Exception.
                print("FAILED with", ascii(error)[:200])


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    main(range(first, first + count))
