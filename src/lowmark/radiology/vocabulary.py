"""The YAML vocabulary, checked and linked: which site lies within which, and which finding is a kind of which."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from lowmark.core.digest import digest
from lowmark.core.errors import ConfigError, choices
from lowmark.files.entry import Entry, Refusal
from lowmark.files.yaml_tree import Map, place_in, read_yaml

_BUILT_IN = sorted(Path(__file__).with_name("terms").glob("*.yaml"))
# Irvin et al. (2019).
OBSERVATIONS = (
    *("No Finding", "Enlarged Cardiomediastinum", "Cardiomegaly", "Lung Opacity", "Lung Lesion", "Edema"),
    *("Consolidation", "Pneumonia", "Atelectasis", "Pneumothorax", "Pleural Effusion", "Pleural Other", "Fracture"),
    "Support Devices",
)
URGENCIES = ("none", "minor", "significant", "critical")


def _is_a_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise Refusal(f"not a regular expression: {error}", "Correct it.") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_is_a_pattern)]
Phrase = Annotated[str, Field(pattern=r"^[^*]*[^\s*]")]
Word = Annotated[str, Field(pattern=r"^[a-z]+$")]
Section = Literal["indication", "technique", "comparison", "findings", "impression", "recommendation"]


class Names(Entry):
    en: list[Phrase] = []
    pt: list[Phrase] = []


class SiteEntry(Names):
    within: list[str] = []
    vague: bool = False
    region: bool = False


class PlaceEntry(Names):
    """A part of a site that two findings cannot share with another on its `axis`. `of` names several at once."""

    axis: str
    site: str | None = None
    of: list[str] = []

    def marks(self, name: str) -> list[str]:
        return [f"{self.axis}:{each}" for each in self.of or [name]]


class Affixes(Entry):
    """How a word that the vocabulary lacks is still read. The built-in file explains each."""

    place: tuple[str, ...] = ()
    again: tuple[str, ...] = ()
    lack: tuple[str, ...] = ()
    inflection: tuple[str, ...] = ()
    surgery: tuple[str, ...] = ()
    disease: tuple[str, ...] = ()
    adjective: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()


class FindingEntry(Names):
    urgency: Literal["none", "minor", "significant", "critical"] | None = None
    critical_if: Literal["severe", "never"] | None = None
    acute_only: bool | None = None
    unsided: bool | None = None
    by_site: bool | None = None
    site: str | None = None
    found_in: list[str] = []
    is_a: str | None = None
    forms: list[str] = []
    implies: list[str] = []
    hints: list[str] = []
    needs: list[str] = []
    lacking: str | None = None
    loosely: list[Phrase] = []
    denied_by: list[Phrase] = []
    observation: str | None = None


class Modality(Entry):
    names: Pattern
    words: Pattern


class System(Entry):
    categories: list[str]
    short: str | None = None
    same: dict[str, str] = {}
    required_in: Pattern | None = None
    advice: dict[str, Pattern] = {}


class Terms(Entry):
    """What a vocabulary file may hold."""

    findings: dict[str, FindingEntry] = {}
    sites: dict[str, SiteEntry] = {}
    places: dict[str, PlaceEntry] = {}
    affixes: dict[str, Affixes] = {}
    cues: dict[str, Names] = {}
    sections: dict[Section, list[str]] = {}
    abbreviations: dict[str, dict[str, str]] = {}
    spellings: dict[Word, Word] = {}
    languages: dict[str, list[str]] = {}
    coverage: dict[str, list[str]] = {}
    modalities: dict[str, Modality] = {}
    without_contrast: Pattern = ""
    enhancement: Pattern = ""
    systems: dict[str, System] = {}
    fleischner: dict[float, Pattern] = {}


@dataclass(frozen=True)
class Concept:
    """A finding's entry with what it inherits. `kinds` are itself and all that it is a kind of."""

    name: str
    urgency: str = "none"
    site: str | None = None
    found_in: frozenset[str] = frozenset()
    kinds: frozenset[str] = frozenset()
    implies: frozenset[str] = frozenset()
    signs: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    hints: tuple[tuple[str, frozenset[str]], ...] = ()
    observation: str | None = None
    critical_if: str | None = None
    acute_only: bool = False
    unsided: bool = False
    by_site: bool = False
    lacking: str | None = None

    def urgency_if(self, severity: str | None, marks: frozenset[str]) -> str:
        if self.critical_if == "severe" == severity:
            return "critical"
        is_settled = self.acute_only and "acute" not in marks and not marks.isdisjoint(("chronic", "known"))
        return "significant" if is_settled and self.urgency == "critical" else self.urgency


