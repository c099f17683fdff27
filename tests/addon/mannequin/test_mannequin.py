import bpy
import numpy as np
import pytest

from deadweight.addon.blender import compat
from deadweight.addon.mannequin import add_mannequin, add_mannequins


def skin_points(scene, armature, frame):
    scene.frame_set(frame)
    mesh = armature.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    points = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", points)
    return points.reshape(-1, 3)


def test_it_stands_on_the_ground_and_is_1_8_m_tall(scene):
    armature = add_mannequin(scene)
    armature.data.pose_position = "REST"
    heights = skin_points(scene, armature, 1)[:, 2]
    assert (heights.min(), heights.max()) == pytest.approx((0, 1.8), abs=1e-4)


def test_every_vertex_is_fully_weighted(scene):
    mesh = add_mannequin(scene).children[0].data
    assert [sum(group.weight for group in vertex.groups) for vertex in mesh.vertices] == pytest.approx(
        [1] * len(mesh.vertices)
    )


@pytest.mark.parametrize("fps", [24, 60])
def test_the_walk_keeps_a_foot_on_the_ground_without_sliding(scene, fps):
    scene.render.fps = fps
    armature = add_mannequin(scene)
    track = np.array([skin_points(scene, armature, frame) for frame in range(1400, 1400 + fps + fps // 4)])
    assert np.abs(track[:, :, 2].min(axis=1)).max() < 0.002
    planted = (track[1:, :, 2] < 0.0002) & (track[:-1, :, 2] < 0.0002)
    assert planted.sum() > 100
    assert np.linalg.norm(np.diff(track, axis=0), axis=2)[planted].max() < 0.002


def test_the_walk_goes_forward_at_a_human_pace_for_ever(scene):
    armature = add_mannequin(scene)
    scene.frame_set(1 + 100 * scene.render.fps)
    x, y, _ = armature.pose.bones["pelvis"].head
    assert abs(x) < 0.05
    assert -140 < y < -110


def test_the_idle_stays_in_place_on_both_feet(scene):
    armature = add_mannequin(scene)
    compat.assign_action(armature, bpy.data.actions["Idle"])
    first, later = skin_points(scene, armature, 1), skin_points(scene, armature, 313)
    soles = np.abs(first[:, 2]) < 0.0002
    assert first[soles, 0].min() < 0 < first[soles, 0].max()
    assert np.abs(later - first)[soles].max() < 0.001
    assert 0.005 < np.abs(later - first).max() < 0.05


def test_adding_one_leaves_mode_and_selection_alone(scene):
    first = add_mannequin(scene, "First")
    first.select_set(True)
    bpy.context.view_layer.objects.active = first
    bpy.ops.object.mode_set(mode="EDIT")
    second = add_mannequin(scene, "Second")
    assert (first.mode, second.mode) == ("EDIT", "OBJECT")
    assert bpy.context.selected_objects == [first]
    assert len(second.data.bones) == len(first.data.bones) > 20
    assert list(bpy.data.scenes) == [scene]
    bpy.ops.object.mode_set(mode="OBJECT")


def test_copies_move_like_the_first_and_share_no_data(scene):
    first, second = add_mannequins(scene, ["One", "Two"])
    assert np.array_equal(*(skin_points(scene, each.armature, 9) for each in (first, second)))
    ours, theirs = ({each.armature.data, each.skin.data, *each.actions} for each in (first, second))
    assert len(ours | theirs) == 8
    second.armature.location.x = 3
    assert skin_points(scene, second.armature, 9) == pytest.approx(
        skin_points(scene, first.armature, 9), abs=1e-5
    )
    assert second.armature.animation_data.action == second.actions[1]
