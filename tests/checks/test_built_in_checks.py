import pytest

import lowmark

UNIT = {"bounded": {"min": 0, "max": 1}}
STARS = {"ordinal": {"levels": ["1", "2", "3"]}}
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"$ref": "#/$defs/age"}},
    "required": ["name"],
    "additionalProperties": False,
    "$defs": {"age": {"type": "integer", "minimum": 0}},
}


def config(uses, options=None, **keys):
    return {"scorers": [{"id": "c", "uses": uses, "with": options or {}, **keys}]}


def score(uses, options=None, **case):
    return lowmark.load(config(uses, options)).score(case)["scores"]["c"]


def marked(scored, output):
    spans = [span for finding in scored.get("findings", []) for span in finding["evidence"]]
    return [output[span["start"] : span["end"]] for span in spans if span["field"] == "output"]


@pytest.mark.parametrize(
    ("output", "reference", "strict", "normalised"),
    [
        ("Lisbon", "Lisbon", 1, 1),
        ("Lisbon\n", "Lisbon", 0, 1),
        ("the  NILE.", "Nile", 0, 1),
        ("Lisboa", ["Lisbon", "Lisboa"], 1, 1),
        ("Lis", ["Lisbon", "Lisboa"], 0, 0),
        ("Not Lisbon", "Lisbon", 0, 0),
        ("42", 42, 1, 1),
        (0, 0, 1, 1),
        (False, False, 1, 1),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, 1, 1),
        ([1, 2], [1, 2], 1, 1),
        ("STRASSE", "Straße", 0, 1),
        ("cafe\u0301", "café", 0, 1),
        ("O\u2019Brien", "O'Brien", 0, 1),
        ("**Lisbon**", "Lisbon", 0, 1),
        ("U.S.A.", "USA", 0, 1),
        ("New-York", "New York", 0, 1),
        ("1,000", "1000", 0, 1),
        ("\u22125", "-5", 0, 1),
        ("A.", "a", 0, 1),
        ("A", "The", 0, 0),
        ("Vitamin A", "Vitamin", 0, 0),
        ("A positive", "positive", 0, 0),
        ("-5", "5", 0, 0),
        ("3.14", "314", 0, 0),
        (".5", "5", 0, 0),
        ("1/2", "12", 0, 0),
        ("1-2", "12", 0, 0),
        ("1, 2", "12", 0, 0),
        ("3:30", "330", 0, 0),
        ("10²", "102", 0, 0),
        ("5%", "5", 0, 0),
        ("$5", "€5", 0, 0),
        ("C++", "C", 0, 0),
        ("C#", "C", 0, 0),
        ("B-", "B", 0, 0),
        ("x < 3", "x > 3", 0, 0),
        ("x != 3", "x = 3", 0, 0),
        ("?", "!", 0, 0),
    ],
)
def test_exact_match_is_strict_and_normalising_keeps_the_meaning(output, reference, strict, normalised):
    values = [score("exact_match", o, output=output, reference=reference)["value"] for o in ({}, {"normalise": True})]
    assert values == [strict, normalised]


@pytest.mark.parametrize("synonyms", [{"PE": ["embolism", "lung clot"]}, [["PE", "embolism", "lung clot"]]])
@pytest.mark.parametrize(
    ("output", "reference", "value"),
    [("A lung clot.", "PE", 1), ("pe", "embolism", 1), ("lung clot", "embolism", 1), ("no lung clot", "no PE", 0)],
)
def test_a_synonym_stands_for_a_whole_answer(synonyms, output, reference, value):
    options = {"normalise": True, "synonyms": synonyms}
    assert score("exact_match", options, output=output, reference=reference)["value"] == value


