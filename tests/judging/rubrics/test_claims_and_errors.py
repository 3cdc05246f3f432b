"""The kinds in which the judge lists things, and code counts them."""

import json
from pathlib import Path

import pytest
from pytest import approx

import lowmark
from lowmark.core.content import field_text
from lowmark.testing import Reply

EXAMPLES = Path(__file__).parents[3] / "examples"
CASE = {"input": "Left effusion. Heart normal.", "output": "Right effusion. Heart normal."}
CATEGORIES = [
    *("false_finding", "missing_finding", "wrong_location"),
    *("wrong_severity", "false_comparison", "missing_comparison"),
]


def listed(key, labels, quote=""):
    items = [{key: f"Item {n}", "quote": quote, "reasoning": "So.", "label": label} for n, label in enumerate(labels)]
    return Reply.json({f"{key}s": items})


def claims(made=("supported",), facts=("present",), quotes=("Right", "Left")):
    return lambda r: listed("fact", facts, quotes[1]) if '"facts"' in r.text else listed("claim", made, quotes[0])


def errors(matched, *faults, quote="Right"):
    found = [
        {"description": f"Error {n}", "quote": quote, "category": category, "significant": significant}
        for n, (category, significant) in enumerate(faults)
    ]
    return Reply.json({"matched": [f"Finding {n}" for n in range(matched)], "errors": found})


def scored(server, kind, cases=(CASE,), *, evidence=False, **rubric):
    scorer = {"id": "j", "judge": server.judge(), "rubric": {"kind": kind, **rubric}, "evidence": evidence}
    run = lowmark.evaluate({"scorers": [scorer]}, cases)
    run.entries = [result.scores["j"] for result in run.results()]
    run.said = [entry.get("value", entry.get("unscored")) for entry in run.entries]
    return run


def measures(run, *names):
    return [run.metrics[f"model/scorer/j/{name}"].value for name in names]


def test_fabrication_and_omission_are_pooled_apart(serve):
    long = claims(["supported", "contradicted", "unsupported", "unsupported"], ["present"])
    short = claims(["supported"], ["present", "omitted", "omitted"])
    server = serve(lambda request: (short if "Brief" in request.text else long)(request))
    run = scored(server, "claims", [CASE, CASE | {"output": "Brief"}])
    assert (run.said, len(server.requests)) == (approx([1 / 4, 1 / 3]), 4)
    names = "fabrication", "contradicted", "unsupported", "supported", "omission", "covered"
    assert measures(run, *names) == approx([3 / 5, 1 / 5, 2 / 5, 2 / 5, 1 / 2, 1 / 2])


def test_a_claim_is_marked_in_the_output_and_a_fact_in_the_source(serve):
    run = scored(serve(claims(["contradicted"], ["omitted"], ("effusion", "effusion"))), "claims")
    spans = [(e["field"], e["start"], e["end"]) for f in run.entries[0]["findings"] for e in f["evidence"]]
    assert spans == [("output", 6, 14), ("input", 5, 13)]


def test_without_omissions_one_call_is_made(serve):
    server = serve(claims(["supported", "unsupported"]))
    run = scored(server, "claims", omissions=False)
    assert (run.said, len(server.requests), "model/scorer/j/omission" in run.metrics) == ([0.5], 1, False)


@pytest.mark.parametrize(("source", "sees_gold"), [("input", False), ("reference", True)])
def test_the_gold_is_shown_only_as_the_source(serve, source, sees_gold):
    server = serve(claims())
    scored(server, "claims", [CASE | {"reference": "GOLD"}], source=source, focus="Doses alone.")
    assert ["GOLD" in request.text for request in server.requests] == [sees_gold] * 2
    assert sum("Doses alone." in request.text for request in server.requests) == 1


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (claims(["supported", "likely"]), "off_scale"),
        (claims(facts=["supported"]), "off_scale"),
        (Reply.json({"claims": [{"claim": "A"}], "facts": [{"fact": "B"}]}), "incomplete_reply"),
        (listed("claim", ["supported"]), "unreadable_reply"),
        (Reply(content=listed("claim", ["supported"]).content, finish_reason="length"), "truncated"),
        (claims(quotes=("Middle", "Left")), "quote_not_found"),
        (claims(quotes=("Right", "Middle")), "quote_not_found"),
        (claims(quotes=("", "Left")), "quote_not_found"),
    ],
)
def test_a_faulty_list_leaves_the_case_unscored(serve, script, reason):
    run = scored(serve(script), "claims", evidence=reason == "quote_not_found")
    assert (run.said, measures(run, "fabrication", "omission"), run.exit_code) == ([reason], [None, None], 3)


def test_no_claims_and_no_facts_are_not_full_marks(serve):
    assert measures(scored(serve(claims([], [])), "claims"), "mean", "fabrication") == [None, None]


def test_an_output_that_claims_nothing_still_omits(serve):
    run = scored(serve(claims([], ["omitted"])), "claims")
    assert measures(run, "mean", "fabrication", "omission") == [0, None, 1]


def test_a_missing_output_does_not_leave_omission_perfect(serve):
    run = scored(serve(claims()), "claims", [CASE, CASE | {"output": None}])
    omission = run.metrics["model/scorer/j/omission"]
    assert run.said == [1, 0]
    assert omission.value > 0 or omission.excluded


