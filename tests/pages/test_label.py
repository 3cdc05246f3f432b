import csv
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import lowmark
from lowmark.api.label import reader_study
from lowmark.testing import Reply

SCALE = ("--scale", "faithful")


@pytest.fixture(autouse=True)
def _runs(serve):
    """Two systems on six cases. An output says whether it is sound; the judge agrees, but for case 0."""
    judge = serve(
        lambda r: Reply.level("yes" if "is sound" in r.text or "Source a" in r.text else "no", "JUDGE-MARK")
    ).judge()
    for system, sound in (("SYSTEM-ONE", 5), ("SYSTEM-TWO", 1)):
        cases = [
            {
                "id": f"ID-MARK-{n}",
                "input": f"Source {'abcdef'[n]} <img src=x onerror=alert()>",
                "output": f"=Output {'abcdef'[n]}{'x' * sound} is {'sound' if 0 < n <= sound else 'flawed'}",
                "system": system,
            }
            for n in range(6)
        ]
        lowmark.evaluate("summaries", cases, judge=judge, out=system)


RUNS = ("SYSTEM-ONE", "SYSTEM-TWO")


def rate(page, count, total=12, flips=""):
    """Rates by number key until `count` are rated, and gives the outputs in their order."""
    seen = []
    expect(page.locator("#count")).to_contain_text("rated")
    for done in range(int(page.locator("#count").inner_text().split()[0]), count):
        seen.append(page.locator(".text").last.inner_text())
        page.keyboard.press("2" if ("sound" in seen[-1]) != bool(flips and flips in seen[-1]) else "1")
        expect(page.locator("#count")).to_contain_text(f"{done + 1} of {total}")
    return seen


def stored(name="readings"):
    files = [Path(run, "studies", f"{name}.jsonl") for run in RUNS]
    return [json.loads(line) for file in files if file.exists() for line in file.open()]


def test_ten_labels_outlast_a_killed_server_and_reach_agree(start, visit, cli):
    server, link = start("label", *RUNS, *SCALE, "--rater", "first")
    page = visit(link)
    first = rate(page, 10)
    server.kill()
    server.wait()
    assert len(stored()) == 10
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    page = visit(start("label", *RUNS, *SCALE, "--rater", "first")[1])
    assert len({*first, *rate(page, 12)}) == 12
    expect(page.get_by_text("Nothing is left to rate.")).to_be_visible()
    study = json.loads(cli("agree", RUNS[0], "--json").stdout)
    exact = study["metrics"]["model/agreement/judge_vs_labels/exact"]
    assert (exact["n"], exact["value"]) == (6, pytest.approx(5 / 6))
    assert len(study["reader_studies"]["faithful"]["too_few_raters"]) == 6


def test_two_raters_work_at_once_blind_and_an_adjudicator_settles_their_dispute(visit, cli):
    with (
        reader_study(*RUNS, scale="faithful", rater="RATER-A").server() as a,
        reader_study(*RUNS, scale="faithful", rater="b").server() as b,
    ):
        one, two, sent = visit(a.url), visit(b.url), []
        two.on("response", lambda response: sent.append(response.text()))
        two.reload()
        orders = [[], []]
        for count in range(1, 13):
            orders[0] += rate(one, count)
            orders[1] += rate(two, count, flips="axxxxx")
    assert (sorted(orders[0]) == sorted(orders[1]), orders[0] == orders[1], len(sent) > 12) == (True, False, True)
    assert not any(mark in text for text in sent for mark in ("SYSTEM-", "ID-MARK", "JUDGE-MARK", "RATER-A"))
    assert [cli("agree", run, "--reader-study").exit_code for run in RUNS] == [1, 0]

    labels = stored()
    with reader_study(*RUNS, scale="faithful", rater="c").server(adjudicate=True) as server:
        page = visit(server.url)
        expect(page.locator("#opinion-list li")).to_have_text(["no.", "yes."])
        rate(page, 1, total=1, flips="axxxxx")
    study = lowmark.agree(RUNS[0], reader_study=True)
    assert (stored(), [row["of"] for row in stored("decisions")]) == (labels, [{"RATER-A": "no", "b": "yes"}])
    assert (study.exit_code, study.metrics["model/agreement/judge_vs_labels/exact"].value) == (0, 1)
    assert study.metrics["agreement/humans/alpha_nominal"].value < 1
    assert lowmark.compare(*RUNS).differences["estimate/humans/pass_rate"].value == pytest.approx(1 / 6 - 1)


def test_a_rater_comments_tags_undoes_and_skips(visit):
    with reader_study(*RUNS, scale="faithful", rater="a", sample=1).server() as server:
        page = visit(server.url)
        expect(page.get_by_text("Can the output be concluded from the input?")).to_be_visible()
        page.locator(".text").last.select_text()
        shown = page.locator(".text").last.inner_text()
        for key in ("Shift+F", "c", "1", "s", "Escape", "1"):
            page.keyboard.press(key)
        expect(page.locator("#count")).to_have_text("1 of 2 rated")
        [row] = stored()
        assert (row["level"], row["comment"]) == ("no", "1s")
        assert row["errors"] == [{"type": "fabrication", "significant": True, "quote": shown}]
        page.keyboard.press("u")
        expect(page.locator("#comment")).to_have_value("1s")
        assert stored() == []
        page.keyboard.press("s")
        expect(page.locator("#count")).to_have_text("0 of 2 rated, 1 skipped")
        rate(page, 1, total=2)
        page.get_by_role("button", name="Go through the skipped ones").click()
        expect(page.locator(".text").last).to_have_text(shown)


def test_a_blind_sheet_comes_back_to_each_run(cli):
    assert (
        cli("label", *RUNS, "--scale", "new", "--levels", "no,yes", "--rater", "far", "--sheet", "far.csv").exit_code
        == 0
    )
    text = Path("far.csv").read_text(encoding="utf-8-sig")
    rows = [row | {"level": "yes" if "sound" in row["output"] else "no"} for row in csv.DictReader(text.splitlines())]
    assert ("SYSTEM-" in text, "ID-MARK" in text, {row["output"][:2] for row in rows}) == (False, False, {"'="})
    with Path("far.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    rates = [lowmark.agree(run, labels="far.csv").metrics["estimate/humans/new/pass_rate"].value for run in RUNS]
    assert rates == pytest.approx([5 / 6, 1 / 6])


def test_nothing_but_a_new_label_or_an_undo_takes_a_label_away(visit):
    with reader_study(RUNS[0], scale="faithful", rater="a").server() as server:
        page, stale = visit(server.url), visit(server.url)
        expect(stale.locator("#count")).to_have_text("0 of 6 rated")
        page.locator("#levels button").first.click()
        expect(page.locator("#count")).to_have_text("1 of 6 rated")
        page.keyboard.press("Space")
        stale.keyboard.press("s")
        expect(stale.locator("#count")).to_have_text("1 of 6 rated")
    assert [row["level"] for row in stored()] == ["no"]


def test_a_rater_goes_on_under_another_letter_case(visit):
    for name, count in (("ana", 2), ("Ana", 3)):
        with reader_study(*RUNS, scale="faithful", rater=name).server() as server:
            rate(visit(server.url), count)
    assert [row["rater"] for row in stored()] == ["ana"] * 3
