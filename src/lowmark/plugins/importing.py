"""Imports a project's module as its files are now, so that the code that runs is the code whose digest is taken."""

import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from lowmark.plugins.source import is_project_file

PRIVATE = "_lowmark_project:"
_added_folders: list[str] = []
_on_path: set[str] = set()
"""Those of them that were not on `sys.path` already."""
_contents: dict[Path, bytes] = {}
"""What each module in the added folders held when it was first seen to be imported."""


def import_from(name: str, folders: Sequence[Path]) -> ModuleType:
    """From the first of the folders that has it, or else from the installed packages."""
    relative = name if name.endswith(".py") else name.replace(".", "/") + ".py"
    folder = next((folder for folder in folders if (folder / relative).is_file()), folders[0])
    _forget_stale(folder.resolve())
    # A compiled copy is told from its source only by the size and the second in which that was saved.
    sys.dont_write_bytecode, before = True, sys.dont_write_bytecode
    try:
        return _imported(name, (folder / relative).resolve())
    finally:
        sys.dont_write_bytecode = before
        _own_modules()


def _imported(name: str, file: Path) -> ModuleType:
    if not file.is_file() or ("." in name and not name.endswith(".py")):
        return importlib.import_module(name)
    if getattr(sys.modules.get(name), "__file__", None) == str(file):
        return sys.modules[name]
    # Two projects may each have a checks.py, and a file may be edited between loads: so it runs afresh, under its path.
    private = PRIVATE + file.with_suffix("").as_posix().replace(".", "_")
    loader = importlib.machinery.SourceFileLoader(private, str(file))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(private, loader))
    module.__file__ = str(file)
    sys.modules[private] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def _forget_stale(folder: Path) -> None:
    """Drops the project's modules if one has been edited, and another project's that would hide one of this."""
    modules = _own_modules()
    is_edited = any(file.is_file() and file.read_bytes() != _contents[file] for file in modules.values())
    for name, file in modules.items():
        top = folder / name.partition(".")[0]
        if is_edited or (not file.is_relative_to(folder) and (top.is_dir() or top.with_suffix(".py").is_file())):
            del sys.modules[name]
            _contents.pop(file, None)
    _added_folders[:] = dict.fromkeys([str(folder), *_added_folders])
    # Last, so that a project's own json.py or random.py cannot hide a real module.
    ours = [path for path in _added_folders if path in _on_path or path not in sys.path]
    sys.path[:] = [*(path for path in sys.path if path not in ours), *ours]
    _on_path.update(ours)
    importlib.invalidate_caches()


def _own_modules() -> dict[str, Path]:
    folders, modules = tuple(_added_folders), {}
    for name, module in list(sys.modules.items()):
        path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        is_ours = isinstance(path, str) and path.startswith(folders) and path.endswith(".py")
        # Only one that was found through these folders, as its name shows.
        if is_ours and is_project_file(file := Path(str(path))) and _is_named_for(name, file):
            modules[name] = file
            if file not in _contents and file.is_file():
                _contents[file] = file.read_bytes()
    return modules


def _is_named_for(name: str, file: Path) -> bool:
    stem = file.parent if file.stem == "__init__" else file.with_suffix("")
    return any(Path(folder, *name.split(".")) == stem for folder in _added_folders)
