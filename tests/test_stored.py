"""What a release stored opens in this one. The judge was scripted, and the labels were made by a rule."""

import json
import re
import shutil
from pathlib import Path

import pytest

import lowmark

POLITE = "model/scorer/polite/share/polite"
EXACT = "model/agreement/judge_vs_labels/exact"


def each(pattern):
    folders = sorted(Path(__file__).with_name("stored").glob(pattern))
    assert folders
    return pytest.mark.parametrize("_stored", folders, indirect=True, ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def _stored(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


@each("*[0-9]")
def test_a_run_opens_whole():
    run = lowmark.open_run("run")
    assert (len(list(run.rows())), run.exit_code) == (36, 0)
    assert run.metrics[EXACT].value == pytest.approx(35 / 36)


@each("*[0-9]")
def test_its_labels_give_the_study_that_was_stored():
    stored = json.loads(Path("run/studies/agreement.json").read_text())["metrics"]
    again = lowmark.agree("run").metrics
    assert set(stored) <= set(again)
    # The first format took the lower of two raters for what both said, and so for the median's pass too.
    stored = {name: metric for name, metric in stored.items() if not re.search("/ceiling/|/rater/|/pass_rate$", name)}
    assert {name: again[name].value for name in stored} == pytest.approx({n: m["value"] for n, m in stored.items()})


@each("*[0-9]")
def test_the_project_runs_from_its_cache_alone_and_keeps_its_validation():
    run = lowmark.evaluate("stored", "cases.jsonl", labels="labels.csv", cache="cache")
    assert run.metrics[EXACT].value == pytest.approx(35 / 36)
    assert run.metrics["model/validation/polite/stands_in"].value == 1
    assert "cannot vouch for the judge's address" in run.summary["model/validation"]["polite"]["text"]
    assert lowmark.compare("run", run, metrics=POLITE).differences[POLITE].value == 0


@each("*")
def test_a_run_verifies():
    assert lowmark.verify("run").differences == []


@each("*-kinds")
def test_a_signature_holds(monkeypatch):
    monkeypatch.setenv("KEY", "a-key-that-guards-nothing-but-this-test")
    assert lowmark.verify("run", key_env="KEY").differences == []


@each("*-kinds")
def test_every_rubric_kind_but_claims_is_answered_from_the_cache_as_it_was():
    """The prompt for claims has changed."""
    config = Path("evaluator_configs/stored.yaml")
    config.write_text(re.sub(r".*id: claims.*\n", "", config.read_text()))
    again = lowmark.evaluate("stored", "cases.jsonl", function="writer.py:write", runs=2, cache="cache", offline=True)
    stored = {
        name: m.value for name, m in lowmark.open_run("run").metrics.items() if not re.search("^system/|/claims/", name)
    }
    assert stored["model/scorer/errors/mean"] == 0.5
    assert {name: again.metrics[name].value for name in stored} == pytest.approx(stored)


@each("*-kinds")
def test_a_reader_study_keeps_its_labels_and_its_decision():
    exact = lowmark.agree("run").metrics[EXACT]
    assert (exact.n, exact.value) == (3, pytest.approx(2 / 3))
    assert lowmark.agree("run").summary["reader_studies"]["expert"]["unresolved"] == []
