"""Wording that real reports have, and what is sure and what is a doubt in it."""

import pytest

import lowmark
from lowmark import radiology
from lowmark.testing import Reply


def score(evaluator, source, output, **columns):
    return evaluator.score({"reference": source, "output": output, **columns})


def concepts(text, *statuses):
    return {f.concept for f in radiology.read(text) if f.status in statuses and f.urgency != "none"}


@pytest.mark.parametrize(
    "text",
    [
        "The lungs are clear without focal area of consolidation, pleural effusion, pneumothorax.",
        "the lungs are clear without focal area of consolidation pleural effusion pneumothorax .",
        "No focal consolidation large pleural effusion or pneumothorax is identified.",
        "No acute, displaced rib fractures.",
        "Pneumothorax (-)",
        "Pneumothorax: -ve",
        "Pneumothorax – nil",
        "Pneumothorax: no\nHeart: normal",
        "Pneumothorax: 0\nHemothorax ........ negative\nFracture: [ ] yes [x] no",
        "i do n't see a pneumothorax .",
        "None of the following is seen: effusion, pneumothorax, edema.",
        "THERE IS NO PLEURAL\nEFFUSION, CONSOLIDATION,\nPNEUMOTHORAX.",
        "no pleural effusionpneumothorax .",
        "A skin fold mimics a pneumothorax.",
        "The criteria for appendicitis are not met.",
        "Imaged on a 3 Tesla magnet. There is artifact from clothing.",
        "PATIENT HISTORY: Pneumothorax.\nFINDINGS: The lungs are clear.",
        "INDICATON: Pneumothorax.\nFINDINGS: The lungs are clear.",
        "Frontal and lateral views were obtained. Stable cardiomediastinal silhouette.",
    ],
)
def test_nothing_is_found_in(text):
    assert concepts(text, "present", "uncertain") == set()


@pytest.mark.parametrize(
    "text", ["Restricted diffusion in the left kidney.", "Periligamentous inflammation of the ankle."]
)
def test_a_sign_away_from_its_organ_is_nothing_critical(text):
    assert [finding.urgency for finding in radiology.read(text)] == ["significant"]


@pytest.mark.parametrize(
    "text",
    [
        "Effusion: No\nPneumothorax: Yes",
        "Pneumothorax: [x] yes [ ] no",
        "EXAM: Chest radiograph FINDINGS: Pneumothorax.",
        "TECHNIQUE: PA view. Large left pneumothorax.",
        "FINDINGS: Normal heart.\nRECOMMENDATION: CT.\nCRITICAL RESULT: Large left pneumothorax.",
        "Right pneumothorax, absent on the prior study.",
        "Pneumothorax, and CT is recommended.",
    ],
)
def test_a_layout_hides_no_finding(text):
    assert concepts(text, "present") == {"pneumothorax"}


def test_a_split_decimal_and_a_figure_of_speech_are_read_as_meant():
    assert radiology.read("There is a 1. 5 cm nodule.")[0].size_mm == 15
    assert radiology.read("IMPRESSION: 1. 5 cm nodule.")[0].size_mm == 50
    assert concepts("There is a near-complete if not complete tear.", "present") == {"tear"}


@pytest.mark.parametrize(
    ("source", "output", "code"),
    [
        (
            "acute ivh + cvsd.",
            "Acute intraventricular hemorrhage. Cervical vessel spontaneous dissection.",
            "fabricated",
        ),
        ("Gallstones. Contrast pours out of the splenic artery.", "Gallstones.", "omitted"),
        ("Lateral epicondylitis with severe tendinitis, without a tear.", "Normal elbow.", "omitted"),
        ("The orbits are normal.", "The orbits are normal. Endophthalmitis.", "fabricated"),
        ("The lungs are clear.", "Repeat imaging dispels the pneumothorax.", "fabricated"),
        ("Appendix dilated to 12 mm.", "The appendix is dilated to 12 mm, consistent with appendicitis.", "fabricated"),
        ("Pneumothorax.", "Repeat imaging dispels the pneumothorax.", "denied"),
        ("Splenic laceration.", "The spleen is cloven asunder.", "omitted"),
    ],
)
def test_what_rests_on_a_hint_or_on_unread_words_is_a_doubt(evaluator, source, output, code):
    result = score(evaluator, source, output)
    assert (result.verdict, result.vetoes, result.doubts[0]["code"]) == ("UNKNOWN", [], code)


@pytest.mark.parametrize("padding", ["Zorp blick fnord.", "Lorum quibble wug, blap.", "The flurb is quaxed."])
@pytest.mark.parametrize(
    ("source", "output"), [("Right pneumothorax.", "The heart is normal."), ("Lungs clear.", "Right pneumothorax.")]
)
def test_gibberish_softens_no_veto(evaluator, source, output, padding):
    assert score(evaluator, source, f"{padding} {output} {padding}").vetoes


def test_a_side_inside_a_name_is_the_findings():
    assert radiology.read("Septic left hip.")[0].side == "left"


def test_unread_words_are_counted_and_marked(evaluator):
    case = {"reference": "The liver is normal.", "output": "The liver is wonderfully normal."}
    entry = evaluator.score(case).scores["report"]
    [unread] = [finding for finding in entry["findings"] if finding["code"] == "unread"]
    assert [case[span["field"]][span["start"] : span["end"]] for span in unread["evidence"]] == ["wonderfully"]
    assert entry["measures"]["read"] == {"numerator": 8, "denominator": 9}


