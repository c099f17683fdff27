"""A script that `opengl` runs in another process, to find out whether Workbench can render here."""

import ctypes
import os
import sys
from typing import Any

if __name__ == "__main__":
    try:
        import bpy

        if sys.platform == "win32":
            ctypes.windll.kernel32.SetErrorMode(2)  # A crash for want of a driver must open no dialog.
        render: Any = bpy.data.scenes[0].render
        render.engine, render.resolution_x, render.resolution_y = "BLENDER_WORKBENCH", 8, 8
        bpy.ops.render.render()
        print("workbench-rendered", flush=True)
    finally:
        os._exit(0)  # bpy can hang or crash while the interpreter shuts down.
