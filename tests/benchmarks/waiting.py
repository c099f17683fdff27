"""What an artist waits for after an edit: `python -m tests.benchmarks.waiting [ROW ...]`.

Prints rows of docs/speed.md, which states the method. Each is a ratio of elapsed times in one run.
"""

import os
import sys
import time
from statistics import median

import bpy

from deadweight import api, register
from deadweight.addon import data
from deadweight.addon.blender.progress import quiet
from deadweight.addon.io.blend_files import open_scene
from deadweight.addon.playback import refresh
from deadweight.addon.playback.background import background
from deadweight.addon.playback.catching_up import catch_up
from deadweight.addon.playback.fall_cache import file_falls
from tests import shots
from tests.dressed import dressed_character

HIT = {"target": "C0", "hitbox": "chest", "direction": [0, 1, 0]}
KILL = HIT | {"type": "kill", "frame": 10, "impulse": 90}
FLINCHES = 500


def build(events, count=1, frames=300, **settings):
    cast = [
        {"name": f"C{n}", "action": "Idle", "location": [n % 4 * 0.6, n // 4 * 0.6, 0], **settings}
        for n in range(count)
    ]
    with quiet():
        api.build({"frames": [1, frames], "character": cast, "event": events})
    return bpy.context.scene


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def solving(scene):
    file_falls.forget()
    return timed(refresh, scene)[0]


def move(scene, index):
    """Move an event on by a frame."""
    data.scene_data(scene).events[index].frame += 1
    bpy.context.view_layer.update()


def report(title, part, whole):
    print(f"{title}: {part / whole:.1%} ({part:.2f} s of {whole:.2f} s)", flush=True)


def editing_last(title, scene, repeats):
    whole, edits = min(solving(scene) for _ in range(repeats)), []
    for _ in range(3):
        move(scene, -1)
        edits.append(timed(refresh, scene)[0])
    report(title, median(edits), whole)


def late():
    acting = {"behavior": dict.fromkeys(("stagger", "clutch", "brace"), True)}
    (fall,) = refresh(build([KILL], **acting)).falls
    frame = KILL["frame"] + round(0.8 * len(fall.pelvis))
    bullet = {"type": "shot", "frame": frame, "amount": 10, "impulse": 8, "direction": [0, 0, -1]}
    scene = build([KILL, bullet | {"position": [*fall.pelvis[-1, :2].tolist(), 3]}], **acting)
    editing_last("Moving a bullet in the last quarter of an acted death, against solving it all", scene, 3)


def flinches():
    hit = HIT | {"type": "damage", "amount": 0.01}
    events = [hit | {"frame": 5 + 10 * n, "impulse": 10 + n % 7} for n in range(FLINCHES)]
    scene = build(events, frames=10 * FLINCHES + 30)
    editing_last(f"Moving the last of {FLINCHES} flinches, against working them all out", scene, 1)


def longest_pause(scene):
    move(scene, 0)
    longest, is_solving = 0.0, True
    while is_solving:
        seconds, is_solving = timed(catch_up, scene)
        longest = max(longest, seconds)
        time.sleep(0.05)
    return longest


def pause():
    scene = build([KILL | {"target": f"C{n}", "frame": 10 + 2 * n, "impulse": 90 - n} for n in range(10)], 10)
    whole, longest = solving(scene), median(longest_pause(scene) for _ in range(3))
    background.close()
    report("The longest pause after moving a hit in a pile of 10, against solving the pile", longest, whole)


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
    report("What finishing adds to a fall, with hair and a cape", on - off, off)


ROWS = {row.__name__: row for row in (late, flinches, pause, finishing)}

if __name__ == "__main__":
    if not ROWS.keys() >= set(sys.argv[1:]):
        sys.exit(f"The rows are {', '.join(ROWS)}.")
    register()
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
    os._exit(0)  # bpy can hang at exit