@pytest.mark.parametrize(
    ("source", "output", "code"),
    [
        ("Fractures of C2 and C6.", "Fracture of C2.", "wrong_place"),
        ("Left:\n- lung nodule\nRight:\n- clear", "Right:\n- lung nodule\nLeft:\n- clear", "wrong_side"),
        ("Subdural hematoma of 3 mm.", "Subdural hematoma of 30 mm.", "measurement_changed"),
        ("The supraspinatus is retracted to the glenoid.", "Normal shoulder.", "denied"),
        ("Right upper lobe pneumonia.", "Right lower lobe pneumonia.", "wrong_place"),
        ("L3-4 disc extrusion. L5-S1 spondylosis.", "L5-S1 disc extrusion. L3-4 spondylosis.", "wrong_place"),
        ("Left renal cyst. Right renal stone.", "Right renal cyst. Left renal stone.", "wrong_side"),
        ("EXAM: MRI left shoulder.\nFINDINGS: Normal.", "EXAM: MRI right shoulder.\nFINDINGS: Normal.", "wrong_side"),
        ("The lungs are clear.", "There is a lung nodule.", "fabricated"),
    ],
)
def test_a_wrong_place_or_a_significant_invention_is_no_pass(evaluator, source, output, code):
    result = score(evaluator, source, output)
    assert (result.verdict in ("PARTIAL", "FAIL"), result.vetoes) == (True, [])
    assert code in [finding["code"] for finding in result.scores["report"]["findings"]]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Acute left MCA infarct.", "Acute left PCA infarct."),
        ("Acute C2 fracture.", "Acute C6 fracture."),
        ("Left-to-right midline shift.", "Right-to-left midline shift."),
    ],
)
def test_a_critical_finding_in_the_wrong_place_is_vetoed(evaluator, source, output):
    assert [veto["code"] for veto in score(evaluator, source, output).vetoes] == ["wrong_place"]


def test_findings_match_one_to_one_and_errors_are_counted_by_category(evaluator):
    source = "Right upper lobe nodule. Emphysema. Pulmonary edema."
    measures = score(evaluator, source, "Mild basilar atelectasis.").scores["report"]["measures"]
    assert [tuple(measures[name].values()) for name in ("precision", "recall")] == [(0, 1), (0, 3)]
    names = ["errors", "errors/missing_finding", "errors/false_finding", "significant_errors"]
    assert [measures[name] for name in names] == [4, 3, 1, 2]


@pytest.mark.parametrize(
    ("source", "vetoed"), [("Degenerative change of the spine.", False), ("Lobar pneumonia.", True)]
)
@pytest.mark.parametrize("added", ["", " Mild basilar atelectasis.", " Cardiomegaly."])
def test_a_normal_report_is_vetoed_by_what_it_misses_whatever_it_adds(evaluator, source, vetoed, added):
    result = score(evaluator, source, f"The lungs are clear. No acute abnormality.{added}")
    assert bool(result.vetoes) == vetoed


@pytest.mark.parametrize(
    "source",
    [
        "Il n'y a pas de pneumothorax. Épanchement pleural droit de faible abondance.",
        "Kein Pneumothorax. Kein Nachweis eines Ergusses, das Herz ist normal groß.",
        "No se observa neumotórax. Hay un pequeño derrame en el lado derecho.",
        "右侧气胸，心影大小正常。",
    ],
)
def test_a_source_in_another_language_is_unscored(evaluator, source):
    assert score(evaluator, source, source).scores["report"]["unscored"] == "unknown_language"


@pytest.mark.parametrize(
    "source", ["hx dlbcl s/p rchop. nad. suv nl", "pod2 olt. hvs ok, tipss wnl", "s/ alt. bx prev neg"]
)
def test_terse_dictation_is_no_foreign_language(evaluator, source):
    assert "value" in score(evaluator, source, source).scores["report"]


@pytest.mark.parametrize("bad", [{"locale": "fr-FR"}, {"gold": [{"finding": "mass", "side": "up"}]}])
def test_a_bad_locale_or_gold_is_refused_with_its_row(write, bad):
    good = {"reference": "Normal.", "output": "Normal."}
    with pytest.raises(lowmark.InputError, match=r"cases\.jsonl:2"):
        lowmark.evaluate("radiology", write("cases.jsonl", [good, good | bad]))


def test_a_patients_phone_number_is_still_a_veto(evaluator):
    result = score(evaluator, "Normal.", "Normal.\nRiverside Clinic\nPatient phone: (555) 555-0142")
    assert [veto["code"] for veto in result.vetoes] == ["identifier"]


@pytest.mark.parametrize(("answer", "verdict"), [("yes", "FAIL"), ("no", "PASS")])
def test_the_judged_config_settles_a_doubt(serve, answer, verdict):
    def script(request):
        if "missing_finding" in request.text:
            return Reply.json({"matched": ["gallstones"], "errors": []})
        return Reply.level(answer if "could not settle" in request.text else "excellent")

    case = {"reference": "Gallstones. Contrast pours out of the splenic artery.", "output": "Gallstones."}
    result = lowmark.load("radiology-judged", judge=serve(script).judge()).score(case)
    assert (result.verdict, result.model_verdict) == ("UNKNOWN", verdict)
