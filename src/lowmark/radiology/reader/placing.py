"""Where a finding is, and so what it is called: from its clause, its sentence, its heading, or the exam."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lowmark.radiology.finding import ABSENT, SIDES
from lowmark.radiology.reader.tokens import Term
from lowmark.radiology.vocabulary import Vocabulary


class Surroundings(NamedTuple):
    """The sites, and the side, that a sentence can fall back on."""

    heading: list[str]
    last_sentence: list[str]
    exam: list[str]
    side: str | None


class Placed(NamedTuple):
    """`is_own` if the finding's own clause or name gives the site."""

    concept: str
    sites: list[str]
    is_own: bool


@dataclass
class Placer:
    terms: Sequence[Term]
    status: Sequence[str]
    around: Surroundings
    vocabulary: Vocabulary

    def place(self, sign: str, head: int, near: list[int]) -> Iterator[Placed]:
        """`near` is the clause of the finding at `head`, nearest term first. Two sites make two findings."""
        home = self.vocabulary.concepts[sign].site
        for own in self._coordinated(sorted(near), self._sites(near, head, sign)):
            if home:
                yield Placed(sign, [*(site for site in own if self.vocabulary.is_within(site, home)), home], True)
            else:
                concept, sites = self._named(sign, self._tiers(sign, head, near, own))
                yield Placed(concept, sites, not set(sites).isdisjoint(own))

    def _tiers(self, sign: str, head: int, near: list[int], own: list[str]) -> Iterator[list[str]]:
        """Sites from the nearest to the furthest."""
        yield own
        concepts = self.vocabulary.concepts
        elsewhere = sorted(set(range(len(self.terms))).difference(near), key=lambda at: (abs(at - head), at))
        beside = self._sites(elsewhere, head, sign)
        if self.vocabulary.is_device(sign):  # a tube is misplaced only where its own sentence puts it
            devices = (term for term in self.terms if self.vocabulary.is_device(term.key))
            yield beside if len(list(devices)) == 1 else []
            return
        # In "pancreatitis with necrosis", one finding's name places the other.
        alike = (at for at in [*near, *elsewhere] if self.status[at] == self.status[head] != ABSENT)
        homes = (concepts[self.terms[at].key].site for at in alike if self.terms[at].kind == "finding")
        yield beside + self._fitting(sign, [site for site in homes if site])
        yield self._fitting(sign, self.around.heading)
        exam = self._fitting(sign, self.around.exam)
        # The exam says what a bare "effusion" is, better than the last sentence does.
        if all(self.vocabulary.refine(sign, site) == sign for site in exam):
            yield self._fitting(sign, self.around.last_sentence)
        yield exam

    def _named(self, sign: str, tiers: Iterator[list[str]]) -> tuple[str, list[str]]:
        """The concept and its sites. A further tier is tried only while the nearer ones are empty or vague."""
        vocabulary = self.vocabulary
        vague: list[str] = []
        fallback = sign
        for sites in tiers:
            firm = [site for site in sites if site not in vocabulary.vague]
            # "Cerebral subdural hemorrhage" is named by its narrowest site, not by its nearest.
            if refined := [(name, site) for site in firm if (name := vocabulary.refine(sign, site)) != sign]:
                name, site = max(refined, key=lambda x: (len(vocabulary.holders[x[1]]), vocabulary.is_critical(x[0])))
                return vocabulary.refine(name, site), [site, *firm]
            if not vague:
                vague = [site for site in sites if site in vocabulary.vague]
                fallback = next((name for site in vague if (name := vocabulary.refine(sign, site)) != sign), sign)
            if firm:
                return fallback, firm
        return fallback, vague

    def _sites(self, among: list[int], head: int, sign: str) -> list[str]:
        """A denied site does not count: "blood does not extend into the ventricles" does not put it there."""
        named = (at for at in among if self.terms[at].kind == "site")
        return self._fitting(
            sign, [self.terms[at].key for at in named if self.status[at] != ABSENT or self.status[head] == ABSENT]
        )

    def _fitting(self, sign: str, sites: list[str]) -> list[str]:
        """A fracture is not of the lung that is named beside it."""
        allowed = self.vocabulary.concepts[sign].found_in
        return [site for site in sites if allowed & self.vocabulary.holders[site]] if allowed else sites

    def _coordinated(self, clause: list[int], sites: list[str]) -> list[list[str]]:
        """Each site first in turn, for "liver and splenic lacerations"."""
        core = (
            [self.terms[at] for at in clause if self.terms[at].kind not in (*SIDES, "article", "the")] if sites else []
        )
        for first, joint, second in zip(core, core[1:], core[2:], strict=False):
            if joint.kind in ("and", "or") and first.kind == second.kind == "site":
                a, b = first.key, second.key
                if not self.vocabulary.is_within(a, b) and not self.vocabulary.is_within(b, a):
                    return [[a, *(site for site in sites if site != b)], [b, *(site for site in sites if site != a)]]
        return [sites]
