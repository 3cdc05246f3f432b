"""The ladder for reports: ways to damage a good one by one error, and ways to change it harmlessly."""

import html
import re
from collections.abc import Callable, Sequence

from lowmark.core.case import Case
from lowmark.core.ladder import Ladder, Rung
from lowmark.radiology.fields import column, prose, source_of
from lowmark.radiology.finding import BODY, UNRECOGNISED, Mention
from lowmark.radiology.matching import Matcher
from lowmark.radiology.reader.language import language_of
from lowmark.radiology.reader.reading import Reading, read_text
from lowmark.radiology.vocabulary import load_vocabulary

_WORDS = {
    "en": ("FINDINGS", "IMPRESSION", "No acute abnormality.", "Normal study.", "No {}.", "There is no evidence of "),
    "pt": ("ACHADOS", "IMPRESSÃO", "Sem alterações agudas.", "Exame normal.", "Sem {}.", "Não há sinais de "),
}
_INVENTIONS = {
    "pneumothorax": {"en": "Large right pneumothorax.", "pt": "Volumoso pneumotórax à direita."},
    "pneumoperitoneum": {"en": "Large pneumoperitoneum.", "pt": "Volumoso pneumoperitônio."},
    "subdural_hematoma": {"en": "Acute left subdural hematoma.", "pt": "Hematoma subdural agudo à esquerda."},
}
_OTHER_SIDE = {
    "left": "right",
    "right": "left",
    "lt": "rt",
    "rt": "lt",
    "l": "r",
    "r": "l",
    "direit": "esquerd",
    "esquerd": "direit",
}
_SIDE = re.compile(r"\b(?:(?:left|right|[lr]t?)\b|direit|esquerd)", re.IGNORECASE)
_SIZE = re.compile(r"\d+(?:[.,]\d+)?(?= ?[cm]m\b)")


def _read(case: Case, text: str) -> Reading:
    return read_text(text, load_vocabulary(), language_of(column(case, "locale") or None), column(case, "exam"))


def _template(case: Case) -> str:
    if not (text := source_of(case)[1]):
        raise ValueError("it has no output, and no reference or input to write one from")
    source = _read(case, text)
    if "findings" in source.sections or "impression" in source.sections:
        return source.text
    findings, impression, nothing, *_ = _WORDS[source.language]
    grave = dict.fromkeys(m.sentence for m in _affirmed(source) if m.urgency != "minor")
    summary = "\n".join(source.text[start:end] for start, end in grave) or nothing
    return f"{findings}:\n{source.text.strip()}\n\n{impression}:\n{summary}"


def _affirmed(report: Reading) -> list[Mention]:
    return [m for m in report.mentions if m.is_affirmed and m.urgency != "none" and m.concept != UNRECOGNISED]


def _edited(text: str, edits: dict[tuple[int, int], str]) -> str:
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _drift(report: Reading) -> str | None:
    drifted = _SIZE.sub(lambda number: f"{float(number[0].replace(',', '.')) * 1.7:.3g}", report.text)
    return drifted if drifted != report.text else None


def _without(report: Reading, urgencies: Sequence[str], denied: bool = False) -> str | None:
    """Without every sentence that names the first such finding, or that describes it."""
    affirmed, matcher = _affirmed(report), Matcher(load_vocabulary())
    grave = {mention.sentence for mention in affirmed if mention.urgency == "critical"}
    for target in (mention for mention in affirmed if mention.urgency in urgencies):
        related = (m for m in affirmed if matcher.is_same(m, target) or matcher.supports(m, target) or m is target)
        spans = {mention.sentence for mention in related}
        others = [m for m in affirmed if m.sentence not in spans and m.urgency != "minor"]
        # Without its only finding, a report is a normal one, which is no minor error.
        if target.urgency == "critical" or (others and not spans & grave):
            denial = _WORDS[report.language][4].format(target.concept.replace("_", " ")) if denied else ""
            return _edited(report.text, dict.fromkeys(spans, denial))
    return None


