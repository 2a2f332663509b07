"""What a cached result depends on: the source of a module, and of all that it imports from this package."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = __name__.partition(".")[0]
_ROOT = Path(__file__).parents[2]


def source_fingerprint(*modules: str) -> str:
    """Twelve hex digits that change with the code behind these modules, such as `function.__module__`.

    Comments, docstrings and layout do not count, and neither does where the package is installed.
    """
    reached: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached[name], imports = _read(name)
            waiting += imports
    return hashlib.sha256(repr(sorted(reached.items())).encode()).hexdigest()[:12]


def _file(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    files = (path.with_suffix(".py"), path / "__init__.py") if module.partition(".")[0] == PACKAGE else ()
    return next((file for file in files if file.is_file()), None)


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """The digest of one module's code, and the modules of this package that it imports."""
    if (file := _file(module)) is None:
        raise ValueError(f"{module} is not a module of {PACKAGE}")
    tree = ast.parse(file.read_bytes())
    home = module if file.name == "__init__.py" else module.rpartition(".")[0]
    imports = [name for name in _imported(tree, home) if _file(name)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imports


def _imported(tree: ast.AST, home: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), home)
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)
