"""Run by an earlier release in its own process: saves one shot, and what it shows on every frame.

Usage: old_shots.py FOLDER SHOT [RIG_FILE]. It uses only the public API, which every release keeps.
"""

import os
import sys
from pathlib import Path

import numpy as np

LAST_FRAME = 70


def event(kind, frame, target="A", **fields):
    return {"type": kind, "frame": frame, "target": target, **fields}


def hit(kind, frame, target="A", **fields):
    return event(kind, frame, target, **{"hitbox": "chest", "direction": [0, 1, 0], "impulse": 70} | fields)


def block(name, size, location, mass=0):
    return {"name": name, "size": size, "location": location, "mass": mass}


WOUNDED = [hit("damage", 3, amount=10), hit("kill", 6)]
FAR_AND_NEAR = [block("Far", [1, 1, 1], [30, 0, 0.5]), block("Near", [0.3, 0.3, 0.3], [2.6, 0, 0.15])]
SHOTS = {
    "flinch": {"event": WOUNDED},
    "bystander": {
        "character": [{"action": "Idle"}, {"name": "B", "action": "Idle", "location": [9, 0, 0]}],
        "object": FAR_AND_NEAR,
        "event": [*WOUNDED, hit("kill", 4, "B")],
    },
    "get_up": {"event": [hit("knockdown", 3), event("get_up", 30), hit("kill", 60)]},
    "pile": {
        "character": [{}, {"name": "B", "location": [0.2, 0.7, 0]}, {"name": "C", "location": [0, 1.4, 0]}],
        "event": [hit("kill", 3, "C"), hit("kill", 3, "B"), hit("kill", 12)],
    },
    "corpse": {"event": [hit("kill", 2), hit("damage", 15, amount=5), hit("damage", 60, amount=5)]},
    "crates": {
        "object": [block(f"Crate {n}", [0.4] * 3, [0, 0.8, 0.2 + 0.4 * n], mass=4) for n in range(2)],
        "event": [hit("kill", 3, impulse=160)],
    },
    "dropped": {
        "character": [{"ragdoll": {"drop": ["Gun"]}}],
        "object": [{"name": "Gun", "size": [0.05, 0.4, 0.1], "parent": "A", "bone": "hand.R"}],
        "event": [hit("kill", 5)],
    },
    "moving": {"object": [block("Ram", [2, 0.4, 1], [0, 2, 0.5])], "event": [hit("kill", 3)]},
    "stepped": {"character": [{"action": "Walk"}], "event": [hit("kill", 10)]},
    "survivor": {"character": [{"action": "Walk"}], "event": [hit("knockdown", 3), event("get_up", 20)]},
    "cut_off": {
        "object": [block("Crate", [0.4] * 3, [0, 0.6, 0.2], mass=2)],
        "event": [hit("kill", LAST_FRAME - 4, impulse=200)],
    },
    "respawn": {
        "character": [{"action": "Walk", "respawn": {"min_delay": 1, "max_delay": 1}}],
        "event": [hit("kill", 5)],
    },
    "shot": {
        "character": [{}, {"name": "B", "location": [3, 0, 0]}],
        "event": [
            {"type": "shot", "frame": 4, "position": [0, -4, 1.3], "direction": [0, 1, 0], "amount": 200},
            {"type": "explosion", "frame": 8, "position": [3, -1, 0.3], "radius": 2.5, "amount": 900},
        ],
    },
    "debris": {
        "prop": [{"name": "Box", "location": [2, 0, 0], "health": {"aftermath": {"spawn": ["Bits"]}}}],
        "object": [{"name": "Bits", "size": [0.5] * 3, "pieces": 2, "mass": 4, "location": [9, 9, 9]}],
        "event": [event("kill", 4, "Box"), hit("kill", 3)],
    },
}
ACTED = {"behavior": {"stagger": True, "brace": True, "clutch": True}, "finishing": {"enabled": True}}
DIRECTED_SHOTS = {
    "acted": {"character": [ACTED | {"action": "Walk"}], "event": WOUNDED},
    "stumble": {"character": [ACTED | {"action": "Walk"}], "event": [hit("stagger", 5)]},
    "locked": {"character": [ACTED], "event": [hit("kill", 3), event("lock_fall", 3)]},
    "take": {
        "character": [ACTED],
        "event": [
            hit("kill", 3),
            event("lock_fall", 3, until=12),
            event("choose_take", 12, number=2, from_here=True),
        ],
    },
    "mark": {"character": [ACTED], "event": [hit("kill", 3), event("land", 3, position=[0.3, 1, 0])]},
    "grabbed": {
        "object": [{"name": "Hook", "size": [0.1] * 3, "location": [0.4, 0.3, 1.6]}],
        "event": [
            hit("kill", 3),
            event("grab", 6, hitbox="hand.L", object="Hook"),
            event("release", 30, hitbox="hand.L"),
        ],
    },
    "muscles": {"character": [{"action": "Walk"}], "event": [hit("kill", 25)]},
}
"""Those that need release 0.2.0."""


def shown(scene):
    """The world matrices of each armature's bones and of each of the shot's objects, on every frame."""
    items = [item for item in scene.objects if item.name[0].isupper() and _is_watched(item)]
    found = {item.name: [] for item in items}
    for frame in range(1, LAST_FRAME + 1):
        scene.frame_set(frame)
        for item in items:
            bones = [bone.matrix for bone in item.pose.bones] if item.pose else [np.eye(4)]
            # Blender does not update the matrix of a hidden object.
            matrix = np.eye(4) if item.hide_viewport else np.array(item.matrix_world)
            found[item.name].append(matrix @ np.array(bones))
    return {name: np.array(track) for name, track in found.items()}


def _is_watched(item):
    is_debris = item.name.startswith("Bits Piece") and item.name.endswith("Copy")
    return item.name in ("A", "B", "C", "Gun") or item.name.startswith("Crate") or is_debris


def _animate(shot, objects):
    if shot == "moving":
        objects["Ram"].rigid_body.kinematic = True
        for frame, y in ((1, 2.0), (50, -1.0)):
            objects["Ram"].location.y = y
            objects["Ram"].keyframe_insert("location", frame=frame)
    elif shot == "muscles":
        for frame, strength in ((4, 1.0), (10, 0.0)):
            objects["A"].deadweight.muscles.left_arm = strength
            objects["A"].keyframe_insert("deadweight.muscles.left_arm", frame=frame)
    elif shot == "stepped":
        action = objects["A"].animation_data.action
        layered = getattr(action, "layers", None)
        for curve in layered[0].strips[0].channelbags[0].fcurves if layered else action.fcurves:
            curve.modifiers.new("STEPPED").frame_step = 2


def save(folder, shot, rig=None):
    import bpy

    from deadweight import api

    tables = dict((SHOTS | DIRECTED_SHOTS)[shot])
    source = {"file": rig} if rig else {}
    tables["character"] = [{"name": "A"} | source | each for each in tables.get("character", [{}])]
    for name, item in api.build({"frames": [1, LAST_FRAME], **tables}).items():
        item.name = name
    _animate(shot, bpy.data.objects)
    np.savez(folder / "shown.npz", **shown(bpy.context.scene))
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "old.blend"))
    api.bake(bpy.context.scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "baked.blend"))


if __name__ == "__main__":
    save(Path(sys.argv[1]), *sys.argv[2:])
    os._exit(0)  # bpy can hang while the interpreter shuts down.
