"""A row of the table of judges: a judge's kappa with people on three public sets, and the seconds a case.

    python benchmarks/judge_table.py DATA JUDGE [cola] [summeval] [llmbar]

JUDGE is what `--judge` takes. Replies are cached, so the seconds are those of a first run only.
"""

import csv
import json
import sys
import time
from collections import defaultdict
from pathlib import Path

import lowmark
from lowmark import stats

GRAMMATICAL = {"question": "Is this sentence grammatically acceptable in English?", "levels": ["no", "yes"]}
CONSISTENT = {
    "question": "Is the output, a summary, factually consistent with the input?",
    "levels": {
        "no": "The input contradicts it, or does not say it.",
        "yes": "The input states it, or plainly implies it.",
    },
}


def rows(file: Path) -> list[dict]:
    with file.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines) if file.suffix == ".csv" else map(json.loads, lines))


def cola(data: Path, judge: str) -> tuple[object, list[dict], list[int]]:
    """The first 300. The prompts were chosen on the last 150."""
    cases = rows(data / "cola/cases.jsonl")[:300]
    levels = {row["id"]: row["level"] for row in rows(data / "cola/labels.csv")}
    return GRAMMATICAL, cases, [levels[case["id"]] == "yes" for case in cases]


def summeval(data: Path, judge: str) -> tuple[object, list[dict], list[int]]:
    """The first 150, against the majority of three experts. Those of one article stand together, to share a prefix.

    The prompts were chosen on 49 of the others. The judge `local` takes only its own rubric.
    """
    cases, votes = sorted(rows(data / "summeval/cases.jsonl")[:150], key=lambda case: case["doc"]), defaultdict(int)
    for row in rows(data / "summeval/labels.csv"):
        votes[row["id"]] += (row["scale"], row["level"]) == ("faithful", "yes")
    return "supported" if judge == "local" else CONSISTENT, cases, [votes[case["id"]] >= 2 for case in cases]


def llmbar(data: Path, judge: str) -> tuple[object, list[dict], list[int]]:
    """The 100 Natural pairs. People chose no ties, so a judge's tie counts against it."""
    items = [item for item in rows(data / "llmbar/items.jsonl") if item["subset"] == "Natural"]
    cases = [{"input": i["instruction"], "output": i["output_1"], "baseline": i["output_2"]} for i in items]
    return "preference", cases, [2 * (item["label"] == 1) for item in items]


def cell(task: str, data: Path, judge: str) -> str:
    rubric, cases, people = TASKS[task](data, judge)
    began = time.monotonic()
    try:
        run = lowmark.evaluate({"scorers": [{"id": "j", "rubric": rubric}]}, cases, judge=judge)
    except lowmark.ConfigError as error:
        return f"Cannot be asked: {error.cause}"
    seconds, levels = (
        (time.monotonic() - began) / len(cases),
        run.manifest["config"]["scorers"][0]["output"]["ordinal"]["levels"],
    )
    scored = [
        (levels.index(result.scores["j"]["value"]), int(label), case.get("doc", result.id))
        for result, label, case in zip(run.results(), people, cases, strict=True)
        if "value" in result.scores["j"]
    ]
    judged, labels, clusters = zip(*scored, strict=True)
    kappa = stats.kappa(judged, labels, levels=len(levels), clusters=clusters)
    unscored = f", {len(cases) - len(scored)} unscored" * (len(scored) < len(cases))
    return f"{kappa.value:.2f} ({kappa.ci[0]:.2f} to {kappa.ci[1]:.2f}); {seconds:.1f} s{unscored}"


TASKS = {task.__name__: task for task in (cola, summeval, llmbar)}

if __name__ == "__main__":
    data, judge, *tasks = sys.argv[1:]
    print(f"| `{judge}` |", end="")
    for task in tasks or TASKS:
        print(f" {cell(task, Path(data), judge)} |", end="", flush=True)
    print()
