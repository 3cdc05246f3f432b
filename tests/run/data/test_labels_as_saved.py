import hashlib
import json

import openpyxl
import pandas
import pytest

import lowmark
from lowmark.testing import Reply

LEVELS = ["poor", "fair", "good"]
CASES = [{"id": f"c{n}", "output": f"Text {n}.", "guess": level} for n, level in enumerate(LEVELS, 1)]
EXPERT = {"name": "expert", "levels": LEVELS}
CLARITY = {"name": "clarity", "levels": LEVELS}


def config(*scales):
    """Compares the column `guess` with each scale."""
    scales = scales or [EXPERT]
    output = {"ordinal": {"levels": scales[0]["levels"]}}
    return {
        "scorers": [{"id": "guess", "uses": "field", "with": {"name": "guess"}, "output": output}],
        "human_scales": list(scales),
        "agreements": [{"name": s["name"], "a": "guess", "b": f"human:{s['name']}"} for s in scales],
    }


def agreement(run, scale="expert"):
    """The number of labelled cases, and the share of them that agree."""
    metric = run.metrics[f"agreement/{scale}/exact"]
    return metric.n, metric.value


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


SHAPES = {
    "a_row_a_label": "id,scale,rater,level\nc1,expert,ana,poor\nc2,expert,ana,good\n",
    "no_scale": "id,rater,level\nc1,ana,poor\nc2,ana,good\n",
    "no_rater": "id,scale,level\nc1,expert,poor\nc2,expert,good\n",
    "level_alone": "level,id\ngood,c2\npoor,c1\n",
    "a_column_a_rater": "id,ana,ben\nc1,poor,\nc2,,good\nc3,,\n",
    "a_column_a_rater_with_scale": "id,scale,ana,ben\nc1,expert,poor,poor\nc2,expert,good,good\n",
    "a_column_a_scale": "id,rater,expert\nc1,ana,poor\nc2,ben,good\n",
    "comments": "id,ana,comment,Notes\nc1,poor,good,\nc2,good,,unsure\n",
    "blank_level": "id,level\nc1,poor\nc2,good\nc3,  \n",
    "said_twice": "id,rater,level\nc1,ana,poor\nc1,ana,Poor\nc2,ana,good\n",
    "case_and_spacing": " ID , Scale , Rater , Level \nc1, Expert, ana, POOR \nc2, expert, ana, Good\n",
    "semicolons": "sep=;\r\nid;level\r\nc1;poor\r\nc2;good\r\n",
    "bars_and_old_line_ends": "id|level\rc1|poor\rc2|good\r",
    "title_and_repeated_header": "Round two,\n,\nid,level\nc1,poor\n\nid,level\nc2,good\n",
    "empty_trailing_columns": "id,ana,,\nc1,poor,,\nc2,good,,\n",
    "pandas_index": ",id,ana\n0,c1,poor\n1,c2,good\n",
    "utf_8_with_mark": "id,level\nc1,poor\nc2,good\n".encode("utf-8-sig"),
    "utf_16_with_tabs": "id\tlevel\r\nc1\tpoor\r\nc2\tgood\r\n".encode("utf-16"),
    "windows_1252": "id,Zoë\nc1,poor\nc2,good\n".encode("cp1252"),
}


@pytest.mark.parametrize("table", SHAPES.values(), ids=SHAPES)
def test_every_shape_gives_the_same_labels(write, table):
    assert agreement(lowmark.evaluate(config(), CASES, labels=write("labels.csv", table))) == (2, 0.5)


@pytest.mark.parametrize("form", ["jsonl", "json", "tsv", "xlsx", "iterator", "frame"])
def test_every_format_gives_the_same_labels(write, form):
    rows = [{"id": "c1", "ana": "poor"}, {"id": "c2", "ben": "good"}, {"id": "c3", "ana": None}]
    book = openpyxl.Workbook()
    book.active.append(["Please rate each text."])
    sheet = book.create_sheet("Ratings")
    for row in [["id", "ana", "ben"], ["c1", "poor"], ["c2", None, "good"], ["c3"]]:
        sheet.append(row)
    book.save("labels.xlsx")
    labels = {
        "jsonl": write("labels.jsonl", rows),
        "json": write("labels.json", json.dumps(rows, indent=2)),
        "tsv": write("labels.tsv", "id\tana\tben\nc1\tpoor\t\nc2\t\tgood\n"),
        "xlsx": "labels.xlsx",
        "iterator": iter(rows),
        "frame": pandas.DataFrame(rows),
    }[form]
    assert agreement(lowmark.evaluate(config(), CASES, labels=labels)) == (2, 0.5)


