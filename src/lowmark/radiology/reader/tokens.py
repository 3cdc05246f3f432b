"""Turns text into terms: the longest phrases of the vocabulary, whatever their spelling or inflection.

Every word ends in one term. One that the vocabulary lacks is a `word`, or a `disease` if it ends as their names do.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lowmark.core.text import unaccented
from lowmark.radiology.finding import LEVELS, SIDES
from lowmark.radiology.vocabulary import Names, Terms, Vocabulary

UNREAD = ("word", "disease")
_NUMBER = r"\d{1,6}(?:[.,]\d{1,3})?"
_TOKEN = re.compile(
    r"[a-z]{2,}+(?![\w/'’\u00ad\u0300-\u036f])|"  # most are plain words, and this finds them sooner
    rf"(?P<size>(?<![\w.]){_NUMBER}(?: ?(?:[cm]m)? ?(?:[x×]|by|por) ?{_NUMBER}){{0,2}}[ -]?"
    r"(?:[cm]m|(?:cent|mil+)[ií]met\w+)\b)"
    r"|(?P<most>\b(?:[789]\d|100) ?%)"  # a stenosis of 70% or more is severe
    r"|(?P<level>\b[CTLS](?:1[0-2]|[1-9])"
    r"(?: ?[-–/] ?[CTLS]?(?:1[0-2]|[1-9])| (?:to|through|a) [CTLS](?:1[0-2]|[1-9]))?\b(?![.,]\d| ?[cm]m))"
    r"|\d+ ?sem\b(?![ ]+(?!fet|gest)[^\W\d]{4})"  # "28 sem" is weeks, and negates nothing
    r"|\b(?:and/or|[a-z]/[a-z])(?![^\W\d])|\b[wscp]/|\d+[.,]\d+|\( ?[-+] ?\)|[-+]ve\b|(?<=[^\d] )[-–—](?=-? )"
    r"|(?P<no>(?:(?<=[:=] )|(?<=[:=]))(?:0|n|false)(?=[ \t]*(?:[.;\n]|$))(?!\.\d)|☐)"  # a form's answer
    r"|(?P<side>(?<=[^\d]\s)e(?=\s*(?:[.,;:)=(+]|[cs]/|$))|(?<=à )e\b)"  # esquerdo, where it cannot be "and"
    r"|[^\W_]+(?:[\u00ad\u0300-\u036f]+[^\W_]*)*(?:['’]t\b)?|[,;?+&/=↑↓]|#(?! ?\d)",
    re.IGNORECASE,
)
_PLURALS = {
    "en": {
        "ies": "y",
        "sses": "ss",
        "ches": "ch",
        "xes": "x",
        "uses": "us",
        "ss": "ss",
        "us": "us",
        "is": "is",
        "s": "",
    },
    "pt": {"oes": "ao", "ais": "al", "eis": "el", "res": "r", "ns": "m", "as": "o", "os": "o", "s": "", "a": "o"},
}
_END, _ANY_WORD = "", "_"
_SHORTEST_ROOT, _SHORTEST_CLIPPING, _SHORTEST_GLUED, _SHORTEST_RESPELT, _LONGEST_WORD = 3, 4, 5, 9, 40


class Term(NamedTuple):
    """`kind` is finding, denial, site, size, filler, word, disease or the name of a cue. `key` says which one."""

    kind: str
    key: str
    start: int
    end: int
    places: tuple[str, ...] = ()
    is_loose: bool = False
    """Whether the word has other senses, as "break" has beside a fracture."""


class _Meaning(NamedTuple):
    kind: str
    key: str
    places: tuple[str, ...] = ()
    is_loose: bool = False
    has_gap: bool = False


class _Word(NamedTuple):
    """The forms in which the vocabulary may hold it, and what it means if no phrase takes it."""

    forms: tuple[str, ...]
    alone: _Meaning


_FILLER = _Meaning("filler", "filler")


class Lexicon:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        terms = vocabulary.terms
        self._language, self._spellings, self._affixes = language, terms.spellings, terms.affixes[language]
        self._expansions = {short.lower(): long.split() for short, long in terms.abbreviations[language].items()}
        self._ignored = {self._exact(word) for word in getattr(terms.cues["ignored"], language)}
        self._trie: dict[str, Any] = {}
        self._stems: set[str] = set()
        for phrase, meaning in _phrases(terms, language):
            words = [self._plain(word) if word.endswith("*") else self._exact(word) for word in phrase.split()]
            self._stems.update(word for word in words if word.endswith("*"))
            node = self._trie
            for word in (word for word in words if word not in self._ignored):
                node = node.setdefault(word, {})
            if node is not self._trie:
                node[_END] = meaning._replace(has_gap=True) if _ANY_WORD in words else meaning
        self._first_words = sorted(self._trie)
        names = (word for word, node in self._trie.items() if node.get(_END, _FILLER).kind == "finding")
        self._misspellings = {
            shorter: name for name in names if len(name) >= _SHORTEST_RESPELT for shorter in _one_shorter(name)
        }
        self._words = lru_cache(maxsize=100_000)(self._words_of)

    def terms(self, text: str, start: int, end: int, is_terse: bool = False) -> list[Term]:
        """Only in terse text may a word be a clipping. In prose, "lace" is not a laceration."""
        words: list[_Word] = []
        spans: list[tuple[int, int]] = []
        for match in _TOKEN.finditer(text, start, end):
            for word in [_Word((), self._matched(match))] if match.lastgroup else self._words(match[0], is_terse):
                words.append(word)
                spans.append(match.span())
        terms, at = [], 0
        while at < len(words):
            (kind, key, places, is_loose, has_gap), last = self._longest(self._trie, words, at) or (words[at].alone, at)
            if has_gap:  # "septic left hip" keeps its side
                sides = (word.alone.kind for word in words[at:last] if word.alone.kind in SIDES)
                terms += [Term(side, side, spans[at][0], spans[at][0]) for side in sides]
            terms.append(Term(kind, key, spans[at][0], spans[last][1], places, is_loose))
            at = last + 1
        return terms

    def _matched(self, match: re.Match[str]) -> _Meaning:
        if match.lastgroup == "size":
            return _Meaning("size", str(_millimetres(match[0].lower())))
        if match.lastgroup == "level":
            return _Meaning("site", "vertebra", levels) if (levels := _levels(match[0].upper())) else _FILLER
        if match.lastgroup == "no":
            return _Meaning("absent_after", "absent_after")
        if match.lastgroup == "side":
            return _Meaning("left", "left") if self._language == "pt" else _FILLER
        return _Meaning("severe", "severe")

    def _longest(self, node: dict[str, Any], words: Sequence[_Word], at: int) -> tuple[_Meaning, int] | None:
        """The longest phrase that goes on from `node` with the word at `at`, and the index of its last word."""
        best, after = None, words[at + 1].forms if at + 1 < len(words) else None
        for form in (*words[at].forms, _ANY_WORD) if _ANY_WORD in node else words[at].forms:
            if (following := node.get(form)) is None:
                continue
            meaning = following.get(_END)
            goes_on = after is not None and (_ANY_WORD in following or not following.keys().isdisjoint(after))
            longest = (goes_on and self._longest(following, words, at + 1)) or (meaning and (meaning, at))
            if longest and (best is None or longest[1] > best[1]):
                best = longest
        return best

    def _words_of(self, token: str, is_terse: bool) -> list[_Word]:
        if expansion := self._expansions.get(token.lower().replace("'", "")):
            return [each for word in expansion for each in self._words_of(word, False)]
        if (exact := self._exact(token)) in self._ignored:
            return []
        forms, word = (exact, *self._stems_of(token)), self._plain(token)
        if meaning := self._meaning(word):
            return [_Word(forms, meaning)]
        if (
            len(word) < 3 - is_terse or not word.isalpha() or not word.strip("x")
        ):  # XXXX stands where a word was taken out
            return [_Word(forms, _Meaning("filler", exact))]
        if len(word) > _LONGEST_WORD:
            return [_Word((), _Meaning("word", word[:_LONGEST_WORD]))]
        meaning = self._derived(word) or self._respelt(word) or self._unclipped(word if is_terse else "")
        if not meaning and (halves := self._unglued(word)):
            return [each for half in halves for each in self._words_of(half, False)]
        return [
            _Word(forms, meaning or _Meaning("disease" if exact.endswith(self._affixes.disease) else "word", exact))
        ]

    def _meaning(self, word: str) -> _Meaning | None:
        nodes = (self._trie.get(form, ()) for form in (self._exact(word), *self._stems_of(word)))
        return next((node[_END] for node in nodes if _END in node), None)

    def _derived(self, word: str) -> _Meaning | None:
        """Periappendiceal is of the appendix, reoccluded is occluded, and abutting says no more than abut."""
        affixes = self._affixes
        if self._exact(word).endswith(affixes.surgery):
            return _Meaning("finding", "surgery")
        rules = (affixes.place, ("site", "filler")), (affixes.again, ("finding",)), (affixes.lack, ("finding",))
        for prefixes, kinds in rules:
            for rest in (word.removeprefix(each) for each in prefixes if word.startswith(each)):
                meaning = len(rest) > _SHORTEST_ROOT and (self._meaning(rest) or self._unclipped(rest))
                if meaning and meaning.kind in kinds:
                    return _FILLER if prefixes is affixes.lack else meaning
        roots = (word.removesuffix(ending) for ending in affixes.inflection if word.endswith(ending))
        spelt = (each for root in roots if len(root) >= _SHORTEST_ROOT for each in (root, root + "e", root[:-1]))
        return next((meaning for meaning in map(self._meaning, spelt) if meaning == _FILLER), None)

    def _respelt(self, word: str) -> _Meaning | None:
        """A long name of a finding, with one letter doubled, dropped or swapped."""
        near = map(self._misspellings.get, _one_shorter(word) if len(word) >= _SHORTEST_RESPELT else ())
        names = (name for name in near if name and (name[:2], name[-2:]) == (word[:2], word[-2:]))
        return next((self._trie[name][_END] for name in names), None)

    def _unclipped(self, word: str) -> _Meaning | None:
        """Dictation clips words: "occl" and "intuss" are the one thing that starts so."""
        first = bisect_left(self._first_words, word)
        longer = [other for other in self._first_words[first : first + 12] if other.startswith(word)]
        meanings: set[_Meaning] = {self._trie[other][_END] for other in longer if _END in self._trie[other]}
        is_clipped = len(word) >= _SHORTEST_CLIPPING and any(len(other) > len(word) + 1 for other in longer)
        return meanings.pop() if is_clipped and len(meanings) == 1 else None

    def _unglued(self, word: str) -> tuple[str, str] | None:
        """Tokenisers drop hyphens and slashes, and leave "rightsided" and "effusionpneumothorax"."""
        for first, second in ((word[:at], word[at:]) for at in range(len(word) - _SHORTEST_ROOT, _SHORTEST_ROOT, -1)):
            node = self._trie.get(self._exact(first), {})
            is_whole = _END in node or (first.endswith(self._affixes.whole) and self._meaning(first))
            are_long = min(len(first), len(second)) >= _SHORTEST_GLUED
            if self._exact(second) in node or (is_whole and are_long and self._meaning(second)):
                return first, second
        return None

    def _stems_of(self, token: str) -> list[str]:
        word = self._plain(token)
        return [stem for n in range(min(len(word), 24), 2, -1) if (stem := f"{word[:n]}*") in self._stems]

    def _plain(self, token: str) -> str:
        if token.lower() == "é":  # "is", where "e" is "and"
            return "é"
        token = unaccented(token).lower().replace("'", "").replace("’", "").replace(" ", "")
        for british, american in self._spellings.items() if self._language == "en" else ():
            token = token.replace(british, american)
        return token

    def _exact(self, token: str) -> str:
        word = self._plain(token)
        for ending, singular in _PLURALS[self._language].items() if len(word) > 3 else ():
            if word.endswith(ending):
                return word.removesuffix(ending) + singular
        return word


@lru_cache(maxsize=16)
def lexicon_of(vocabulary: Vocabulary, language: str) -> Lexicon:
    return Lexicon(vocabulary, language)


def _phrases(terms: Terms, language: str) -> Iterator[tuple[str, _Meaning]]:
    """A later phrase replaces an earlier one. Portuguese borrows English eponyms and Latin stems."""
    named: list[tuple[Names, _Meaning]] = [(entry, _Meaning("site", name)) for name, entry in terms.sites.items()]
    named += [
        (e, _Meaning("site" if e.site else "filler", e.site or name, tuple(e.marks(name))))
        for name, e in terms.places.items()
    ]
    named += [(entry, _Meaning("finding", name)) for name, entry in terms.findings.items()]
    yield from ((phrase, _FILLER) for phrase in getattr(terms.cues["filler"], language))
    for entry, meaning in named if language != "en" else ():
        shortest = 5 if meaning.kind == "site" else 3
        yield from ((phrase, meaning) for phrase in entry.en if len(phrase) >= shortest or phrase[-1].isdigit())
    cues = [(cue, _Meaning(kind, kind)) for kind, cue in terms.cues.items() if kind != "filler"]
    for names, meaning in [*cues, *named]:
        yield from ((phrase, meaning) for phrase in getattr(names, language))
    for name, finding in terms.findings.items():
        yield from ((phrase, _Meaning("finding", name, (), True)) for phrase in finding.loosely)
        yield from ((phrase, _Meaning("denial", name)) for phrase in finding.denied_by)


def _one_shorter(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(min(len(word), 30)))]


def _levels(written: str) -> tuple[str, ...]:
    """L4-5 is L4 and L5. T1 and T2 alone are more often sequences than vertebrae."""
    (letter, number), *rest = re.findall(r"([CTLS]?)(\d+)", written)
    ends = [f"level:{letter}{number}", *(f"level:{other or letter}{n}" for other, n in rest)]
    if set(ends) <= {"level:T1", "level:T2"} or not set(ends) <= set(LEVELS):
        return ()
    first, last = sorted((LEVELS.index(ends[0]), LEVELS.index(ends[-1])))
    return tuple(LEVELS[first : last + 1])


def _millimetres(token: str) -> float:
    """The largest dimension."""
    largest = max(float(number.replace(",", ".")) for number in re.findall(_NUMBER, token))
    return round(largest * (10 if re.search(r"(?:cm|cent\w+)$", token) else 1), 3)