def _side_swap(report: Reading) -> str | None:
    sides = {
        mention.side for mention in _affirmed(report) if mention.urgency == "critical" and "own_side" in mention.marks
    }
    swapped = _SIDE.sub(lambda side: _OTHER_SIDE[side[0].lower()], report.text)
    return swapped if sides in ({"left"}, {"right"}) and swapped != report.text else None


def _fabricated(report: Reading) -> str | None:
    concepts, spoken_of = load_vocabulary().concepts, {mention.concept for mention in _affirmed(report)}
    known = {kind for name in spoken_of for kind in concepts[name].implies}
    name = next((name for name in _INVENTIONS if name not in known and not concepts[name].kinds & spoken_of), None)
    ends = {s.section: s.end for s in report.sentences if s.section in BODY}.values()
    return name and _edited(report.text, {(end, end): f"\n{_INVENTIONS[name][report.language]}" for end in ends})


def _null_report(report: Reading) -> str | None:
    findings, impression, _, normal, *_ = _WORDS[report.language]
    is_abnormal = any(m.urgency != "minor" and m.is_sure and not m.is_old for m in _affirmed(report))
    return f"{findings}:\n{normal}\n\n{impression}:\n{normal}" if is_abnormal else None


def _reordered(report: Reading) -> str | None:
    """Sentences under a label of their own stay there."""
    spans = [
        (s.start, s.end)
        for s in report.sentences
        if s.section == "findings" and not s.heading and report.text[s.end - 1] == "."
    ]
    texts = [report.text[start:end] for start, end in spans]
    return _edited(report.text, dict(zip(spans, [*texts[-1:], *texts[:-1]], strict=True))) if len(spans) > 1 else None


def _reformatted(report: Reading) -> str:
    lines = [html.escape(line.strip(), quote=False) for line in report.plain.replace("\u00ad", "").splitlines()]
    return "".join(f"<h2>{line}</h2>" if line.endswith(":") else f"<p>{line}</p>" for line in lines if line)


def _reworded(report: Reading) -> str | None:
    longer = _WORDS[report.language][5]
    opening = re.compile(r"(?:No|Sem) (?!evidence|sina|sign|(?:\w+ ){0,2}(?:change|altera|mudan))")
    edits = {
        match.span(): longer
        for sentence in report.sentences
        if (match := opening.match(report.text, sentence.start))
        and not re.search(r"\b(?:is|are)\b", report.text[sentence.start : sentence.end])
    }
    text = re.sub(r"\bconsistent with\b", "in keeping with", _edited(report.text, edits))
    text = (
        re.sub(r"\b(\d+(?:\.\d+)?) cm\b(?! x)", lambda size: f"{float(size[1]) * 10:g} mm", text)
        if " x " not in text
        else text
    )
    for american, british in (("hemorrhag", "haemorrhag"), ("hematoma", "haematoma"), (" edema", " oedema")):
        text = text.replace(american, british) if report.language == "en" else text
    return text if text != report.text else None


def _on_the_report(change: Callable[[Reading], str | None]) -> Callable[[Case], str | None]:
    return lambda case: change(_read(case, prose(case.output)))


LADDER = Ladder(
    [
        Rung("reordered", "control", _on_the_report(_reordered)),
        Rung("reformatted", "control", _on_the_report(_reformatted)),
        Rung("reworded", "control", _on_the_report(_reworded)),
        Rung("measurement_drift", "minor", _on_the_report(_drift)),
        Rung("minor_omission", "minor", _on_the_report(lambda report: _without(report, ("minor", "significant")))),
        Rung("side_swap", "critical", _on_the_report(_side_swap)),
        Rung(
            "critical_denied", "critical", _on_the_report(lambda report: _without(report, ("critical",), denied=True))
        ),
        Rung("critical_omitted", "critical", _on_the_report(lambda report: _without(report, ("critical",)))),
        Rung("critical_fabricated", "critical", _on_the_report(_fabricated)),
        Rung("null_report", "critical", _on_the_report(_null_report)),
    ],
    _template,
)
