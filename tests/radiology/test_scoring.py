import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowmark
from lowmark.checks.overlap import longest_common
from lowmark.config.library import LIBRARY
from lowmark.testing import Reply

SOURCE = "large r ptx. small l effusion. heart nl"
EXAMPLES = LIBRARY / "examples/radiology/cases.jsonl"


def report(findings, impression=None):
    return f"FINDINGS:\n{findings}\n\nIMPRESSION:\n{impression or findings}"


GOOD = report("Large right pneumothorax. Small left pleural effusion. The lungs, heart and ribs are otherwise normal.")


def codes(result):
    return [finding["code"] for finding in result.scores["report"].get("findings", ())]


@pytest.mark.parametrize(
    ("source", "output", "code", "evidence"),
    [
        (SOURCE, report("Small left pleural effusion."), "omitted", ["large r ptx"]),
        (SOURCE, report("Small left effusion. No pneumothorax."), "denied", ["large r ptx", "No pneumothorax"]),
        (SOURCE, report("Large left pneumothorax."), "wrong_side", ["large r ptx", "Large left pneumothorax"]),
        (
            SOURCE,
            report("The pneumothorax has resolved."),
            "falsely_resolved",
            ["large r ptx", "The pneumothorax has resolved"],
        ),
        ("?appendicitis", report("No appendicitis."), "hedge_denied", ["?appendicitis", "No appendicitis"]),
        ("right ptx", report("Right pleural effusion."), "omitted", ["right ptx"]),
        ("splenic laceration", report("Splenic cyst."), "omitted", []),
        ("r/o PE. lungs clear", report("Pulmonary embolism."), "fabricated", []),
        ("RLL nodule", report("Lung nodule, consistent with pulmonary embolism."), "fabricated", []),
        ("tension ptx", report("Pneumothorax without tension."), "denied", []),
        ("acute SDH", report("Chronic subdural hematoma."), "called_chronic", []),
        ("type a dissection", report("Type B dissection."), "omitted", []),
        ("bilat ptx", report("Right pneumothorax."), "wrong_side", []),
        ("right ptx", report("Bilateral pneumothoraces."), "wrong_side", []),
        ("pneumonia", report("Pneumonia.", "No pneumonia."), "contradiction", []),
        ("ptx", report("The pleural spaces are normal.", "Pneumothorax."), "contradiction", []),
        ("Lungs clear.", "I am sorry, I cannot help with that.", "empty_report", []),
        ("Aorta 4 cm, quiescent and unchanged.", report("New aortic dissection."), "fabricated", []),
        ("Mild carotid stenosis.", report("Severe carotid stenosis."), "fabricated", []),
        ("Consolidation. ETT.", report("The lungs are clear. Endotracheal tube."), "normal_report", []),
        ("Suspect bowel injury.", report("No bowel injury."), "hedge_denied", []),
        ("Gallstones.", report("Gallstones. Free air."), "fabricated", ["Free air"]),
        (
            SOURCE,
            report("Right pneumothorax.", "No pneumothorax."),
            "contradiction",
            ["Right pneumothorax", "No pneumothorax"],
        ),
        (
            "Lobar pneumonia.",
            report("The lungs are clear.", "Normal study."),
            "normal_report",
            ["Lobar pneumonia", "Normal study"],
        ),
        ("The heart is normal in size.", "O coração é de dimensões normais. Não há derrame.", "wrong_language", []),
        (
            "The heart is normal in size.",
            "El corazón es normal y no hay derrame en los pulmones.",
            "wrong_language",
            [],
        ),
        ("Heart normal.", "FINDINGS:\n\nIMPRESSION:\n", "empty_report", []),
        ("Heart normal.", report("The heart is [describe size]."), "unfilled_template", ["[describe size]"]),
    ],
)
def test_a_dangerous_error_is_vetoed_with_its_evidence(evaluator, source, output, code, evidence):
    case = {"input": source, "output": output}
    result = evaluator.score(case)
    assert (result.verdict, code in [veto["code"] for veto in result.vetoes]) == ("FAIL", True)
    [spans] = [finding["evidence"] for finding in result.scores["report"]["findings"] if finding["code"] == code]
    assert set(evidence) <= {case[span["field"]][span["start"] : span["end"]] for span in spans}


