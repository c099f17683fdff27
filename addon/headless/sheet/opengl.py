"""Whether Workbench can draw. It must be known beforehand: without OpenGL Blender aborts the process."""

import ctypes
import sys
from functools import cache

import bpy

_SURFACELESS = 0x31DD  # EGL_PLATFORM_SURFACELESS_MESA


@cache
def has_opengl() -> bool:
    if sys.platform != "linux" or not bpy.app.background:
        return True
    try:
        egl = ctypes.CDLL("libEGL.so.1")
        egl.eglGetDisplay.restype = egl.eglGetPlatformDisplay.restype = ctypes.c_void_p
    except (OSError, AttributeError):
        return False
    displays = egl.eglGetPlatformDisplay(_SURFACELESS, None, None), egl.eglGetDisplay(None)
    return any(display and egl.eglInitialize(ctypes.c_void_p(display), None, None) for display in displays)
