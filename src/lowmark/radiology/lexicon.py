"""Turns text into terms: the longest phrases of the vocabulary, whatever their spelling or inflection."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lowmark.core.text import unaccented
from lowmark.radiology.vocabulary import Names, Vocabulary

_NUMBER = r"\d{1,6}(?:[.,]\d{1,3})?"
_TOKEN = re.compile(
    r"[a-z]{2,}+(?![\w/'’\u00ad\u0300-\u036f])|"  # most are plain words, and this finds them sooner
    rf"(?P<size>(?<![\w.]){_NUMBER}(?: ?(?:[cm]m)? ?(?:[x×]|by|por) ?{_NUMBER}){{0,2}}[ -]?"
    r"(?:[cm]m|(?:cent|mil+)[ií]met\w+)\b)"
    r"|(?P<most>\b(?:[789]\d|100) ?%)"  # a stenosis of 70% or more is severe
    r"|\d+ ?sem\b(?![ ]+(?!fet|gest)[^\W\d]{4})"  # "28 sem" is weeks, and negates nothing
    r"|\b(?:and/or|[a-z]/[a-z])(?![^\W\d])|\b[wsc]/|\d+[.,]\d+"
    r"|[^\W_]+(?:[\u00ad\u0300-\u036f]+[^\W_]*)*(?:['’]t\b)?|[,;?+&/=]",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"peri|intra|para|retro|sub|supra|infra|juxta|inter|hemi|trans|endo")
_PLURALS = {
    "en": {"ies": "y", "sses": "ss", "ches": "ch", "uses": "us", "ss": "ss", "us": "us", "is": "is", "s": ""},
    "pt": {"oes": "ao", "ais": "al", "eis": "el", "res": "r", "ns": "m", "as": "o", "os": "o", "s": "", "a": "o"},
}
_END = ""
_MOST = "%"
_ANY_WORD = "_"
_SHORTEST_CLIPPING = 4
_SHORTEST_RESPELT = 9

Forms = tuple[str, ...]


class Term(NamedTuple):
    """`kind` is finding, site, size, word, or the name of a cue. `key` says which one."""

    kind: str
    key: str
    start: int
    end: int


class Lexicon:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        terms = vocabulary.terms
        self._language, self._spellings = language, terms.spellings
        self._expansions = {short: long.split() for short, long in terms.abbreviations[language].items()}
        self._ignored = {self._exact(word) for word in getattr(terms.cues["ignored"], language)}
        entries: list[tuple[str, str, Names]] = [(kind, kind, cue) for kind, cue in terms.cues.items()]
        entries += [("site", name, entry) for name, entry in terms.sites.items()]
        entries += [("finding", name, entry) for name, entry in terms.findings.items()]
        # A later phrase takes the place of an earlier one: so filler comes first, then what Portuguese borrows from
        # English, which is its eponyms and most Latin stems.
        borrowed = [e for e in entries if e[0] in ("site", "finding")] if language != "en" else []
        phrases = [(p, "filler", "filler") for p in getattr(terms.cues["filler"], language)]
        phrases += [
            (p, kind, key)
            for kind, key, names in borrowed
            for p in names.en
            if len(p) > (4 if kind == "site" else 2) or p[-1].isdigit()
        ]
        phrases += [
            (p, kind, key) for kind, key, names in entries if kind != "filler" for p in getattr(names, language)
        ]
        phrases += [(p, "denial", name) for name, entry in terms.findings.items() for p in entry.denied_by]
        self._trie: dict[str, Any] = {_MOST: {_END: ("severe", "severe")}}
        self._stems: set[str] = set()
        for phrase, kind, key in phrases:
            words = [self._plain(word) if word.endswith("*") else self._exact(word) for word in phrase.split()]
            self._stems.update(word for word in words if word.endswith("*"))
            node = self._trie
            for word in (word for word in words if word not in self._ignored):
                node = node.setdefault(word, {})
            if node is not self._trie:
                node[_END] = (kind, key)
        self._first_words = sorted(self._trie)
        names = (word for word, node in self._trie.items() if node.get(_END, "?")[0] == "finding" and word.isalpha())
        self._misspellings = {
            shorter: name for name in names if len(name) >= _SHORTEST_RESPELT for shorter in _one_shorter(name)
        }
        self._forms = lru_cache(maxsize=100_000)(self._forms_of)

    def terms(self, text: str, start: int, end: int, is_terse: bool = False) -> list[Term]:
        """Only in terse text may a word be a clipping. In prose, "lace" is not a laceration."""
        words: list[Forms] = []
        spans: list[tuple[int, int]] = []
        for match in _TOKEN.finditer(text, start, end):
            if match.lastgroup:
                words.append((_MOST if match["most"] else f"#{_millimetres(match[0].lower())}",))
                spans.append(match.span())
                continue
            for forms in self._forms(match[0], is_terse):
                words.append(forms)
                spans.append(match.span())
        terms, at = [], 0
        while at < len(words):
            (kind, key), last = self._longest(self._trie, words, at) or (_unknown(words[at][0]), at)
            terms.append(Term(kind, key, spans[at][0], spans[last][1]))
            at = last + 1
        return terms

    def _longest(self, node: dict[str, Any], words: Sequence[Forms], at: int) -> tuple[tuple[str, str], int] | None:
        """The longest phrase that goes on from `node` with the word at `at`, and the index of its last word."""
        best = None
        for form in (*words[at], _ANY_WORD) if _ANY_WORD in node else words[at]:
            if (following := node.get(form)) is None:
                continue
            meaning = following.get(_END)
            goes_on = at + 1 < len(words) and (_ANY_WORD in following or not following.keys().isdisjoint(words[at + 1]))
            longest = (goes_on and self._longest(following, words, at + 1)) or (meaning and (meaning, at))
            if longest and (best is None or longest[1] > best[1]):
                best = longest
        return best

    def _forms_of(self, token: str, is_terse: bool) -> list[Forms]:
        """For each word that a token stands for, the forms in which the vocabulary may hold it, the exact one first."""
        if expansion := self._expansions.get(token) or self._expansions.get(token.lower()):
            return [forms for word in expansion for forms in self._forms_of(word, False)]
        exact = self._exact(token)
        if exact in self._ignored:
            return []
        forms = (exact, *self._stems_of(token))
        if any(_END in self._trie.get(form, ()) for form in forms):
            return [forms]
        word = self._plain(token)
        return [
            (*forms, *(self._after_a_prefix(word) or self._respelt(word) or self._unclipped(word if is_terse else "")))
        ]

    def _after_a_prefix(self, word: str) -> Forms:
        """Periappendiceal is of the appendix."""
        rest = word[prefix.end() :] if (prefix := _PREFIX.match(word)) else ""
        forms = (self._exact(rest), *self._stems_of(rest), *self._unclipped(rest))
        return tuple(form for form in forms if self._trie.get(form, {}).get(_END, "?")[0] == "site")

    def _respelt(self, word: str) -> Forms:
        """A long name of a finding, with one letter doubled, dropped or swapped."""
        near = (
            {self._misspellings.get(shorter) for shorter in _one_shorter(word)}
            if len(word) >= _SHORTEST_RESPELT
            else set()
        )
        return tuple(name for name in near if name and (name[:2], name[-2:]) == (word[:2], word[-2:]))

    def _unclipped(self, word: str) -> Forms:
        """Dictation clips words: "occl" and "intuss" are the one finding or site that starts so."""
        if len(word) < _SHORTEST_CLIPPING:
            return ()
        first = bisect_left(self._first_words, word)
        longer = [other for other in self._first_words[first : first + 12] if other.startswith(word)]
        meanings = {self._trie[other][_END] for other in longer if _END in self._trie[other]}
        is_clear = len(meanings) == 1 and meanings.pop()[0] in ("finding", "site")
        return tuple(other for other in longer if len(other) > len(word) + 1) if is_clear else ()

    def _stems_of(self, token: str) -> list[str]:
        word = self._plain(token)
        return [stem for n in range(min(len(word), 24), 2, -1) if (stem := f"{word[:n]}*") in self._stems]

    def _plain(self, token: str) -> str:
        if token == "é":  # "is", where "e" is "and"
            return token
        token = unaccented(token).lower().replace("'", "").replace("’", "")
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


def _one_shorter(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(min(len(word), 30)))]


def _unknown(word: str) -> tuple[str, str]:
    if word.startswith("#"):
        return "size", word[1:]
    return ("word" if len(word) > 2 and word.isalpha() else "filler"), word


def _millimetres(token: str) -> float:
    """The largest dimension."""
    largest = max(float(number.replace(",", ".")) for number in re.findall(_NUMBER, token))
    return round(largest * (10 if re.search(r"(?:cm|cent\w+)$", token) else 1), 3)