@pytest.mark.parametrize(
    ("uses", "options", "output", "value"),
    [
        ("contains", {"text": "refund"}, "Refund sent.", 0),
        ("contains", {"text": "refund", "ignore_case": True}, "Refund sent.", 1),
        ("contains", {"text": ["tea", "milk"]}, "tea and milk", 1),
        ("contains", {"text": ["tea", "milk"]}, "tea alone", 0),
        ("contains", {"text": ["tea", "milk"], "require": "any"}, "tea alone", 1),
        ("contains", {"text": ["tea", "milk"], "require": "none"}, "tea alone", 0),
        ("contains", {"text": ["New York", "York"]}, "New York", 1),
        ("contains", {"text": "a.c"}, "abc", 0),
        ("contains", {"text": "cat", "whole_words": True}, "concatenate", 0),
        ("contains", {"text": "cat", "whole_words": True}, "concatenate (cat).", 1),
        ("contains", {"text": "caf", "whole_words": True}, "café", 0),
        ("contains", {"text": "C++", "whole_words": True}, "Use C++ here.", 1),
        ("contains", {"text": "$5", "whole_words": True}, "It is $50.", 0),
        ("contains", {"text": "ÉTÉ", "ignore_case": True}, "cet été", 1),
        ("contains", {"text": "Zürich"}, {"city": "Zürich"}, 1),
        ("contains", {"text": "caf\u00e9"}, "cafe\u0301", 1),
        ("contains", {"text": "true"}, {"ok": True}, 1),
        ("contains", {"text": 404}, "Error 404", 1),
        ("regex", {"pattern": r"\[\d+\]"}, "As shown [12].", 1),
        ("regex", {"pattern": r"\d+", "require": "full"}, "12 apples", 0),
        ("regex", {"pattern": r"\d+", "require": "full"}, "12\n", 0),
        ("regex", {"pattern": "yes|yes please", "require": "full"}, "yes please", 1),
        ("regex", {"pattern": "yes|no", "require": "full"}, "yes sir", 0),
        ("regex", {"pattern": "(?m)^Impression:"}, "Findings: none\nImpression: normal", 1),
        ("regex", {"pattern": "^Impression:"}, "Findings: none\nImpression: normal", 0),
        ("regex", {"pattern": "todo", "require": "none", "ignore_case": True}, "TODO: write", 0),
        ("regex", {"pattern": "(?=secret)", "require": "none"}, "a secret", 0),
        ("regex", {"pattern": "^0$"}, 0, 1),
        ("length", {"min": 3, "max": 3}, "one two three", 1),
        ("length", {"max": 2}, "one two three", 0),
        ("length", {"min": 4}, "one two three", 0),
        ("length", {"max": 0}, "one", 0),
        ("json_schema", {"schema": PERSON}, ' {"name": "Ida", "age": 3}\n', 1),
        ("json_schema", {"schema": PERSON}, {"name": "Ida"}, 1),
        ("json_schema", {"schema": PERSON}, {}, 0),
        ("json_schema", {"schema": PERSON}, {"name": "Ida", "age": True}, 0),
        ("json_schema", {"schema": PERSON}, {"name": "Ida", "age": "3"}, 0),
        ("json_schema", {"schema": PERSON}, {"name": "Ida", "age": -1}, 0),
        ("json_schema", {"schema": PERSON}, {"name": "Ida", "pet": "cat"}, 0),
        ("json_schema", {"schema": {"type": "array"}}, [], 1),
        ("json_schema", {"schema": {"type": "null"}}, "null", 1),
        ("json_schema", {"schema": {"enum": [1, 2]}}, "2", 1),
        ("json_schema", {"schema": {"multipleOf": 0.01}}, "19.99", 1),
    ],
)
def test_a_check_gives_one_or_else_zero_with_a_finding(uses, options, output, value):
    scored = score(uses, options, output=output)
    assert (scored["value"], bool(scored.get("findings"))) == (value, not value)


@pytest.mark.parametrize(
    ("uses", "options"), [("contains", {"text": "sorry"}), ("regex", {"pattern": "sor+y"})], ids=["contains", "regex"]
)
@pytest.mark.parametrize("before", ["", "🙂🙂 ", "İİ Straße ", "a\r\nb\r\n", "  e\u0301 "])
def test_forbidden_text_is_marked_in_characters_of_the_output(uses, options, before):
    output = before + "SORRY about that."
    assert marked(score(uses, {**options, "require": "none", "ignore_case": True}, output=output), output) == ["SORRY"]


