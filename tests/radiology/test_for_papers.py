import pytest
from sklearn.metrics import f1_score

import lowmark
from lowmark import radiology

REFERENCES = [
    "the heart is enlarged . the lungs are clear .",
    "small left pleural effusion with <unk> atelectasis .",
    "no acute disease .",
    "right lower lobe pneumonia . the heart is enlarged .",
    "the lungs are clear . no pneumothorax .",
    "mild pulmonary edema and a small left pleural effusion .",
]
OUTPUTS = [
    "the heart is enlarged . no pneumothorax .",
    "small left pleural effusion .",
    "no acute disease .",
    "the lungs are clear . the heart is enlarged .",
    "the lungs are clear . small left pleural effusion .",
    "mild pulmonary edema .",
]
# What pycocoevalcap 1.2 gives for these.
EXPECTED = {
    "bleu_1": 0.60707857,
    "bleu_2": 0.54079368,
    "bleu_3": 0.49523103,
    "bleu_4": 0.44197868,
    "rouge_l": 0.70046707,
    "cider": 4.15248081,
}


def run_of(outputs, out=None, references=REFERENCES):
    cases = [{"id": n, "reference": a, "output": b} for n, (a, b) in enumerate(zip(references, outputs, strict=True))]
    return lowmark.evaluate("radiology-paper", cases, out=out)


def captions(run):
    return {name: run.metrics[f"scorer/captions/{name}"].value for name in EXPECTED}


def test_caption_metrics_equal_pycocoevalcaps():
    assert captions(run_of(OUTPUTS)) == pytest.approx(EXPECTED, abs=1e-6)


def test_raw_text_gives_what_its_tokenised_form_gives():
    outputs, references = ([text.replace(" .", ".").capitalize() for text in each] for each in (OUTPUTS, REFERENCES))
    assert captions(run_of(outputs, references=references)) == pytest.approx(EXPECTED, abs=1e-6)


def test_a_missing_report_lowers_bleu():
    assert captions(run_of([*OUTPUTS[:2], "", *OUTPUTS[3:]]))["bleu_1"] < EXPECTED["bleu_1"] - 0.05


@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("five", [False, True])
def test_label_f1_equals_scikit_learns_over_the_labels_that_occur(average, five):
    true, said = ([radiology.observations(text) for text in texts] for texts in (REFERENCES, OUTPUTS))
    names = ["Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion"] if five else list(true[0])
    names = [name for name in names if any(row[name] != "absent" for row in [*true, *said])]
    tables = [[[row[name] != "absent" for name in names] for row in rows] for rows in (true, said)]
    metric = run_of(OUTPUTS).metrics[f"scorer/report/label{'_macro' * (average == 'macro')}_f1{'_5' * five}"]
    assert metric.value == pytest.approx(f1_score(*tables, average=average))
    assert metric.ci[0] < metric.value < metric.ci[1]


def test_compare_tests_the_corpus_figure():
    name = "scorer/captions/bleu_4"
    comparison = lowmark.compare(run_of(OUTPUTS, "a"), run_of(REFERENCES, "b"), metrics=name)
    assert comparison.differences[name].value == pytest.approx(1 - EXPECTED["bleu_4"], abs=1e-6)
    assert comparison.summary["rows"][0]["p"] == pytest.approx(2 / 2**5, abs=0.02)


def test_a_leaderboard_shows_what_a_constant_normal_report_scores():
    comparison = lowmark.compare(run_of(OUTPUTS, "a"), run_of(REFERENCES, "b"), leaderboard=True)
    baseline = comparison.summary["boards"][0]["baseline"]
    again = run_of([baseline["output"]] * len(REFERENCES))
    assert baseline["metrics"]["verdict/veto"]["value"] == again.metrics["verdict/veto"].value > 0
    assert "constant baseline" in comparison.table()
