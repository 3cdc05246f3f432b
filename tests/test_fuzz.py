"""Seeded properties of the three readers, through public paths."""

import csv
import io
import json
import re
import tempfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import lowmark
from lowmark import radiology
from lowmark.testing import JudgeServer, Reply

LEVELS = ["poor", "fair", "good"]


def fuzz(examples, **options):
    return settings(max_examples=examples, suppress_health_check=list(HealthCheck), **options)


def drawn(strategy, count):
    """Draws the values first, so that one run can take them all."""
    values = []

    @fuzz(count, phases=[Phase.generate])
    @given(strategy)
    def draw(value):
        values.append(value)

    draw()
    return values


def joined(pieces, by="", size=30):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), min_size=1, max_size=size).map(by.join)


def read_replies(replies):
    """The level or the reason for each reply, when a judge gives it every time."""
    rubric = {"question": "Is it?", "levels": LEVELS}
    with JudgeServer(lambda r: Reply(content=replies[int(re.search(r"Case (\d+)\.", r.text)[1])])) as server:
        config = {"scorers": [{"id": "j", "judge": server.judge(), "rubric": rubric}]}
        run = lowmark.evaluate(config, [{"output": f"Case {n}."} for n in range(len(replies))])
    return [result.scores["j"].get("value") or result.scores["j"]["unscored"] for result in run.results()]


UNUSABLE = {"ambiguous_reply", "off_scale", "truncated", "refusal", "empty_reply", "unreadable_reply"}
SYNTAX = [*"{}[]:,\"'\\\n *\0\ud83d", "```", "<think>", "</think>", '"level"', '"reasoning"', "null", "NaN", "1e999"]
WRAPPERS = ["%s", "```json\n%s\n```", "My verdict:\n%s\nThat is all.", "<think>Hm, {.</think>\n%s", "\ufeff %s\r\n"]


@st.composite
def verdicts(draw):
    level = draw(st.sampled_from(LEVELS))
    spelt = draw(st.sampled_from([level, level.upper(), level.title(), f"**{level}**"]))
    pairs = [("reasoning", draw(joined([*"{}[]:,\"'\\\n", "```", " ", *LEVELS], size=12))), ("level", spelt)]
    text = json.dumps(
        dict(draw(st.permutations(pairs))), indent=draw(st.sampled_from([None, 2])), ensure_ascii=draw(st.booleans())
    )
    return draw(st.sampled_from(WRAPPERS)) % text, level


def test_a_valid_verdict_is_read_whatever_its_reasoning_and_wrapping():
    given_ = drawn(verdicts(), 80)
    assert list(zip([reply for reply, _ in given_], read_replies([r for r, _ in given_]), strict=True)) == given_


@st.composite
def damaged(draw):
    reply = draw(verdicts())[0]
    start = draw(st.integers(0, len(reply)))
    return reply[:start] + draw(st.sampled_from(["", *SYNTAX])) + reply[start + draw(st.integers(0, 30)) :]


def test_any_reply_gives_a_level_that_it_names_or_a_reason():
    floods = [piece * 5000 for piece in ("{", "[", '{"a":', '"', "<think>", "\\")] + ['{"level": ' + "9" * 5000 + "}"]
    replies = drawn(joined(SYNTAX + LEVELS) | damaged(), 80) + floods
    for reply, said in zip(replies, read_replies(replies), strict=True):
        assert said in UNUSABLE or (said in LEVELS and said in reply.lower()), (reply[:200], said)


def test_two_verdicts_that_differ_give_no_level():
    pairs = drawn(st.tuples(verdicts(), verdicts()).filter(lambda pair: pair[0][1] != pair[1][1]), 25)
    replies = [f"{a}\n{b}" for (a, _), (b, _) in pairs if "<think>" not in b]
    assert replies
    assert [reply for reply, said in zip(replies, read_replies(replies), strict=True) if said not in UNUSABLE] == []


@pytest.fixture(scope="module")
def plain():
    return lowmark.load({"scorers": [{"id": "s", "uses": "length", "with": {"min": 1}}]})


def read_cases(evaluator, name, content):
    Path(name).write_bytes(content)
    with tempfile.TemporaryDirectory(dir=".") as folder:
        return list(lowmark.evaluate(evaluator, name, out=Path(folder, "run")).rows())


cells = st.text(" ,;|\t\n\"'\\=#01aZéß€’", max_size=8).map("x{}y".format)
tables = st.dictionaries(st.text("0079a", min_size=1, max_size=3), st.tuples(cells, cells), min_size=1, max_size=4)


