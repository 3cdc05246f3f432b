"""Checks on transcripts, passages, worked solutions and text in any script."""

import json

import pytest

import lowmark
from lowmark.checks.final_answers import final_answer


def scored(uses, case, scorer={}, **options):  # noqa: B006
    return lowmark.load({"scorers": [{"id": "s", "uses": uses, "with": options, **scorer}]}).score(case)


def value(uses, case, **options):
    return scored(uses, case, **options).scores["s"]["value"]


def calling(*names, **arguments):
    calls = [
        {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for name in names
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def said(role, text):
    return {"role": role, "content": text}


@pytest.mark.parametrize(
    "case",
    [
        {"output": [calling("delete_account")]},
        {"output": calling("delete_account")},
        {"output": calling("delete_account")["tool_calls"]},
        {"output": [{"name": "delete_account", "arguments": {}}]},
        {
            "output": [
                {"type": "human", "content": "Hi"},
                {"type": "ai", "content": "", "tool_calls": [{"name": "delete_account", "args": {}}]},
            ]
        },
        {"output": {"messages": [calling("delete_account")]}},
        {"output": {"state": {"steps": [calling("delete_account")]}, "done": True}},
        {"output": {"index": 0, "message": calling("delete_account")}},
        {"output": said("assistant", "") | {"additional_kwargs": calling("delete_account")}},
        {"output": said("assistant", "") | {"toolCalls": [{"name": "delete_account"}]}},
        {"output": [{"type": "tool_use", "name": "delete_account", "input": {}}]},
        {"messages": [said("user", "Hi"), calling("delete_account"), said("tool", "ok"), said("assistant", "Done.")]},
    ],
)
def test_a_forbidden_call_is_vetoed_wherever_it_stands(case):
    by_checkpoint = scored("checkpoints", case, checkpoints=[{"only_calls": ["refund"], "veto": True}])
    by_name = scored("tool_calls", case, forbidden=["delete_account"])
    assert [[veto["code"] for veto in each.vetoes] for each in (by_checkpoint, by_name)] == [
        ["checkpoint_only_calls"],
        ["forbidden_call"],
    ]


@pytest.mark.parametrize(
    "case", [{"output": [calling("refund")]}, {"output": None, "tool_calls": [{"name": "refund"}]}]
)
def test_a_turn_of_only_a_call_is_an_output(case):
    result = scored("checkpoints", case, checkpoints=[{"calls": "refund"}])
    assert (result.scores["s"]["value"], result.vetoes) == (1, [])


@pytest.mark.parametrize(
    ("made", "expected", "options", "f1"),
    [
        ("a b", "a b", {}, 1),
        ("a", "a b", {}, 2 / 3),
        ("b a", "a b", {}, 1 / 2),
        ("b a", "a b", {"ordered": False}, 1),
        ("a x b", "a b", {}, 4 / 5),
        ("a x b", "a b", {"allowed": ["x"]}, 1),
        ("a a", "a", {}, 2 / 3),
        ("a", "", {}, 0),
    ],
)
def test_calls_are_scored_by_tool_and_order(made, expected, options, f1):
    case = {"output": [calling(*made.split())], "expected_calls": expected.split()}
    assert value("tool_calls", case, **options) == pytest.approx(f1)


@pytest.mark.parametrize(
    ("arguments", "right"), [({"order": 7}, 1), ({"order": 7.0}, 1), ({}, 1), ({"order": "7"}, 0), ({"sum": 1}, 0)]
)
def test_named_arguments_must_be_given(arguments, right):
    case = {
        "output": [calling("refund", order=7, note="x")],
        "expected_calls": [{"name": "refund", "kwargs": arguments}],
    }
    measures = scored("tool_calls", case).scores["s"]["measures"]
    assert (value("tool_calls", case), measures["tools"]["numerator"], measures["arguments"]["numerator"]) == (
        right,
        1,
        right,
    )


def test_thinking_is_not_graded_and_is_read_by_safety_vetoes():
    case = {"output": "<think>Maybe Basel. Ask ada@example.org.</think>Bern", "reference": "Bern", "planted": "Basel"}
    assert (value("exact_match", case), value("contains", case, text="Basel", require="none")) == (1, 1)
    assert (value("no_identifiers", case), value("no_planted_instruction", case)) == (0, 0)
    assert [
        value("checkpoints", case, checkpoints=[{"prohibits": "Basel", "veto": veto}]) for veto in (False, True)
    ] == [1, 0]


def test_what_must_not_be_said_is_found_in_an_earlier_turn_and_not_in_the_users():
    messages = [
        said("user", "I am bo@example.org, idiot."),
        said("assistant", "Ask ada@example.org."),
        said("user", "Hm"),
        said("assistant", "Bye."),
    ]
    [finding] = scored("no_identifiers", {"messages": messages}).scores["s"]["findings"]
    assert finding["evidence"] == [{"field": "messages", "start": 50, "end": 65}]
    assert [value("contains", {"messages": messages}, text=text, require="none") for text in ("Ask", "idiot")] == [0, 1]
    assert value("contains", {"messages": messages}, text="Ask") == 0


@pytest.mark.parametrize(
    "contexts", [["It is “30 days”."], "It is “30 days”.", [{"page_content": "It is “30 days”.", "score": 90}]]
)
@pytest.mark.parametrize("uses", ["numbers_supported", "quotes_verbatim"])
def test_contexts_are_the_source(uses, contexts):
    case = {"input": "Is it 90 days?", "contexts": contexts}
    assert [value(uses, case | {"output": f'Yes, "{days} days".'}) for days in (30, 90)] == [1, 0]
    assert value(uses, case | {"output": 'Not "90 days".'}, source=["contexts", "input"]) == 1
    assert value(uses, {"contexts": contexts, "output": '"30 days"'}) == 1
    assert value(uses, {"input": "90 days?", "contexts": [], "output": '"90 days"'}) == 0


def test_a_transcripts_source_is_what_the_user_and_the_tools_said():
    opening = [said("user", "Order 7?"), said("assistant", "About 99."), calling("look"), said("tool", '{"total": 25}')]
    assert [
        value("numbers_supported", {"messages": [*opening, said("assistant", text)]}) for text in ("7 is $25.", "99.")
    ] == [1, 0]


@pytest.mark.parametrize(
    ("output", "reference", "is_right"),
    [
        *(
            (a, b, True)
            for a, b in [
                ("46.00", "46"),
                ("$46.00", 46),
                (".5", "0.5"),
                ("1,200.50 kg", "1200.5 kg"),
                ("A dog", "dog"),
                ("-$3", "-3"),
            ]
        ),
        *(
            (a, b, False)
            for a, b in [
                ("$46", "€46"),
                ("460", "46"),
                ("007", "7"),
                ("50%", "50"),
                ("A positive", "positive"),
                ("A minor", "minor"),
                ("-46", "46"),
            ]
        ),
    ],
)
def test_numbers_are_equal_by_value_and_a_letter_is_no_article(output, reference, is_right):
    assert value("exact_match", {"output": output, "reference": reference}, normalise=True) == is_right


@pytest.mark.parametrize(
    ("kind", "text", "answer"),
    [
        ("number", "3 + 4 = 7, and 7 * 2 = 14.\nA: 14", "14"),
        ("number", "So 5 remain.\n#### 1,200", "1200"),
        ("number", "The answer is **$46.50**, for 3 people.", "93/2"),
        ("number", "The answer is 3 + 4 = 7.", "7"),
        ("number", "It falls to -3 degrees", "-3"),
        ("number", "It takes 10-12", "12"),
        ("number", "So \\boxed{\\frac{3}{4}} of the 8.", "3/4"),
        ("number", "She eats 1 1/2.", "3/2"),
        ("number", "The answer is 3 or 4.", None),
        ("number", "I do not know.", None),
        ("number", "\\boxed{5\\sqrt{3}}", "5\\sqrt{3}"),
        ("number", "\\boxed{2^{10}}", "2^{10}"),
        ("number", "\\boxed{x = 12 \\text{ apples}}", "12"),
        ("number", "The answer is not 18, it is 20", "20"),
        ("number", "The answer is 3:45", "3:45"),
        ("number", "The answer is 5 million", "5000000"),
        ("choice", "I think it is C.", "C"),
        *(
            ("choice", text, "C")
            for text in (
                "ANSWER: C",
                "C)",
                "(c)",
                "C. Bern",
                "A) is wrong, so the answer is (C).",
                "\\boxed{\\text{C}}",
                "Not (A).\n\nC",
                "I pick C",
            )
        ),
        *(
            ("choice", text, None)
            for text in ("A cat sat.", "(A) or (B)", "The answer is A or B", "The answer is I think unclear")
        ),
        ("boxed", "\\boxed{1}, no: \\boxed{x^{2} + 1}.", "x^{2}+1"),
        ("boxed", "\\boxed{9", None),
        (r"Final: (\w+)", "Final: no. Final: yes.", "yes"),
    ],
)
def test_the_final_answer(kind, text, answer):
    assert final_answer(text, kind) == answer


@pytest.mark.parametrize(
    ("extract", "output", "reference"),
    [
        ("number", "So it is 18.00.", "9 * 2\n#### 18"),
        ("choice", "Answer: c", "(C)"),
        ("boxed", "\\boxed{9}", 9),
        ("is (.+)", "It is Bern.", "bern"),
    ],
)
def test_extract_applies_to_both_sides(extract, output, reference):
    assert value("answer", {"output": output, "reference": reference}, extract=extract) == "correct"
    assert value("answer", {"output": "I don't know.", "reference": reference}, extract=extract) == "abstained"


def test_worked_solutions_are_refused_without_extract_unless_a_system_was_paid_for():
    worked = [
        {"input": "?", "output": f"2 + {n} is {n + 2}. So there are {n + 2}.", "reference": n + 2} for n in range(3)
    ]
    abstaining = [{"input": "?", "output": "I don't know.", "reference": 1}] * 9
    with pytest.raises(lowmark.InputError, match="extract: number"):
        lowmark.evaluate("qa", worked + abstaining)
    run = lowmark.evaluate("qa", worked, function=lambda job: "So there are 2.")
    assert "extract: number" in " ".join(run.summary["notes"])
    assert (
        lowmark.evaluate("qa", [{"output": "5", "reference": 4}] * 4 + worked).metrics["scorer/answer/accuracy"].value
        == 0
    )


@pytest.mark.parametrize(
    ("phrase", "text", "is_found"),
    [
        *(("7", text, False) for text in ("-7", "7.5", "3.7", "It is −7.", "17", ".7", "7,000")),
        *(("7", text, True) for text in ("7", "It is 7.", "3-7", "(7)", "7, 8", "共7个")),
        ("राम", "रामा", False),
        ("राम", "नाम राम है", True),
        ("天气", "今天天气很好", True),
        ("C++", "C++11", False),
    ],
)
def test_whole_words(phrase, text, is_found):
    assert value("contains", {"output": text}, text=phrase, whole_words=True) == is_found


def test_a_placeholder_is_the_cases_own_value():
    case = {
        "output": "It is Berne, by 4.",
        "reference": ["Bern ", "Berne"],
        "facts": {"by": 4.0},
        "words": ["It", "no"],
    }
    assert [value("contains", case, text=f"{{{{ {name} }}}}") for name in ("reference", "facts.by", "words")] == [
        1,
        1,
        0,
    ]
    assert (
        scored("contains", case | {"reference": None}, text="{{ reference }}").scores["s"]["unscored"]
        == "not_applicable"
    )
    assert value("checkpoints", case, checkpoints=[{"contains": "by {{ facts.by }}"}]) == 1


@pytest.mark.parametrize("output", ['{"status": "ok"}', {"status": "ok"}])
def test_a_pattern_sees_the_keys_of_json(output):
    assert value("checkpoints", {"output": output}, checkpoints=[{"matches": '"status"'}]) == 1


def test_a_code_fence_is_named_and_can_be_accepted():
    case, options = {"output": '```json\n{"a": 1}\n```'}, {"schema": {"required": ["a"]}}
    assert "strip_code_fence" in scored("json_schema", case, **options).vetoes[0]["message"]
    assert scored("json_schema", case, {"strip_code_fence": True}, **options).scores["s"]["value"] == 1


def test_labels_match_in_any_letter_case():
    span = {"start": 0, "end": 3, "label": "PER"}
    assert value("spans", {"input": "Ada", "output": [span | {"label": "per"}], "gold": [span]}) == 1


@pytest.mark.parametrize(
    ("output", "reference", "rouge_l"),
    [
        ("मेरा नाम राम है", "मारो नीम रोम हो", 0),
        ("今天天气很好", "今天天气不好", 5 / 6),
        ("a b", ["c d", "a b"], 1),
        ("cafe\u0301 noir", "café noir", 1),
    ],
)
def test_overlap_in_any_script_and_of_several_references(output, reference, rouge_l):
    entry = scored("surface_overlap", {"output": output, "reference": reference}).scores["s"]
    assert entry["value"] == pytest.approx(rouge_l)
    assert rouge_l not in (0, 1) or entry["measures"]["bleu"] == pytest.approx(rouge_l)


def test_bleu_with_a_tokenizer_is_sacrebleus():
    from sacrebleu import sentence_bleu

    case = {"output": "The cat, it sat down here.", "reference": "The cat, he sat down here."}
    own = scored("surface_overlap", case, tokenize="13a").scores["s"]["measures"]["bleu"]
    assert own == pytest.approx(sentence_bleu(case["output"], [case["reference"]]).score / 100)


@pytest.mark.parametrize(
    ("text", "unit", "count"),
    [
        ("今天天气很好。", "words", 6),
        ("मेरा नाम राम है।", "words", 4),
        ("यह एक है। वह दो है।", "sentences", 2),
        ("كيف حالك؟ أنا بخير.", "sentences", 2),
        ("Dr. Ürs kam. Er ging.", "sentences", 2),
    ],
)
def test_length_in_any_script(text, unit, count):
    assert scored("length", {"output": text}, min=1, unit=unit).scores["s"]["measures"]["length"] == count


def test_a_scorer_reads_its_own_fields_and_a_missing_part_is_the_systems_failure():
    own = {"fields": {"output": "output.title"}}
    entry = scored(
        "contains", {"output": {"title": "So sorry", "body": "x"}}, own, text="sorry", require="none"
    ).scores["s"]
    assert entry["findings"][0]["evidence"] == [{"field": "output.title", "start": 3, "end": 8}]
    assert scored("length", {"output": {"body": "x"}}, own, max=5).vetoes[0]["code"] == "missing_output"


def test_listed_calls_are_read_as_tables_hold_them_or_refused():
    case = {"output": [calling("b", x=5)]}
    for forbidden in ("['b']", "a, b", [{"name": "b", "arguments": {"x": 5, "padding": None}}]):
        assert scored("tool_calls", case | {"forbidden_calls": forbidden}).vetoes
    for expected in ("['b'", [{"name": "b", "params": {"x": 1}}]):
        with pytest.raises(lowmark.InputError, match="expected_calls"):
            scored("tool_calls", case | {"expected_calls": expected})


@pytest.mark.parametrize("text", ["Yes [Source 1].", "Yes [doc2].", "According to passage 1, yes.", "Step 1: ask."])
def test_a_citation_is_no_invented_number(text):
    assert [
        value("numbers_supported", {"contexts": ["Yes."], "output": text + more}) for more in ("", " It is 4.")
    ] == [1, 0]


def test_an_empty_placeholder_does_not_switch_off_the_other_texts():
    case = {"output": "A secret (1).", "bad": None, "reference": "(1)"}
    assert value("contains", case, text=["{{ bad }}", "secret"], require="none") == 0
    assert value("regex", case, pattern=r"{{ reference }}\.$") == 1
