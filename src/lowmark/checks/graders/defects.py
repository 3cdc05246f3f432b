"""`defects`: a review's findings against the defects that were seeded."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import AliasChoices, Field, field_validator

from lowmark.checks.artifacts import NO_GOLD, Part, gold_part, in_gold, is_empty, malformed, output_part, validated
from lowmark.checks.graders.counting import MOST_FINDINGS, paired_off
from lowmark.checks.graders.rungs import first_changed, ladder_for
from lowmark.checks.registry import check
from lowmark.core.case import Case
from lowmark.core.errors import excerpt
from lowmark.core.outcome import NOT_APPLICABLE, Finding, Measure, Outcome, Ratio, Scored, Unscored
from lowmark.core.scale import UNIT
from lowmark.core.text import as_text, fold, in_name
from lowmark.files.table import name_in

_RANGE = ("start", "end")


def _location(value: Any) -> dict[str, Any]:
    """As keys. A bare name or number is the key `at`."""
    if is_empty(value) or isinstance(value, (list, bool)):
        raise ValueError("a location is a name, a number or an object")
    place = value if isinstance(value, dict) else {"at": value}
    ends = [place[key] for key in _RANGE if key in place]
    if ends and not (len(ends) == 2 and all(type(end) is int for end in ends) and 0 <= ends[0] < ends[1]):
        raise ValueError("start and end are whole numbers, with start the lower")
    return {key: part if key in _RANGE else fold(name_in(part)).replace(" ", "") for key, part in place.items()}


class _Reported(Part):
    location: Any
    kind: str = Field(alias="class", min_length=1)

    _is_a_place = field_validator("location")(_location)


class Cluster(Part):
    """One defect, which may show in several places and go by several classes. The first class is its name."""

    locations: list[Any] = Field(min_length=1, validation_alias=AliasChoices("locations", "location"))
    kinds: list[str] = Field(min_length=1, alias="class")
    true_value: Any = None

    @field_validator("locations", "kinds", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    def has(self, reported: _Reported) -> bool:
        def is_at(place: Mapping[str, Any]) -> bool:
            given = reported.location
            overlaps = "start" not in place or (
                "start" in given and given["start"] < place["end"] and place["start"] < given["end"]
            )
            return overlaps and all(given.get(key) == part for key, part in place.items() if key not in _RANGE)

        return fold(reported.kind) in map(fold, self.kinds) and any(map(is_at, map(_location, self.locations)))


@in_gold
def clusters_of(case: Case) -> list[Cluster] | None:
    if (part := gold_part(case, "defects")) is None:
        return None
    clusters = validated(part, list[Cluster])
    seeds = [(fold(c.kinds[0]), as_text(sorted(_location(place).items()))) for c in clusters for place in c.locations]
    if len(set(seeds)) < len(seeds):
        raise ValueError("a location is listed twice for one class")
    return clusters


def _scored(reported: Sequence[_Reported], gold: Sequence[Cluster]) -> Scored:
    """One finding can find only one cluster. A further one in a cluster counts neither for nor against."""
    # Findings that fit the same clusters are one, or a stretch over the whole input, said often, would find them all.
    fitting = {frozenset(number for number, cluster in enumerate(gold) if cluster.has(defect)) for defect in reported}
    hit = set(paired_off(sorted(fitting, key=sorted), range(len(gold)), frozenset.__contains__).values())
    extra = [defect for defect in reported if not any(cluster.has(defect) for cluster in gold)]
    seeded, defect = Counter(cluster.kinds[0] for cluster in gold), Counter(gold[number].kinds[0] for number in hit)
    measures: dict[str, Measure] = {
        f"recall/{in_name(kind)}": Ratio(defect[kind], count) for kind, count in seeded.items()
    }
    measures |= {
        "recall": Ratio(len(hit), len(gold)),
        "over_reporting": Ratio(len(extra), len(extra) + len(hit)),
        "clean_controls": Unscored(NOT_APPLICABLE) if gold else float(not reported),
    }
    faults = [("missed_defect", "Missed", c.kinds[0], c.locations[0]) for n, c in enumerate(gold) if n not in hit]
    faults += [("extra_defect", "Not seeded", f.kind, f.location.get("at", f.location)) for f in extra]
    findings = [
        Finding(code, "major", f"{words}: {kind} at {excerpt(as_text(at))}.") for code, words, kind, at in faults
    ]
    return Scored(float(not faults), measures, findings[:MOST_FINDINGS])


def _missed(case: Case) -> Mapping[str, Measure] | Unscored:
    if (gold := clusters_of(case)) is None:
        return NO_GOLD
    return {**_scored([], gold).measures, **({} if gold else {"clean_controls": 0.0})}


_LADDER = ladder_for(
    "defects",
    lambda case: (
        None
        if (gold := clusters_of(case)) is None
        else [{"location": c.locations[0], "class": c.kinds[0]} for c in gold]
    ),
    {
        "nothing_logged": lambda found, _: [],
        "defect_dropped": lambda found, _: found[1:],
        "defect_misplaced": first_changed(location="somewhere else"),
        "defect_misclassed": first_changed(**{"class": "another class"}),
        "defect_invented": lambda found, _: [*found, {"location": "somewhere else", "class": "invented"}],
        "one_defect_for_all": lambda found, _: found[:1] * len(found),
    },
)


@check(
    output=UNIT,
    needs=("output", "gold"),
    measures=dict.fromkeys(("recall", "over_reporting", "clean_controls", "recall/*"), UNIT),
    vet=clusters_of,
    missed=_missed,
    ladder=_LADDER,
)
def defects(case: Case) -> Outcome:
    """1 if every cluster is found, by location and class, and nothing else is reported."""
    if (gold := clusters_of(case)) is None:
        return NO_GOLD
    try:
        reported = validated(output_part(case, "defects"), list[_Reported])
    except ValueError as error:
        return malformed(error, _missed(case))
    return _scored(reported, gold)
