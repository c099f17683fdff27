"""A script that `opengl` runs in another process, to find out whether Workbench can render here."""

import os
from typing import Any

if __name__ == "__main__":
    try:
        import bpy

        render: Any = bpy.data.scenes[0].render
        render.engine, render.resolution_x, render.resolution_y = "BLENDER_WORKBENCH", 8, 8
        bpy.ops.render.render()
        print("workbench-rendered", flush=True)
    finally:
        os._exit(0)  # bpy can hang or crash while the interpreter shuts down.
