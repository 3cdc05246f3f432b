"""How often the radiology check misses a critical error, vetoes a faithful report, or sends one for review.

    python benchmarks/radiology_accuracy.py [DATA] [--judge JUDGE]

With DATA, it also measures the real reports in DATA/radiology. A JUDGE is asked each doubt of the unseen pairs.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import Any

import lowmark
from lowmark import radiology, stats

UNSEEN = Path(__file__).parent / "data/radiology_unseen.jsonl"
OTHER_SIDE = {"left": "right", "right": "left"}


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def rate(name: str, hits: list[bool]) -> None:
    found = stats.share(hits)
    print(f"{name}: {sum(hits)} of {found.n}, {found.value:.1%} ({found.ci[0]:.1%} to {found.ci[1]:.1%})")


def scored(cases: list[dict[str, Any]]) -> list[lowmark.Result]:
    return list(lowmark.evaluate("radiology", cases).results())


def unseen(judge: str | None) -> None:
    cases = [p | {"id": f"{p['id']}-{key}", "output": p[key]} for p in rows(UNSEEN) for key in ("faithful", "bad")]
    results = scored(cases)
    faithful, bad = results[0::2], results[1::2]
    missed = [not (result.vetoes or result.doubts) for result in bad]
    rate("Critical errors with neither veto nor doubt", missed)
    print("  by kind:", dict(Counter(case["kind"] for case, own in zip(cases[1::2], missed, strict=True) if own)))
    rate("Faithful reports vetoed", [bool(result.vetoes) for result in faithful])
    rate("Faithful reports that pass", [result.verdict == "PASS" for result in faithful])
    in_doubt = [bool(result.doubts) and not result.vetoes for result in results]
    rate("All reports that go for review", in_doubt)
    if judge:
        config = {"extends": "radiology", "scorers": [{"id": "doubts", "rubric": "doubts", "judge": judge}]}
        asked = [case for case, own in zip(cases, in_doubt, strict=True) if own]
        settled = list(lowmark.evaluate(config, asked).results())
        for key in ("faithful", "bad"):
            rate(f"  of the {key} ones, confirmed by {judge}", [bool(r.model_vetoes) for r in settled if key in r.id])


def tokenised(text: str) -> str:
    """As papers on report generation prepare it: lower case, no punctuation but the stops, and no item numbers."""
    sentences = re.sub(r"(^|\s)\d\.\s", " ", text).lower().split(". ")
    return " ".join(re.sub(r"[^\w\s]", "", sentence).strip() + " ." for sentence in sentences if sentence.strip())


def open_i(reports: list[dict[str, Any]]) -> None:
    texts = [f"{report['findings'] or ''} {report['impression'] or ''}".strip() for report in reports]
    own = scored([{"reference": text, "output": tokenised(text)} for text in texts])
    rate("Open-i reports vetoed against their tokenised text", [bool(result.vetoes) for result in own])
    problems, draw = [set(report["problems"].split(";")) - {"normal"} for report in reports], random.Random(1)
    pairs = [(a, draw.randrange(len(texts))) for a in [*range(len(texts))] * 3 if problems[a]]
    results = scored([{"reference": texts[a], "output": texts[b]} for a, b in pairs])
    apart, measures = (
        [len(problems[a] ^ problems[b]) for a, b in pairs],
        [r.scores["report"]["measures"] for r in results],
    )
    for name, values in {"overall": [-r.overall for r in results], "errors": [m["errors"] for m in measures]}.items():
        tau = stats.kendall(values, apart, clusters=[a for a, _ in pairs])
        print(f"  tau of {name} with the codes: {tau.value:.3f} ({tau.ci[0]:.3f} to {tau.ci[1]:.3f})")
    print(
        f"  read: {sum(m['read']['numerator'] for m in measures) / sum(m['read']['denominator'] for m in measures):.1%}"
    )


def mt_samples(reports: list[dict[str, Any]]) -> None:
    split = [report for report in reports if report.get("findings")]
    summed = scored([{"reference": r["findings"], "output": r["impression"], "exam": r["title"]} for r in split])
    rate("MTSamples impressions vetoed against their findings", [bool(result.vetoes) for result in summed])
    side = re.compile(r"\b(?:left|right)\b", re.IGNORECASE)
    texts = [report["text"] for report in reports if side.search(report["text"])]
    swapped = scored([{"reference": t, "output": side.sub(lambda m: OTHER_SIDE[m[0].lower()], t)} for t in texts])
    rate("  that pass with their sides swapped", [result.verdict == "PASS" for result in swapped])


def captions(reports: list[dict[str, Any]]) -> None:
    try:
        from pycocoevalcap.bleu.bleu import Bleu
        from pycocoevalcap.cider.cider import Cider
        from pycocoevalcap.rouge.rouge import Rouge
    except ImportError:
        print("Install pycocoevalcap to compare caption_metrics with it.")
        return
    cases = [{key: " ".join(tokenised(row[key]).split()) for key in ("reference", "output")} for row in reports]
    texts = [{number: [case[key]] for number, case in enumerate(cases)} for key in ("reference", "output")]
    theirs = [
        *Bleu(4).compute_score(*texts, verbose=0)[0],
        *(each().compute_score(*texts)[0] for each in (Rouge, Cider)),
    ]
    metrics = lowmark.evaluate("radiology-paper", cases).metrics
    ours = [metrics[f"scorer/captions/{name}"].value for name in (*(f"bleu_{n}" for n in "1234"), "rouge_l", "cider")]
    print(f"Captions against pycocoevalcap: {max(abs(a - b) for a, b in zip(ours, theirs, strict=True)):.1g}")


def negex(sentences: list[dict[str, Any]]) -> None:
    said = [radiology.assertion(row["sentence"], row["phrase"]) in ("absent", "resolved") for row in sentences]
    given = [row["label"] == "Negated" for row in sentences]
    both = [2 * (a and b) for a, b in zip(said, given, strict=True)]
    f1 = stats.ratio(both, [a + b for a, b in zip(said, given, strict=True)], bounds=(0, 1))
    print(f"NegEx sentences, F1 for Negated: {f1.value:.3f} ({f1.ci[0]:.3f} to {f1.ci[1]:.3f}), n = {f1.n}")


def radjudge(cases: list[dict[str, Any]]) -> None:
    evaluator, right = lowmark.load("radiology"), {}
    for case in cases:
        against = {"reference": case["reference"], "exam": "Chest radiograph"}
        scores = {
            name: evaluator.score(against | {"output": c["text"]}).overall for name, c in case["candidates"].items()
        }
        orders = [expected.split() for expected in case["expected"]]
        right[case["case_id"]] = all(
            scores[a] > scores[b] if sign == ">" else scores[a] == scores[b] for a, sign, b in orders
        )
    rate("RadJudge cases in the expected order", list(right.values()))
    print("  wrong:", " ".join(name for name, is_right in right.items() if not is_right))


parser = argparse.ArgumentParser()
parser.add_argument("data", nargs="?", type=Path)
parser.add_argument("--judge")
given = parser.parse_args()
unseen(given.judge)
parts = {"openi": open_i, "mtsamples": mt_samples, "generated": captions, "negex": negex, "radjudge": radjudge}
for name, part in parts.items() if given.data else ():
    part(rows(given.data / f"radiology/{name}.jsonl"))
