import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from lowmark.files.yaml_tree import read_yaml, typed, yaml_text

TRICKY = st.sampled_from(
    ["no", "1.10", "null", "~", "007", "", " a", "a\n", "a: b", "- a", "1e3", "\r\n", "<<", "=", "#"]
)
TEXT = st.text() | TRICKY
LEAVES = TEXT | st.integers(-99, 99) | st.booleans() | st.none() | st.floats(1e-20, 1e20)
TREES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8)


@given(TREES)
def test_what_is_written_reads_back_the_same(tree):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "a.yaml")).write_bytes(yaml_text({"key": tree}).encode())
        assert typed(read_yaml(file)) == {"key": tree}
