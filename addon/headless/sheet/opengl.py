"""Finds out whether Workbench can render. Simply trying is unsafe: without OpenGL, Blender aborts."""

import ctypes
import subprocess
import sys
from functools import cache
from pathlib import Path

import bpy

from ...workers.process import script_command

_SURFACELESS = 0x31DD  # EGL_PLATFORM_SURFACELESS_MESA
_PROBE_SECONDS = 60


@cache
def has_opengl() -> bool:
    if not bpy.app.background:
        return True
    return _has_egl() if sys.platform == "linux" else workbench_renders()


def workbench_renders() -> bool:
    """Try a tiny render in another process. This works on every system, but takes a few seconds."""
    command = script_command(Path(__file__).with_name("probe.py"))
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"workbench-rendered" in done.stdout


def _has_egl() -> bool:
    try:
        egl = ctypes.CDLL("libEGL.so.1")
        egl.eglGetDisplay.restype = egl.eglGetPlatformDisplay.restype = ctypes.c_void_p
    except (OSError, AttributeError):
        return False
    displays = egl.eglGetPlatformDisplay(_SURFACELESS, None, None), egl.eglGetDisplay(None)
    return any(display and egl.eglInitialize(ctypes.c_void_p(display), None, None) for display in displays)
