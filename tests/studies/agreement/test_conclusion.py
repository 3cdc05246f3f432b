"""What `agree` concludes where failures are rare and raters few. The whole grid is in benchmarks/conclusions.py."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lowmark

STEM = "model/agreement/j"


def table(seed, n, failures, raters=3, catches=1.0, errors=0.01):
    rng = np.random.default_rng(seed)
    truth = rng.random(n) > failures
    said = {name: truth ^ (rng.random(n) < errors) for name in [*"abc"[:raters], "j"]}
    said["j"] |= rng.random(n) > catches
    return pd.DataFrame(said).astype(int).rename_axis("id")


def study(frame, levels="0,1"):
    return lowmark.agree(frame, levels=levels, model="j")


def test_a_judge_that_misses_most_rare_failures_cannot_stand_in_though_it_passes_the_alt_test():
    found = study(table(0, 400, 0.07, catches=0.25))
    assert found.metrics[f"{STEM}/alt_test_winning_rate"].value == 1
    assert found.conclusions[STEM]["code"] == "cannot_stand_in"


@pytest.mark.parametrize("raters", [2, 3])
def test_a_good_judge_is_not_rejected_on_few_labels_and_stands_in_on_enough(raters):
    few = [study(table(seed, 40, 0.1, raters)).conclusions[STEM] for seed in range(12)]
    assert {each["code"] for each in few} <= {"more_labels_needed", "stands_in"}
    assert all(each["labels_needed"] > 0 for each in few if each["code"] == "more_labels_needed")
    assert study(table(0, 400, 0.1, raters)).conclusions[STEM]["code"] == "stands_in"


def test_raters_who_saw_no_failure_vouch_for_no_judge():
    assert study(table(0, 200, 0, errors=0)).conclusions[STEM]["code"] == "more_labels_needed"


def test_with_one_rater_the_first_ten_lines_say_what_is_known_and_what_to_do(cli, write):
    frame = table(1, 300, 0.2, raters=1)
    frame.loc[60:, "a"] = None
    done = cli("agree", write("t.csv", frame.to_csv()), "--levels", "0,1", "--model", "j")
    opening = " ".join(" ".join(done.stdout.splitlines()[:10]).split())
    expected = ("agreement with the rater is", "Recall: '0'", "corrected by the labels", "a second rater")
    assert [words in opening for words in expected] == [True] * 4
    assert ("unknown" in done.stdout, "ceiling" in done.stdout) == (False, False)
    assert "ceiling" in cli("agree", "t.csv", "--levels", "0,1", "--model", "j", "--all").stdout


def test_peoples_pass_rate_does_not_depend_on_how_many_they_are():
    frames = [table(0, 4000, 0.3, raters, errors=0.15) for raters in (1, 2, 3)]
    rates = [study(frame).metrics["estimate/humans/pass_rate"].value for frame in frames]
    assert rates == pytest.approx([0.64] * 3, abs=0.015)


@pytest.mark.parametrize("raters", [2, 3])
def test_a_harsh_judge_and_its_lenient_mirror_image_get_the_same_figures(world, raters):
    frame = pd.DataFrame({f"r{n}": world.rate(0.6) for n in range(raters)} | {"j": world.rate(0.3, bias=-0.5)})
    harsh, lenient = (study(each.rename_axis("id"), "1,2,3,4,5").metrics for each in (frame, 6 - frame))
    names = [f"{STEM}/{name}" for name in ("exact", "qwk", "ceiling/exact/judge", "ceiling/qwk/gap")]
    assert [harsh[name].value for name in names] == pytest.approx([lenient[name].value for name in names])


def test_cases_with_one_rating_do_not_move_the_raters_agreement():
    twice = [{"id": n, "a": n % 2, "b": (n + (n < 4)) % 2} for n in range(20)]
    metrics = lowmark.agree([*twice, *({"id": n, "a": 1} for n in range(20, 100))], levels="0,1").metrics
    fleiss = metrics["agreement/humans/fleiss_kappa"]
    assert (fleiss.value, fleiss.n, fleiss.excluded) == (pytest.approx(0.6), 20, {"too_few_raters": 80})


def test_several_systems_ratings_of_one_id_are_one_cluster():
    frame = table(0, 60, 0.3, errors=0.1).reset_index()
    copies = pd.concat(frame.assign(system=name) for name in "wxyz")
    assert study(copies).metrics[f"{STEM}/kappa"].ci == pytest.approx(
        study(frame).metrics[f"{STEM}/kappa"].ci, abs=0.03
    )


class TestHeldOutLabels:
    EXACT = "model/agreement/a/exact"

    @pytest.fixture
    def labels(self, world):
        return world.labels()

    @pytest.fixture
    def seen(self, world, labels):
        return lowmark.agree(world.run(world.rate(0.3), "v1"), labels=labels, holdout=0.5).metrics[self.EXACT].n

    def test_they_stay_held_out_in_a_new_run_and_in_a_comparison(self, world, labels, seen):
        with_labels = world.run(world.rate(1), "v2", labels)
        later = lowmark.agree(world.run(world.rate(1), "v3"), labels=labels)
        assert [each.metrics[self.EXACT].n for each in (with_labels, later, lowmark.agree("v2"))] == [seen] * 3
        assert lowmark.verify("v2").differences == []
        assert lowmark.agree("v2", reveal=True).metrics[self.EXACT].n == 200 - seen

    def test_a_comparison_leaves_them_out(self, world, labels, seen):
        cases = [json.loads(line) for line in Path("v1/cases.jsonl").read_text().splitlines()]
        other = lowmark.evaluate(world.config(), cases, labels=labels, out="copy")
        assert lowmark.compare("v1", other).differences["estimate/humans/mean"].n == seen

    def test_a_record_counts_the_reveals_of_every_run(self, world, labels, seen):
        for name in ("v2", "v3", "v4"):
            lowmark.agree(world.run(world.rate(0.3), name), labels=labels, reveal=True, save=True)
        assert "revealed 3 times" in world.run([3] * 400, "later").summary["model/validation"]["j"]["text"]

    def test_their_conclusion_is_not_replaced_and_tuning_labels_pass_no_gate(self, world, seen):
        gate = {"metric": "model/validation/j/stands_in", "min": 0}
        lowmark.agree("v1", save=True)
        assert "tuned on" in world.run([3] * 400, "later", gates=[gate]).gates[0].reason
        record = Path(*lowmark.agree("v1", reveal=True, save=True).summary["saved"])
        before = record.read_text()
        for holdout in (None, 0):
            with pytest.raises(lowmark.InputError, match="held-out labels"):
                lowmark.agree("v1", holdout=holdout, save=True)
        assert record.read_text() == before


def test_labels_chosen_by_the_judges_level_do_not_flatter_it():
    frame = table(0, 2000, 0.1, catches=0.5, errors=0.002).astype(float)
    frame.loc[frame.groupby("j").cumcount() >= 100, ["a", "b", "c"]] = None
    found = study(frame)
    recall = found.metrics[f"{STEM}/recall/0"]
    assert (found.conclusions[STEM]["code"] == "stands_in", recall.ci[0] < 0.5 < recall.ci[1]) == (False, True)
    assert found.metrics["model/estimate/j/pass_rate"].n == 200


def test_a_judge_that_gives_no_level_on_the_failures_cannot_stand_in():
    frame = table(0, 1000, 0.1, errors=0.002).astype(float)
    frame.loc[frame.query("a == 0").index[:70], "j"] = None
    conclusion = study(frame).conclusions[STEM]
    assert (conclusion["code"], "gave no level on 70 of" in conclusion["text"]) == ("cannot_stand_in", True)


def test_the_next_step_is_one_that_can_be_taken(world):
    run, labels = world.run(world.rate(0.1)), world.labels(cases=400)
    options = ({"labels": labels}, {"holdout": 0.4}, {"reveal": True, "save": True})
    steps = [lowmark.agree(run, **each).conclusions["model/agreement/a"]["next_step"] for each in options]
    assert [words in step for words, step in zip(("RUN --save", "--reveal", "commit"), steps, strict=True)] == [
        True
    ] * 3
    assert "lowmark" not in study(table(0, 40, 0.1)).conclusions[STEM]["next_step"]
