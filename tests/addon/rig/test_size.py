import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.blender.meshes import world_points
from deadweight.addon.mannequin import add_mannequin
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.hitboxes import tag_automatically
from deadweight.addon.rig.ragdoll import generate_ragdoll, is_current, remove_ragdoll
from tests.shots import bones, character, kill


def empty(scene):
    item = bpy.data.objects.new("Empty", None)
    scene.collection.objects.link(item)
    return item


def resize(scene, guard, how, sizes):
    """Animate the character's size, given as {frame: size}."""
    holder, path = guard, "delta_scale" if how == "delta" else "scale"
    if how == "parent":
        holder = guard.parent = empty(scene)
    elif how == "constraint":
        holder = guard.constraints.new("COPY_SCALE").target = empty(scene)
    elif how == "bone":
        holder = guard.pose.bones[0]
    elif how == "driver":
        holder = empty(scene)
        for curve in guard.driver_add("scale"):
            curve.driver.type = "AVERAGE"
            target = curve.driver.variables.new().targets[0]
            target.id, target.data_path = holder, "scale[0]"
    for frame, size in sizes.items():
        setattr(holder, path, (size,) * 3)
        holder.keyframe_insert(path, frame=frame)


def mass(scene, frame=9):
    return sum(body["mass"] for body in api.snapshot(scene, frame)["characters"]["Guard"]["bodies"].values())


@pytest.fixture
def guard(scene):
    scene.frame_end = 14
    guard = character(scene)
    data.owner_data(guard).ragdoll.use_mass = False
    kill(scene, guard, 8)
    return guard


@pytest.mark.parametrize("how", ["object", "delta", "parent", "constraint", "driver", "bone"])
def test_the_mass_is_that_of_the_size_on_the_frame_of_the_fall(scene, guard, how):
    plain = mass(scene)
    resize(scene, guard, how, {1: 0, 4: 1.5, 9: 1.5, 14: 2})
    scene.frame_set(1)
    generate_ragdoll(scene, guard)
    assert mass(scene) == pytest.approx(plain * 1.5**3, rel=0.01)
    scene.frame_set(3)
    assert is_current(guard, data.read_owner(guard))


@pytest.mark.parametrize("how", ["object", "bone"])
def test_generating_at_any_playhead_gives_the_same_fall(scene, how):
    scene.frame_end = 14
    guard = add_mannequin(scene, "Guard")
    resize(scene, guard, how, {1: 0, 5: 1})
    add_floor(scene, 0)
    scene.frame_set(1)
    tag_automatically(guard)
    kill(scene, guard, 8, impulse=60, direction=(0, 1, 0))
    falls = []
    for playhead in (1, 3, 12):
        remove_ragdoll(guard)
        scene.frame_set(playhead)
        generate_ragdoll(scene, guard)
        falls.append(bones(scene, guard, [14]))
    assert np.array_equal(falls[0], falls[1])
    assert np.array_equal(falls[0], falls[2])


def test_a_mass_that_the_artist_gave_stays(scene, guard):
    settings = data.owner_data(guard).ragdoll
    settings.use_mass, settings.mass = True, 60
    resize(scene, guard, "object", {1: 2, 4: 0.5})
    assert mass(scene) == pytest.approx(60)


def test_a_posed_scale_changes_the_mass(scene, guard):
    plain = mass(scene)
    guard.pose.bones[0].scale = (2, 2, 2)
    assert mass(scene) == pytest.approx(8 * plain, rel=0.01)


def test_a_fall_at_no_size_still_gives_finite_poses(scene, guard):
    resize(scene, guard, "object", {1: 1, 4: 0})
    assert 0 < mass(scene) < 1
    assert np.isfinite(bones(scene, guard, [12])).all()


@pytest.mark.parametrize(
    ("bone", "sizes"),
    [
        ("forearm.L", {1: 0}),
        ("thigh.R", {1: 0.001}),
        ("neck", {3: 1, 4: 0}),
        ("spine", {1: 0}),
        ("upper_arm.L", {1: (1, 0, 1)}),
        ("forearm.L", {8: 1, 12: 0}),
        ("head", {1: 2}),
        ("upper_arm.L", {1: 1, 4: (0.8, 1.6, 0.8)}),
    ],
    ids=str,
)
def test_a_scaled_or_severed_bone_falls_and_bakes_as_it_is_keyed(scene, bone, sizes):
    scene.frame_end = 44
    guard, skin = character(scene, walking=False), bpy.data.objects["Guard Skin"]
    data.owner_data(guard).finishing.enabled = True
    for frame, size in sizes.items():
        guard.pose.bones[bone].scale = size = np.broadcast_to(size, 3)
        guard.pose.bones[bone].keyframe_insert("scale", frame=frame)
    kill(scene, guard, 4, hitbox="chest", direction=(0, 1, 0), impulse=60)

    def at_the_end():
        scene.frame_set(44)
        return world_points(skin.evaluated_get(bpy.context.evaluated_depsgraph_get()))

    live = at_the_end()
    assert -0.015 < live[:, 2].min() < 0.015
    assert live[:, 2].max() < 0.8
    shown = guard.pose.bones[bone].matrix.to_scale()
    assert shown[:] == pytest.approx(size if size.min() > 0.1 else (0, 0, 0), abs=0.01)
    api.bake(scene)
    assert np.abs(at_the_end() - live).max() < 0.001
