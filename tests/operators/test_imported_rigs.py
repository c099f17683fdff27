import bpy
import numpy as np
import pytest
from mathutils import Vector

from deadweight.addon import data
from deadweight.addon.editing.bodies import bodies_of, posed_matrix
from deadweight.addon.editing.mapping import bones_by_part

ops = bpy.ops.deadweight


@pytest.mark.parametrize("file", ["rocketbox_male.fbx", "robot_expressive.glb", "cesium_man.glb"])
def test_a_character_just_as_it_was_imported_is_set_up_shot_and_baked(scene, shared, file):
    importer = bpy.ops.import_scene.fbx if file.endswith(".fbx") else bpy.ops.import_scene.gltf
    importer(filepath=str(shared / "rigs" / file))
    scene.frame_end = 45
    ops.set_up()
    (armature,) = data.owners(scene).values()
    scene.frame_set(5)
    head = bodies_of(armature)[bones_by_part(armature)["head"]]
    standing = posed_matrix(head).translation
    ops.toggle_bodies()
    bpy.context.view_layer.update()
    assert np.allclose(posed_matrix(head), head.matrix_world, atol=1e-3)
    ops.shoot(origin=standing + Vector((0, -9, 0)), direction=(0, 1, 0), weapon="shotgun")
    assert data.read_scene(scene).events[0].hitbox == "head"
    ops.bake()
    scene.frame_set(45)
    assert posed_matrix(head).translation.z < standing.z * 0.8
