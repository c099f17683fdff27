"""One short shot, and the steps that the production tests share."""

import bpy
import numpy as np

from deadweight.addon import playback
from deadweight.addon.mannequin import add_mannequin
from deadweight.addon.rig.floor import add_floor
from tests import shots

DEATH, END = 4, 64
FRAMES = (2, 8, END)
HIT = {"hitbox": "chest", "direction": (0, 1, 0), "impulse": 60}
ops = bpy.ops.deadweight


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = END
    return bpy.context.scene


def select(*objects):
    bpy.context.view_layer.update()
    for item in bpy.context.view_layer.objects:
        item.select_set(item in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def bare():
    """A new file with a walking mannequin, Guard, on a floor."""
    scene = new_file()
    guard = add_mannequin(scene, "Guard")
    add_floor(scene, 0.0)
    return guard


def set_up(guard, **hit):
    select(guard)
    ops.set_up()
    shots.kill(bpy.context.scene, guard, DEATH, **HIT | hit)


def poses(name="Guard", frames=FRAMES):
    scene = bpy.context.scene
    return shots.bones(scene, next(item for item in scene.objects if item.name == name), frames)


def has_fallen(name="Guard"):
    """Whether its highest bone has dropped by a fifth at the end of the shot."""
    heights = poses(name, (1, END))[..., 2, 3].max(1)
    return heights[1] < 0.8 * heights[0]


def same(first, second):
    return shots.apart(first, second) < shots.MM


def messages():
    """All that the panel has to say."""
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current)
    state = playback.session(scene)
    return "\n".join([state.error, *(state.plan.warnings if state.plan else ())]).strip()


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return str(path)


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    return bpy.context.scene


def inventory():
    """The names of the file's data-blocks, where its objects are, and the shapes of its meshes."""
    kinds = ("objects", "meshes", "armatures", "actions", "collections", "scenes")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds} | {
        "places": {item.name: np.array(item.matrix_basis).tolist() for item in bpy.data.objects},
        "shapes": {mesh.name: [each.co[:] for each in mesh.vertices[:50]] for mesh in bpy.data.meshes},
        "masses": {item.name: item.rigid_body.mass for item in bpy.data.objects if item.rigid_body},
    }


def duplicate_action(item):
    item.animation_data.action = item.animation_data.action.copy()


def push_down(item):
    """Push the active action down into the NLA, and start a layer of keys above it."""
    animation = item.animation_data
    animation.nla_tracks.new().strips.new("Pushed", 1, animation.action)
    animation.action = None
    item.pose.bones["head"].keyframe_insert("location", frame=END)
