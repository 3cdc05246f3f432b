"""Finds the final answer in a worked solution: a number, a choice, what is boxed, or what a pattern matches."""

import re
from fractions import Fraction

NUMBER, CHOICE, BOXED = "number", "choice", "boxed"

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_MARKUP = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\s*\{([^{}]*)\}|\\[!,; ]|\\(?:left|right)\b|\*\*|\\?\$")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\s*\{(-?\d+)\}\s*\{(\d+)\}")
_NUMBER = re.compile(
    r"(?:(?<![\w)%.-])(?P<sign>[-−])[£€¥₹]?)?(?<![\w.])(?:(?P<whole>\d+) (?=\d+/\d))?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?(?:e[-+]?\d{1,2}(?!\d))?|\.\d+)"
    r"(?:/(?P<under>0*[1-9]\d*)|(?P<minutes>:\d\d\b))?(?: (?P<power>thousand|million|billion)\b)?"
)
_ONE_NUMBER = re.compile(
    r"\s*[-−]?[£€¥₹]?(?:\d+ )?[\d.,/]+\s*"
    r"(?:\\?%|\^\{?\\circ\}?|°|[^\W\d]{2}[^\W\d ]*(?: [^\W\d]+)*)?\s*"
)
_POWERS = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_LONGEST_NUMBER = 200
_MARKER = r"(?:####|\banswer(?: (?:is|was|would be|should be)\b ?:?| ?[:=])|答案[是为]?[:：]?)"
_BEFORE_A_NUMBER = re.compile(rf"(?im:{_MARKER}|^A:)")
_CHOICE_AFTER = re.compile(
    rf"(?i:{_MARKER}|\bcorrect (?:option|choice) is|\bi (?:choose|pick|select|think|believe)(?: it(?: is|'s))?)"
    r"[\s:]*(?i:option |choice )?"
    r"(?:[(\[]([A-Ja-j])[)\]]|([A-J])(?![\w'’-])|([a-j])(?=[.)]?\s*$))(?P<more>\s*(?:,|/|or|and)\s*\(?[A-J]\b)?"
)
_ONLY_A_CHOICE = re.compile(r"(?i:option |choice )?(?:[(\[]?([A-Ja-j])[)\].:]?|[(\[]?([A-J])[)\].:] .*)")
_A_CHOICE = re.compile(r"(?<![\w(])\(?([A-J])\)|\b(?i:option|choice) ([A-J])\b")


def final_answer(text: str, kind: str) -> str | None:
    """`kind` is number, choice, boxed or a pattern. None where there is no answer, or more than one."""
    if kind not in (NUMBER, CHOICE, BOXED):
        last = [*re.finditer(kind, text)][-1:]
        return next((group for match in last for group in (*match.groups(), match[0]) if group is not None), None)
    boxed = _last_box(text)
    if kind == BOXED:
        return boxed and "".join(_plain(boxed).replace("\\dfrac", "\\frac").replace("\\tfrac", "\\frac").split())
    if (
        kind == NUMBER
        and boxed
        and not _ONE_NUMBER.fullmatch(_LATEX_FRACTION.sub("1", _plain(boxed).rpartition("=")[2]))
    ):
        return final_answer(text, BOXED)  # no part of an expression is its value
    return (_number if kind == NUMBER else _choice)(_plain(text if boxed is None else boxed).strip())


def kind_of(reference: str) -> str | None:
    """What sort of answer a reference is, or plainly ends in."""
    lines = _plain(reference).strip().splitlines() or [""]
    marked = _BEFORE_A_NUMBER.split(lines[-1])
    if (len(lines) == 1 or len(marked) > 1) and _NUMBER.fullmatch(marked[-1].strip(" .%£€¥₹") or "x"):
        return NUMBER
    if len(lines) == 1 and re.fullmatch(r"\(?[A-J]\)?", lines[0]):
        return CHOICE
    return BOXED if _BOX.search(reference) else None


def ends_in(text: str, kind: str | None) -> str | None:
    """The kind by which to find the answer that this text ends in, if it is more than that answer."""
    if _BOX.search(text):
        return kind or BOXED
    last = re.split(r"\n|(?<=[a-z][.!?]) ", text.strip())[-1]
    if kind == NUMBER:
        return kind if not _NUMBER.fullmatch(_plain(text).strip(" .%£€¥₹\n")) and final_answer(last, kind) else None
    return kind if kind == CHOICE and len(text.strip(" .\n")) > 1 and final_answer(text, kind) else None


def _plain(text: str) -> str:
    return _MARKUP.sub(lambda match: match[1] or "", text).replace("{,}", ",")


def _last_box(text: str) -> str | None:
    if not (starts := [match.end() for match in _BOX.finditer(text)]):
        return None
    depth = 1
    for brace in re.finditer(r"(?<!\\)[{}]", text[starts[-1] :]):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return text[starts[-1] : starts[-1] + brace.start()]
    return None


def _number(text: str) -> str | None:
    """The one that the last "answer is" announces, or else the last. It is given in its lowest terms."""
    text = _LATEX_FRACTION.sub(r"\1/\2", text)
    *earlier, announced = _BEFORE_A_NUMBER.split(text)
    # In "the answer is 3 + 4 = 7", it is what the sum comes to.
    line = re.split(r"\n|(?<=[.!?]) ", announced.strip())[0].rpartition("=")[2]
    numbers = [n for n in _NUMBER.finditer(line) if earlier and not line.endswith("not ", 0, n.start())]
    if len(numbers) > 1 and line[numbers[0].end() : numbers[1].start()].strip(" ,") == "or":
        return None
    if not (numbers := numbers[:1] or list(_NUMBER.finditer(text))[-1:]) or len(numbers[0][0]) > _LONGEST_NUMBER:
        return None
    [match] = numbers
    value = Fraction(match["digits"].replace(",", "")) / int(match["under"] or 1) + int(match["whole"] or 0)
    value *= _POWERS.get(match["power"], 1)
    return match["digits"] + match["minutes"] if match["minutes"] else str(-value if match["sign"] else value)


def _choice(text: str) -> str | None:
    """The one that is announced last; or else the only one that the text, or its last line, names."""
    for match in reversed(list(_CHOICE_AFTER.finditer(text))):
        # In "the answer is A dog", and "the answer is I think", the letter is a word.
        if not re.match(r" (?!is\b|because\b|since\b|as\b)[a-z]", text[match.end() :]) or match[2] not in ("A", "I"):
            return None if match["more"] else (match[1] or match[2] or match[3]).upper()
    lines = text.splitlines() or [""]
    named = {next(filter(None, match.groups())) for match in _A_CHOICE.finditer(text)}
    alone = [next(filter(None, m.groups())).upper() for line in lines if (m := _ONLY_A_CHOICE.fullmatch(line.strip()))]
    if (last := _ONLY_A_CHOICE.fullmatch(lines[-1].strip())) and last[1]:
        return last[1].upper()
    return letters.pop() if len(letters := named | set(alone)) == 1 else None
