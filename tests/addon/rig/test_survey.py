import bpy
import numpy as np
import pytest
from mathutils import Matrix

from deadweight.addon.rig.survey import survey
from deadweight.core.errors import InputError

POINTS = [(0.1, 0, 0.5), (0.2, 0.1, 1.5), (0.3, 0, 1.0)]


@pytest.fixture
def armature(scene):
    """Two upright bones, the upper one bent."""
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    lower, upper = rig.data.edit_bones.new("lower"), rig.data.edit_bones.new("upper")
    lower.tail, upper.tail = (0, 0, 1), (0, 0, 2)
    upper.parent, upper.use_connect = lower, True
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones["upper"].rotation_quaternion = (0.8, 0.6, 0, 0)
    return rig


def add_mesh(name, parent):
    item = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    item.data.from_pydata(POINTS, [], [(0, 1, 2)])
    item.parent = parent
    bpy.context.scene.collection.objects.link(item)
    return item


def add_skin(armature, *modifiers):
    item = add_mesh("Skin", armature)
    item.vertex_groups.new(name="lower").add([0, 2], 0.25, "REPLACE")
    item.vertex_groups.new(name="upper").add([1, 2], 0.75, "REPLACE")
    item.vertex_groups.new(name="cloth").add([0, 1, 2], 1, "REPLACE")
    for kind in modifiers:
        item.modifiers.new(kind, kind)
    item.modifiers.new("Armature", "ARMATURE").object = armature
    return item


def add_sword(armature):
    item = add_mesh("Sword", armature)
    item.parent_type, item.parent_bone = "BONE", "upper"
    return item


def test_bones_and_skin_are_in_metres_at_rest_wherever_the_object_is(armature):
    add_skin(armature)
    armature.matrix_world = Matrix.Translation((5, 0, 0)) @ Matrix.Rotation(1, 4, "X") @ Matrix.Scale(0.01, 4)
    skeleton = survey(armature)
    assert (skeleton.names, skeleton.parents, skeleton.connected) == (
        ("lower", "upper"),
        (-1, 0),
        (False, True),
    )
    assert skeleton.scale == pytest.approx(0.01)
    assert np.allclose(skeleton.tails, [(0, 0, 0.01), (0, 0, 0.02)], atol=1e-6)
    assert np.allclose(skeleton.skin.points, np.array(POINTS) * 0.01, atol=1e-6)
    posed = armature.matrix_world @ armature.pose.bones["upper"].matrix
    assert np.allclose((skeleton.world @ skeleton.pose[1])[:3, 3], posed.translation, atol=1e-6)


def test_weights_are_those_of_deform_bones_and_add_up_to_one(armature):
    add_skin(armature)
    skin = survey(armature).skin
    rows = sorted(zip(skin.vertices, skin.bones, skin.weights, strict=True))
    assert rows == [(0, 0, 1), (1, 1, 1), (2, 0, 0.25), (2, 1, 0.75)]
    armature.data.bones["upper"].use_deform = False
    assert survey(armature).skin.bones.tolist() == [0, 0]


def test_a_mirrored_mesh_has_both_halves_at_rest(armature):
    add_skin(armature, "MIRROR")
    halves = np.concatenate([POINTS, np.array(POINTS) * (-1, 1, 1)])
    assert np.allclose(survey(armature).skin.points, halves, atol=1e-5)


def test_a_mesh_on_a_bone_is_where_it_would_be_at_rest(armature):
    sword = add_sword(armature)
    add_mesh("Jewel", sword)
    skin = survey(armature).skin
    armature.data.pose_position = "REST"
    bpy.context.view_layer.update()
    at_rest = [sword.matrix_world @ vertex.co for vertex in sword.data.vertices]
    assert [(item.name, item.bone) for item in skin.attachments] == [("Jewel", 1), ("Sword", 1)]
    assert np.allclose(skin.points[3:], at_rest, atol=1e-5)


def test_hidden_generated_ignored_and_custom_shape_meshes_are_left_out(armature):
    add_sword(armature).hide_render = True
    add_sword(armature)["deadweight_role"] = "body"
    armature.pose.bones["lower"].custom_shape = add_sword(armature)
    dropped = add_sword(armature)
    add_mesh("Bystander", None)
    assert len(survey(armature).skin.attachments) == 1
    assert len(survey(armature, ignore=[dropped.name]).skin.points) == 0


def test_an_armature_scaled_to_nothing_is_refused(armature):
    armature.scale.z = 0
    with pytest.raises(InputError, match="scaled to nothing"):
        survey(armature)


@pytest.mark.parametrize("subdivided", [False, True])
@pytest.mark.parametrize("kind", ["SURFACE_DEFORM", "MESH_DEFORM"])
def test_a_mesh_that_follows_a_hidden_cage_is_the_skin(armature, kind, subdivided):
    armature.data.pose_position = "REST"
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 1.5))
    cage = bpy.context.object
    cage.vertex_groups.new(name="upper").add(range(8), 1, "REPLACE")
    cage.modifiers.new("Armature", "ARMATURE").object = armature
    cage.hide_render = True
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(0, 0, 1.5))
    modifier = bpy.context.object.modifiers.new("Follow", kind)
    if kind == "SURFACE_DEFORM":
        modifier.target = cage
        bpy.ops.object.surfacedeform_bind(modifier="Follow")
    else:
        modifier.object, modifier.precision = cage, 2
        bpy.ops.object.meshdeform_bind(modifier="Follow")
    if subdivided:
        bpy.context.object.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    bpy.context.view_layer.update()
    armature.data.pose_position = "POSE"
    skin = survey(armature).skin
    assert set(skin.bones) == {1}
    assert np.allclose(
        [skin.points.min(0), skin.points.max(0)], [(-0.3, -0.3, 1.2), (0.3, 0.3, 1.8)], atol=0.01
    )
