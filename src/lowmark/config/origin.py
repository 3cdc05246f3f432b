"""The config's key `origin`: a scorer whose metrics are of a system's provenance, and are named apart."""

from dataclasses import dataclass

from lowmark.config.schema import ScorerEntry
from lowmark.core.errors import ConfigError
from lowmark.files.yaml_tree import Map, Seq, tree_of

ORIGIN = "origin"


@dataclass(frozen=True)
class Reporting:
    """How a scorer's metrics are made: their `stem`, and the name of the mean of its values."""

    stem: str
    mean: str = "mean"
    has_totals: bool = False
    """Whether each family of measures has a `total`, of which the others are shares."""
    grades_output: bool = True


def reporting_of(scorer: ScorerEntry) -> Reporting:
    if scorer.id == scorer.uses == ORIGIN:
        return Reporting(scorer.prefix + ORIGIN, "coverage", has_totals=True, grades_output=False)
    return Reporting(f"{scorer.prefix}scorer/{scorer.id}")


def add_origin_scorer(tree: Map, scorers: Seq) -> None:
    """A run's stored config has it already."""
    if not (families := tree.get(ORIGIN)):
        return
    place, options = tree.places[ORIGIN], {"families": families}
    written = next((each for each in scorers if isinstance(each, Map) and each.get("id") == ORIGIN), None)
    if written is None:
        scorers.add(tree_of({"id": ORIGIN, "uses": ORIGIN, "with": options}, place), place)
    elif written.get("uses") != ORIGIN:
        raise ConfigError("the id 'origin' is taken by the key origin", "Rename the scorer.", written.place)
    else:
        written.put("with", tree_of(options, place), place)
