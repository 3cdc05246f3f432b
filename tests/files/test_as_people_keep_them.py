"""Each table gives the clean one's result or, where it is ambiguous, a refusal that names the option to add."""

import json
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest

import lowmark
from lowmark.files.table import read_table

MATCH = {"scorers": [{"id": "m", "uses": "exact_match"}]}
FIVE = "1,2,3,4,5"


def values(cases, config=MATCH, **options):
    return [
        next(iter(result.scores.values()))["value"] for result in lowmark.evaluate(config, cases, **options).results()
    ]


def workbook(*rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.fixture
def ratings():
    rng = np.random.default_rng(0)
    quality = rng.normal(size=(60, 1))
    levels = np.digitize(quality + rng.normal(0, 0.6, (60, 3)), [-1.2, -0.4, 0.4, 1.2]) + 1
    return pd.DataFrame(levels, columns=["ana", "ben", "cy"]).rename_axis("id")


@pytest.fixture
def alpha(write):
    def alpha(text, **options):
        return lowmark.agree(write("r.csv", text), levels=FIVE, **options).metrics["agreement/humans/alpha_ordinal"]

    return alpha


@pytest.mark.parametrize(
    "footer", ["Total,,2", "TOTAL: 2 cases", ",Total,2", "Exported by the ward on Monday,,", "Mean,1,1", "Right,,100%"]
)
def test_a_row_under_the_cases_is_refused_until_it_is_settled(write, footer):
    cases = write("c.csv", f"id,output,reference\n1,a,a\n2,b,a\n\n{footer}\n")
    with pytest.raises(lowmark.InputError, match=r"(?s)c.csv:5: .*--footer skip"):
        values(cases)
    assert values(cases, footer="skip") == [1, 0]


def test_cases_that_are_only_called_as_totals_are_are_read(write):
    assert values(write("c.csv", "id,output,reference\nsum,a,a\nmax,1,1\nsort,,a\n")) == [1, 1, 0]
    assert values(write("c.csv", "id,output,reference,remarks\nSummary 1,a,a,#N/A\nSummary 2,1,1,\n")) == [1, 1]
    assert values(write("c.csv", "id,output,reference\nsort,a,a\nsum,1,1\n"), footer="keep") == [1, 1]


def test_statistics_under_ratings_are_no_cases(ratings, alpha):
    text = ratings.to_csv() + "Median,3,3,3\nMin,1,1,1\nMax,5,5,5\n"
    with pytest.raises(lowmark.InputError, match="'Median' looks like"):
        alpha(text)
    assert alpha(text, footer="skip") == alpha(ratings.to_csv())


@pytest.mark.parametrize("name", ["batch", "median", "dee"])
@pytest.mark.parametrize(
    "column",
    [
        lambda frame: np.arange(60) // 20 + 1,
        lambda frame: frame.median(axis=1),
        lambda frame: frame.mean(axis=1).round(),
        lambda frame: frame.max(axis=1),
        lambda frame: np.arange(60) % 3 + 1,
    ],
)
def test_a_column_that_is_no_raters_is_refused_whatever_its_name(ratings, alpha, name, column):
    text = ratings.assign(**{name: column(ratings)}).to_csv()
    with pytest.raises(lowmark.InputError, match=f"(?s)'{name}' may not hold.*--raters ana,ben,cy"):
        alpha(text)
    assert alpha(text, raters="ana,ben,cy") == alpha(ratings.to_csv())


def test_real_raters_are_not_suspected_even_in_a_sorted_table(ratings, alpha):
    assert alpha(ratings.sort_values("ana").to_csv()).value == pytest.approx(alpha(ratings.to_csv()).value)


def test_the_output_names_the_columns_that_it_took(ratings, cli, write):
    text = ratings.assign(Remarks=["ok", "", "hard to tell"] * 20, JUDGE=ratings["ana"][::-1].to_numpy()).to_csv()
    done = cli("agree", write("r.csv", text), "--levels", FIVE, "--model", "judge")
    assert "r.csv: raters: ana, ben, cy, judge; not used: Remarks" in done.stdout


def test_a_row_for_each_label_may_call_its_rater_an_annotator(ratings, alpha):
    long = ratings.set_axis([1, 2, 3], axis=1).melt(ignore_index=False, var_name="annotator", value_name="level")
    exported = long.rename(columns={"level": "quality"}).assign(
        annotation_id=range(1, 181), created_at="2026-01-05T10:00:00Z", lead_time=4, summary="A text of some length."
    )
    renamed = long.rename(columns={"annotator": "who", "level": "mark"})
    found = [
        alpha(long.to_csv()),
        alpha(exported.to_csv()),
        alpha(renamed.to_csv(), map={"rater": "who", "level": "mark"}),
    ]
    assert found == [alpha(ratings.to_csv())] * 3


def test_an_annotator_that_may_be_a_rating_is_refused(alpha):
    with pytest.raises(lowmark.InputError, match="--map rater=annotator"):
        alpha("id,annotator,quality\n1,1,4\n2,2,5\n")


def test_a_cell_that_is_merged_down_belongs_to_each_row():
    rows = (["output", "reference"], ["a", "a"], ["a", None], ["b", "b"])
    assert values(workbook(*rows, change=lambda sheet: sheet.merge_cells("B2:B3"))) == [1, 1, 1]


@pytest.mark.parametrize("state", ["hidden", "veryHidden", "visible"])
def test_an_old_sheet_is_passed_over_if_hidden_and_refused_if_not(state):
    def add_current(old):
        for row in (["output", "reference"], ["a", "a"]):
            (old.parent.create_sheet("new") if len(old.parent.worksheets) < 2 else old.parent["new"]).append(row)
        old.parent.active, old.sheet_state = 1, state

    path = workbook(["output", "reference"], ["a", "b"], change=add_current)
    if state == "visible":
        with pytest.raises(lowmark.InputError, match="which sheet"):
            values(path)
    else:
        assert values(path) == [1]


@pytest.mark.parametrize(("cell", "words"), [("#N/A", "row 2: 'output' holds"), ("=B2", "A2 has not been computed")])
def test_a_formula_without_a_value_is_not_the_systems_failure(cell, words):
    with pytest.raises(lowmark.InputError, match=words):
        values(workbook(["output", "reference"], [cell, "a"], ["a", "a"]))


@pytest.mark.parametrize(
    ("number", "pattern", "shown"),
    [
        (0.5, "0%", "50%"),
        (0.125, "0.0%", "12.5%"),
        (2134, "00000", "02134"),
        (3.5, "0.00", "3.50"),
        (2.675, "0.00", "2.68"),
        (1200, '"$"#,##0.00_);\\("$"#,##0.00\\)', "$1,200.00"),
        (-3, '0.0" mm"', "-3.0 mm"),
        (1.5, "0.0##", "1.5"),
        (0.00001, "General", "0.00001"),
        (True, "General", "TRUE"),
    ],
)
def test_a_field_is_the_text_that_its_cell_shows_and_a_score_its_number(number, pattern, shown):
    def formatted(sheet):
        sheet["B2"].number_format = sheet["C2"].number_format = pattern

    run = lowmark.evaluate(MATCH, workbook(["output", "reference", "score"], [shown, number, number], change=formatted))
    assert [(row["scorer/m"], row["score"]) for row in run.rows()] == [(1, number)]


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576"])
def test_a_stray_space_far_away_costs_no_memory(cell):
    path = workbook(["id", "output"], ["1", "a"], change=lambda sheet: sheet.__setitem__(cell, " "))
    tracemalloc.start()
    rows = [cells for _, cells in read_table(path, "cases", ["id", "output"], [])]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (rows, peak < 20e6) == ([{"id": "1", "output": "a"}], True)


@pytest.mark.parametrize("cell", ['["Bern", "Berne"]', "['Bern', 'Berne']", "['Bern' 'Berne']"])
def test_a_list_in_a_cell_is_several_references(write, cell):
    frame = pd.DataFrame({"output": ["Berne", "Basel", cell, "1", "[1, 2]"], "reference": [cell] * 3 + ["[1, 2]"] * 2})
    assert values(write("c.csv", frame.to_csv())) == [1, 0, 1, 1, 1]


@pytest.mark.parametrize("written", [json.dumps, repr])
def test_a_radiology_answer_key_in_a_cell_is_read_as_one(write, written):
    report = "FINDINGS: Right pneumothorax. No pleural effusion.\nIMPRESSION: Right pneumothorax."
    gold = [{"finding": "pneumothorax", "side": "right"}, {"finding": "pleural effusion", "status": "absent"}]
    clean = [{"input": "Chest radiograph.", "output": report, "gold": gold}]
    saved = write("c.csv", pd.DataFrame([clean[0] | {"gold": written(gold)}]).to_csv())
    assert list(lowmark.evaluate("radiology", saved).results()) == list(lowmark.evaluate("radiology", clean).results())


@pytest.mark.parametrize(("own", "predicted"), [("1", "1.0"), ("001", "1"), ("1.0", "1")])
def test_a_prediction_finds_its_case_by_number(write, own, predicted):
    cases = [{"id": own, "reference": "a"}]
    assert values(cases, predictions=write("p.csv", f"id,output\n{predicted},a\n")) == [1]


@pytest.mark.parametrize(("encoding", "text"), [("cp1251", "Привет"), ("cp1252", "Café"), ("cp932", "こんにちは世界")])
def test_another_encoding_is_read_and_named(write, encoding, text):
    run = lowmark.evaluate(MATCH, write("c.csv", f"output,reference\n{text},a\n".encode(encoding)))
    assert (next(run.rows())["output"], encoding[2:] in run.summary["notes"][0]) == (text, True)


def test_an_encoding_can_be_stated_and_leaves_unicode_files_alone(write):
    cases, predictions = write("c.csv", "id,reference\n1,Да\n"), write("p.csv", "id,output\n1,Да\n".encode("koi8-r"))
    assert values(cases, predictions=predictions, encoding="koi8-r") == [1]
    with pytest.raises(lowmark.InputError, match="no encoding"):
        values(cases, encoding="runes")


def test_nan_in_jsonl_is_a_missing_value(write):
    run = lowmark.evaluate(MATCH, write("c.jsonl", [{"output": "a", "reference": r} for r in ("a", float("nan"))]))
    assert run.metrics["scorer/m/mean"].excluded == {"not_applicable": 1}