@fuzz(80)
@given(
    table=tables,
    order=st.permutations(range(3)),
    spell=st.sampled_from([str, str.upper, str.title, " {} ".format]),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]),
    above=st.sampled_from([[], [[]], [["March results"]], [["March results", "", ""], ["", "", ""]]]),
    between=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_a_table_reads_back_in_any_dialect(
    plain, table, order, spell, delimiter, quoting, ending, encoding, above, between
):
    rows, text = [(name, *texts) for name, texts in table.items()], io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows(above)
    for row in [[spell(name) for name in ("id", "input", "output")], *rows]:
        writer.writerows([[row[n] for n in order], *between])
    read = read_cases(plain, "t.csv", text.getvalue().encode(encoding))
    assert [(row["id"], row["input"], row["output"]) for row in read] == rows


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "output"], ["a", "One."], ["b", 2]):
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


GOOD = {
    "t.csv": b'id,output\na,"One, two."\nb,Three.\n',
    "t.tsv": "id\toutput\r\na\tOne.\r\n".encode("utf-16"),
    "t.jsonl": b'{"id": "a", "output": {"k": [1.5, "\\u00e9"]}}\n{"id": 2, "output": "Two."}\n',
    "t.json": b'[{"id": "a", "output": "One."},\n {"id": 2, "output": null}]',
    "t.xlsx": workbook(),
}
SPLICES = st.binary(max_size=6) | st.sampled_from([b"\0", b"\r", b'"', b"sep=", b"\\ud800", b"9" * 5000, b"\xff\xfe"])


@pytest.mark.parametrize("name", GOOD)
@fuzz(70)
@given(data=st.data())
def test_any_bytes_give_a_run_or_an_input_error(plain, name, data):
    content = data.draw(st.just(GOOD[name]) | st.binary(max_size=60))
    for at, length, splice in data.draw(
        st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 4), SPLICES), max_size=2)
    ):
        at %= len(content) + 1
        content = content[:at] + splice + content[at + length :]
    try:
        assert read_cases(plain, name, content)
    except lowmark.InputError as error:
        assert name in str(error)


WORDS = """no not without possible stable new resolved left right bilateral large mild and but , . ; : ( ) - 1. 2) 9 mm
0,5 cm 3x4 1e999 ² ½ ٣ pneumothorax effusion hemorrhage fracture nodule embolism liver lung C5-6 LI-RADS Bosniak IIF
sem derrame pleural direito FINDINGS: IMPRESSION: Comparison: <br> <li> <b> </b> <!-- &lt; &#0; &#x1F600; &nbsp; ** ##
ﬁ ß İ e\u0301 \u200b \u202e \0 😀 MRN: 12345678 [___]"""
PIECES = [*WORDS.split(), "\n", "\r\n", "\t", "\xa0", "9" * 400, "Large left pneumothorax.", "No acute hemorrhage."]
reports = joined(PIECES, " ", 40) | joined(PIECES) | st.text(min_size=1)
STATUSES = {"present", "absent", "uncertain", "resolved", "historical", "hypothetical"}


@fuzz(250)
@given(text=reports, phrase=st.sampled_from(PIECES))
def test_any_text_gives_findings_that_lie_within_it(text, phrase):
    for finding in radiology.read(text):
        assert 0 <= finding.start < finding.end <= len(text)
        assert finding.status in STATUSES
    assert radiology.assertion(text, phrase) in {*STATUSES, "unmentioned"}
    assert len(radiology.observations(text)) == 14


def places(value):
    """Every piece of evidence, wherever it stands in a score."""
    if isinstance(value, dict) and {"field", "start", "end"} <= value.keys():
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from places(part)


def test_any_report_is_scored_with_evidence_that_lies_within_its_field():
    texts = reports.filter(str.strip)
    exams = st.sampled_from(["CT head without contrast", "Chest radiograph"]) | texts
    cases = drawn(
        st.fixed_dictionaries({"input": texts, "output": texts}, optional={"reference": texts, "exam": exams}), 200
    )
    marked = 0
    for case, result in zip(cases, lowmark.evaluate("radiology", cases).results(), strict=True):
        reasons = {entry.get("unscored") for entry in result.scores.values()}
        assert reasons <= {None, "not_applicable", "unread_source", "unknown_language"}, case
        for place in places(result.scores):
            assert 0 <= place["start"] <= place["end"] <= len(case[place["field"]]), (case, place)
            marked += 1
    assert marked > 20
