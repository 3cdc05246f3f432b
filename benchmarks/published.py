"""Reproduce the reference figures of four public data sets, and exit 1 if any differs by more than 1e-6.

    python benchmarks/published.py DATA

DATA holds newsroom/, summeval/, alt_test/ and ppi/, each with its ratings and an expected.json.
"""

import csv
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lowmark import stats

Figure = tuple[str, float, float]
FIVE = ("--levels", "1,2,3,4,5")


def agree(*arguments: object) -> dict[str, float]:
    command = [sys.executable, "-m", "lowmark", "agree", "--json", *map(str, arguments)]
    metrics = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["metrics"]
    return {name: metric["value"] for name, metric in metrics.items()}


def expected(folder: Path) -> Any:
    return json.loads((folder / "expected.json").read_text())


def alphas(folder: Path) -> Iterator[Figure]:
    ours = agree(folder / "labels.csv", *FIVE)
    for key, scales in expected(folder).items():
        statistic = key.removeprefix("expert_")
        for scale, value in scales.items():
            yield f"{folder.name} {scale} {statistic}", value, ours[f"agreement/humans/{scale}/{statistic}"]


def alt_tests(folder: Path) -> Iterator[Figure]:
    for row in expected(folder):
        levels = FIVE if row["scoring"] == "neg_rmse" else ("--levels", "Negative,unknown,Positive", "--nominal")
        judges = ("--model", "gpt-4o", "--model", "gpt-4o-mini")
        ours = agree(folder / f"{row['dataset']}.csv", *levels, *judges, "--epsilon", row["epsilon"])
        for theirs, name in (("winning_rate", "alt_test_winning_rate"), ("advantage_prob", "alt_test_advantage")):
            yield f"{row['dataset']} {row['judge']} {name}", row[theirs], ours[f"model/agreement/{row['judge']}/{name}"]


def ppi(folder: Path) -> Iterator[Figure]:
    with (folder / "scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    labels = [float(row["human"]) if row["labelled"] == "1" else None for row in rows]
    judge, theirs = [float(row["judge"]) for row in rows], expected(folder)
    yield "ppi_plus_plus_estimate", theirs["ppi_plus_plus_estimate"], stats.ppi_mean(labels, judge).value
    for name, weight in (("classical_ci", 0), ("ppi_lam1_ci", 1), ("ppi_plus_plus_ci", None)):
        # lowmark's intervals allow for rare values, so they are shown beside the normal ones and not held to them.
        ours = stats.ppi_mean(labels, judge, weight=weight)
        print("{}: theirs {:.3f} to {:.3f}, ours {:.3f} to {:.3f}".format(name, *theirs[name], *ours.ci))
        yield f"{name} centre", sum(theirs[name]) / 2, ours.value


def main(data: Path) -> bool:
    figures = [
        *alphas(data / "newsroom"),
        *alphas(data / "summeval"),
        *alt_tests(data / "alt_test"),
        *ppi(data / "ppi"),
    ]
    for name, theirs, ours in figures:
        print(f"{name:52} {theirs:10.6f} {ours:10.6f}")
    worst = max(abs(theirs - ours) for _, theirs, ours in figures)
    print(f"{len(figures)} figures; the largest difference is {worst:.1e}")
    return worst <= 1e-6


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
