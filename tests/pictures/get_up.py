"""Draws docs/images/get_up.png. Run from the checkout: python tests/pictures/get_up.py"""

import os
from pathlib import Path

import bpy

from deadweight import api
from deadweight.addon.headless.sheet.pictures import grid, png
from deadweight.addon.headless.sheet.studio import photograph

RISES = 62
FRAMES = [RISES + step for step in (8, 16, 25, 35, 42, 53)]


def row(direction):
    hit = {"hitbox": "chest", "direction": direction, "impulse": 110}
    shot = {
        "frames": [1, FRAMES[-1]],
        "character": [{"name": "Guard", "action": "Idle", "ragdoll": {"mass": 75}}],
        "event": [{"type": "knockdown", "target": "Guard", "frame": 2, "duration": 2.5, **hit}],
    }
    guard = api.build(shot)["Guard"]
    return photograph(bpy.context.scene, [guard], FRAMES, small=True)


def main():
    sheet = grid([*row([0, 1, 0]), *row([0, -1, 0])], len(FRAMES))
    path = Path(__file__).resolve().parents[2] / "docs" / "images" / "get_up.png"
    path.write_bytes(png(sheet // 8 * 8))  # Fewer shades make a smaller file.


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang at exit
