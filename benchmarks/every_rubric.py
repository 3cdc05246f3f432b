"""Puts every built-in rubric to a judge on the example cases, and says how many it scored.

    python benchmarks/every_rubric.py JUDGE [--limit N] [--only RUBRIC ...] [--record FILE]

JUDGE is what `--judge` takes. `--record` adds its replies to a file such as those that tests/judging/replies holds.
"""

import argparse
import json
import time
from pathlib import Path

import lowmark

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
RADIOLOGY = [f"radiology-{name}" for name in ("critical", "details", "guidance", "quality", "terms")]
JOBS = [
    ("summaries", {"rubric": "claims", "evidence": True}),
    ("radiology", {"rubric": "errors"}),
    ("checklist", {"rubric": {"kind": "checklist"}}),
    ("rag", {"rubric": {"kind": "retrieval"}}),
    ("rag", {"rubric": {"kind": "retrieval", "measure": "recall"}}),
    ("pairs", {"rubric": "preference"}),
    ("qa", {"rubric": {"kind": "answer"}}),
    ("agent", {"rubric": "task-completion"}),
    ("chat", {"rubric": "chat-turn"}),
    ("chat", {"rubric": "chat-whole"}),
    ("rag", {"rubric": "faithfulness", "evidence": True}),
    *(("rag", {"rubric": name}) for name in ("supported", "relevance", "correctness", "coherence")),
    *(("radiology", {"rubric": name}) for name in RADIOLOGY),
]
HEALTHBENCH = {"id": "prompt_id", "input": "prompt", "criteria": "rubrics"}

parser = argparse.ArgumentParser()
parser.add_argument("judge")
parser.add_argument("--limit", type=int)
parser.add_argument("--only", nargs="*")
parser.add_argument("--record", type=Path)
given = parser.parse_args()

for folder, scorer in JOBS:
    name = scorer["rubric"] if isinstance(scorer["rubric"], str) else "-".join(scorer["rubric"].values())
    if given.only and name not in given.only:
        continue
    config = {"scorers": [{"id": "j", **scorer}], "fields": HEALTHBENCH if folder == "checklist" else {}}
    began = time.monotonic()
    run = lowmark.evaluate(config, EXAMPLES / folder / "cases.jsonl", judge=given.judge, limit=given.limit)
    entries = [result.scores["j"] for result in run.results()]
    values = [entry.get("value", entry.get("unscored")) for entry in entries]
    asked = [entry for entry in entries if entry.get("unscored") != "not_applicable"]
    print(
        f"{name}: {sum('value' in e for e in asked)} of {len(asked)} in {time.monotonic() - began:.0f} s: {values}",
        flush=True,
    )
    if given.record:
        replies = [json.loads(line) for line in (run.path / "replies.jsonl").read_text().splitlines()]
        with given.record.open("a", encoding="utf-8") as file:
            for case, result, value in zip(
                (run.path / "cases.jsonl").read_text().splitlines(), run.results(), values, strict=True
            ):
                own = [[r["question"], r["content"], r["finish_reason"]] for r in replies if r["id"] == result.id]
                row = {"name": name, "scorer": scorer, "case": json.loads(case), "replies": own, "outcome": value}
                file.write(json.dumps(row, ensure_ascii=False) + "\n" if own else "")