@pytest.mark.parametrize(
    ("unit", "output", "length"),
    [
        ("words", "  one\ttwo\n\nthree\u00a0four ", 4),
        ("words", "It's a well-known 3.5% rise.", 5),
        ("characters", "naïve 🙂", 7),
        ("sentences", "No full stop", 1),
        ("sentences", "Really?! Yes. Go on!", 3),
        ("sentences", "Dr. Rao paid $3.50 at example.com. She left.", 2),
        ("sentences", "The U.S. economy grew, e.g. in Ohio. J. K. Rowling agreed.", 2),
        ("sentences", 'He said "Stop." Then he left.', 2),
        ("sentences", "The nodule is 4 mm. No effusion.", 2),
        ("sentences", "1. Open the lid.\n2. Pour the water.", 2),
        ("sentences", "This line is wrapped\nin the middle. This is not.", 2),
        ("sentences", "今天下雨。明天晴。", 2),
    ],
)
def test_length_counts_as_a_reader_would(unit, output, length):
    assert score("length", {"max": 99, "unit": unit}, output=output)["measures"]["length"] == length


@pytest.mark.parametrize("output", ["Here you go!", "{'name': 'Ida'}", '{"name": "Ida"', '{"age": NaN}', "{} {}"])
def test_text_that_is_not_json_is_a_veto(output):
    result = lowmark.load(config("json_schema", {"schema": {"type": "object"}})).score({"output": output})
    assert (result["scores"]["c"]["value"], len(result["vetoes"])) == (0, 1)


def test_json_that_misses_the_schema_has_a_finding_for_each_fault_and_no_veto():
    result = lowmark.load(config("json_schema", {"schema": PERSON})).score({"output": '{"name": 1, "age": -1}'})
    assert (len(result["scores"]["c"]["findings"]), result["vetoes"]) == (2, [])


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Nothing was counted.", "Seven people came."),
        ("About 1,200 homes lost power.", "1200 homes went dark."),
        ("The city has 2,300,000 residents.", "It has 2.3 million."),
        ("Twenty-three were hurt and two hundred and five fled.", "23 were hurt; 205 fled."),
        ("A dozen firms hired three million people.", "12 firms hired 3,000,000."),
        ("She finished third.", "She came 3rd."),
        ("On March 3, 2021, 45 ships waited.", "45 ships waited on 3 March 2021."),
        ("Filed 2024-03-05.", "Filed on March 5, 2024."),
        ("They won 3-1.", "They scored 3 and conceded 1."),
        ("It opens at 9:00 a.m.", "It opens at 9 a.m."),
        ("A 34-year-old man was held.", "The man, 34, was held."),
        ("Turnout was 61 percent.", "1. Turnout was 61% [3].\n2) It rose [4, 5]."),
        ("Revenue was $4.10 billion.", "Revenue was $4.1bn."),
        ("Profit was £8.2m on 40k orders.", "Profit was £8.2 million on 40,000 orders."),
        ("Sales were $1,250 million.", "Sales were $1.25B."),
        ("It expects $3 billion to $4 billion.", "It expects $3-4 billion."),
        ("The rate rose 0.50 points.", "It rose .5 points."),
        ("Margins were 10%-12%.", "Margins were 10% to 12%."),
        ("Third-quarter sales rose 4%.", "Q3 sales rose 4%."),
        ("Growth was \u22120.4%.", "Growth was -0.4%."),
        ("The fee is Rs 1,50,000.", "The fee is Rs 150,000."),
        ("It cost USD500.", "It cost $500."),
        ("Mass of 3.2x2.1x1.8cm.", "A 3.2 \u00d7 2.1 \u00d7 1.8 cm mass."),
        ("Tube tip 4.0 cm above the carina.", "The tip is 4cm above the carina."),
        ("Nodules of 3 to 5 mm.", "3\u20135 mm nodules."),
        ("Disc bulge at L4-L5.", "L4-5 disc bulge."),
        ("Fractures of the fifth and sixth ribs.", "5th and 6th rib fractures."),
        ("A 6 mm nodule.", "IMPRESSION: 1. A 6 mm nodule. 2. No effusion."),
        ("Pressure 120/80.", "Systolic 120, diastolic 80."),
        ({"dose_mg": 2.5, "days": [7, 14]}, "2.5 mg for 7 or 14 days."),
        ({"note": "Total:\n45"}, "The total is 45."),
        ({"bounds": [100, 200]}, "From 100 to 200."),
        ({"count": [7]}, "There are 7."),
    ],
)
def test_a_number_is_supported_however_it_is_written(source, output):
    scored = score("numbers_supported", input=source, output=output)
    assert (scored["value"], marked(scored, output)) == (1, [])


