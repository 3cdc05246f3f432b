"""A config reads the same however its files were saved and its levels spelt."""

import pytest

import lowmark

SAVED = {
    "utf_8_with_mark": lambda text: text.encode("utf-8-sig"),
    "utf_16": lambda text: text.encode("utf-16"),
    "utf_16_big_endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "windows_1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
}
PROJECT = {
    "evaluator_configs/e.yaml": "scorers:\n  - {id: j, version: é, judge: j, rubric: r}\n",
    "judges/j.yaml": "# Zoë’s judge\nmodel: openai/m\nprompt: p\n",
    "rubrics/r.yaml": "question: |\n  Is it “naïve”?\n  Say so.\nlevels: [faible, élevé]\n",
    "prompts/p.jinja": "Répondez: {{ question }}\n{{ format }}\n{# user #}\n{{ case }}\n",
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("file", PROJECT)
def test_each_file_of_a_config_reads_the_same_however_it_was_saved(write, file, save):
    for name, text in PROJECT.items():
        write(name, text)
    plain = lowmark.load("e")
    write(file, save(PROJECT[file]))
    assert (lowmark.load("e").digest, lowmark.load("e").resolved) == (plain.digest, plain.resolved)


def test_a_config_may_name_a_level_in_another_case_or_as_a_decimal(write):
    text = """
        scorers:
          - {id: a, judge: openai, rubric: {question: Why, levels: [poor, very good]}, veto_below: %s}
          - {id: b, judge: openai, rubric: {question: How, levels: [3, 4]}, veto_below: %s}
    """
    plain = lowmark.load(write("a.yaml", text % ("very good", "4")))
    assert lowmark.load(write("b.yaml", text % ("Very  Good", "4.0"))).digest == plain.digest
