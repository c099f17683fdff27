"""Edits with undo and redo, run in a process of their own, because a fault here crashes Blender.

Each step is recorded as a window would record it: before the refresh that follows the edit.
"""

import os
import random
import sys
import traceback
from itertools import pairwise

import bpy

import deadweight
from deadweight.addon import data
from deadweight.addon.blender.generated import Role, is_baked, proxy_of, role
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.core.model import Damage
from tests import shots
from tests.production import shot
from tests.production.shot import ops


def guard():
    return bpy.data.objects["Guard"]


def characters():
    return [item for item in bpy.context.scene.objects if item.type == "ARMATURE"]


def shown():
    """All that must come back with a step."""
    poses = {item.name: shot.poses(item.name, (2, 8)) for item in characters()}
    scene = bpy.context.scene
    assert "Internal error" not in shot.messages()
    bodies = [item for item in scene.objects if role(item) == Role.BODY]
    return poses, {
        "messages": shot.messages(),
        "objects": len(scene.objects),
        "proxies": sum(item.users for item in bpy.data.objects if role(item) == Role.PROXY),
        "masses": sorted(round(item.rigid_body.mass, 3) for item in bodies),
        "constraints": [sum(len(bone.constraints) for bone in item.pose.bones) for item in characters()],
    }


def check(expected):
    poses, facts = shown()
    assert facts == expected[1], (facts, expected[1])
    assert all(shot.same(each, poses[name]) for name, each in expected[0].items())


def toggle_death(rig):
    scene = bpy.context.scene
    events = data.scene_data(scene).events
    if found := [index for index, each in enumerate(events) if each.target == rig and each.type == "kill"]:
        data.remove_event(scene, found[0])
    else:
        shots.kill(scene, rig, shot.DEATH, **shot.HIT | {"hitbox": rig.pose.bones[3].name})


def move(rig):
    rig.location.x += 0.25


def resize(rig):
    rig.scale *= 1.1


def rename_bone(rig):
    rig.data.bones[3].name += "x"


def toggle_hitbox(rig):
    hitbox = data.hitbox_data(rig.pose.bones["head"])
    hitbox.enabled = not hitbox.enabled


def delete_body(rig):
    bpy.data.objects.remove(ragdoll_objects(rig, Role.BODY)[2])


def duplicate_or_delete(rig):
    if rig != guard():
        bpy.data.batch_remove([rig, *(child for child in rig.children if not role(child))])
    elif len(characters()) < 2:
        shot.select(rig, bpy.data.objects["Guard Skin"])
        bpy.ops.object.duplicate()
        bpy.context.object.location.y -= 4


def toggle_numbers(rig):
    feedback = data.owner_data(rig).feedback
    feedback.popups = not feedback.popups
    data.add_event(bpy.context.scene, Damage(target=rig.name, frame=2, amount=1))


def toggle_bake(rig):
    shot.select(rig)
    if is_baked(rig):
        ops.unbake()
    elif proxy_of(rig):
        ops.bake()


def add_crate(_rig):
    return shots.box(bpy.context.scene, "Crate", (9, len(bpy.data.objects), 3), (0.3,) * 3, mass=1)


EDITS = (
    *(toggle_death, toggle_death, move, resize, rename_bone, toggle_hitbox, delete_body),
    *(duplicate_or_delete, toggle_numbers, toggle_bake, add_crate),
)


def step():
    bpy.ops.ed.undo_push()
    return shown()


def random_edits(seed, count="24"):
    bpy.context.scene.frame_end = 10
    draw = random.Random(int(seed))
    steps, at = [step()], 0
    for _ in range(int(count)):
        choice = draw.random()
        if choice < 0.3 and at:
            at -= 1
            print("undo", flush=True)
            bpy.ops.ed.undo()
            check(steps[at])
        elif choice < 0.6 and at + 1 < len(steps):
            at += 1
            print("redo", flush=True)
            bpy.ops.ed.redo()
            check(steps[at])
        else:
            edit, rig = draw.choice(EDITS), draw.choice(characters())
            print(edit.__name__, rig.name, flush=True)
            edit(rig)
            at += 1
            steps[at:] = [step()]


def each_edit():
    bpy.context.scene.frame_end = 10
    before = step()
    for edit in dict.fromkeys(EDITS):
        print(edit.__name__, flush=True)
        edit(guard())
        after = step()
        for move_to, expected in (
            (bpy.ops.ed.undo, before),
            (bpy.ops.ed.redo, after),
            (bpy.ops.ed.undo, before),
        ):
            move_to()
            check(expected)


def removed_world():
    crates = [add_crate(None) for _ in range(12)]
    for first, second in pairwise(crates):
        bpy.ops.object.empty_add()
        bpy.ops.rigidbody.constraint_add(type="POINT")
        joint = bpy.context.object.rigid_body_constraint
        joint.object1, joint.object2 = first, second
    play()
    bpy.ops.rigidbody.world_remove()
    play()
    add_crate(None)
    before = play()
    for edit in (add_crate, toggle_death, add_crate):
        edit(guard())
        play()
        bpy.ops.ed.undo()
        check(before)


def linked_scene():
    play()
    bpy.ops.scene.new(type="LINK_COPY")
    play()
    bpy.ops.object.camera_add()
    play()
    for _ in range(2):
        bpy.ops.ed.undo()
        assert shot.has_fallen()
    bpy.ops.ed.redo()
    play()
    shot.new_file()


def play():
    state = step()
    for frame in range(1, 5):
        bpy.context.scene.frame_set(frame)
    return state


if __name__ == "__main__":
    try:
        deadweight.register()
        shot.reopen(sys.argv[1])
        globals()[sys.argv[2]](*sys.argv[3:])
    except Exception:  # noqa: BLE001 - bpy can hang as the interpreter shuts down
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
