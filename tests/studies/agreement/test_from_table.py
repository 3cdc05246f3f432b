import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from sklearn.metrics import cohen_kappa_score, confusion_matrix, precision_score, recall_score

import lowmark

FIVE = "1,2,3,4,5"


def table(world, raters=3, cases=200, noise=0.45, judge=0.3):
    columns = {f"r{r}": world.rate(noise) for r in range(raters)} | {"j": world.rate(judge)}
    return pd.DataFrame(columns).rename_axis("id").head(cases)


def conclusion(frame):
    return lowmark.agree(frame, levels=FIVE, model="j").conclusions["model/agreement/j"]


def test_a_judge_is_set_against_both_medians_and_the_mean_of_raters_who_skip_items(world):
    frame = table(world, raters=4).astype(float)
    frame.iloc[::3, 0] = np.nan
    people, judge = frame.drop(columns="j"), frame["j"]
    median = pd.concat(people.quantile(0.5, axis=1, interpolation=end) for end in ("lower", "higher")).to_numpy()
    judge, mean = np.tile(judge, 2), np.tile(people.mean(axis=1), 2)
    study = lowmark.agree(frame, levels=FIVE, model="j")
    expected = {
        "exact": np.mean(judge == median),
        "adjacent": np.mean(abs(judge - median) <= 1),
        "mean_abs_diff": np.mean(abs(judge - median)),
        "qwk": cohen_kappa_score(judge, median, weights="quadratic"),
        "kappa": cohen_kappa_score(judge, median),
        "spearman": scipy.stats.spearmanr(judge, mean).statistic,
        "kendall": scipy.stats.kendalltau(judge, mean).statistic,
        "pearson": scipy.stats.pearsonr(judge, mean).statistic,
        "leniency": np.mean(judge - mean),
        "recall/2": recall_score(median, judge, average=None)[1],
        "precision/2": precision_score(median, judge, average=None)[1],
    }
    assert {name: study.metrics[f"model/agreement/j/{name}"].value for name in expected} == pytest.approx(expected)
    assert study.comparisons["model/agreement/j"]["confusion"] == (confusion_matrix(median, judge) / 2).tolist()
    alpha = krippendorff.alpha(people.T.to_numpy(), level_of_measurement="ordinal")
    assert study.metrics["agreement/humans/alpha_ordinal"].value == pytest.approx(alpha)
    assert study.metrics["agreement/humans/icc_2_1"].excluded == {"too_few_raters": 67}
    assert all(m.ci[0] <= m.value <= m.ci[1] and m.n for name, m in study.metrics.items() if "estimate/" not in name)


def test_long_and_wide_tables_give_the_same_study(world, write):
    frame = table(world)
    long = write("long.csv", frame.melt(ignore_index=False, var_name="rater", value_name="level").to_csv())
    assert lowmark.agree(long, levels=FIVE, model="j").metrics == lowmark.agree(frame, levels=FIVE, model="j").metrics


def test_the_ceiling_sets_the_judge_and_each_left_out_rater_against_the_same_rest():
    rows = [{"id": 1, "a": 1, "b": 1, "gold": 2, "j": 2}, {"id": 2, "a": 3, "b": 3, "gold": 3, "j": 3}]
    metrics = lowmark.agree(rows, levels="1,2,3", model="j").metrics
    # On item 1 the rest of a and b is half 1 and half 2, and that of gold is 1: the judge and a rater match 1 of 3.
    found = [metrics[f"model/agreement/j/ceiling/exact/{who}"].value for who in ("judge", "rater", "gap")]
    assert found == pytest.approx([4 / 6, 4 / 6, 0])
    assert metrics["agreement/humans/rater/gold/leniency"].value == 0.5


def test_nominal_levels_use_the_majority_and_count_ties():
    rows = [{"id": n, **dict(zip("abj", row, strict=True))} for n, row in enumerate(["xxx", "xyx", "zzy", "yyy"])]
    study = lowmark.agree(rows, levels="x,y,z", model="j", nominal=True)
    exact = study.metrics["model/agreement/j/exact"]
    assert (exact.value, exact.excluded) == (pytest.approx(2 / 3), {"tie": 1})
    assert not [name for name in study.metrics if name.endswith(("qwk", "adjacent", "ordinal", "icc_1_1", "pearson"))]
    assert "1 labelled case on which the raters tied" in study.conclusions["model/agreement/j"]["text"]


def test_judges_are_set_against_each_other_and_never_counted_as_people(world):
    frame = table(world).assign(k=world.rate(1)[:200])
    metrics = lowmark.agree(frame, levels=FIVE, model=["j", "k"]).metrics
    assert metrics["model/agreement/j_vs_k/exact"].value == np.mean(frame["j"] == frame["k"])
    alone = lowmark.agree(frame.drop(columns=["j", "k"]), levels=FIVE).metrics
    assert {name: metric for name, metric in metrics.items() if not name.startswith("model/")} == alone