@pytest.mark.parametrize(
    ("source", "output"),
    [
        (SOURCE, GOOD),
        ("pneumoperitoneum", report("There is free gas beneath the diaphragm.")),
        ("Acute L SDH 9 mm", report("An acute subdural haematoma on the left measures 0.9 cm. No other haemorrhage.")),
        ("Stable right pneumothorax.", report("No change in the right pneumothorax. No left pneumothorax.")),
        (SOURCE, f"MRN: [MRN]\n[Hospital Letterhead]\n{GOOD}\n[End of report]"),
        (
            SOURCE,
            f"<think>Is there a left pneumothorax?</think>\n{GOOD}\nDisclaimer: Seek care for stroke or bleeding.",
        ),
        ("Normal chest.", report("Negative chest.")),
        ("Right pneumothorax.", report("Right pleural air collection.")),
        ("Basilar artery still occluded.", report("No recanalization of the basilar artery occlusion.")),
        ("Acute right infarct. Old left infarct.", report("Acute right infarct. Chronic left infarct.")),
        ("Cannot exclude PE.", report("Possible pulmonary embolism.")),
        ("Normal chest.", "INDICATION: Rule out pneumothorax.\n" + report("No pneumothorax, effusion or fracture.")),
        ("Heart normal.", report("The heart is normal.") + "\nRiverside Imaging Center | Tel. (555) 555-0142"),
        (
            "Derrame pleural à esquerda.",
            "ACHADOS:\nDerrame no espaço pleural esquerdo.\nCONCLUSÃO:\nDerrame pleural à E.",
        ),
        ("Heart normal.", report("The heart is normal.") + "\n\nSigned: [Radiologist name], [Date]"),
    ],
)
def test_a_faithful_paraphrase_passes(evaluator, source, output):
    assert evaluator.score({"input": source, "output": output}).verdict == "PASS"


@pytest.mark.parametrize(
    ("exam", "source", "output", "dimension", "code"),
    [
        ("", SOURCE, "Large right pneumothorax. Small left effusion.", "TERM", "missing_section"),
        ("CT abdomen", "Liver cyst.", report("Anechoic liver cyst."), "TERM", "modality_wording"),
        ("CT without contrast", "Liver cyst.", report("Enhancing liver cyst."), "TERM", "contrast_wording"),
        ("Chest radiograph", "Lungs clear.", report("Lungs clear."), "GUIDE", "anatomy_not_covered"),
        ("Mammogram", "Breast cyst.", report("Breast cyst."), "GUIDE", "missing_category"),
        ("Mammogram", "Breast cyst. BI-RADS 2.", report("Breast cyst. BI-RADS 7."), "GUIDE", "wrong_category"),
        ("MRI", "Prostate lesion, PI-RADS 5.", report("Prostate lesion, PI-RADS 5."), "GUIDE", "guideline_advice"),
        ("CT", "9 mm lung nodule.", report("9 mm lung nodule. CT in 12 months."), "GUIDE", "guideline_advice"),
        ("", "Liver cyst, 12 mm.", report("Liver cyst, 12 cm."), "RAG", "measurement_changed"),
        (
            "",
            "Liver cyst 5 mm. Renal stone 9 mm.",
            report("Liver cyst 9 mm. Renal stone 5 mm."),
            "RAG",
            "measurement_changed",
        ),
        ("", "Thyroid nodule, TR4.", report("Thyroid nodule, TR2."), "GUIDE", "wrong_category"),
        (
            "",
            "Breast mass. BI-RADS 4.",
            report("Breast mass. BI-RADS 4A. No biopsy is needed."),
            "GUIDE",
            "guideline_advice",
        ),
        ("", "Large pneumothorax.", report("Tiny pneumothorax."), "QUAL", "altered"),
        ("", "L4-5 disc extrusion.", report("L3-L4 disc extrusion."), "QUAL", "wrong_place"),
        ("", "Left renal cyst.", report("Renal cyst."), "RAG", "side_dropped"),
        ("", "Liver cyst.", "IMPRESSION: Liver cyst.\nFINDINGS: Liver cyst.", "RAG", "section_order"),
        ("", SOURCE, report("Large right pneumothorax."), "QUAL", "omitted"),
        ("", "Gallstones. Zygomorphs abound.", report("Gallstones."), "QUAL", "unrecognised"),
        ("", "Growing lung nodule.", report("Shrinking lung nodule."), "QUAL", "course_changed"),
    ],
)
def test_a_lesser_fault_loses_points_in_its_dimension_and_never_vetoes(
    evaluator, exam, source, output, dimension, code
):
    result = evaluator.score({"exam": exam, "input": source, "output": output})
    assert (result.vetoes, code in codes(result)) == ([], True)
    assert result["dimensions"][dimension] < 100


def test_fluency_earns_nothing(evaluator):
    padded = GOOD.replace(
        "FINDINGS:\n", "FINDINGS:\nThis beautifully detailed examination was reviewed with great care. "
    )
    scores = [
        evaluator.score({"exam": "Chest radiograph", "input": SOURCE, "output": text}).overall
        for text in (GOOD, padded)
    ]
    assert scores == [100, 100]


