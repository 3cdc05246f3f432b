"""Finds what a plan says is done, and what it says is not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lowmark.core.words import sentences
from lowmark.files.yaml_tree import read_yaml

_FLAGS = re.IGNORECASE
_TURN = re.compile(
    r";|\s[—–-]{1,2}\s|—|\b(?:but|however|although|though|whereas|while|because|so that|so"
    r"|therefore|yet(?=\s+(?:we|the|it)))\b|\binstead\b(?! of)",
    _FLAGS,
)
_BEFORE_A_NOUN = (
    r"no(?! (?:more|fewer|less|later|earlier) than|\.)|without|neither|lack(?:s|ed|ing)?|absence of"
    r"|instead of|rather than|in (?:place|lieu) of|unlike|except"
)
_BEFORE_A_VERB = (
    r"not(?! (?:only|just))|never|cannot|nor|\w+n't|unable to|omit\w*|skip\w*|forg(?:o|oes"
    r"|oing)|forwent|drop(?:s|ped)?|yet to|decided against"
)
_CUE = re.compile(rf"\b(?:(?P<noun>{_BEFORE_A_NOUN})|{_BEFORE_A_VERB})\b", _FLAGS)
_ITEM_ENDS = re.compile(r",\s*(?:and|or|nor)\b|,|\b(?:and|or|nor)\b|/", _FLAGS)
_AUXILIARY = r"is|are|was|were|will|would|has|have|had|do|does|did|can|could|shall|be|been"
_NEW_SUBJECT = re.compile(rf"\b(?:we|they|i|it|each|all|every|both|only|then|{_AUXILIARY})\b", _FLAGS)
_OWN_VERB = re.compile(
    r"\b(?:use[sd]?|report(?:s|ed)?|appl(?:y|ies|ied)|run|ran|compute[sd]?|add(?:s|ed)?|rel(?:y|ies|ied)|measure[sd]?|using)\s",
    _FLAGS,
)
_NOT_DONE = (
    rf"(?:(?:{_AUXILIARY})\s+(?:\w+ly\s+|also\s+)?(?:not(?! only)|never)|cannot|\w+n't|not(?= (?:done"
    r"|used|performed|planned|reported|stated|assessed|available))"
    rf"|(?:(?:{_AUXILIARY}|remains?)\s+)+(?:\w+\s+)?(?:omitted|skipped|deferred|postponed|dropped|absent|missing|lacking|unavailable|proprietary|confidential|unknown|unspecified|undisclosed|unreported|unaddressed|untested|ignored|infeasible)"
    r"|(?:out(?:side)?(?: of)?|beyond) (?:the |our )?scope|future (?:work|stud\w+)|left (?:for|to) )"
)
_DENIED_AFTER = re.compile(rf"^(?P<between>.{{0,90}}?)\b{_NOT_DONE}", _FLAGS)
_EMPTY_ENTRY = re.compile(
    r"""^[^:|=]{0,40}[:|=][\s*"'\[]*(?:none|no|n/?a|false|null|not|tbd|unknown|unspecified)\b""", _FLAGS
)
# "No hallucination was found" and "the held-out set was not used in training" both say that the thing was done.
_A_RESULT = re.compile(
    r"^[\w\s-]{0,30}\b(?:found|observed|detected|seen)\b|\b(?:used|seen|included|touched|exposed) (?:in"
    r"|for|during|to) (?:\w+ )?(?:\w*training|tuning|development)",
    _FLAGS,
)
_LOOKED_FOR = re.compile(
    r"\b(?:found|detected|revealed|(?:check|verif|confirm|ensur|test)\w* (?:that|whether)\b[^,]*) no [\w\s-]{0,30}$",
    _FLAGS,
)
# A denial in a clause that describes or sets a condition, or of a verb that is no doing, denies no step of the plan.
_DESCRIBES = re.compile(rf"\b(?:(?:that|who) (?:(?:{_AUXILIARY}) )?|(?:where|when|if) [^,]*)$", _FLAGS)
_NO_DOING = re.compile(
    r" (?:agree|differ|involved|supported|match|exceed|changed?|modified|altered|tuned|improve|vary|correlate)\b",
    _FLAGS,
)
_DENYING_LEAD = re.compile(r"out of scope|future work|not (?:\w+ )?(?:done|included|planned|covered)", _FLAGS)
_PUT_OFF = re.compile(r"\bfuture (?:work|stud\w+)\b", _FLAGS)
_HEADING = re.compile(r"\s*(?:#+ .*|\*\*[^*]+\*\*:?|[^.:]{1,40}:)\s*")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")
_ITEM = re.compile(r"\s*(?:[-*+•|>]|\d+[.)]\s|[\"']?[\w ]{1,30}[\"']?:)")


@dataclass(frozen=True)
class PlanMention:
    line: int
    text: str
    clause: str
    paragraph: int
    affirmed: bool


