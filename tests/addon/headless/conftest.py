import bpy
import pytest

from deadweight.addon.io.blend_files import open_scene, save_copy
from deadweight.addon.mannequin import add_mannequin


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with the mannequin in every format, at 30 fps, and a crate."""
    folder = tmp_path_factory.mktemp("models")
    scene = open_scene(None)
    bpy.ops.mesh.primitive_cube_add(location=(5, 0, 1))
    bpy.context.object.name = "Crate"
    bpy.ops.export_scene.gltf(filepath=str(folder / "crate.glb"))
    bpy.context.object.select_set(False)

    scene.render.fps, scene.frame_start, scene.frame_end = 30, 1, 33
    armature = add_mannequin(scene, "Rig")
    save_copy(folder / "rig.blend")
    bpy.data.objects.remove(bpy.data.objects["Crate"])
    bpy.ops.export_scene.gltf(filepath=str(folder / "rig.glb"), export_frame_step=4)
    (folder / "RIG.VRM").write_bytes((folder / "rig.glb").read_bytes())
    bpy.ops.export_scene.fbx(filepath=str(folder / "rig.fbx"), bake_anim_step=4, add_leaf_bones=False)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.export_anim.bvh(filepath=str(folder / "rig.bvh"))
    add_mannequin(scene, "Other")
    save_copy(folder / "two.blend")
    return folder
