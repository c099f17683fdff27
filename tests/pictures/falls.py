"""Draws the manual's film strips.

Run from the checkout, with Pillow: python tests/pictures/falls.py [NAME ...]
"""

import os
import sys
import tempfile
from pathlib import Path

import bpy
from PIL import Image, ImageDraw

from deadweight import api
from deadweight.addon.blender.scratch import scratch_scene
from deadweight.addon.headless.sheet.studio import Studio
from deadweight.core.model.ragdoll import Preset
from deadweight.core.performance.key_poses import built_in, built_ins

DOCS = Path(__file__).resolve().parents[2] / "docs"
DEATH = 10


def death(character, hitbox, direction, impulse):
    hit = {"hitbox": hitbox, "direction": direction, "impulse": impulse}
    return {
        "frames": [1, 150],
        "character": [{"name": "Guard", "action": "Idle", "ragdoll": {"mass": 75}} | character],
        "event": [{"type": "kill", "target": "Guard", "frame": DEATH, **hit}],
    }


def preset(name):
    shot = death({"ragdoll": {"mass": 75, "preset": name}}, "chest", [0.2, 1, 0], 30)
    return shot, (0.15, 0.35, 0.6, 0.85, 1.2, 3.5), f"{name}, "


def behavior(name, hit, seconds):
    return [(death({"behavior": {name: True}}, *hit), seconds, "")]


def staged(name):
    """A shot that suits a performance, and the seconds that it takes."""
    own = built_in(name)
    traits, seconds = own.traits, max(own.lands, 0.7 * own.lets_go, 0.7)
    hitbox = {"belly": "spine", "arm": "upper_arm.L", "leg": "thigh.L"}.get(
        wound := (*traits.wounds, "chest")[0], wound
    )
    way = {"front": [0, 1, 0], "back": [0, -1, 0], "right": [1, 0, 0], "left": [-1, 0, 0]}[
        (*traits.shot_from, "back")[0]
    ]
    shot = death({"performance": {"name": name}, "finishing": {}}, hitbox, way, 75 * (traits.force[0] + 0.5))
    return shot, seconds


def performance(name, count):
    shot, seconds = staged(name)
    return shot, (*(round(seconds * n / (count - 1), 1) for n in range(1, count)), 5.0), f"{name}, "


def gallery():
    """Four moments of each death on open ground, two deaths to a row."""
    names = [
        each.name
        for each in built_ins()
        if each.traits.purpose == "death"
        and each.traits.stance in ("standing", "airborne")
        and not each.traits.leans_on
    ]
    return [performance(name, 4) for name in names]


def recipe(name, seconds):
    return [(DOCS / "examples" / f"{name}.toml", seconds, "")]


# Each picture's rows: the scenario, the seconds after the hit, and a title.
PICTURES = {
    "presets": [preset(each.value) for each in Preset],
    "stagger": behavior("stagger", ("chest", [0, 1, 0], 60), (0.1, 0.4, 0.8, 1.2, 1.6, 3.5)),
    "gallery": gallery(),
    "lineup": [performance(name, 6) for name in ("spin", "kneel", "topple", "double_over", "arch")],
    "stairs": recipe("stairs", (0.1, 0.5, 0.9, 1.3, 1.7, 4.5)),
    "railing": recipe("railing", (0.1, 0.3, 0.6, 0.9, 1.2, 4.0)),
    "car": recipe("car", (0.0, 0.1, 0.2, 0.3, 0.4, 0.55)),
    "row": recipe("row", (0.0, 0.2, 0.4, 0.6, 0.9, 2.0)),
    "desk": recipe("desk", (0.1, 0.3, 0.5, 0.9, 1.5, 5.0)),
    "drag": recipe("drag", (0.2, 0.8, 1.3, 2.0, 2.7, 3.5)),
    "carry": recipe("carry", (0.0, 0.3, 0.6, 0.9, 1.6, 2.5)),
    "mark": recipe("mark", (0.1, 0.5, 0.9, 1.3, 1.7, 4.0)),
}


def row(shot, times, title, folder):
    cast = list(api.build(shot).values())
    frames = [DEATH + round(24 * seconds) for seconds in times]
    scene, tiles = bpy.context.scene, []
    with scratch_scene() as scratch:
        studio = Studio(scratch, scene, cast, frames)
        scratch.scene.render.resolution_percentage = 50
        for frame, seconds in zip(frames, times, strict=True):
            tile = Image.open(studio.shoot(frame, folder)).convert("RGB")
            tiles.append(tile)
            label = f"{seconds} s" if len(tiles) > 1 else f"{title}{seconds} s"
            ImageDraw.Draw(tiles[-1]).text((5, 3), label, "black", font_size=14)
    return tiles


def draw(name):
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(*each, Path(folder)) for each in PICTURES[name]]
    if name == "gallery":
        rows = [
            [tile for each in rows[start : start + 2] for tile in each] for start in range(0, len(rows), 2)
        ]
    width, height = rows[0][0].size
    sheet = Image.new("RGB", (width * len(rows[0]), height * len(rows)))
    for y, tiles in enumerate(rows):
        for x, tile in enumerate(tiles):
            sheet.paste(tile, (x * width, y * height))
    sheet.quantize(64, dither=Image.Dither.NONE).save(DOCS / "images" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        draw(name)
    os._exit(0)  # bpy can hang at exit