@pytest.mark.parametrize(
    "table",
    [
        "id,scale,rater,level\nc1,expert,ana,poor\nc1,clarity,ana,good\nc2,clarity,ana,fair\n",
        "id,scale,ana,ben\nc1,expert,poor,\nc1,clarity,good,good\nc2,clarity,,fair\n",
        "id,rater,expert,clarity\nc1,ana,poor,good\nc2,ana,,fair\n",
        "id,Clarity,Expert\nc1,good,poor\nc2,fair,\n",
    ],
)
def test_two_scales_are_kept_apart(write, table):
    run = lowmark.evaluate(config(EXPERT, CLARITY), CASES, labels=write("labels.csv", table))
    assert [agreement(run), agreement(run, "clarity")] == [(1, 1), (2, 0.5)]


@pytest.mark.parametrize("row", ["good,fair,fair", "poor,good,fair", "fair,poor,fair", ",,fair"])
def test_several_raters_count_by_their_median(write, row):
    labels = write("labels.csv", f"id,ana,ben,cy\nc2,{row}\n")
    assert agreement(lowmark.evaluate(config(), CASES, labels=labels)) == (1, 1)


@pytest.mark.parametrize(
    ("levels", "cell", "level"),
    [(["0", "1"], 0, "0"), (["3", "4"], "4.0", "4"), (["3", "4"], 4.0, "4"), (["None", "NA"], "None", "None")],
)
def test_a_level_that_looks_like_a_number_or_a_gap_is_a_level(levels, cell, level):
    cases, labels = [{"output": "x", "guess": level}], [{"id": 1, "level": cell}]
    assert agreement(lowmark.evaluate(config({**EXPERT, "levels": levels}), cases, labels=labels)) == (1, 1)


def test_leading_zeros_tell_ids_apart(write):
    cases = write("cases.csv", "id,output,guess\n007,x,good\n7,y,poor\n")
    assert agreement(lowmark.evaluate(config(), cases, labels=write("labels.csv", "id,level\n007,good\n"))) == (1, 1)


@pytest.mark.parametrize(
    "stray", [{"id": "c9"}, {"scale": "tone", "level": "warm"}, {"output_digest": digest("Old.")}, {"system": "old"}]
)
def test_labels_for_something_else_are_left_out_and_counted_in_a_note(stray):
    cases = [{**case, "system": "new"} for case in CASES]
    label = {"id": "c1", "scale": "expert", "rater": "ana", "level": "poor"}
    strays = [{**label, "rater": f"r{n}", "level": "good", **stray} for n in range(17)]
    run = lowmark.evaluate(config(), cases, labels=[label, *strays])
    assert agreement(run) == (1, 1)
    assert any("17" in note for note in run.summary["notes"])


@pytest.mark.parametrize("column", ["level", "ana", "expert"])
@pytest.mark.parametrize(
    ("key", "this", "other"), [("system", "new", "old"), ("output_digest", digest("Text 1."), digest("Text 1"))]
)
def test_one_rater_may_rate_two_texts_of_one_case(column, key, this, other):
    labels = [{"id": "c1", key: other, column: "good"}, {"id": "c1", key: this, column: "poor"}]
    assert agreement(lowmark.evaluate(config(), [{**CASES[0], "system": "new"}], labels=labels)) == (1, 1)


def test_labels_of_two_systems_are_not_pooled_when_the_cases_name_none():
    labels = [{"id": "c1", "system": "a", "ana": "poor"}, {"id": "c2", "system": "b", "ana": "fair"}]
    assert agreement(lowmark.evaluate(config(), CASES, labels=labels)) == (0, None)


@pytest.mark.parametrize("output", ["Plain.", " Zoë 🙂\r\n", {"b": 1, "a": ["é"]}])
def test_the_digest_in_a_runs_rows_ties_a_label_to_that_output(output):
    case = {**CASES[0], "output": output}
    [row] = lowmark.evaluate(config(), [case]).rows()
    labels = [{"id": "c1", "level": "poor", "output_digest": row["output_digest"]}]
    assert not isinstance(output, str) or row["output_digest"] == digest(output)
    assert agreement(lowmark.evaluate(config(), [case], labels=labels)) == (1, 1)
    assert agreement(lowmark.evaluate(config(), [{**case, "output": "Edited."}], labels=labels)) == (0, None)


