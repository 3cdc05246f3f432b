"""Cases and their labels in a spreadsheet's spelling, and the ids that join them."""

import pytest

import lowmark

PLAIN = {"scorers": [{"id": "s", "uses": "length", "with": {"min": 1}}]}


def field(output):
    return {"scorers": [{"id": "s", "uses": "field", "with": {"name": "mark"}, "output": output}]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_cases_with_semicolons_and_decimal_commas_score_the_same(write, encoding):
    table = write(
        "cases.csv", "Été 2024\r\n\r\n ID ;Output;Mark\r\n007;Café;0,25\r\n;;\r\n7;Thé;0,75\r\n".encode(encoding)
    )
    results = lowmark.evaluate(field({"bounded": {"min": 0, "max": 1}}), table).results()
    assert [(result.id, result.scores["s"]["value"]) for result in results] == [("007", 0.25), ("7", 0.75)]


@pytest.mark.parametrize("level", ["4", "4.0", "4,0", " 4 "])
def test_a_label_for_the_level_4_may_be_written_as_a_decimal(write, level):
    scales = {
        "human_scales": [{"name": "h", "levels": ["3", "4"]}],
        "agreements": [{"name": "a", "a": "s", "b": "human:h"}],
    }
    run = lowmark.evaluate(
        field({"ordinal": {"levels": ["3", "4"]}}) | scales,
        [{"id": "007", "output": "x", "mark": "4.0"}],
        labels=write("labels.csv", f"id;level\n007;{level}\n"),
    )
    assert run.metrics["agreement/a/exact"].value == 1


@pytest.mark.parametrize(
    ("name", "content", "first", "second"),
    [
        ("t.csv", "id,output\n007,a\n8,b\n007,c\n", 2, 4),
        ("t.jsonl", [{"id": 7, "output": "a"}, {"id": 8, "output": "b"}, {"id": "7", "output": "c"}], 1, 3),
    ],
)
def test_a_repeated_id_is_refused_with_both_rows(write, name, content, first, second):
    with pytest.raises(lowmark.InputError, match=rf"^{name}:{second}: .*(:|line |row ){first}\b"):
        lowmark.evaluate(PLAIN, write(name, content))


def test_labels_without_an_id_column_list_the_columns_found(write):
    labels = write("labels.csv", "case_no,grade\n1,good\n")
    with pytest.raises(lowmark.InputError, match="case_no, grade"):
        lowmark.evaluate(
            PLAIN | {"human_scales": [{"name": "h", "levels": ["poor", "good"]}]}, [{"output": "a"}], labels=labels
        )