@pytest.mark.parametrize(
    ("source", "output", "unsupported"),
    [
        ("Sales rose 18%.", "Sales rose 8%.", ["8"]),
        ("About 1,200 fled.", "🙂 Café news:\r\n200 fled.", ["200"]),
        ("Twenty-three were hurt.", "3 were hurt, then 20.", ["3", "20"]),
        ("Someone often attends.", "1 of 10 attends.", ["1", "10"]),
        ("The law passed in 2019.", "The law passed in\n2018. It stands.", ["2018"]),
        ("The toll was 12.", "The toll was 21. It may rise.", ["21"]),
        ("Six times seven.", "42.", ["42"]),
        ("Prices rose [7].", "Prices rose 7%.", ["7"]),
        ("1. Prices rose.\n2. Wages fell.", "Wages fell 2%.", ["2"]),
        ("It raised $2.3 million.", "It raised $2.3 billion.", ["2.3 billion"]),
        ("It raised $2.3 million.", "It raised $2.3.", ["2.3"]),
        ("It raised $5m.", "It raised $5bn.", ["5bn"]),
        ("A $5 million deal.", "A $5-billion deal.", ["5-billion"]),
        ("Inflation was 3.46%.", "Inflation was 3.5%.", ["3.5"]),
        ("Growth was 0.4%.", "Growth was -0.4%.", ["-0.4"]),
        ("Growth was -0.4%.", "Growth was 0.4%.", ["0.4"]),
        ("Earnings were $3 a share.", "Earnings were -$3 a share.", ["-$3"]),
        ("It cost USD500.", "It cost USD900.", ["900"]),
        ("It hired 40 and then 60.", "It hired 100.", ["100"]),
        ("Account 12345678901234567890.", "Account 12345678901234567891.", ["12345678901234567891"]),
        ("A 12 mm nodule.", "A 1.2 cm nodule.", ["1.2"]),
        ("A 0.5 cm nodule.", "A 5 cm nodule.", ["5"]),
        ("Mass of 3.2x2.1cm.", "Mass of 3.2x2.7cm.", ["2.7"]),
        ("A 6 mm nodule.", "1. A 6 mm nodule.\n2. 9 mm cyst.", ["9"]),
        ("A nodule.", "4.5 cm nodule.", ["4.5"]),
        ("BI-RADS 2.", "BI-RADS-4.", ["4"]),
        ("Lesion (series 3, image 41).", "Lesion (series 3, image 14) is new.", ["14"]),
        ("The odds ratio was 1.4.", "The odds ratio was 1.4 [1.1, 1.9].", ["1.1", "1.9"]),
    ],
)
def test_an_unsupported_number_is_marked_where_it_stands(source, output, unsupported):
    scored = score("numbers_supported", input=source, output=output)
    assert marked(scored, output) == unsupported
    assert scored["value"] < 1


@pytest.mark.parametrize(
    ("source", "output", "value"),
    [("1.234,50 €", "1234,5 €", 1), ("2,5 cm", "25 cm", 0), ("1.200 Gäste", "1,2", 0), ("12\u202f000", "12000", 1)],
)
def test_numbers_can_have_a_decimal_comma(source, output, value):
    assert score("numbers_supported", {"decimal": ","}, input=source, output=output)["value"] == value


def test_supported_numbers_are_averaged_by_case_and_pooled_by_number():
    cases = [{"input": "5, 6 and 7", "output": output} for output in ("5, 6, 7 and 8", "Only 9", "None")]
    metrics = lowmark.evaluate(config("numbers_supported"), cases).metrics
    assert metrics["scorer/c/mean"].value == pytest.approx((0.75 + 0 + 1) / 3)
    assert metrics["scorer/c/supported"].value == pytest.approx(3 / 5)