@pytest.mark.parametrize(
    ("table", "line", "culprit"),
    [
        ("id,level\nc1,poor\nc2,superb\n", 3, "superb"),
        ("id,ana,ben\nc1,poor,poor\nc2,fair,fair\nc3,good,2\n", 4, "ben"),
        ("id,rater,expert\nc1,ana,fair/good\n", 2, "fair/good"),
        ("Round two\n\nid,level\nc1,poor\n\nc2,goood\n", 6, "goood"),
        ('id,level,comment\nc1,poor,"one\ntwo"\nc2,okay,\n', 4, "okay"),
        ("id,rater,level\nc1,ana,poor\nc2,ana,fair\nc1,ana,good\n", 4, "ana"),
        ("id,level\nc1,poor\nc1,good\n", 3, "c1"),
        ("id,level\nc1,poor\n,good\n", 3, "id"),
        ("id,level\nc1,poor\nc2,fair,good\n", 3, "3 fields"),
        ("id,ana,ana\nc1,poor,good\n", 1, "ana"),
    ],
)
def test_a_bad_label_is_refused_with_its_line_before_any_call(write, serve, table, line, culprit):
    server = serve(Reply.level("good"))
    judged = config()
    judged["scorers"].append({"id": "j", "judge": server.judge(), "rubric": {"question": "Apt?", "levels": LEVELS}})
    with pytest.raises(lowmark.InputError, match=rf"labels\.csv\W+(line |row )?{line}\b") as refusal:
        lowmark.evaluate(judged, CASES, labels=write("labels.csv", table))
    assert culprit in str(refusal.value)
    assert not server.requests


@pytest.mark.parametrize(
    ("table", "missing"),
    [("id,level\nc1,poor\n", "scale"), ("id,ana\nc1,poor\n", "scale"), ("scale,level\nexpert,poor\n", "id")],
)
def test_a_table_that_leaves_the_scale_or_case_open_is_refused(write, table, missing):
    with pytest.raises(lowmark.InputError, match=missing):
        lowmark.evaluate(config(EXPERT, CLARITY), CASES, labels=write("labels.csv", table))


INSIDE = [
    ("expert", EXPERT),
    (" Expert ", EXPERT),
    ("human:expert", EXPERT),
    ("Human: Expert", EXPERT),
    ("ana", {**EXPERT, "columns": ["ana"]}),
    ("Ana", {**EXPERT, "columns": ["ana"]}),
    ("expert", {**EXPERT, "columns": ["ana"]}),
]


@pytest.mark.parametrize(("column", "scale"), INSIDE)
def test_labels_in_the_cases_file_count_and_reach_no_scorer(serve, column, scale):
    seen = []

    def spy(case):
        seen.append(repr([case.input, case.output, case.reference, case.gold, dict(case.metadata)]))
        return 1

    server = serve(Reply.level("yes"))
    watched = config({**scale, "levels": [*LEVELS, "sublime"]})
    watched["scorers"] += [
        {"id": "spy", "uses": spy, "reads_gold": True, "output": {"bounded": {"min": 0, "max": 1}}},
        {"id": "j", "judge": server.judge(), "reads_gold": True, "rubric": {"question": "?", "levels": ["no", "yes"]}},
    ]
    cases = [{"ana": None, "reference": "R.", **case} for case in CASES[:2]]
    cases = [{k: v for k, v in case.items() if k != "ana" or column == "expert"} for case in cases]
    cases[0][column], cases[1][column] = "poor", "sublime"
    assert agreement(lowmark.evaluate(watched, cases)) == (2, 0.5)
    handed = seen + [request.text for request in server.requests]
    assert len(handed) == 4
    assert not any("sublime" in text for text in handed)


@pytest.mark.parametrize("column", ["expert", "human:expert", "ana"])
@pytest.mark.parametrize("route", ["field", "shows", "fields", "map"])
def test_asking_for_a_label_column_by_name_is_refused(serve, route, column):
    server = serve(Reply.level("good"))
    asking = config({**EXPERT, "columns": ["ana"]} if column == "ana" else EXPERT)
    rubric = {"question": "Apt?", "levels": LEVELS, "shows": [column] if route == "shows" else []}
    asking["scorers"].append({"id": "j", "judge": server.judge(), "rubric": rubric})
    asking["scorers"][0]["with"]["name"] = column if route == "field" else "guess"
    asking["fields"] = {"input": column} if route == "fields" else {}
    with pytest.raises(lowmark.InputError, match=column):
        lowmark.evaluate(asking, [{**CASES[0], column: "fair"}], map={"input": column} if route == "map" else None)
    assert not server.requests


