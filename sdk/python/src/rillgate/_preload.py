"""Imports while the component is built what would otherwise be imported inside a function.

A running component has no files, so it knows only the modules that its build has imported.
"""

import ast
import importlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

# What common functions of the standard library import on first use.
STANDARD = (
    "_strptime",
    "copy",
    "encodings.ascii",
    "encodings.cp1252",
    "encodings.idna",
    "encodings.latin_1",
    "encodings.unicode_escape",
    "encodings.utf_8_sig",
    "encodings.utf_16",
    "encodings.utf_16_be",
    "encodings.utf_16_le",
    "heapq",
    "linecache",
    "tokenize",
    "unicodedata",
    "warnings",
)


def import_with_all_it_names(name: str) -> None:
    """Imports a module, and all that its functions and those of its dependencies import."""
    for standard in STANDARD:
        importlib.import_module(standard)
    seen = set(sys.modules)
    importlib.import_module(name)
    while fresh := sorted(sys.modules.keys() - seen):
        seen.update(fresh)
        for each in fresh:
            if each.partition(".")[0] not in sys.stdlib_module_names:
                _import_for_functions(sys.modules[each])


def _import_for_functions(module: ModuleType) -> None:
    path = getattr(module, "__file__", None)
    if path and path.endswith(".py"):
        for name in _names_in_functions(ast.parse(Path(path).read_bytes())):
            # It may be optional, or no module. If it is needed, the function's own import says so.
            with suppress(Exception):
                importlib.import_module(name, module.__package__)


def _names_in_functions(tree: ast.AST) -> Iterator[str]:
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = "." * node.level + (node.module or "")
            yield parent
            yield from (f"{parent}{'.' if node.module else ''}{each.name}" for each in node.names)
