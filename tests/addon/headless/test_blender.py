import re
from pathlib import Path

import deadweight
from deadweight.addon.headless.blender import DEBIAN_PACKAGES, explain

NO_BPY = ModuleNotFoundError("No module named 'bpy'", name="bpy")


def test_a_missing_library_is_named_with_its_package():
    error = ImportError("libXi.so.6: cannot open shared object file: No such file or directory")
    assert "libXi.so.6. Install the package libxi6" in explain(error, (3, 11))


def test_a_python_without_a_bpy_is_told_which_have_one():
    assert re.search(r"not built for Python 3\.12.*3\.11 or 3\.13", explain(NO_BPY, (3, 12)))


def test_a_python_with_a_bpy_is_told_to_install_it():
    assert "pip install bpy" in explain(NO_BPY, (3, 13))


def test_the_manual_lists_the_same_packages():
    manual = (Path(deadweight.__file__).parent / "docs" / "scripting.md").read_text(encoding="utf-8")
    assert set(DEBIAN_PACKAGES.values()) <= set(manual.split())