class Vocabulary:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.holders = {name: frozenset(_closure(name, lambda site: terms.sites[site].within)) for name in terms.sites}
        self.vague = frozenset(name for name, site in terms.sites.items() if site.vague)
        self.broad = self.vague | {name for name, site in terms.sites.items() if site.region}
        self.concepts = {name: self._concept(name) for name in terms.findings}
        self.adjectives = tuple(ending for own in terms.affixes.values() for ending in own.adjective)
        self.expected = frozenset(name for name, entry in terms.findings.items() if entry.lacking)
        critical = (concept for concept in self.concepts.values() if concept.urgency == "critical")
        self.alarms = {(sign, site) for concept in critical for sign, sites in concept.hints for site in sites}
        self._forms = {
            (sign, site): name
            for name, entry in terms.findings.items()
            for sign, sites in map(_form, entry.forms)
            for site in sites
        }
        self.refine = lru_cache(maxsize=None)(self._refine)

    @cached_property
    def digest(self) -> str:
        return digest(self.terms.model_dump(exclude_defaults=True))

    def is_critical(self, concept: str) -> bool:
        return self.concepts[concept].urgency == "critical"

    def is_device(self, concept: str) -> bool:
        return concept in self.concepts and "device" in self.concepts[concept].kinds

    def is_within(self, site: str, holder: str) -> bool:
        return holder in self.holders[site]

    def _refine(self, concept: str, site: str) -> str:
        """What a finding is called at a site: `gas` in the `pleura` is a pneumothorax. The narrowest form wins."""
        for sign in _closure(concept, lambda name: filter(None, [self.terms.findings[name].is_a])):
            refinements = [(holder, name) for holder in self.holders[site] if (name := self._forms.get((sign, holder)))]
            if refinements:
                name = max(refinements, key=lambda item: (len(self.holders[item[0]]), item[0]))[1]
                # A kind of the sign keeps its own name: active bleeding in the brain is still active bleeding.
                return name if sign == concept or self.concepts[concept].urgency == "minor" else concept
        return concept

    def _parents(self, name: str) -> list[str]:
        """What it is declared a kind of, or else the sign in its first form, unless that means nothing alone."""
        entry = self.terms.findings[name]
        signs = [sign for sign, _ in map(_form, entry.forms[:1])]
        return [entry.is_a] if entry.is_a else [sign for sign in signs if self.terms.findings[sign].urgency != "none"]

    def _concept(self, name: str) -> Concept:
        findings = self.terms.findings
        kinds = _closure(name, self._parents)
        line = [findings[kind] for kind in kinds]

        def inherited(key: str) -> Any:
            return next((value for entry in line if (value := getattr(entry, key)) is not None), None)

        implied = _closure(name, lambda other: [*self._parents(other), *findings[other].implies])
        return Concept(
            name,
            inherited("urgency") or "significant",
            inherited("site"),
            frozenset(next((entry.found_in for entry in line if entry.found_in), ())),
            frozenset(kinds),
            frozenset(implied),
            frozenset(sign for sign, _ in map(_form, line[0].forms)),
            frozenset(line[0].needs),
            tuple((sign, frozenset(sites)) for entry in line for sign, sites in map(_form, entry.hints)),
            inherited("observation"),
            inherited("critical_if"),
            bool(inherited("acute_only")),
            bool(inherited("unsided")),
            bool(inherited("by_site")) and not inherited("site"),
            line[0].lacking,
        )


def load_vocabulary(extra: Path | None = None) -> Vocabulary:
    """The built-in vocabulary, with a user's file laid over it. Lists are extended, and other keys replaced."""
    return _loaded(extra, extra.stat().st_mtime_ns if extra and extra.is_file() else 0)


@lru_cache(maxsize=8)
def _loaded(extra: Path | None, _modified: int) -> Vocabulary:
    trees = [read_yaml(path, trusted=True) for path in _BUILT_IN] + ([read_yaml(extra)] if extra else [])
    merged: dict[str, Any] = {}
    for tree in trees:
        try:
            merged = _merged(merged, Terms.model_validate(tree).model_dump(exclude_unset=True))
        except ValidationError as error:
            first = error.errors()[0]
            refusal = first.get("ctx", {}).get("error")
            cause, remedy = (
                (str(refusal), refusal.remedy) if isinstance(refusal, Refusal) else (first["msg"], "Correct it.")
            )
            raise ConfigError(cause, remedy, place_in(tree, [*first["loc"], *getattr(refusal, "under", ())])) from None
    terms = Terms.model_validate(merged)
    _check_references(terms, trees)
    return Vocabulary(terms)


def _merged(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merged(base.get(key), value) for key, value in over.items()}
    return [*base, *over] if isinstance(base, list | tuple) and isinstance(over, list | tuple) else over


def _check_references(terms: Terms, trees: list[Map]) -> None:
    def require(names: Iterable[str | None], known: Mapping[str, Any], kind: str, table: str, entry: str) -> None:
        for name in (name for name in names if name is not None and name not in known):
            tree = next(tree for tree in reversed(trees) if entry in (tree.get(table) or ()))
            raise ConfigError(f"there is no {kind} '{name}'", choices(name, known), place_in(tree, [table, entry]))

    for name in terms.cues:
        require(
            [name],
            dict.fromkeys(key for tree in trees[: len(_BUILT_IN)] for key in tree.get("cues", ())),
            "cue",
            "cues",
            name,
        )
    for name, site in terms.sites.items():
        require(site.within, terms.sites, "site", "sites", name)
    for name, place in terms.places.items():
        require([place.site], terms.sites, "site", "places", name)
    for name, sites in terms.coverage.items():
        require([name, *sites], terms.sites, "site", "coverage", name)
    for name, entry in terms.findings.items():
        forms = [_form(form) for form in (*entry.forms, *entry.hints)]
        require(
            [entry.site, *entry.found_in, *(site for _, sites in forms for site in sites)],
            terms.sites,
            "site",
            "findings",
            name,
        )
        require([entry.observation], dict.fromkeys(OBSERVATIONS), "observation", "findings", name)
        named = [entry.is_a, entry.lacking, *entry.implies, *entry.needs, *(sign for sign, _ in forms)]
        require(named, terms.findings, "finding", "findings", name)


def _form(written: str) -> tuple[str, list[str]]:
    sign, _, sites = written.partition("+")
    return sign.strip(), sites.split()


def _closure(start: str, following: Any) -> list[str]:
    """All that can be reached from `start`, nearest first."""
    reached = [start]
    for name in reached:
        reached += [other for other in following(name) if other not in reached]
    return reached