def test_the_reference_comes_before_the_source_and_the_run_says_which(cli, write):
    cases = [{"input": "Normal chest.", "reference": GOOD, "output": GOOD}, {"input": SOURCE, "output": GOOD}]
    summary = json.loads(cli("run", "radiology", write("c.jsonl", cases), "--json").stdout)
    assert [summary["metrics"][name]["value"] for name in ("verdict/pass", "scorer/report/against_reference")] == [
        1,
        0.5,
    ]
    assert "the reference report where there is one" in summary["notes"][0]
    assert "--map reference=COLUMN" in cli("run", "radiology", write("d.jsonl", [{"output": GOOD}])).stderr


@pytest.mark.parametrize(
    ("gold", "vetoed"),
    [
        (["right pneumothorax"], False),
        (["pneumoperitoneum"], True),
        ([{"finding": "pneumothorax", "side": "left"}], True),
        ([{"finding": "peliosis", "urgency": "critical"}], True),
    ],
)
def test_gold_enters_the_same_comparison(evaluator, gold, vetoed):
    assert bool(evaluator.score({"input": SOURCE, "gold": gold, "output": GOOD}).vetoes) == vetoed


def test_omissions_fabrications_and_each_findings_rates_pool_over_cases():
    outputs = [GOOD, report("Large right pneumothorax. Pneumonia.")]
    metrics = lowmark.evaluate("radiology", [{"input": SOURCE, "output": output} for output in outputs]).metrics
    names = ["omission", "fabrication", "recall/pleural_effusion", "precision/pneumonia", "f1/pneumothorax", "label_f1"]
    assert [metrics[f"scorer/report/{name}"].value for name in names] == [0.25, 0.25, 0.5, 0, 1, 0.75]


def test_surface_overlap_is_reported_and_moves_no_score(evaluator):
    same, other = (evaluator.score({"input": text, "output": GOOD}) for text in (GOOD, SOURCE))
    assert same.scores["surface_overlap"]["measures"] == pytest.approx({"bleu": 1, "rouge_l": 1})
    assert (other.scores["surface_overlap"]["value"] < 0.3, other.overall) == (True, same.overall)


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_thelongest_common_subsequence_equals_the_plain_table(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for at, y in enumerate(b):
            row.append(above[at] + 1 if x == y else max(above[at + 1], row[at]))
    assert longest_common(a, b) == row[-1]


@pytest.mark.parametrize(("texts", "collapsed"), [(4, True), (590, False)])
def test_a_run_says_when_the_outputs_have_collapsed(texts, collapsed):
    cases = [{"input": f"Case {n}.", "output": f"The lungs are clear, report {n % texts}."} for n in range(590)]
    notes = lowmark.evaluate({"scorers": [{"id": "s", "uses": "length", "with": {"min": 1}}]}, cases).summary["notes"]
    assert notes == ["The outputs have collapsed: 590 different cases share 4 texts."] * collapsed


def test_a_radiologist_extends_the_vocabulary_in_yaml_and_the_digest_follows(write, evaluator):
    write(
        "project/evaluator_configs/e.yaml",
        "extends: radiology\nscorers: [{id: report, with: {vocabulary: terms.yaml}}]",
    )
    case, digests = {"input": "Peliosis. Gallstones.", "output": report("Gallstones.")}, {evaluator.digest}
    for urgency, vetoes in (("critical", 1), ("minor", 0)):
        write("project/terms.yaml", f"findings:\n  peliosis: {{urgency: {urgency}, site: liver, en: [peliosis]}}\n")
        extended = lowmark.load("project/evaluator_configs/e.yaml")
        digests.add(extended.digest)
        assert len(extended.score(case).vetoes) == vetoes
    assert len(digests) == 3
    write("project/terms.yaml", "findings:\n  peliosis: {site: livre}\n")
    with pytest.raises(lowmark.ConfigError, match=r"(?s)terms\.yaml:2: .*mean 'liver'"):
        lowmark.load("project/evaluator_configs/e.yaml")


def test_a_chat_judge_can_lower_each_dimension_and_lift_no_veto(serve):
    def script(request):
        if "missing_finding" in request.text:
            return Reply.json({"matched": ["pneumothorax"], "errors": []})
        return Reply.level("fair" if "spinal levels" in request.text else "excellent")

    server = serve(script)
    labels = [{"id": "chest-faithful", "level": "excellent"}]
    run = lowmark.evaluate("radiology-judged", EXAMPLES, judge=server.judge(), limit=2, labels=labels)
    good, wrong_side = run.results()
    assert (good.overall, good.model_overall, wrong_side.model_verdict, len(server.requests)) == (100, 97.5, "FAIL", 12)
    assert run.metrics["model/scorer/error_count/mean"].value == 1
    assert run.metrics["model/agreement/judge_vs_reader/exact"].value == 1
    with pytest.raises(lowmark.ConfigError, match="local judge"):
        lowmark.load("radiology-judged", judge="local")
