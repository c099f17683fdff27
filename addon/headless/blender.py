"""Loads Blender as a Python module, or says what this machine lacks."""

import re
import sys
from importlib import import_module

from ..blender.progress import uninterrupted

PYTHONS = ((3, 11), (3, 13))
DEBIAN_PACKAGES = {
    "libX11": "libx11-6",
    "libXrender": "libxrender1",
    "libXxf86vm": "libxxf86vm1",
    "libXfixes": "libxfixes3",
    "libXi": "libxi6",
    "libXext": "libxext6",
    "libxkbcommon": "libxkbcommon0",
    "libSM": "libsm6",
    "libICE": "libice6",
    "libGL": "libgl1",
    "libgomp": "libgomp1",
    "libEGL": "libegl1",
}


class BlenderUnavailableError(ImportError):
    """The bpy module cannot be loaded. The message says what to install."""


def load_blender() -> None:
    try:
        with uninterrupted():  # Blender crashes if its start-up scripts are interrupted.
            import_module("bpy")
    except ImportError as error:
        raise BlenderUnavailableError(explain(error, sys.version_info[:2])) from error


def explain(error: ImportError, python: tuple[int, int]) -> str:
    """Explain why `import bpy` failed on that version of Python, and how to fix it."""
    if missing := re.search(r"((lib[\w+-]+)\.so[\d.]*): cannot open shared object", str(error)):
        package = DEBIAN_PACKAGES.get(missing[2])
        return (
            f"Blender needs the system library {missing[1]}. "
            f"Install {f'the package {package}' if package else 'the package that provides it'}. "
            "On Debian and Ubuntu, this installs all that Blender usually needs:\n"
            f"  sudo apt-get install {' '.join(DEBIAN_PACKAGES.values())}\n"
            f"On Fedora and its relatives:\n  sudo dnf install '{missing[1]}()(64bit)'"
        )
    if not isinstance(error, ModuleNotFoundError) or error.name != "bpy":
        return (
            f"Blender's bpy module does not load ({error}). Install it again, in a new virtual environment."
        )
    if python in PYTHONS:
        return "this needs Blender's bpy module. Install it with: python -m pip install bpy"
    supported = " or ".join(f"{major}.{minor}" for major, minor in PYTHONS)
    return (
        f"Blender's bpy module is not built for Python {python[0]}.{python[1]}, where only simulate works. "
        f"Install Deadweight with Python {supported}."
    )