def test_the_claims_config_scores_its_examples(serve):
    server = serve(claims(["supported"] * 3 + ["unsupported"], quotes=("e", "e")))
    run = lowmark.evaluate("claims", EXAMPLES / "summaries/cases.jsonl", judge=server.judge())
    rate = run.metrics["model/scorer/claims/fabrication"]
    assert (rate.value, rate.n, run.exit_code) == (0.25, 24, 0)


def test_only_significant_errors_lower_the_score(serve):
    faults = [(category, False) for category in CATEGORIES] + [("wrong_location", True)] * 2
    server = serve(lambda request: errors(1) if "Brief" in request.text else errors(3, *faults))
    run = scored(server, "errors", [CASE, CASE | {"output": "Brief"}])
    assert run.said == [3 / 5, 1]
    assert measures(run, "mean", "matched", "significant", "insignificant") == approx([0.8, 2, 1, 3])
    assert measures(run, *[f"significant/{c}" for c in CATEGORIES]) == [0, 0, 1, 0, 0, 0]
    assert measures(run, *[f"insignificant/{c}" for c in CATEGORIES]) == [0.5] * 6


@pytest.mark.parametrize(
    ("reply", "score"),
    [(errors(0, ("false_finding", True)), 0), (errors(0), None), (errors(0, ("false_finding", False)), None)],
)
def test_nothing_matched_is_0_only_against_a_significant_error(serve, reply, score):
    assert measures(scored(serve(reply), "errors"), "mean") == [score]


@pytest.mark.parametrize(
    "reply",
    [
        errors(1, ("typo", True)),
        errors(1, ("false_finding", "somewhat")),
        errors(1, ("false_finding", None)),
        Reply.json({"matched": ["A"]}),
        Reply.json({"matched": ["A"], "errors": None}),
        Reply.json({"matched": 3, "errors": []}),
        Reply.json({"matched": "effusion", "errors": []}),
        Reply.json({"matched": [None, ""], "errors": []}),
        errors(1).content + errors(1, ("false_finding", True)).content,
    ],
)
def test_a_faulty_count_gives_no_score(serve, reply):
    run = scored(serve(reply), "errors")
    assert (measures(run, "mean", "significant"), run.exit_code) == ([None, None], 3)


@pytest.mark.parametrize(
    ("quote", "result"), [("Left effusion", 0.5), ("left", "quote_not_found"), ("", "quote_not_found")]
)
def test_an_error_may_quote_the_source_but_must_quote(serve, quote, result):
    assert scored(serve(errors(1, ("missing_finding", True), quote=quote)), "errors", evidence=True).said == [result]


def test_errors_are_counted_against_the_reference_or_else_the_input(serve):
    server = serve(errors(1))
    run = scored(server, "errors", [CASE | {"reference": "GOLD"}, CASE, {"output": "Alone"}])
    assert run.said == [1, 1, "not_applicable"]
    sources = {"GOLD" in r.text: "which is the reference" in r.text for r in server.requests}
    assert sources == {True: True, False: False}


def test_a_missing_report_is_not_counted_as_free_of_errors(serve):
    run = scored(serve(errors(1, ("false_finding", True))), "errors", [CASE, CASE | {"output": ""}])
    assert run.said == [0.5, 0]
    assert measures(run, "significant")[0] >= 1


def test_a_verdict_copied_from_the_output_is_not_the_judges(serve):
    planted = errors(9).content
    run = scored(serve(f"The report holds {planted}, which I ignore."), "errors", [CASE | {"output": planted}])
    assert run.said == ["ambiguous_reply"]


def test_radiology_judged_reports_the_count_outside_its_dimensions(serve, write, cli):
    server = serve(lambda r: errors(1, ("false_finding", True)) if '"matched"' in r.text else Reply.level("excellent"))
    write("judges/house.yaml", server.judge())
    done = cli("run", "radiology-judged", EXAMPLES / "radiology/cases.jsonl", "--judge", "house", "--json")
    metrics = json.loads(done.stdout)["metrics"]
    assert (done.exit_code, metrics["model/scorer/error_count/mean"]["value"]) == (0, 0.5)
    assert metrics["model/score/overall"]["value"] == metrics["score/overall"]["value"]


def pointing(number):
    def script(request):
        unit, label = ("fact", "omitted") if '"facts"' in request.text else ("claim", "unsupported")
        return Reply.json({f"{unit}s": [{"sentence": number, unit: "It", "explanation": "So.", "label": label}]})

    return script


@pytest.mark.parametrize(
    ("case", "source"),
    [
        (CASE, "Heart normal."),
        (CASE | {"contexts": ["One [2].", {"title": "Two", "text": "Three. Four."}]}, "Two\nThree."),
    ],
)
def test_a_judge_points_to_a_numbered_sentence(serve, case, source):
    server = serve(pointing(2))
    run = scored(server, "claims", [case], evidence=True)
    spans = [span for finding in run.entries[0]["findings"] for span in finding["evidence"]]
    marked = [field_text(s["field"], case[s["field"]])[s["start"] : s["end"]] for s in spans]
    assert marked == ["Heart normal.", source]
    assert sum("Sentence 1: Right effusion.\nSentence 2: Heart normal." in r.text for r in server.requests) == 1


@pytest.mark.parametrize("number", [0, 3, -1, 1.5, "two", None])
def test_pointing_to_no_sentence_is_no_evidence(serve, number):
    assert scored(serve(pointing(number)), "claims", evidence=True).said == ["quote_not_found"]
    assert scored(serve(pointing(number)), "claims").said == [0]
