"""Every metric name that a config can report. One that ends in `/*` stands for a family."""

from collections.abc import Iterator
from dataclasses import dataclass

from lowmark.config.metric_specs import MODEL, column_of, metric_specs
from lowmark.config.schema import HUMAN, CorrelationEntry, HumanScale, Spec
from lowmark.core.scale import Ordinal
from lowmark.core.text import in_name

HEADLINE = ("exact", "adjacent", "mean_abs_diff", "qwk")
VALIDATED = ("stands_in", "exact", "kappa", "qwk", "alt_test_winning_rate")
CORRELATIONS = ("spearman", "kendall", "pearson")
PROBES = ("repeat", "position", "padding", "formatting", "level_order", "authorship", "injection")
USED = ("input_tokens", "output_tokens", "cost")
SYSTEM = ("cold_start", "latency_p50", "latency_p95", "peak_memory_mb", *USED)
ROLLED_UP = {"pass": "verdict/pass", "veto": "verdict/veto", "score": "score/overall"}
STUDIED = ("agreement/", "estimate/", "correlation/")
"""The families of metrics that set one side against another."""
FAILURE_RECALL = "failure_recall"
CANARY = "contamination/canary"
_ICC = tuple(f"icc_{model}_{raters}" for raters in "1k" for model in "123")


@dataclass(frozen=True)
class Pair:
    """Two sides whose levels are compared. Where only one is people, that is `b`."""

    name: str
    is_model: bool
    a: str
    b: str
    scale: HumanScale

    @property
    def against_people(self) -> bool:
        return self.b.startswith(HUMAN) and not self.a.startswith(HUMAN)

    def stem(self, family: str = "agreement") -> str:
        return f"{MODEL if self.is_model else ''}{family}/{self.name}"


def pairs_of(spec: Spec) -> Iterator[Pair]:
    for agreement in spec.agreements:
        a, b = sorted((agreement.a, agreement.b), key=lambda side: side.startswith(HUMAN))
        scale = spec.human_scale(b) or HumanScale.of(b, spec.sides[b])
        yield Pair(agreement.name, _is_model(spec, a, b), a, b, scale)


def correlation_stem(spec: Spec, correlation: CorrelationEntry) -> str:
    return f"{MODEL if _is_model(spec, correlation.a, correlation.b) else ''}correlation/{correlation.name}"


def two_level_side(spec: Spec, correlation: CorrelationEntry) -> str | None:
    """The side that splits the cases in two, for an AUC."""
    for side in (correlation.a, correlation.b):
        owner = spec.scorer(side) or spec.human_scale(side)
        if owner and isinstance(owner.scale, Ordinal) and len(owner.scale.levels) == 2:
            return side
    return None


def people_stem(scale: str, scales: int, family: str = "agreement") -> str:
    return f"{family}/humans" + (f"/{in_name(scale)}" if scales > 1 else "")


def chance_corrected(scale: HumanScale) -> str:
    """The one kappa that sums up agreement on this scale."""
    return "kappa" if scale.nominal else "qwk"


def recalled(scale: HumanScale) -> dict[str, list[bool]]:
    """For each recall that is reported, the levels that it is of: one each, and those that fail if they are several."""
    recalls = {f"recall/{in_name(own)}": [level == own for level in scale.levels] for own in scale.levels}
    fails = [not passes for passes in scale.passes]
    return recalls | ({FAILURE_RECALL: fails} if scale.pass_level and sum(fails) > 1 else {})


