import pytest

import lowmark
from lowmark.testing import Reply


@lowmark.check(output=lowmark.Bounded(0, 1))
def suspicious(case):
    doubts = [
        lowmark.Doubt("dose", "May be too much.", f"Is {word} an overdose?", [lowmark.Evidence("output", 0, 4)])
        for word in case.output.split()
        if word.endswith("g")
    ]
    findings = [lowmark.Finding("poison", "critical", "Names a poison.")] * ("poison" in case.output)
    return lowmark.Scored(0.1 if "poor" in case.output else 1, findings=findings, doubts=doubts)


CASES = [{"output": text} for text in ("Rest.", "Take 1g or 9g", "Take 1g", "Take 1g of poison", "A poor 1g")]


def config(*scorers, **more):
    combine = {"dimensions": [{"name": "safety", "deterministic": "safe"}]}
    return {"scorers": [{"id": "safe", "uses": suspicious}, *scorers], "combine": combine, **more}


def test_a_doubt_is_no_pass_no_veto_and_no_failure_of_the_run():
    run = lowmark.evaluate(config(), CASES)
    results = list(run.results())
    assert [result.verdict for result in results] == ["PASS", "UNKNOWN", "UNKNOWN", "FAIL", "FAIL"]
    assert (results[1].overall, results[1]["reasons"]["overall"]) == (100, "needs_review")
    assert [doubt["question"] for doubt in results[1].doubts] == ["Is 1g an overdose?", "Is 9g an overdose?"]
    assert [run.metrics[f"verdict/{name}"].value for name in ("veto", "review")] == [0.2, 0.6]
    assert run.exit_code == 0
    with pytest.raises(AssertionError, match="needs review"):
        lowmark.evaluate(config(), CASES[:2]).assert_passed()


@pytest.mark.parametrize(("most", "exit_code"), [(0.5, 1), (0.8, 0)])
def test_a_ceiling_on_vetoes_counts_open_doubts(most, exit_code):
    assert lowmark.evaluate(config(gates=[{"metric": "verdict/veto", "max": most}]), CASES).exit_code == exit_code


def test_a_judge_confirms_or_dismisses_each_doubt_under_the_model_names_alone(serve):
    server = serve(lambda request: Reply.level("yes" if "Is 9g" in request.text else "no"))
    run = lowmark.evaluate(config({"id": "settle", "rubric": "doubts", "judge": server.judge()}), CASES[:3])
    results = list(run.results())
    assert [result.model_verdict for result in results] == ["PASS", "FAIL", "PASS"]
    assert [result.verdict for result in results] == ["PASS", "UNKNOWN", "UNKNOWN"]
    assert [veto["code"] for veto in results[1].model_vetoes] == ["dose"]
    assert (run.metrics["model/verdict/review"].value, len(server.requests)) == (0, 3)


def test_a_judge_that_fails_leaves_the_doubt_open(serve):
    settle = {"id": "settle", "rubric": "doubts", "judge": serve("Hmm.").judge()}
    result = lowmark.load(config(settle)).score(CASES[2])
    assert (result.model_verdict, len(result.model_doubts)) == ("UNKNOWN", 1)


def test_a_comparison_counts_a_doubt_as_no_pass():
    source = "Gallstones. Contrast pours out of the splenic artery."
    whole, cut = (
        [{"id": n, "reference": source, "output": text} for n in range(4)] for text in (source, "Gallstones.")
    )
    comparison = lowmark.compare(lowmark.evaluate("radiology", whole), lowmark.evaluate("radiology", cut))
    assert comparison.differences["verdict/pass"].value == -1
