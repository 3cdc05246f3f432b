"""Replays GPT-4's recorded choices on LLMBar (Zeng et al. 2024) through the pairwise judge, on loopback.

python benchmarks/llmbar_replay.py DATA

The output of each case is the gold winner. With no ties, the mean accuracy of the two orders is then the win rate.
"""

import json
import sys
import tempfile
from pathlib import Path

import lowmark
from lowmark.judging.rubrics.templates import fence
from lowmark.testing import JudgeServer, Reply

folder = Path(sys.argv[1]) / "llmbar"
items, judgments = ([json.loads(line) for line in (folder / f"{n}.jsonl").open()] for n in ("items", "judgments"))
recorded = {row["item_id"]: row for row in judgments}
replies, cases = {}, []
for item in items:
    texts = {1: item["output_1"], 2: item["output_2"]}
    for order, first in (("original", 1), ("swapped", 2)):
        shown = zip(("input", "first", "second"), (item["instruction"], texts[first], texts[3 - first]), strict=True)
        chose_first = recorded[item["item_id"]][f"winner_{order}"] == first
        replies["\n\n".join(fence(*part) for part in shown if part[1].strip())] = "first" if chose_first else "second"
    pair = {"output": texts[item["label"]], "baseline": texts[3 - item["label"]]}
    cases.append({"id": item["item_id"], "input": item["instruction"], "subset": item["subset"], **pair})

with JudgeServer(lambda r: Reply.level(replies[r.body["messages"][-1]["content"]])) as server:
    run = lowmark.evaluate("pairs", cases, judge=server.judge(), by="subset", cache=tempfile.mkdtemp())

worst = 0.0
for row in json.loads((folder / "expected.json").read_text()):
    line = f"{row['subset']:9} n={row['n']:<4}"
    for ours, theirs in (("win_rate", "accuracy"), ("order_agreement", "order_agreement")):
        metric = run.slices["subset"][row["subset"]][f"model/scorer/preference/{ours}"]
        worst = max(worst, abs(metric.value - row[f"published_{theirs}"]), abs(metric.n - row["n"]))
        line += f"  {theirs} {metric.value:.4f} (published {row[f'published_{theirs}']:.4f})"
    print(line)
print(f"{len(server.requests)} requests; the largest difference is {worst:.1g}")
sys.exit(worst > 1e-9)
