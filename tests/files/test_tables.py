import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lowmark import InputError
from lowmark.files.table import read_table

ROWS = [{"id": "007", "output": 'Café, "hot"'}, {"id": "8", "output": "two\nlines"}]
CSV = 'id,output\n007,"Café, ""hot"""\n8,"two\nlines"\n'
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def read(table):
    return [cells for _, cells in read_table(table, "cases", ["id", "output"], [])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("t.csv", CSV.encode(code)) for code in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        ("t.csv", CSV.replace("\n", "\r\n")),
        ("t.csv", 'id;output\n007;"Café, ""hot"""\n8;"two\nlines"\n'),
        ("t.csv", 'sep=;\nid;output\n007;"Café, ""hot"""\n8;"two\nlines"\n'),
        ("t.tsv", 'id\toutput\n007\tCafé, "hot"\n8\t"two\nlines"\n'),
        ("t.csv", 'id, output\n007, "Café, ""hot"""\n8, "two\nlines"\n'),
        ("t.csv", "Results, March\n\n" + CSV + ",\n\n"),
        ("t.csv", "Output,\n" + CSV),
        ("t.CSV", CSV.replace("id,output", "ID , Output")),
        ("t.csv", ',id,output,\n0,007,"Café, ""hot""",\n1,8,"two\nlines",\n'),
        ("t.csv", CSV.replace("8,", "id,output\n8,")),
        ("t.jsonl", JSONL.encode("utf-8-sig")),
        ("t.jsonl", JSONL.replace("\n", "\r\n\r\n")),
        ("t.json", json.dumps(ROWS, indent=2)),
        ("t.json", JSONL),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(write, name, content):
    assert read(write(name, content)) == ROWS


def test_a_workbook_is_read_from_the_sheet_whose_header_fits():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (["Results"], [], ["ID", "Output"], ["007", "text"], [8, 0.5]):
        sheet.append(row)
    book.save("t.xlsx")
    notes = []
    rows = [(str(place), cells) for place, cells in read_table("t.xlsx", "cases", ["id", "output"], notes)]
    assert rows == [("t.xlsx, row 4", {"id": "007", "output": "text"}), ("t.xlsx, row 5", {"id": 8, "output": 0.5})]
    assert "only 'data' was read" in notes[0]


def test_a_dataframes_missing_and_numpy_values_become_json():
    frame = pd.DataFrame({"output": [np.array([1, 2]), np.nan], "n": pd.array([1, None], dtype="Int64")})
    frame.index = pd.Index(["a", "b"], name="id")
    assert json.dumps(read(frame)) == '[{"id": "a", "output": [1, 2], "n": 1}, {"id": "b", "output": null, "n": null}]'


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.jsonl"])
def test_long_fields_and_long_files_are_read_whole(write, name):
    rows = [{"id": str(n), "output": "x" * (300_000 if n == 5 else n % 97 + 1)} for n in range(4000)]
    as_csv = "id,output\n" + "".join(f"{row['id']},{row['output']}\n" for row in rows)
    assert read(write(name, {"t.csv": as_csv, "t.json": json.dumps(rows, indent=1), "t.jsonl": rows}[name])) == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'id,output\n1,{"a": 1, "b": 2}\n', "t.csv:2: 3 fields, expected 2"),
        ("t.csv", 'id,output\n1,"a\nb"\n2\n', "t.csv:4: 1 fields, expected 2"),
        ("t.csv", 'id,output\n1,a\n2,"open\n3,b\n', "t.csv:3: a quote"),
        ("t.csv", "id,output,output\n1,a,b\n", "t.csv:1: the column 'output' is named twice"),
        ("t.csv", "id,output,Output\n1,a,b\n", "t.csv:2: two columns"),
        ("t.csv", "id,output\n1,é\n".encode() + b"2,\xe9\n", "t.csv:3: this line is not valid text"),
        ("t.jsonl", '{"id": 1}\n\n{"id": Infinity}\n', "t.jsonl:3: Infinity is not a JSON number"),
        ("t.jsonl", '{"id": 1e999}\n', "t.jsonl:1: 1e999 is not"),
        ("t.jsonl", '{"id": 1, "id": 2}\n', "t.jsonl:1: the key 'id' is written twice"),
        ("t.jsonl", '{"id": 1}\n{"id": 2\n{"id": 3}\n', "t.jsonl:2: this row is not valid JSON"),
        ("t.jsonl", '{"id": 1}\n"text"\n', "t.jsonl:2: this is not a JSON object"),
        ("t.json", '[{"id": 1},\n{"id": 2}', "t.json:2: this row is not valid JSON"),
        *(("t.jsonl", '{"a": ' + "[" * n + "]" * n + "}", "t.jsonl:1: values are nested") for n in (150, 99_999)),
        ("t.xlsx", "id,output\n", "t.xlsx: cannot be read as a workbook"),
        ("t.feather", "ARROW1", "t.feather: the extension"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_table_is_refused_with_its_line(write, name, content, message):
    with pytest.raises(InputError) as refused:
        read(write(name, content))
    assert str(refused.value).startswith(message)
    assert refused.value.remedy


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["t.csv", "t.jsonl"]),
    st.lists(st.sampled_from([*(c.encode() for c in ',;"\n\r\t{}[]:1 é\0'), b"id", b"output", b"\xff", b"\xfe"])),
)
def test_any_bytes_give_rows_or_a_clear_error(write, name, pieces):
    try:
        rows = read(write(name, b"".join(pieces)))
    except InputError as error:
        assert str(error).startswith(name)
    else:
        assert all(isinstance(row, dict) for row in rows)


def test_in_a_single_column_an_empty_cell_and_the_headers_word_are_rows(write):
    assert read(write("t.csv", 'output\nyes\n""\n\noutput\n')) == [{"output": text} for text in ("yes", "", "output")]


def test_a_row_of_data_is_not_taken_for_the_header(write):
    assert len(read(write("t.csv", "prompt,output\nWhat is Au,gold\nId,Output\nx,y\n"))) == 3
