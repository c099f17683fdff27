"""Draws docs/images/presets.png. Run from the checkout, with Pillow: python tests/pictures/presets.py"""

import os
import tempfile
from pathlib import Path

import bpy
from PIL import Image, ImageDraw

from deadweight import api
from deadweight.addon.blender.scratch import scratch_scene
from deadweight.addon.headless.sheet.studio import Studio
from deadweight.core.model.ragdoll import Preset

DEATH = 2
SECONDS = (0.15, 0.35, 0.6, 0.85, 1.2, 3.5)
WIDTH = 200
HIT = {"hitbox": "chest", "direction": [0.2, 1, 0], "impulse": 30}


def row(preset, folder):
    shot = {
        "character": [{"name": "Guard", "action": "Idle", "ragdoll": {"mass": 75, "preset": preset}}],
        "event": [{"type": "kill", "target": "Guard", "frame": DEATH, **HIT}],
    }
    guard = api.build(shot)["Guard"]
    frames = [DEATH + round(24 * seconds) for seconds in SECONDS]
    scene, tiles = bpy.context.scene, []
    with scratch_scene() as scratch:
        studio = Studio(scratch, scene, [guard], frames)
        for frame, seconds in zip(frames, SECONDS, strict=True):
            tile = Image.open(studio.shoot(frame, folder)).convert("RGB")
            tiles.append(tile.resize((WIDTH, WIDTH * tile.height // tile.width), Image.Resampling.LANCZOS))
            label = f"{seconds} s" if len(tiles) > 1 else f"{preset}, {seconds} s"
            ImageDraw.Draw(tiles[-1]).text((5, 3), label, "black", font_size=14)
    return tiles


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(preset.value, Path(folder)) for preset in Preset]
    width, height = rows[0][0].size
    sheet = Image.new("RGB", (width * len(SECONDS), height * len(rows)))
    for y, tiles in enumerate(rows):
        for x, tile in enumerate(tiles):
            sheet.paste(tile, (x * width, y * height))
    path = Path(__file__).resolve().parents[2] / "docs" / "images" / "presets.png"
    sheet.quantize(64, dither=Image.Dither.NONE).save(path, optimize=True)


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang at exit
