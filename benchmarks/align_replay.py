"""Aligns six real judges' recorded answers (Calderon et al. 2025) on 150 labels, and checks the result on the rest.

    python benchmarks/align_replay.py DATA [gain] [noise] [promise] [speed] [--splits N]

A loopback server replays the answers. They cannot follow a changed prompt, so only calibration is tried.
"""

import argparse
import csv
import re
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import cohen_kappa_score

import lowmark
from lowmark.testing import JudgeServer, Reply, Request

LABELS, FIVE = 150, list("12345")
TASKS = {
    "summeval_consistency": FIVE,
    "summeval_coherence": FIVE,
    "10k_prompts": FIVE,
    "cebab_aspects": ["Negative", "unknown", "Positive"],
}
# US dollars for a million tokens in and out, as listed in late 2024. Every reply counts as 100 in and 20 out.
PRICES = {
    "gemini_flash": (0.075, 0.3),
    "gemini_pro": (1.25, 5),
    "gpt-4o": (2.5, 10),
    "llama-31": (0.18, 0.18),
    "gpt-4o-mini": (0.15, 0.6),
    "mistral-v03": (0.2, 0.2),
}


class Task:
    def __init__(self, data: Path, name: str) -> None:
        self.name, self.levels, self.nominal = name, TASKS[name], TASKS[name] != FIVE
        self.answers, self.labels = {row["id"]: row for row in rows(data / name / "answers.csv")}, defaultdict(list)
        for row in rows(data / name / "labels.csv"):
            self.labels[row["id"]].append(row)
        self.cases = [{"id": case, "output": f"[[{name} {case}]]"} for case in self.answers if case in self.labels]
        self.config = {"scorers": [{"id": "j", "rubric": {"question": "Which level?", "levels": self.levels}}]}

    def split(self, seed: int, size: int = LABELS) -> tuple[list[dict], list[dict]]:
        """The labels of some cases, and the other cases."""
        drawn = [self.cases[index] for index in np.random.default_rng(seed).permutation(len(self.cases))]
        return [label for case in drawn[:size] for label in self.labels[case["id"]]], drawn[size:]

    def aligned(self, labels: list[dict], judges: list[str], **options: object) -> lowmark.Alignment:
        shared = {"try_": "calibration", "nominal": self.nominal, "out": out, "cache": cache}
        return lowmark.align(self.config, self.cases, labels=labels, judge=list(map(judge, judges)), **shared | options)

    def levels_by(self, config: Path, cases: list[dict]) -> dict[str, str]:
        run = lowmark.evaluate(config, cases, cache=cache)
        return {result.id: result.scores["j"]["value"] for result in run.results() if "value" in result.scores["j"]}

    def against_people(self, levels: dict[str, str]) -> tuple[list[int], list[int]]:
        """Each case twice, against its lower and its upper median; or, without an order, against its one mode."""
        pairs = []
        for case, level in levels.items():
            own = sorted(self.levels.index(label["level"]) for label in self.labels[case])
            (mode, most), *others = Counter(own).most_common()
            modes = [mode] * all(count < most for _, count in others)
            people = modes if self.nominal else [own[(len(own) - 1) // 2], own[len(own) // 2]]
            pairs += [(self.levels.index(level), each) for each in people if level in self.levels]
        judged, people = zip(*pairs, strict=True)
        return list(judged), list(people)

    def kappa(self, levels: dict[str, str]) -> float:
        weights = None if self.nominal else "quadratic"
        return cohen_kappa_score(*self.against_people(levels), labels=range(len(self.levels)), weights=weights)


def rows(file: Path) -> list[dict]:
    with file.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def judge(name: str) -> dict:
    prices = {
        f"{way}_cost_per_token": price / 1e6 for way, price in zip(("input", "output"), PRICES[name], strict=True)
    }
    return server.judge(model=f"openai/recorded-{name}", params=prices, concurrency=64)


def replay(request: Request) -> Reply:
    task, case = re.search(r"\[\[(\S+) (.+)\]\]", request.text).groups()
    return Reply.level(tasks[task].answers[case][request.body["model"].removeprefix("recorded-")])


def gain() -> None:
    """On the unlabelled cases: the kappa before, its mean change, the gains claimed, and the intervals that held."""
    for task in tasks.values():
        for name in PRICES:
            before, after, claims, covered = [], [], [], []
            for seed in range(given.splits):
                labels, rest = task.split(seed)
                alignment = task.aligned(labels, [name], seed=seed)
                before.append(task.kappa({case["id"]: task.answers[case["id"]][name] for case in rest}))
                is_changed = alignment.conclusion["code"] != "unchanged"
                after.append(task.kappa(task.levels_by(alignment.config, rest)) if is_changed else before[-1])
                low, high = alignment.metrics[f"model/alignment/difference/{alignment.summary['aim']}"].ci
                covered += [low <= after[-1] - before[-1] <= high] * is_changed
                claims.append(alignment.conclusion["code"] == "gain")
            change = np.subtract(after, before)
            print(
                f"{task.name:21} {name:13} {np.mean(before):.3f} {change.mean():+.3f} (worst {change.min():+.2f})"
                f"  claimed {sum(claims)}, wrongly {np.sum(claims & (change <= 0))};"
                f" covered {sum(covered)} of {len(covered)}",
                flush=True,
            )


def noise() -> None:
    """The labels are dealt to other cases, and all six judges are tried."""
    codes = Counter()
    for task in tasks.values():
        for seed in range(3 * given.splits):
            labels, _ = task.split(seed)
            cases = list(dict.fromkeys(label["id"] for label in labels))
            dealt = dict(zip(cases, np.random.default_rng(seed).permutation(cases).tolist(), strict=True))
            labels = [label | {"id": dealt[label["id"]]} for label in labels]
            codes[task.aligned(labels, list(PRICES), seed=seed).conclusion["code"]] += 1
    print(f"noise: a gain was claimed in {codes['gain']} of {codes.total()}: {dict(codes)}")


def promise() -> None:
    """Three judges, whose answers have no probabilities. A promise holds if it is met on the unlabelled cases."""
    for name, agreements in {
        "cebab_aspects": (0.8, 0.9),
        "summeval_consistency": (0.8, 0.9),
        "10k_prompts": (0.5,),
    }.items():
        for task, agreement in ((tasks[name], agreement) for agreement in agreements):
            held, decided, costs = [], [], []
            for seed in range(2 * given.splits):
                labels, rest = task.split(seed)
                alignment = task.aligned(
                    labels, ["gpt-4o", "gpt-4o-mini", "gemini_flash"], agreement=agreement, seed=seed
                )
                if (made := alignment.summary["promise"])["promised"]:
                    levels = task.levels_by(alignment.config, rest)
                    held.append(np.mean(np.equal(*task.against_people(levels))) >= agreement)
                    decided.append(len(levels) / len(rest))
                    costs.append(made["cost_per_1000"] / made["dearest_cost_per_1000"])
            figures = f", decided {np.mean(decided):.0%}, cost {np.mean(costs):.0%} of the dearest" if held else ""
            print(
                f"{name} at {agreement}: promised in {len(held)} of {2 * given.splits}, held in {sum(held)}{figures}",
                flush=True,
            )


def speed() -> None:
    task = tasks["summeval_consistency"]
    labels, rest = task.split(0, 1000)
    cases = [case for case in task.cases if case not in rest]
    shared = {"judge": judge("gpt-4o"), "cache": cache}
    jobs = {
        "run": lambda: lowmark.evaluate(task.config, cases, **shared),
        "align": lambda: lowmark.align(task.config, cases, labels=labels, try_="calibration", out=out, **shared),
    }
    seconds = defaultdict(list)
    for name, job in [*jobs.items()] * 4:
        began = time.process_time()
        job()
        seconds[name].append(time.process_time() - began)
    run, align = (min(seconds[name][1:]) for name in jobs)
    print(f"1,000 cached cases: a run {run:.2f} s, calibrating {align:.2f} s, {align / run:.2f} times as long")


parser = argparse.ArgumentParser()
parser.add_argument("data", type=Path)
parser.add_argument("parts", nargs="*", default=["gain", "noise", "promise", "speed"])
parser.add_argument("--splits", type=int, default=20)
given = parser.parse_args()
tasks = {name: Task(given.data / "recorded_judges", name) for name in TASKS}
with JudgeServer(replay) as server, tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as cache:
    for part in given.parts:
        {each.__name__: each for each in (gain, noise, promise, speed)}[part]()
