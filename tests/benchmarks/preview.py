"""The ghost of a dragged mark or beat against the full solve: `python -m tests.benchmarks.preview`.

Prints rows of docs/speed.md, which states the method.
"""

import math
import os
import statistics
import time

import bpy
import numpy as np
from mathutils import Vector

from deadweight import api
from deadweight.addon import data
from deadweight.addon.blender.progress import quiet
from deadweight.addon.editing.landing_marks import place_mark
from deadweight.addon.playback import refresh
from deadweight.addon.views.ghosts import hulls
from deadweight.addon.views.preview import shown_preview
from deadweight.core.performance.key_poses import built_ins

MOVES, SOLVED_EVERY = 40, 8
TABLE = {"name": "Table", "size": [0.6, 1, 0.75], "location": [-0.9, 0.3, 0.375], "mass": 0}


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def ghost_of(scene, rig):
    """With all that the viewport asks of it."""
    ghost = shown_preview(scene, rig)
    bodies = hulls(ghost.rehearsal.performer.articulation)
    return ghost, bodies, ghost.path, [ghost.poses(e) for e in (*ghost.beats.values(), ghost.frames[-1])]


def drag(title, move, *objects):
    hit = {
        "type": "kill",
        "target": "C",
        "frame": 10,
        "hitbox": "chest",
        "direction": [0, 1, 0],
        "impulse": 60,
    }
    land = {"type": "land", "target": "C", "frame": 10}
    with quiet():
        cast = [{"name": "C", "action": "Idle", "performance": {}, "finishing": {}}]
        rig = api.build(
            {"frames": [1, 150], "character": cast, "event": [hit, land], "object": list(objects)}
        )["C"]
    scene = bpy.context.scene
    marker = place_mark(scene, bpy.context.view_layer, rig, Vector((0, 1, 0)))
    refresh(scene)
    ghosts, solves, gaps, frames = [], [], [], []
    for step in range(1, MOVES + 1):
        move(marker, data.scene_data(scene).events[1].land, step / MOVES)
        bpy.context.view_layer.update()
        seconds, (ghost, *_) = timed(ghost_of, scene, rig)
        ghosts.append(seconds)
        if step % SOLVED_EVERY == 0:
            seconds, plan = timed(refresh, scene)
            solves.append(seconds)
            gaps.append(np.linalg.norm(ghost.path[-1] - plan.falls[0].pelvis[-1]))
            frames.append(abs(ghost.beats["ground"] - plan.directed[0].beats["ground"]))
    mean, solve = statistics.mean(ghosts), statistics.mean(solves)
    print(
        f"A ghost while {title} is dragged: {mean / solve:.1%} of solving ({mean * 1000:.1f} ms of "
        f"{solve * 1000:.0f} ms; the slowest {max(ghosts) * 1000:.0f} ms). "
        f"It lands within {max(gaps):.2f} m and {max(frames)} frames of the solve"
    )


def move_mark(marker, _land, share):
    marker.location = 2 * share * math.sin(3 * share), (1 + share) * math.cos(3 * share), 0


def move_beat(_marker, land, share):
    land.ground_frame = 55 + round(share * MOVES)


if __name__ == "__main__":
    built_ins()  # A window has read them for its thumbnails.
    drag("a mark", move_mark)
    drag("a mark beside a table", move_mark, TABLE)
    drag("a beat", move_beat)
    print(end="", flush=True)
    os._exit(0)  # bpy can hang at exit
