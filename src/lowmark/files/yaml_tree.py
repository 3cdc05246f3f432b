"""YAML as a tree that remembers where each entry stands and how each scalar was spelt.

`yaml.safe_load` would turn `[no, yes]` into booleans and `1.10` into 1.1, and keep the last of two equal keys.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from lowmark.core.errors import ConfigError, Place
from lowmark.files.encoding import code_page, open_text

MAX_VALUES = 200_000
MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 64
_INTEGER = re.compile(r"[-+]?(?:0|[1-9]\d{0,99})")
_FLOAT = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d(?=[eE]))(?:[eE][-+]?\d{1,2})?")
_WORDS = {"true": True, "false": False, "null": None, "~": None}

Key = str | int


class Unquoted(str):
    """A scalar written without quotes. It stays text unless its reader asks for `typed`."""

    __slots__ = ()


class Map(dict[str, Any]):
    """A mapping. `places` says where each key was written, which after a merge may be in different files."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[Key, Place] = {}

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place


class Seq(list[Any]):
    """A list. `places` says where each item was written."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[Key, Place] = {}

    def add(self, value: Any, place: Place) -> None:
        self.places[len(self)] = place
        self.append(value)


def read_yaml(path: Path, *, trusted: bool = False) -> Map:
    """A `trusted` file is read by libyaml, which is ten times as fast, and which deep nesting can crash."""
    name = str(path)
    with open_text(path, code_page(path)) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        cause = f"this file has more than {MAX_CHARACTERS // 10**6} million characters"
        raise ConfigError(cause, "Check that it is the YAML file that you meant.", Place(name))
    try:
        node = yaml.compose(text, Loader=yaml.CSafeLoader if trusted and yaml.__with_libyaml__ else yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        began = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
        remedy = (
            "Indent with spaces, close each bracket and quote, and quote text that holds ': ' or starts with a symbol."
        )
        raise ConfigError(
            f"not valid YAML: {error.problem}{began}", remedy, Place(name, mark.line + 1 if mark else 1)
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError("this line holds a control character", "Remove it.", Place(name, line)) from None
    except RecursionError:
        raise ConfigError(f"values are nested more than {MAX_DEPTH} deep", "Flatten them.", Place(name)) from None
    if not isinstance(node, yaml.MappingNode):
        raise ConfigError("this file holds no settings", "Write lines of the form key: value.", Place(name, 1))
    tree: Map = _Builder(name).build(node, 0)
    return tree


class _Builder:
    def __init__(self, name: str) -> None:
        self._name, self._values = name, 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        place = self._place(node)
        self._values += 1
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            cause = f"with its aliases, this file is over {MAX_DEPTH} deep or holds over {MAX_VALUES:,} values"
            raise ConfigError(cause, "Use fewer aliases, and none inside its own anchor.", place)
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise ConfigError(f"the tag {node.tag} is not supported", "Remove it, or put the text in quotes.", place)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else Unquoted(node.value)
        if isinstance(node, yaml.SequenceNode):
            items = Seq(place)
            for item in node.value:
                items.add(self.build(item, depth + 1), self._place(item))
            return items
        return self._mapping(node, depth)

    def _mapping(self, node: yaml.Node, depth: int) -> Map:
        entries = Map(self._place(node))
        merged: list[Any] = []
        for key, child in node.value:
            place = self._place(key)
            if not isinstance(key, yaml.ScalarNode):
                raise ConfigError("a key must be text", "Put text that starts with '{' or '[' in quotes.", place)
            value = self.build(child, depth + 1)
            if key.tag.endswith(":merge"):
                merged += value if isinstance(value, Seq) else [value]
            elif key.value in entries:
                cause = f"the key '{key.value}' is written twice, first on line {entries.places[key.value].line}"
                raise ConfigError(cause, "Keep one of them.", place)
            else:
                entries.put(
                    key.value, None if isinstance(value, Unquoted) and value in ("", "~", "null") else value, place
                )
        for other in merged:
            if not isinstance(other, Map):
                raise ConfigError("'<<' merges mappings only", "Give it an alias of a mapping.", entries.place)
            for name in (name for name in other if name not in entries):
                entries.put(name, other[name], other.places[name])
        return entries

    def _place(self, node: yaml.Node) -> Place:
        return Place(self._name, node.start_mark.line + 1)


class _Writer(yaml.SafeDumper):
    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, Unquoted):
            return yaml.ScalarNode(self.resolve(yaml.ScalarNode, data[:], (True, False)), data[:])  # type: ignore[no-untyped-call]
        if isinstance(data, str):
            # YAML reads these line breaks back as plain ones, unless they are escaped.
            is_fragile = re.search("[\x85\u2028\u2029]", data) or typed(Unquoted(data)) != data
            return yaml.ScalarNode(
                "tag:yaml.org,2002:str", data, style='"' if is_fragile else "|" * ("\n" in data) or None
            )
        if isinstance(data, dict):
            return self.represent_mapping("tag:yaml.org,2002:map", list(data.items()), flow_style=False)
        if isinstance(data, list):
            is_brief = all(isinstance(item, str) and re.fullmatch(r"[\w.-]{1,24}", item) for item in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_brief)
        if callable(data):
            return self.represent_data(f"{data.__module__}:{getattr(data, '__name__', '')}")
        return super().represent_data(data)


def yaml_text(tree: Mapping[str, Any]) -> str:
    """YAML from which `read_yaml` gives the same values, each spelt as it was."""
    return yaml.dump(tree, Dumper=_Writer, allow_unicode=True, width=120)


def tree_of(value: Any, place: Place) -> Any:
    """Settings that were given in Python, as the same kind of tree."""
    if isinstance(value, Mapping):
        entries = Map(place)
        for key, item in value.items():
            entries.put(str(key), tree_of(item, place), place)
        return entries
    if isinstance(value, (list, tuple)):
        items = Seq(place)
        for item in value:
            items.add(tree_of(item, place), place)
        return items
    return str(value) if isinstance(value, Path) else value


def place_in(tree: Map, path: Sequence[Key]) -> Place:
    """Where the entry at `path` was written, or the nearest entry above it that exists."""
    node: Any = tree
    place = tree.place
    for key in path:
        if isinstance(node, (Map, Seq)) and key in node.places:
            place, node = node.places[key], node[key]  # type: ignore[index]
    return place


def typed(value: Any, *, spelt: bool = False) -> Any:
    """Plain data, with unquoted numbers, true, false and null as such, or else `spelt` as written.

    As in YAML 1.2, `no` and `yes` are text. So is `007`.
    """
    if isinstance(value, dict):
        return {str(key): typed(item, spelt=spelt) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item, spelt=spelt) for item in value]
    if not isinstance(value, Unquoted):
        return str(value) if spelt and isinstance(value, (int, float)) else value
    text = value[:]
    if spelt:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)
