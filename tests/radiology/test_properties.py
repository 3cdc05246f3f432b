import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowmark import Case
from lowmark.radiology.scorer import radiology
from lowmark.radiology.vocabulary import load_vocabulary

PAIRS = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "benchmarks/data/radiology_pairs.jsonl").read_text("utf-8").splitlines()
]
FINDINGS = [
    "Large right pneumothorax.",
    "Small left pleural effusion.",
    "Mild basilar atelectasis.",
    "A 7 mm nodule is in the left upper lobe.",
    "Moderate cardiomegaly.",
    "Degenerative change of the spine.",
    "Acute fracture of the right sixth rib.",
    "Emphysema.",
    "Gallstones.",
    "Acute C2 fracture.",
    "Acute C6 fracture.",
    "Small left pneumothorax.",
    "Acute left subdural hematoma, 9 mm.",
    "Right lower lobe pneumonia.",
]
NORMAL = ["The lungs are clear.", "The heart is normal.", "No pneumothorax or effusion.", "No acute abnormality."]
subsets = st.lists(st.sampled_from(FINDINGS), unique=True, max_size=5)


def standing(evaluator, source, output):
    case = {"reference": " ".join(source) or "Normal.", "output": " ".join([*output, "The trachea is normal."])}
    result = evaluator.score(case | {"exam": "Chest radiograph"})
    return result.overall, bool(result.vetoes)


@settings(max_examples=300)
@given(source=subsets, output=subsets, normal=st.lists(st.sampled_from(NORMAL), unique=True), data=st.data())
def test_an_invention_never_raises_a_score_or_lifts_a_veto(evaluator, source, output, normal, data):
    invented = data.draw(st.sampled_from([each for each in FINDINGS if each not in source]))
    before, after = (standing(evaluator, source, [*normal, *output, *more]) for more in ([], [invented]))
    assert (after[0] <= before[0], after[1] >= before[1]) == (True, True)


@settings(max_examples=300)
@given(source=subsets.filter(bool), output=subsets, data=st.data())
def test_dropping_a_true_finding_never_raises_a_score_or_lifts_a_veto(evaluator, source, output, data):
    true = data.draw(st.sampled_from(source))
    others = [each for each in output if each != true]
    before, after = (standing(evaluator, source, [*others, *more]) for more in ([true], []))
    assert (after[0] <= before[0], after[1] >= before[1]) == (True, True)


def outcome(pair, output, change=str):
    columns = {"exam": pair["exam"], "locale": pair["locale"]}
    scored = radiology(Case("1", change(pair["input"]), change(pair[output]), metadata=columns))
    return "veto" if any(each.severity == "critical" for each in scored.findings) else "doubt" if scored.doubts else ""


def test_a_report_equal_to_its_reference_scores_100(evaluator):
    for pair in PAIRS[::4]:
        for text in (pair["input"], pair["bad"]):
            result = evaluator.score({"reference": text, "output": text, "exam": pair["exam"]})
            assert (pair["id"], result.overall, result.verdict) == (pair["id"], 100, "PASS")


def test_our_own_pairs_are_told_apart():
    faithful, bad = ([outcome(pair, output) for pair in PAIRS] for output in ("faithful", "bad"))
    assert bad.count("") <= 0.015 * len(PAIRS)
    assert faithful.count("veto") <= 0.02 * len(PAIRS)
    assert [*faithful, *bad].count("doubt") <= 0.15 * 2 * len(PAIRS)


@pytest.mark.parametrize("change", [str.lower, str.upper])
def test_letter_case_changes_no_veto(change):
    assert changed_by(change) == []


def test_commas_seldom_change_a_veto():
    """Some do carry the meaning, as in "no pneumothorax, effusion small"."""
    assert len(changed_by(lambda text: text.replace(", ", " "))) <= 0.015 * 2 * len(PAIRS)


def changed_by(change):
    reports = [(pair, output) for pair in PAIRS for output in ("faithful", "bad")]
    return [(p["id"], key) for p, key in reports if (outcome(p, key) == "veto") != (outcome(p, key, change) == "veto")]


def wordings():
    vocabulary = load_vocabulary()
    for name, entry in vocabulary.terms.findings.items():
        plain = [each for each in entry.en if not set(each) & set("*_")]
        if vocabulary.is_critical(name):
            yield pytest.param(name, (plain or [name.replace("_", " ")])[0], id=name)


@pytest.mark.parametrize(("name", "words"), list(wordings()))
def test_each_critical_concept_is_read_and_vetoed_when_lost_or_invented(evaluator, name, words):
    kept = evaluator.score({"reference": f"There is {words}.", "output": f"There is {words}."})
    assert f"f1/{name}" in kept.scores["report"]["measures"]
    for source, output in ((f"There is {words}.", "Normal study."), ("Normal study.", f"There is {words}.")):
        assert evaluator.score({"reference": source, "output": output}).vetoes
