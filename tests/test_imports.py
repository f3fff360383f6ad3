"""The rules of docs/architecture.md on who imports whom. Imports inside functions count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import storytok

PACKAGE = Path(storytok.__file__).parent


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


@pytest.fixture(scope="module")
def imports():
    """Each module's name, with the modules of storytok that it names in any import."""
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    found = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found[name] |= {alias.name for alias in node.names} & paths.keys()
            elif isinstance(node, ast.ImportFrom) and node.module in paths:
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                found[name] |= {module if module in paths else node.module for module in inner}
    return found


def test_no_modules_import_each_other_in_a_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_no_module_imports_the_root(imports):
    assert [name for name, imported in imports.items() if "storytok" in imported] == []
