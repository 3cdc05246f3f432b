"""Identifies a user's function by its source, so that the config's digest changes when its rules do."""

import ast
import functools
import hashlib
import inspect
import linecache
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from lowmark.core.digest import digest

OPAQUE = "opaque"
_IMPORTERS = ("import_module", "__import__", "spec_from_file_location", "run_path")
_NOT_THE_PROJECTS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])


@dataclass(frozen=True)
class SourceDigests:
    """Digests of a function with what it uses from its `own` file, and of the project's files that it `imports`."""

    own: str
    imports: str | None = None


def source_of(function: Callable[..., Any], files: Sequence[Path] = ()) -> SourceDigests:
    """Comments and layout do not count. `files` are others that it is known to read.

    It is `opaque` where there is no source, or where the function has state or imports that its source does not show.
    """
    if isinstance(function, functools.partial):
        return SourceDigests(OPAQUE)
    function = inspect.unwrap(function)
    if not inspect.isfunction(function) or function.__closure__:
        return SourceDigests(OPAQUE)
    code = function.__code__
    linecache.checkcache(code.co_filename)
    try:
        module = ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))
    except SyntaxError:
        return SourceDigests(OPAQUE)
    pending: list[ast.AST] = [
        node
        for node in ast.walk(module)
        if isinstance(node, (ast.FunctionDef, ast.Lambda)) and _first_line(node) == code.co_firstlineno
    ]
    if not pending:
        return SourceDigests(OPAQUE)
    sources: dict[str, ast.AST] = {}
    unused = [(statement, _names_set_by(statement)) for statement in module.body]
    while pending:
        node = pending.pop()
        sources[ast.unparse(node)] = node
        used = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
        pending += [statement for statement, names in unused if names & used]
        unused = [(statement, names) for statement, names in unused if not names & used]
    if any(_imported_by_call(node) == "" for source in sources.values() for node in ast.walk(source)):
        return SourceDigests(OPAQUE)
    # What these bring in or set up has no name by which a use of it could be found.
    unnamed = [statement for statement, names in unused if "*" in names or _is_guarded_import(statement)]
    return SourceDigests(
        digest(sorted(sources)), _imports([*sources.values(), *unnamed], Path(code.co_filename), files)
    )


def class_digest(defined: type) -> str:
    """Of the whole module that defines it, and of the project's modules which that imports."""
    if not (file := getattr(sys.modules.get(defined.__module__), "__file__", None)):
        return OPAQUE
    return digest([defined.__qualname__, ast.unparse(_parsed(Path(file))), imports_digest(Path(file))])


def imports_digest(script: Path) -> str | None:
    """Of the project's modules that a script imports."""
    return _imports([_parsed(script)], script.resolve(), ())


def is_project_file(file: Path) -> bool:
    """Whether it is the user's own code, and not Python's, lowmark's or an installed package's."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return not is_installed and not any(map(file.is_relative_to, _NOT_THE_PROJECTS))


def _imports(nodes: Sequence[ast.AST], file: Path, data: Sequence[Path]) -> str | None:
    """A module counts whole, with all that it imports in turn."""
    modules: dict[Path, str] = {}
    pending = [(node, file) for node in nodes]
    while pending:
        for imported in _imported_by(*pending.pop()):
            if imported not in modules and imported != file:
                pending.append((tree := _parsed(imported), imported))
                modules[imported] = ast.unparse(tree)
    contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in data if path.is_file()]
    return digest([sorted(modules.values()), contents]) if modules or contents else None


def _imported_by(code: ast.AST, file: Path) -> Iterator[Path]:
    """The project's files that an import in this code would run. Nothing is imported to find them."""
    for node in ast.walk(code):
        if isinstance(node, ast.Import):
            names, level = [alias.name for alias in node.names], 0
        elif isinstance(node, ast.ImportFrom):
            names, level = [f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names], node.level
        elif name := _imported_by_call(node):
            names, level = [name], 0
        else:
            continue
        for parts in (name.split(".") for name in names):
            yield from _files_of(parts, [str(file.parents[level - 1])] if level else _search_path(parts[0], file))


def _imported_by_call(node: ast.AST) -> str | None:
    """The module that a call such as `import_module("rules")` names; "" if the name is computed."""
    if not (isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in _IMPORTERS):
        return None
    is_named = ast.unparse(node.func).endswith(_IMPORTERS[:2]) and node.args
    name = node.args[0].value if is_named and isinstance(node.args[0], ast.Constant) else ""
    return name if isinstance(name, str) and not name.startswith(".") else ""


def _search_path(package: str, file: Path) -> list[str]:
    """Where a top-level name comes from: where it was imported from, or else where it would be."""
    if known := getattr(sys.modules.get(package), "__file__", None):
        return [str(Path(known).parents[Path(known).stem == "__init__"])]
    return [*sys.path, str(file.parent)]


def _files_of(parts: Sequence[str], folders: Sequence[str]) -> Iterator[Path]:
    for part in parts:
        if not (spec := PathFinder.find_spec(part, folders)):
            return
        if spec.origin and spec.origin.endswith(".py"):
            if not is_project_file(origin := Path(spec.origin).resolve()):
                return
            yield origin
        folders = list(getattr(spec.submodule_search_locations, "_path", spec.submodule_search_locations) or ())


def _parsed(file: Path) -> ast.AST:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return ast.Constant(None)


def _is_guarded_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Try) and any(isinstance(n, (ast.Import, ast.ImportFrom)) for n in statement.body)


def _first_line(node: ast.FunctionDef | ast.Lambda) -> int:
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
    return min([node.lineno, *(decorator.lineno for decorator in decorators)])


def _names_set_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return {statement.name}
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        # TABLE["key"] = 1 and TABLE.update(...) set a name too.
        elif isinstance(node, (ast.Subscript, ast.Attribute)) and isinstance(node.value, ast.Name):
            names.add(node.value.id)
    return names