@pytest.mark.parametrize("column", ["expert", "human:expert", "human:undeclared"])
def test_scoring_one_case_hides_its_labels_too(column):
    def alone(case):
        return "sublime" not in case.metadata.values()

    scorer = {"id": "alone", "uses": alone, "output": {"bounded": {"min": 0, "max": 1}}}
    evaluator = lowmark.load({"scorers": [scorer], "human_scales": [{**EXPERT, "levels": ["poor", "sublime"]}]})
    assert evaluator.score({"output": "x", column: "sublime"})["scores"]["alone"]["value"] == 1


def test_labels_in_the_cases_file_join_those_in_a_table(write):
    cases = write("cases.csv", "id,output,guess,expert\nc1,x,poor,poor\nc2,y,fair,\n")
    assert agreement(lowmark.evaluate(config(), cases, labels=[{"id": "c2", "ben": "good"}])) == (2, 0.5)


def test_a_bad_label_in_the_cases_file_is_refused_with_its_line(write):
    cases = write("cases.csv", "id,output,guess,expert\nc1,x,poor,poor\nc2,y,fair,superb\n")
    with pytest.raises(lowmark.InputError, match=r"cases\.csv\W+(line |row )?3\b.*superb"):
        lowmark.evaluate(config(), cases)


@pytest.mark.parametrize(
    ("cases", "labels", "matched"),
    [
        (["007", "010"], ["7", "10"], 2),
        (["7", "0"], ["007", "000"], 2),
        (["007", "07", "1"], ["7", "1"], 1),
        (["007", "1"], ["7", "07", "1"], 1),
        (["0a", "1"], ["a", "1"], 1),
    ],
)
def test_an_id_without_its_zeros_is_matched_where_only_one_case_fits(cases, labels, matched):
    cases = [{"id": name, "output": "Text.", "guess": "good"} for name in cases]
    run = lowmark.evaluate(config(), cases, labels=[{"id": name, "level": "good"} for name in labels])
    assert agreement(run) == (matched, 1)
    assert ("leading zeros" in " ".join(run.summary["notes"])) == (matched == 2)


@pytest.mark.parametrize(("row", "raters"), [("c2,ANA,good", ["Ana"]), ("c1,ANA,good", ["ANA", "Ana"])])
def test_one_name_in_two_spellings_is_one_rater_unless_they_differ(write, row, raters):
    run = lowmark.evaluate(config(), CASES, labels=write("l.csv", f"id,rater,level\nc1,Ana,poor\n{row}\n"))
    assert sorted({json.loads(line)["rater"] for line in (run.path / "labels.jsonl").open()}) == raters
    assert "'Ana', 'ANA'" in " ".join(run.summary["notes"])


def test_a_rater_spelt_otherwise_in_a_later_file_is_the_same_rater():
    run = lowmark.evaluate(config(), CASES, labels=[{"id": "c1", "Ana": "poor"}])
    study = lowmark.agree(run, labels=[{"id": "c1", " ana ": "poor"}])
    assert "Read as one rater: 'Ana', 'ana'." in study.summary["notes"]


@pytest.mark.parametrize(
    "text",
    ["My study, round 2, May\nid,ana,ben\nc1,poor,\nc2,,good\n", "id,ana,ben\nc1,poor,\nID, Ana ,BEN\nc2,,good\n"],
)
def test_a_title_as_wide_as_the_header_and_a_header_spelt_anew_are_passed_over(write, text):
    assert agreement(lowmark.evaluate(config(), CASES, labels=write("l.csv", text))) == (2, 0.5)


@pytest.mark.parametrize(("other", "is_complete"), [("ANA", False), ("Ben", True)])
def test_one_rater_in_two_spellings_does_not_complete_a_reader_study(other, is_complete):
    run = lowmark.evaluate(config(), CASES, labels=[{"id": "c1", "Ana": "poor"}])
    study = lowmark.agree(run, labels=[{"id": "c1", other: "poor"}], reader_study=True)
    assert study.summary["reader_studies"]["expert"]["complete"] is is_complete
