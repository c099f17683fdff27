"""Imports run one way, and each class name has one meaning."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import deadweight

ROOT = Path(deadweight.__file__).parent
# Each part may import only those before it.
LAYERS = {
    "core": "errors digest names damaged_files math model anatomy scenario rules report reference "
    "dynamics body performance posing finishing control saved shot clips ragdoll_files batch",
    "addon": "blender animation data io mannequin effects physics workers rig reading playback takes "
    "bake export headless batch views editing api cli",
}
ORDER = [(top, part) for top, parts in LAYERS.items() for part in parts.split()]
SOURCES = sorted(path for top in (*LAYERS, "operators", "panels") for path in (ROOT / top).rglob("*.py"))


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported(path):
    """The full name of all that the file imports. A name within the project begins with its top folder."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in nodes(path):
        if isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = (*base, *node.module.split(".")) if node.module else base
            yield from ((*module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)


def part_of(path):
    return path.relative_to(ROOT).with_suffix("").parts[:2]


def test_each_part_imports_only_the_parts_below_it():
    upwards = [
        f"{path.relative_to(ROOT)} imports {'.'.join(name)}"
        for path in SOURCES
        if part_of(path)[0] in LAYERS and part_of(path)[1] != "__init__"
        for name in imported(path)
        if name[0] in ("operators", "panels")
        or (name[0] in LAYERS and ORDER.index(name[:2]) > ORDER.index(part_of(path)))
    ]
    assert upwards == []


def test_no_import_leads_back_to_its_own_file():
    """Imports inside functions, and those for type checking alone, count too."""
    files = {
        tuple(part for part in path.relative_to(ROOT).with_suffix("").parts if part != "__init__"): path
        for path in SOURCES
    }
    graph = {
        ".".join(module): {
            ".".join(found)
            for name in imported(path)
            if (found := name if name in files else name[:-1]) in files
        }
        for module, path in files.items()
    }
    assert sum(map(len, graph.values())) > len(files)
    TopologicalSorter(graph).prepare()  # Its `CycleError` lists the files.


@pytest.mark.parametrize("module", ["bpy", "bmesh", "mathutils"])
def test_the_core_needs_no_blender(module):
    core = [path for path in SOURCES if part_of(path)[0] == "core"]
    assert [path.name for path in core if any(name[0] == module for name in imported(path))] == []


def test_no_two_classes_share_a_name():
    names = Counter(node.name for path in SOURCES for node in nodes(path) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
