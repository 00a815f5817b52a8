"""A file reads the same whatever its size, and as Python's own CSV module splits it."""

import csv
import io
import random

import pytest

from shatterproof.errors import InputError

TOP = "Title\n\nx,tag,y\n" + "".join(f"{row / 7},t{row % 3},{row % 2}\n" for row in range(210))
REGULAR = [
    *(f"{cell},a,1" for cell in ["", "NA", " 2 ", "007", "+1", "1.", "1e400", "-Infinity", "nan"]),
    *(f"{cell},a,1" for cell in ["oops", "1_0", "+-1", "0x10", "1e", "1d5", "1f", '"1,234"', "#1"]),
    *(f"{cell},a,1" for cell in ["+nan", "nan(1)", "1 2", "0.1000000000000000124900090270330"]),
    "1,,1",
    '1,"a,b",1.0',
    "1,a,",
]
IRREGULAR = ["", ",,", "1,a", "1,a,1,7", '1,"a\nb",1', '1,"a,1', '1,"a"b,1', "1,a,1\r2,b,0"]
EITHER = ['1, "a",1', '1,"a""b",1', "1,a,1,", "1,a,1\r", " , , ", "1,a\0b,1"]


def outcome(table, content):
    try:
        read = table(content, "y")
    except InputError as error:
        return str(error)
    seen = [read.lines.tolist()]
    for name, kind in [("x", None), ("x", "category"), ("tag", None), ("y", None)]:
        try:
            column = read.column(name, kind)
            seen.append((column.kind, repr(column.values.tolist()), column.levels))
        except InputError as error:
            seen.append(str(error))
    return seen


@pytest.mark.parametrize("row", [*REGULAR, *IRREGULAR, *EITHER, '1,"a" ,1', '-0,5" disk,1'])
@pytest.mark.thorough
def test_large_and_small_files_agree(table, as_if_large, row):
    content = f"{TOP}{row}\n5,t1,0\n\n"
    small = outcome(table, content)
    as_if_large(1500)
    assert outcome(table, content) == small


def test_large_whole_numbers_and_windows_line_ends(table, as_if_large):
    as_if_large()
    read = table(f"\ufeffx,y\r\n{2**60 + 1},a\r\n1,b\r\n")
    assert read.column("x").values.tolist() == [2**60 + 1, 1]
    assert read.column("y").levels == ("a", "b")


def split_by_python(content):
    reader = csv.reader(io.StringIO(content, newline=""), skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                if len(row) < 2 or any(map(str.strip, row[2:])):
                    return None
                rows.append((line, *row[:2]))
            line = reader.line_num + 1
    except csv.Error:
        return None
    return rows[1:] or None


@pytest.mark.parametrize("piece_bytes", [1, 9, 1000])
def test_random_text_is_split_as_python_splits_it(table, as_if_large, piece_bytes):
    as_if_large(piece_bytes)
    generator, read = random.Random(piece_bytes), 0
    cells = ["a", "é b", "", " a", '"a,b"', ' "a, ""b"""', '"a\n b\r\n"', '""', 'a"', '"x'] * 3
    for _ in range(60):
        ends = generator.choices(["\n", "\r\n", "\r", ",\n", "\n\n", "\n \n", ""], k=4)
        rows = (",".join(generator.choices(cells, k=2)) + end for end in ends)
        content = "p,q\n" + "".join(rows)
        try:
            found = table(content, "p", "q", header=True)
            found = list(zip(found.lines.tolist(), found.text("p"), found.text("q"), strict=True))
        except InputError:
            found = None
        # Python alone refuses a space after a closing quote.
        assert found == split_by_python(content) or '" ' in content, content
        read += found is not None
    assert read > 10
