"""What the add-on costs in a file with 5,000 objects: `python tests/benchmarks/heavy_file.py`.

Prints rows of docs/speed.md, which states the method.
"""

import os
import time

import bpy
import numpy as np

import deadweight
from deadweight import api
from deadweight.addon.blender.meshes import fill_mesh
from deadweight.addon.blender.progress import quiet

OBJECTS, VERTICES = 5000, 1_000_000
RUNS = 7


def heavy_shot():
    kill = {"type": "kill", "target": "C", "frame": 10, "direction": [0, 1, 0], "impulse": 90}
    with quiet():
        api.build({"frames": [1, 100], "character": [{"name": "C"}], "event": [kill]})
    scene, props = bpy.context.scene, bpy.data.collections.new("Set")
    points = np.random.default_rng(0).random((VERTICES // OBJECTS, 3))
    for index in range(OBJECTS):
        mesh = bpy.data.meshes.new(f"Prop {index:04}")
        fill_mesh(mesh, points)
        props.objects.link(bpy.data.objects.new(mesh.name, mesh))
    scene.collection.children.link(props)
    scene.collection.objects.link(bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera")))
    scene.objects["Camera"].keyframe_insert("location", frame=1)
    api.add_mannequin(scene, "Extra").animation_data_clear()
    return scene


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def unrelated_edits(scene):
    camera, head = scene.objects["Camera"], scene.objects["Extra"].pose.bones["head"]
    edits = {
        "Keying a camera": lambda: camera.keyframe_insert("location", frame=9),
        "Posing a bystander": lambda: setattr(head, "location", (head.location.x + 0.01, 0, 0)),
        "Adding an empty": lambda: scene.collection.objects.link(bpy.data.objects.new("Empty", None)),
    }

    def cost(edit):
        scene.frame_set(2)
        return timed(lambda: (edit(), bpy.context.view_layer.update(), scene.frame_set(3)))

    runs = {True: [], False: []}
    for is_on in (True, False) * 2:
        (deadweight.register if is_on else deadweight.unregister)()
        runs[is_on] += [[cost(edit) for edit in edits.values()] for _ in range(RUNS)]
    deadweight.register()
    for name, on, off in zip(edits, *(np.median(runs[each], axis=0) for each in runs), strict=True):
        print(f"{name}: {on / off:.2f} times the add-on off ({on * 1000:.0f} ms, {off * 1000:.0f} ms)")


if __name__ == "__main__":
    unrelated_edits(heavy_shot())
    print(end="", flush=True)
    os._exit(0)  # bpy can hang at exit