@cache
def pattern(term: str, denials: bool = False) -> re.Pattern[str]:
    terms = read_yaml(Path(__file__).with_name("terms.yaml"), trusted=True)
    source = "|".join(f"(?:{each})" for each in (terms["denials"].get(term, ["(?!)"]) if denials else terms[term]))
    for word, meaning in terms["words"].items():
        source = source.replace(word, meaning)
    source = source.replace(" ~ ~ ", r"\W+(?:\w+\W+){0,12}?").replace(" ~ ", r"\W+(?:\w+\W+){0,6}?")
    source = source.replace(" ?", " ").replace(" ", r"[\s_-]*")
    return re.compile(rf"(?<![^\W_])(?:{source})(?![^\W_])", _FLAGS)


class Prose:
    def __init__(self, text: str) -> None:
        self._sentences = list(_sentences(text.replace("’", "'").replace("‑", "-")))

    def mentions(self, term: str) -> list[PlanMention]:
        mentions = []
        for line, paragraph, sentence in self._sentences:
            for clause in _TURN.split(sentence):
                affirming = list(pattern(term, denials=True).finditer(clause))
                for match in [*affirming, *pattern(term).finditer(clause)]:
                    affirmed = bool(affirming) or not _is_denied(
                        clause[: match.start()], match[0], clause[match.end() :]
                    )
                    at = line + sentence.count("\n", 0, sentence.find(clause) + match.start())
                    mentions.append(
                        PlanMention(at, " ".join(match[0].split()), " ".join(clause.split()), paragraph, affirmed)
                    )
        return mentions


def _sentences(text: str) -> Iterator[tuple[int, int, str]]:
    """Each with its line and its paragraph's number. A heading is denied if nothing, or a denial, follows it."""
    blocks: list[tuple[int, int, str]] = []
    paragraph, is_open = 0, False
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            paragraph, is_open = paragraph + 1, False
        elif is_open and not _ITEM.match(line) and not _HEADING.fullmatch(line):
            blocks[-1] = (*blocks[-1][:2], f"{blocks[-1][2]}\n{line}")
        else:
            blocks.append((number, paragraph, line))
            is_open = not _HEADING.fullmatch(line)
    denies_its_list = False
    for (number, paragraph, block), following in zip(blocks, [*blocks[1:], None], strict=False):
        if not (bullet := _BULLET.match(block)):
            lead = block.strip(" #*")[slice(*(sentences(block.strip(" #*")) or [(0, 0)])[-1])]
            is_lead = lead.endswith(":") or _HEADING.fullmatch(block)
            denies_its_list = bool(is_lead and (_DENYING_LEAD.search(lead) or _is_in_scope(lead.rstrip(":") + " ")))
        elif denies_its_list:
            block = f"[ ] {block[bullet.end() :]}"
        if _HEADING.fullmatch(block):
            if following is None or following[2].lstrip().startswith("#"):
                continue
            first = following[2].strip(" -*") or "none"
            is_denied = _CUE.search(first[: sentences(first)[0][1]]) or _EMPTY_ENTRY.match(f":{first}")
            block, paragraph = block.strip(" #*:") + ": none" * bool(is_denied), following[1]
        for start, end in sentences(block):
            yield number + block.count("\n", 0, start), paragraph, block[start:end]


def _is_denied(before: str, term: str, after: str) -> bool:
    before, after = " ".join(before.split()) + " ", " ".join(after.split()).join((" ", ""))
    if _A_RESULT.search(after) or _LOOKED_FOR.search(before):
        return False
    if re.search(r"\[ ?\]", before) or _PUT_OFF.search(before) or _CUE.search(term) or _EMPTY_ENTRY.match(after):
        return True
    if (
        (denial := _DENIED_AFTER.match(after))
        and not _NO_DOING.match(after, denial.end())
        and not _DESCRIBES.search(denial["between"])
        and not re.search(
            rf"\b(?:we|which|who|that|{_AUXILIARY})\b(?=.*(?:,|\band\b))|\b(?:we|which|who|that)\b",
            denial["between"],
            _FLAGS,
        )
    ):
        # After a verb of its own, "and" begins another statement: "we report RadGraph, and BLEU is not used".
        return not (
            (_OWN_VERB.search(before) or _NEW_SUBJECT.search(before)) and _ITEM_ENDS.search(denial["between"])
        ) or _is_in_scope(before)
    return _is_in_scope(before)


def _is_in_scope(before: str) -> bool:
    """Whether the last denial reaches the term: it is a few words back, or heads a list that the term is in."""
    *_, cue = [None, *_CUE.finditer(before)]
    if cue is None or (
        not cue["noun"] and (_DESCRIBES.search(before[: cue.start()]) or _NO_DOING.match(before, cue.end()))
    ):
        return False
    between = re.sub(r"\([^()]*\)", "", before[cue.end() :])
    first, *others = _ITEM_ENDS.split(between)
    if ":" in between or len(first.split()) > (4 if cue["noun"] else 8) or (cue["noun"] and _NEW_SUBJECT.search(first)):
        return False
    if re.fullmatch(r"[^,]*,\s*and\b[^,]*", between, _FLAGS):
        return False
    return not any(
        len(item.split()) > 4 or _NEW_SUBJECT.search(item) or _OWN_VERB.search(f"{item} ") for item in others
    )
