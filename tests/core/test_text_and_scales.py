import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmark import Bounded, Ordinal
from lowmark.core.words import sentences


@pytest.mark.parametrize(
    "pieces",
    [
        ["The nodule is 3.5 cm.", "It is new."],
        ["the u.s. team won .", "fans cheered ."],
        ["Dr. Lee saw John F. Kennedy.", "He left!"],
        ['She said "stop."', "Why?"],
        ["Impression:", "\n1. No effusion.", "\n2. Small nodule."],
        ["Findings", "\n- edema", "\n- no mass"],
        ["A line that was\nwrapped."],
        ["Take vitamin D.", "Then rest."],
        ["肺部清晰。", "心脏正常。"],
        ["He won. ''"],
        ["42"],
    ],
)
def test_text_splits_into_sentences(pieces):
    text = " ".join(pieces)
    assert [text[a:b] for a, b in sentences(text)] == [piece.strip() for piece in pieces]


@given(st.text(alphabet="aB1 .!?\n-\"'。"))
def test_sentences_cover_every_character_that_is_not_space(text):
    assert "".join("".join(text[a:b] for a, b in sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("levels", "value", "level"),
    [
        (["1", "2"], 2.0, "2"),
        (["1", "2"], "2,0", "2"),
        (["1", "2"], 1.5, None),
        (["0", "1"], True, None),
        (["false", "true"], True, "true"),
        (["1.1", "1.10"], "1.10", "1.10"),
        (["1.1", "1.10"], "1.100", None),
        (["a", "A"], "A", "A"),
        (["a", "A"], " a", None),
        (["poor", "very good"], " Very  Good", "very good"),
        (["poor", "good"], "not good", None),
    ],
)
def test_a_value_names_a_level_only_where_one_alone_fits(levels, value, level):
    assert Ordinal(levels).read(value) == level


@pytest.mark.parametrize(
    ("value", "number"),
    [
        ("0,5", 0.5),
        (" 2 ", 2),
        ("1,234", None),
        ("nan", None),
        (float("nan"), None),
        (10**400, None),
        (-1, None),
        ([1], None),
    ],
)
def test_a_number_is_read_and_never_clamped_or_guessed(value, number):
    assert Bounded(0, 2000).read(value) == number
