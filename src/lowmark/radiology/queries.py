"""Questions that can be asked of one text."""

import re
from collections.abc import Iterable

from lowmark.radiology.finding import ABSENT, NORMAL, PRESENT, UNCERTAIN, UNRECOGNISED, Finding, Mention
from lowmark.radiology.reader.language import language_of, likeliest
from lowmark.radiology.reader.layout import sentences_of
from lowmark.radiology.reader.reading import read_text
from lowmark.radiology.reader.scope import scope_of
from lowmark.radiology.reader.tokens import Term, lexicon_of
from lowmark.radiology.vocabulary import OBSERVATIONS, Vocabulary, load_vocabulary


def read(text: str, locale: str | None = None) -> list[Finding]:
    """The findings of a report, in order. `locale` is en-US or pt-BR, and is detected if left out."""
    return [mention.public() for mention in read_text(text, load_vocabulary(), language_of(locale)).mentions]


def assertion(sentence: str, phrase: str, locale: str | None = None) -> str:
    """What a sentence says of any phrase in it: present, absent, uncertain, resolved, historical or hypothetical.

    Letter case and spacing do not matter. Of several occurrences, a denied one stands. With none, it is "unmentioned".
    """
    vocabulary = load_vocabulary()
    pattern = r"\s*".join(map(re.escape, phrase.split()))
    matches = list(re.finditer(rf"(?<!\w){pattern}(?!\w)", sentence, re.I)) or list(
        re.finditer(pattern, sentence, re.I)
    )
    if not phrase.strip() or not matches:
        return "unmentioned"
    lexicon = lexicon_of(vocabulary, language_of(locale) or likeliest(sentence, vocabulary)[0])
    parts, _ = sentences_of(sentence.replace("\n", " "), vocabulary)
    asserted = []
    for match in matches:
        start = max((part.start for part in parts if part.start <= match.start()), default=0)
        end = min((part.end for part in parts if part.end >= match.end()), default=len(sentence))
        terms = lexicon.terms(sentence, start, end)
        # A cue that runs on into the phrase, as in "no change", is still a cue.
        before = [term for term in terms if term.start < match.start() and term.end <= match.start()]
        before += lexicon.terms(sentence, before[-1].end if before else start, match.start())
        after = lexicon.terms(sentence, match.end(), end)
        # Any word may name a finding here, since the phrase need not be one that the vocabulary knows.
        terms = [term._replace(kind="finding") if term.kind in ("word", "symptom") else term for term in before]
        terms += [Term("finding", "", *match.span()), *after]
        asserted.append(scope_of(terms).status[len(before)])
    return next((status for status in asserted if status in (ABSENT, "resolved")), asserted[0])


def observations(text: str, locale: str | None = None) -> dict[str, str]:
    """CheXpert's 14 observations by lowmark's rules: present, uncertain, or absent, as one not mentioned is."""
    vocabulary = load_vocabulary()
    return observed(read_text(text, vocabulary, language_of(locale), "chest").mentions, vocabulary)


def observed(mentions: Iterable[Mention], vocabulary: Vocabulary) -> dict[str, str]:
    observations = dict.fromkeys(OBSERVATIONS, ABSENT)
    for mention in mentions:
        if mention.concept in (NORMAL, UNRECOGNISED) or not mention.is_in_body:
            continue
        if (name := vocabulary.concepts[mention.concept].observation) in observations and name:
            # An old fracture is still one that can be seen.
            status = PRESENT if name == "Fracture" and mention.status == "historical" else mention.status
            if status == PRESENT or (status == UNCERTAIN and observations[name] == ABSENT):
                observations[name] = status
    is_clear = all(status == ABSENT for name, status in observations.items() if name != "Support Devices")
    return observations | {"No Finding": PRESENT if is_clear else ABSENT}
