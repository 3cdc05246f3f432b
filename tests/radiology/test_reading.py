import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowmark import radiology


def statuses(text):
    return {f.concept: f.status for f in radiology.read(text) if f.concept not in ("normal", "unrecognised")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No sign of consolidation, edema or sizeable effusion.", "consolidation:absent edema:absent effusion:absent"),
        ("The scan is negative for embolism.", "thrombosis:absent"),
        ("Cardiomegaly with no effusion or edema.", "cardiomegaly:present effusion:absent edema:absent"),
        ("no ptx, small left pleural effusion", "pneumothorax:absent pleural_effusion:present"),
        ("no ptx large left hemothorax", "pneumothorax:absent hemothorax:present"),
        ("No fracture, but there is a pneumothorax.", "fracture:absent pneumothorax:present"),
        ("Hemorrhage, mass and hydrocephalus are not seen.", "hemorrhage:absent mass:absent hydrocephalus:absent"),
        ("Pneumothorax: none.", "pneumothorax:absent"),
        ("No change in the pneumothorax.", "pneumothorax:present"),
        ("The pneumothorax has not resolved.", "pneumothorax:present"),
        ("Cannot exclude appendicitis.", "appendicitis:uncertain"),
        ("Appendicitis is not excluded.", "appendicitis:uncertain"),
        ("No opacity is seen to suggest pneumonia.", "opacity:absent pneumonia:absent"),
        ("The prior pneumothorax is no longer seen.", "pneumothorax:resolved"),
        ("History of appendicitis. Old rib fracture.", "appendicitis:historical fracture:historical"),
        ("Recommend CT to exclude pneumothorax.", "pneumothorax:hypothetical"),
        (
            "INDICATION: Pneumothorax.\nCOMPARISON: CT showing pneumonia.",
            "pneumothorax:hypothetical pneumonia:historical",
        ),
        ("There is air in the pleural space.", "pneumothorax:present"),
        ("No flow in the left testis.", "testicular_torsion:present"),
        ("Subdural haematoma. Pulmonary oedema.", "subdural_hematoma:present pulmonary_edema:present"),
        ("There is no definite\nhemothorax.", "hemothorax:absent"),
        ("THERE IS NO DEFINITE SIGN OF A LARGE\nHEMOTHORAX.", "hemothorax:absent"),
        ("no ptx\nhemothorax", "pneumothorax:absent hemothorax:present"),
        ("There is no evidence of:\n- hemothorax\n- free air", "hemothorax:absent pneumoperitoneum:absent"),
        ("Pneumothorax not seen on the prior study is now present.", "pneumothorax:present"),
        ("Recommend drainage for the large pneumothorax.", "pneumothorax:present"),
        (
            "| Indication | Pneumothorax |\n| Findings | Cardiomegaly |",
            "pneumothorax:hypothetical cardiomegaly:present",
        ),
        ("ileocolic intuss", "intussusception:present"),
        ("Mild cardiomegally.", "cardiomegaly:present"),
        ("Não há pneumotórax. Derrame no seio costofrênico.", "pneumothorax:absent pleural_effusion:present"),
        ("Não se pode excluir apendicite.", "appendicitis:uncertain"),
    ],
)
def test_a_cue_reaches_as_far_as_a_reader_would_take_it(text, expected):
    assert statuses(text) == dict(pair.split(":") for pair in expected.split())


@pytest.mark.parametrize(
    "layout",
    [
        "FINDINGS:\nLeft kidney: {}\n\nIMPRESSION: Normal liver.",
        "## Findings\n**Left kidney**\n- {}\n## Impression\n1. Normal liver.",
        "<h2>Findings</h2><p><b>Left kidney:</b>&nbsp;{}</p><h2>Impression</h2><p>Normal liver.</p>",
        "Findings: Left kidney: {} Impression: Normal liver.",
    ],
)
def test_a_finding_takes_its_site_and_side_from_its_heading_in_any_layout(layout):
    text = layout.format("Enlarging 2.5 x 3 cm abscess.")
    abscess, liver = radiology.read(text)
    found = (
        abscess.concept,
        abscess.anatomy,
        abscess.side,
        abscess.size_mm,
        abscess.change,
        abscess.section,
        abscess.urgency,
    )
    assert found == ("abscess", "kidney", "left", 30, "increased", "findings", "critical")
    assert text[abscess.start : abscess.end].endswith("Enlarging 2.5 x 3 cm abscess")
    assert (liver.concept, liver.anatomy, liver.section) == ("normal", "liver", "impression")


def test_each_finding_keeps_its_own_side():
    found = radiology.read("Left rib fracture and right pneumothorax with shift of the trachea to the left.")
    assert [(f.concept, f.side) for f in found] == [
        ("fracture", "left"),
        ("pneumothorax", "right"),
        ("mediastinal_shift", None),
    ]


@pytest.mark.parametrize(
    ("sentence", "phrase", "status"),
    [
        ("She denies fever, chills or night sweats.", "Night  sweats", "absent"),
        ("She denies fever but reports chills.", "chills", "present"),
        ("The rash has resolved.", "rash", "resolved"),
        ("Return if wheezing develops.", "wheezing", "hypothetical"),
        ("Possible gout.", "gout", "uncertain"),
        ("History of gout.", "gout", "historical"),
        ("No fever.", "gout", "unmentioned"),
    ],
)
def test_assertion_gives_any_phrases_status(sentence, phrase, status):
    assert radiology.assertion(sentence, phrase) == status


def test_observations_are_chexperts_fourteen():
    found = radiology.observations("The heart is enlarged. Small left effusion. Possible pneumonia. No pneumothorax.")
    assert len(found) == 14
    assert {name: status for name, status in found.items() if status != "absent"} == {
        "Cardiomegaly": "present",
        "Pleural Effusion": "present",
        "Pneumonia": "uncertain",
    }
    assert radiology.observations("The lungs are clear.")["No Finding"] == "present"


PIECES = """no not or and with , . ; : ? / left right pneumothorax abscess flow liver lung normal resolved prior is
cannot exclude 3 cm 80% sem não FINDINGS: IMPRESSION: <p> </p> ** &amp; # [x] é BI-RADS 4 L4-5 tube other \ud800 İ"""
texts = st.lists(st.sampled_from([*PIECES.split(), "\n", "\r\n"]), max_size=40).map(" ".join)


@settings(max_examples=400)
@given(text=texts, other=texts)
def test_any_text_is_read_and_a_report_is_never_vetoed_against_itself(evaluator, text, other):
    assert all(text[f.start : f.end].strip() for f in radiology.read(text))
    if text.strip() and other.strip():
        entry = evaluator.score({"input": other, "output": text}).scores["report"]
        assert entry.get("unscored") in (None, "unread_source", "unknown_language")
        assert evaluator.score({"reference": text, "output": text}).vetoes == []