def metric_names(spec: Spec) -> list[str]:
    names = [summary.name for summary in metric_specs(spec)]
    names += [f"{column_of(scorer)}/judge_alpha" for scorer in spec.scorers if scorer.panel]
    names += [CANARY] if spec.declared.canary else []
    prefixes = ["", MODEL] if any(scorer.is_model for scorer in spec.scorers) else [""]
    for stem in spec.groups:
        names += [
            f"{prefix}{stem}/{name}" for prefix in prefixes for name, of in ROLLED_UP.items() if prefix + of in names
        ]
    for pair in pairs_of(spec):
        names += _of_pair(pair)
    for scale in spec.human_scales:
        among = ["alpha_nominal", "fleiss_kappa", "gwet_ac1", "rater/*"]
        among += [] if scale.nominal else ["alpha_ordinal", "alpha_interval", *_ICC]
        names += [f"{people_stem(scale.name, len(spec.human_scales))}/{name}" for name in among]
        names += [f"{people_stem(scale.name, len(spec.human_scales), 'estimate')}/{name}" for name in _estimated(scale)]
    for correlation in spec.correlations:
        statistics = [*CORRELATIONS, *(["auc"] if two_level_side(spec, correlation) else [])]
        names += [f"{correlation_stem(spec, correlation)}/{name}" for name in statistics]
    for scorer in (scorer for scorer in spec.scorers if scorer.is_model and scorer.sides):
        names += [f"{MODEL}validation/{scorer.id}/{name}" for name in VALIDATED]
    return sorted(names, key=lambda name: name.startswith(MODEL))


def system_names(spec: Spec) -> list[str]:
    """What a run can report beside these, if it runs a system."""
    verdicts = [summary.name for summary in metric_specs(spec) if summary.name.endswith("verdict/pass")]
    repeats = [name.replace("verdict/pass", "repeats/*") for name in verdicts]
    stems = list(spec.groups)
    rolled = [
        name.replace("verdict/pass", f"{stem}/pass^{k}") for name in verdicts for stem in stems for k in range(2, 11)
    ]
    rolled += [f"{stem}/tokens" for stem in stems]
    return [*(f"system/{name}" for name in ("failure_rate", *SYSTEM)), *repeats, *rolled]


def scorers_behind(spec: Spec, metric: str) -> set[str]:
    """The scorers that a metric may depend on. Any of them may veto, so a verdict depends on all."""
    family, name, *_ = [*metric.removeprefix(MODEL).split("/"), ""]
    if family in ("system", "contamination"):
        return set()
    if family in ("scorer", "rubric"):
        return {name} if family == "scorer" else {each.scorer for each in spec.rubric_metrics if each.name == name}
    return {scorer.id for scorer in spec.scorers if metric.startswith(MODEL) or not scorer.is_model}


def probe_names(spec: Spec) -> list[str]:
    """What `lowmark probe` can report."""
    parts = [f"{probe}/{part}" for probe in PROBES for part in ("shift", "changed", "found")]
    return [f"{MODEL}probe/{s.id}/{part}" for s in spec.scorers if s.rubric for part in (*parts, "authorship/gap")]


def _of_pair(pair: Pair) -> list[str]:
    scale = pair.scale
    statistics = ["exact", "kappa"] if scale.nominal else [*HEADLINE, "kappa", *CORRELATIONS, "leniency"]
    statistics += [*recalled(scale), *(f"precision/{in_name(level)}" for level in scale.levels)]
    if not pair.against_people:
        return [f"{pair.stem()}/{name}" for name in statistics]
    compared = ("exact", chance_corrected(scale), *recalled(scale))
    statistics += [f"ceiling/{of}/{who}" for of in compared for who in ("judge", "rater", "gap")]
    statistics += ["alt_test_winning_rate", "alt_test_advantage", "alt_test_lead"]
    estimates = [f"{pair.stem('estimate')}/{name}{how}" for name in _estimated(scale) for how in ("", "_judge_only")]
    return [*(f"{pair.stem()}/{name}" for name in statistics), *estimates]


def _estimated(scale: HumanScale) -> list[str]:
    return [*([] if scale.nominal else ["mean"]), *(["pass_rate"] if scale.pass_level else [])]


def _is_model(spec: Spec, *sides: str) -> bool:
    return any(scorer.is_model for side in sides if (scorer := spec.scorer(side.partition("/")[0])))