@pytest.mark.parametrize(
    ("scale", "cell", "value"),
    [
        *[(UNIT, cell, value) for cell, value in [(0, 0), (1, 1), (" 0.25 ", 0.25), ("0,25", 0.25), ("1e-2", 0.01)]],
        *[(UNIT, cell, None) for cell in [1.0001, -0.1, "", None, "n/a", "nan", "inf", "85%", [0.5]]],
        *[(STARS, cell, value) for cell, value in [(2, "2"), (2.0, "2"), ("3.0", "3"), (2.5, None), (0, None)]],
        ({"bounded": {"min": 0, "max": 2000}}, "1,234", None),
        ({"ordinal": {"levels": ["low", "high"]}}, " High ", "high"),
    ],
)
def test_a_field_is_read_as_meant_and_never_clamped(scale, cell, value):
    cases = [{"output": "x", "elsewhere": cell}, {"output": "y", "elsewhere": 1}]
    run = lowmark.evaluate(config("field", {"name": "elsewhere"}, output=scale), cases)
    scored = next(iter(run.results()))["scores"]["c"]
    assert (scored.get("value"), "unscored" in scored) == (value, value is None)


@pytest.mark.parametrize(
    ("uses", "options"),
    [
        ("exact_match", {"normalize": True}),
        ("contains", {}),
        ("contains", {"text": ""}),
        ("contains", {"text": []}),
        ("contains", {"text": "a", "require": "some"}),
        ("regex", {"pattern": "(unclosed"}),
        ("length", {"min": 5, "max": 2}),
        ("length", {"max": -1}),
        ("length", {"max": 5, "unit": "tokens"}),
        ("json_schema", {"schema": {"type": "text"}}),
        ("json_schema", {"schema": {"$ref": "#/$defs/absent"}}),
        ("numbers_supported", {"decimal": ";"}),
        ("field", {"name": "undeclared_scale"}),
    ],
)
def test_options_that_cannot_work_are_refused_on_loading(uses, options):
    with pytest.raises(lowmark.ConfigError) as refusal:
        lowmark.load(config(uses, options))
    assert refusal.value.code == "invalid-config"


@pytest.mark.parametrize(
    ("output", "reference", "value"),
    [
        *((a, b, 0) for a, b in [("-$5", "$5"), ("-x", "x"), ("–5", "5"), ("x-2", "x/2"), ("2*3", "2-3"), ("5!", "5")]),
        *((a, b, 0) for a, b in [("[0,1)", "(0,1]"), ("A-", "A"), ("1.5", "15"), ("hepatitis A", "hepatitis")]),
        *((a, b, 1) for a, b in [("U.S.", "US"), ("don't", "dont"), ("(B)", "b"), ("**Paris**.", "paris")]),
    ],
)
def test_normalising_drops_only_what_cannot_change_an_answer(output, reference, value):
    evaluator = lowmark.load({"scorers": [{"id": "s", "uses": "exact_match", "with": {"normalise": True}}]})
    assert evaluator.score({"output": output, "reference": reference}).scores["s"]["value"] == value


@pytest.mark.parametrize(
    ("source", "output", "value"),
    [
        ("$5", "-$5", 0),
        ("5 degrees", "–5 degrees", 0),
        ("temp 5", "temp **-5**", 0),
        ("$5k", "$5m", 0),
        ("It raised $5M.", "It raised $5B.", 0),
        ("5 mg", "½ mg", 0),
        ("sizes are 1, 2", "The sizes are [70, 80].", 0),
        ("$5m", "$5 million", 1),
        ("$2.6million", "$ 2.6 m", 1),
        ("5m viewers", "5 million viewers", 1),
        ("a 5m wall", "5 metres", 1),
        ("1½ hours", "1.5 hours", 1),
        ({"t": "-5"}, "It is -5", 1),
        ("five thousand and twenty", "5020", 1),
        ("two and a half million", "2.5 million", 1),
        ("half a million", "500,000", 1),
        ("between two and three", "2 to 3", 1),
    ],
)
def test_a_numbers_sign_and_magnitude_count(source, output, value):
    evaluator = lowmark.load({"scorers": [{"id": "s", "uses": "numbers_supported"}]})
    assert evaluator.score({"input": source, "output": output}).scores["s"]["value"] == value