def test_several_scales_are_named_and_one_on_other_levels_is_noted(world):
    rows = [label | {"scale": scale} for scale in ("x", "y") for label in world.labels()]
    rows.append({"id": "c1", "rater": "r0", "scale": "z", "level": "yes"})
    study = lowmark.agree(rows, levels=FIVE)
    assert "the scale 'z'" in study.summary["notes"][0]
    one = lowmark.agree(rows, levels=FIVE, scale="y").metrics
    assert study.metrics["agreement/humans/y/alpha_ordinal"] == one["agreement/humans/alpha_ordinal"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"raters": 1, "noise": 3}, "more_labels_needed"),
        ({"noise": 3}, "raters_disagree"),
        ({}, "stands_in"),
        ({"judge": 1.5}, "cannot_stand_in"),
    ],
)
def test_the_conclusion_follows_its_rule_in_order(world, options, code):
    found = conclusion(table(world, **options))
    assert found["code"] == code
    assert "It gives the people's level on" in found["text"]


@pytest.mark.parametrize(("labelled", "needed"), [((50, 0), 30), ((50, 20), 10), ((29, 29), 2), ((10, 0), 50)])
def test_the_labels_that_it_asks_for_are_enough_for_the_test(world, labelled, needed):
    frame = table(world, raters=2, cases=60).astype(float)

    def with_labels(counts):
        return frame.assign(**{f"r{r}": frame[f"r{r}"].head(count) for r, count in enumerate(counts)})

    enough = [max(count, 30) for count in labelled]
    assert conclusion(with_labels(labelled))["labels_needed"] == needed == sum(enough) - sum(labelled)
    wins = lowmark.agree(with_labels(enough), levels=FIVE, model="j").metrics["model/agreement/j/alt_test_winning_rate"]
    assert wins.n == 2


@pytest.mark.parametrize(
    ("rows", "words"),
    [("1,a,2 1,b,2 2,a,2 2,b,2", "the same"), ("1,a,1 2,a,2", "two ratings"), ("1,a,1 2,b,2", "two ratings")],
)
def test_an_undefined_statistic_is_unknown_with_its_reason(cli, write, rows, words):
    done = cli("agree", write("t.csv", "id,rater,level\n" + rows.replace(" ", "\n")), "--levels", FIVE, "--json")
    alpha = json.loads(done.stdout, parse_constant=pytest.fail)["metrics"]["agreement/humans/alpha_ordinal"]
    assert (done.exit_code, alpha["value"]) == (0, None)
    assert words in alpha["reason"]


def test_slices_and_clusters_come_from_the_tables_columns(world):
    frame = table(world, cases=50)
    copied = pd.concat([frame.assign(doc=frame.index, copy=n) for n in range(4)], ignore_index=True).rename_axis("id")
    study = lowmark.agree(copied, levels=FIVE, model="j", by="copy", cluster="doc")
    once = lowmark.agree(frame, levels=FIVE, model="j")
    name = "model/agreement/j/qwk"
    assert study.slices["copy"]["2"][name].value == once.metrics[name].value
    assert study.metrics[name].ci == pytest.approx(once.metrics[name].ci, abs=0.02)
    p_values = [found.comparisons["model/agreement/j"]["alt_test_p_values"] for found in (study, once)]
    assert p_values[0] == pytest.approx(p_values[1])
    few = lowmark.agree(copied.drop(columns="doc"), levels=FIVE, model="j", cluster="copy")
    assert (few.metrics[name].ci, few.conclusions["model/agreement/j"]["code"]) == (None, "more_labels_needed")


def test_a_rater_who_is_a_copy_of_another_is_pointed_out(world):
    frame = table(world)
    assert (
        "'r3' has exactly the labels of 'r0'"
        in lowmark.agree(frame.assign(r3=frame["r0"]), levels=FIVE).summary["notes"][0]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--levels 1,2,3,4,5"),
        (["--levels", "1,2"], "t.csv:3: '3' in 'level' is not a level"),
        (["--levels", "1,1"], "listed twice"),
        (["--levels", FIVE, "--model", "aa"], "mean 'a'"),
        (["--levels", FIVE, "--by", "topic"], "no column 'topic'"),
        (["--levels", FIVE, "--epsilon", "2"], "--epsilon"),
        (["--levels", FIVE, "--pass-level", "6"], "not a level"),
        (["--levels", FIVE, "--save"], "does not apply to a table"),
        (["--levels", FIVE, "--reveal"], "no labels are held out"),
    ],
)
def test_bad_input_exits_2(cli, write, options, message):
    done = cli("agree", write("t.csv", "id,rater,level\n1,a,1\n1,b,3\n"), *options)
    assert done.exit_code == 2
    assert message in done.stderr
