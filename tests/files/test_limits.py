"""Input past a stated limit is refused, with its place."""

import zipfile
from pathlib import Path

import pytest

import lowmark

PLAIN = {"scorers": [{"id": "s", "uses": "length", "with": {"min": 1}}]}


DEEP = "[" * 5000 + "]" * 5000
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 40))
PAST_A_LIMIT = {
    "nested_lists": (f"fields: {DEEP}", "deep"),
    "nested_blocks": ("".join(" " * n + "a:\n" for n in range(100)), "deep"),
    "nested_by_aliases": ("a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100)), "deep"),
    "merge_keys": (MERGES, "200,000 values"),
}


@pytest.mark.parametrize(("text", "words"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
@pytest.mark.parametrize("file", ["evaluator_configs/e.yaml", "rubrics/r.yaml"])
def test_yaml_past_a_limit_is_refused_by_its_file(write, file, text, words):
    write("evaluator_configs/e.yaml", "scorers: [{id: j, judge: openai, rubric: r}]")
    write(file, text)
    with pytest.raises(lowmark.ConfigError, match=f"^{file}.*{words}"):
        lowmark.load("e")


def test_ordinary_aliases_and_merge_keys_are_read(write):
    text = "scorers:\n  - &a {id: a, uses: length, with: &w {max: 5}}\n  - {<<: *a, id: b, with: *w}\n"
    written_out = {"scorers": [{"id": name, "uses": "length", "with": {"max": 5}} for name in "ab"]}
    assert lowmark.load(write("e.yaml", text)).digest == lowmark.load(written_out).digest


def test_a_prompt_nested_too_deep_is_refused(write):
    template = "{{ case }}{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}"
    with pytest.raises(lowmark.ConfigError):
        lowmark.load(
            {
                "scorers": [
                    {"id": "j", "rubric": "supported", "judge": {"model": "openai/m", "prompt": {"template": template}}}
                ]
            }
        )


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_nesting_is_read_within_its_limit_and_refused_past_it_in_cases_and_labels(write, name):
    def table(row):
        return write(name, f"[{row}]" if name == "t.json" else row)

    assert lowmark.evaluate(PLAIN, table('{"output": ' + "[" * 95 + "1" + "]" * 95 + "}")).exit_code == 0
    with pytest.raises(lowmark.InputError, match="nested"):
        lowmark.evaluate(PLAIN, table(f'{{"output": {DEEP}}}'))
    scales = {"human_scales": [{"name": "h", "levels": ["poor", "good"]}]}
    with pytest.raises(lowmark.InputError, match="nested"):
        lowmark.evaluate(PLAIN | scales, [{"output": "a"}], labels=table(f'{{"id": 1, "level": {DEEP}}}'))


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [("a.jsonl", '{"output": "a"}\n{"output": "', '"}\n'), ("a.csv", 'id,output\n1,"', '"\n')],
)
def test_a_row_past_the_limit_is_refused_with_its_line(name, start, end):
    Path(name).write_text(start + "x" * 65_000_000 + end)
    with pytest.raises(lowmark.InputError, match=r"(?s)2.*more than 64 million characters"):
        lowmark.evaluate(PLAIN, name)


def test_a_config_past_the_limit_is_refused(write):
    with pytest.raises(lowmark.ConfigError, match="more than 4 million characters"):
        lowmark.load(write("big.yaml", "# padding\n" * 400_001))


def test_a_workbook_that_unpacks_past_the_limit_is_refused():
    with zipfile.ZipFile("big.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "<worksheet/>")
        archive.infolist()[0].file_size = 2 * 10**9
    with pytest.raises(lowmark.InputError, match="unpacks to more than 1 GB"):
        lowmark.evaluate(PLAIN, "big.xlsx")
