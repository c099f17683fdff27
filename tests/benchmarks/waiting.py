"""What an artist waits for, as ratios within one run: `python -m tests.benchmarks.waiting`.

Prints rows of docs/speed.md, which states the method.
"""

import os
import time

import bpy

from deadweight import api
from deadweight.addon import data
from deadweight.addon.io.blend_files import open_scene
from deadweight.addon.io.quiet import quiet
from deadweight.addon.playback import refresh
from deadweight.addon.playback.background import background
from deadweight.addon.playback.catching_up import catch_up
from deadweight.addon.playback.fall_cache import file_falls
from tests import shots
from tests.dressed import dressed_character

HIT = {"type": "kill", "hitbox": "chest", "direction": [0, 1, 0]}


def build(count, behavior):
    cast = [
        {"name": f"C{n}", "action": "Idle", "location": [n % 4 * 0.6, n // 4 * 0.6, 0], "behavior": behavior}
        for n in range(count)
    ]
    events = [HIT | {"target": f"C{n}", "frame": 10 + 2 * n, "impulse": 90 - n} for n in range(count)]
    with quiet():
        api.build({"frames": [1, 300], "character": cast, "event": events})
    return bpy.context.scene


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def solving(scene):
    file_falls.forget()
    return timed(refresh, scene)[0]


def stall():
    scene = build(10, {})
    whole = solving(scene)
    data.scene_data(scene).events[0].frame += 1
    bpy.context.view_layer.update()
    longest, is_solving = 0.0, True
    while is_solving:
        seconds, is_solving = timed(catch_up, scene)
        longest = max(longest, seconds)
        time.sleep(0.05)
    background.close()
    print(f"The longest stall: {longest / whole:.1%} of solving the pile ({longest:.2f} s of {whole:.2f} s)")


def acting():
    best = []
    for behavior in ({}, dict.fromkeys(("stagger", "clutch", "brace"), True)):
        scene = build(1, behavior)
        best.append(min(solving(scene) for _ in range(5)))
    print(f"An acted death: {best[1] / best[0]:.2f} times a passive one ({best[1]:.2f} s, {best[0]:.2f} s)")


def finishing():
    scene = open_scene(None)
    scene.frame_end = 300
    guard = dressed_character(scene)
    shots.kill(scene, guard, 10, hitbox="chest", direction=(0, 1, 0), impulse=90)
    runs = []
    for is_on in (True, False) * 7:
        data.owner_data(guard).finishing.enabled = is_on
        runs.append(solving(scene))
    on, off = min(runs[::2]), min(runs[1::2])
    print(f"Finishing, with hair and a cape: {on / off - 1:.0%} more ({on:.2f} s, {off:.2f} s)")


if __name__ == "__main__":
    acting()
    finishing()
    stall()
    print(end="", flush=True)
    os._exit(0)  # bpy can hang at exit
