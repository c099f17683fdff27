"""Saving, appending, linking, several scenes, and the artist's own physics."""

import bpy
import numpy as np
import pytest

import deadweight
from deadweight.addon import data
from deadweight.addon.blender.generated import Role, role
from deadweight.addon.data import versions
from deadweight.addon.playback import fall_cache
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.mounts import ragdoll_objects
from tests import shots
from tests.production import shot
from tests.production.shot import ops


@pytest.fixture
def switch_off():
    yield deadweight.unregister
    deadweight.register()


def test_a_file_saved_in_mid_fall_opens_on_it_and_simulates_nothing(guard, saved, simulations):
    shot.reopen(saved.path)
    assert shot.same(saved.poses[::-1], shot.poses(frames=shot.FRAMES[::-1]))
    assert not simulations


def test_a_saved_fall_outlives_other_rounding_but_not_an_edit(guard, saved, simulations):
    shot.reopen(saved.path)
    bpy.data.objects["Guard"].location.x = 3e-7
    assert shot.same(saved.poses, shot.poses())
    assert not simulations
    ragdoll_objects(bpy.data.objects["Guard"], Role.BODY)[0].rigid_body.friction += 0.01
    shot.poses()
    assert simulations


def test_damaged_saved_falls_are_simulated_again(guard, saved, simulations):
    scene = shot.reopen(saved.path)
    scene[fall_cache.SAVED] = scene[fall_cache.SAVED][:2000]
    assert shot.same(saved.poses, shot.poses())
    assert simulations


@pytest.mark.parametrize("baked", [False, True])
def test_without_the_add_on_or_auto_run_the_file_opens_quietly_and_plays(
    guard, saved, tmp_path, capfd, switch_off, baked
):
    if baked:
        ops.bake()
    path = shot.save(tmp_path / "shot.blend")
    switch_off()
    capfd.readouterr()
    shot.reopen(path)
    assert shot.same(saved.poses, shot.poses())
    said = "".join(capfd.readouterr()).lower()
    assert not any(word in said for word in ("error", "warn", "cycle"))
    assert not bpy.app.autoexec_fail
    shot.save(path)
    deadweight.register()
    shot.reopen(path)
    if baked:
        ops.unbake()
    assert shot.same(saved.poses, shot.poses())


@pytest.fixture(scope="module", params=["falling", "standing"])
def library(request, saved, tmp_path_factory):
    """A file whose collection Cast holds the character and its ragdoll."""
    scene = shot.reopen(saved.path)
    cast = bpy.data.collections.new("Cast")
    for name in ("Guard", "Guard Skin"):
        scene.collection.objects.unlink(bpy.data.objects[name])
        cast.objects.link(bpy.data.objects[name])
    scene.collection.children.link(cast)
    data.scene_data(scene).events[0].enabled = request.param == "falling"
    return shot.save(tmp_path_factory.mktemp("library") / "cast.blend")


def bring(library, *, link):
    with bpy.data.libraries.load(library, link=link) as (_, wanted):
        wanted.collections = ["Cast"]
    return wanted.collections[0]


def kill_on_a_floor(scene):
    add_floor(scene, 0.0)
    shots.kill(scene, data.owners(scene)["Guard"], shot.DEATH, **shot.HIT)


def test_an_appended_character_falls_alike_and_stays_out_of_the_artists_world(library, saved, tmp_path):
    scene = shot.new_file()
    crate = shots.box(scene, "Crate", (9, 0, 3), (1, 1, 1), mass=5)
    bpy.ops.wm.append(directory=f"{library}/Collection/", filename="Cast")
    assert not shot.has_fallen()
    world = scene.rigidbody_world
    assert list(world.collection.objects) == [crate]
    assert not world.constraints or not world.constraints.objects
    kill_on_a_floor(scene)
    assert shots.apart(saved.poses, shot.poses()) < shots.MM
    for frame in range(1, 6):
        scene.frame_set(frame)
    assert crate.matrix_world.translation.z < 2.9
    shot.reopen(shot.save(tmp_path / "shot.blend"))
    assert shots.apart(saved.poses, shot.poses()) < shots.MM


def test_appending_leaves_a_baked_cache_playing(library):
    scene = shot.new_file()
    crate = shots.box(scene, "Crate", (9, 0, 3), (1, 1, 1), mass=5)
    scene.rigidbody_world.point_cache.frame_end = shot.END
    bpy.ops.ptcache.bake_all()
    bpy.ops.wm.append(directory=f"{library}/Collection/", filename="Cast")
    scene.frame_set(shot.END)
    assert scene.rigidbody_world.point_cache.is_baked
    assert crate.matrix_world.translation.z < 1.5


def test_an_override_falls_alike_after_reopening_and_bakes(library, saved, tmp_path, switch_off):
    scene = shot.new_file()
    bring(library, link=True).override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    assert data.owners(scene)["Guard"].override_library
    assert not shot.has_fallen()
    kill_on_a_floor(scene)
    assert shots.apart(saved.poses, shot.poses()) < shots.MM
    counts = []
    for _ in range(2):
        shot.reopen(shot.save(tmp_path / "shot.blend"))
        assert shots.apart(saved.poses, shot.poses()) < shots.MM
        assert shot.messages() == ""
        counts.append(len(bpy.data.objects))
    assert counts[0] == counts[1]
    ops.bake()
    path = shot.save(tmp_path / "baked.blend")
    shot.reopen(path)
    assert shots.apart(saved.poses, shot.poses()) < shots.MM
    ops.unbake()
    assert shots.apart(saved.poses, shot.poses()) < shots.MM
    switch_off()
    shot.reopen(path)
    assert shots.apart(saved.poses, shot.poses()) < shots.MM


def test_an_override_saved_in_mid_fall_keeps_its_ik(tmp_path):
    guard = shot.bare()
    shot.set_up(guard)
    data.remove_event(bpy.context.scene, 0)
    guard.pose.bones["forearm.L"].constraints.new("IK").chain_count = 2
    bpy.data.collections.new("Cast").objects.link(guard)
    bpy.data.collections["Cast"].use_fake_user = True
    library = shot.save(tmp_path / "cast.blend")
    scene = shot.new_file()
    bring(library, link=True).override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    kill_on_a_floor(scene)
    scene.frame_set(shot.END)
    assert data.owners(scene)["Guard"].pose.bones["forearm.L"].constraints["IK"].mute
    scene = shot.reopen(shot.save(tmp_path / "shot.blend"))
    scene.frame_set(1)
    assert not data.owners(scene)["Guard"].pose.bones["forearm.L"].constraints["IK"].mute


def test_a_plain_linked_rig_is_set_up_on_its_override(saved, tmp_path):
    shot.bare()
    cast = bpy.data.collections.new("Cast")
    for name in ("Guard", "Guard Skin"):
        cast.objects.link(bpy.data.objects[name])
    cast.use_fake_user = True
    library = shot.save(tmp_path / "cast.blend")
    scene = shot.new_file()
    bring(library, link=True).override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    add_floor(scene, 0.0)
    guard = scene.objects["Guard"]
    shot.set_up(guard)
    data.owner_data(guard).attributes.add().name = "Stamina"
    data.owner_data(guard).health.fall.min_height = 7
    bpy.ops.ed.undo_push()
    before = data.read_scene(scene)
    for _ in range(2):
        scene = shot.reopen(shot.save(tmp_path / "shot.blend"))
        assert shots.apart(saved.poses, shot.poses()) < shots.MM
        assert (data.read_scene(scene), shot.messages()) == (before, "")
    assert sum(role(item) == Role.BODY for item in bpy.data.objects) == 16


def test_a_linked_character_without_an_override_is_told_to_get_one(library):
    scene = shot.new_file()
    scene.collection.children.link(bring(library, link=True))
    kill_on_a_floor(scene)
    assert "Make a library override" in shot.messages()


def show_scene(scene):
    bpy.context.window.scene = scene


def test_a_full_copy_of_the_scene_has_a_fall_of_its_own(guard, saved, tmp_path):
    bpy.ops.scene.new(type="FULL_COPY")
    data.scene_data(bpy.context.scene).events[0].details.direction = (1, 0, 0)
    other = shot.poses("Guard.001")
    assert not shot.same(saved.poses, other)
    assert shot.messages() == ""
    shot.reopen(shot.save(tmp_path / "two.blend"))
    assert shot.same(other, shot.poses("Guard.001"))
    show_scene(bpy.data.scenes["Scene"])
    assert shot.same(saved.poses, shot.poses())


def test_a_character_in_two_scenes_follows_the_one_that_is_shown(guard, saved):
    first = bpy.context.scene
    bpy.ops.scene.new(type="LINK_COPY")
    second = bpy.context.scene
    data.remove_event(second, 0)
    for _ in range(2):
        show_scene(second)
        assert not shot.has_fallen()
        show_scene(first)
        assert shot.same(saved.poses, shot.poses())
    assert "give each scene a full copy" in shot.messages()


def test_characters_that_share_an_action_and_an_armature_fall_and_bake_apart(guard, saved):
    shot.select(guard, bpy.data.objects["Guard Skin"])
    bpy.ops.object.duplicate(linked=True)
    twin, walk = bpy.context.object, guard.animation_data.action
    twin.location.x, keys = 4, shots.curves(walk)
    assert (twin.data, twin.animation_data.action) == (guard.data, walk)
    walking = shot.poses(twin.name)
    ops.bake()
    assert shot.same(saved.poses, shot.poses())
    assert shot.same(walking, shot.poses(twin.name))
    assert (twin.animation_data.action, shots.curves(walk)) == (walk, keys)


@pytest.mark.slow
@pytest.mark.parametrize("baked", [False, True])
def test_the_artists_world_keeps_its_bodies_settings_and_baked_cache(scene, baked):
    scene.frame_end = shot.END
    crate = shots.box(scene, "Crate", (9, 0, 50), (1, 1, 1), mass=5)  # too high to reach the floor
    world = scene.rigidbody_world
    world.substeps_per_frame, world.solver_iterations, world.point_cache.frame_end = 7, 13, shot.END

    def state():
        heights = []
        for frame in range(1, shot.END + 1):
            scene.frame_set(frame)
            heights.append(crate.matrix_world.translation.z)
        settings = world.substeps_per_frame, world.solver_iterations, world.point_cache.frame_end
        members = [item for item in world.collection.objects if role(item) != Role.FLOOR]
        return np.round(heights, 5).tolist(), settings, members, world.point_cache.is_baked

    if baked:
        bpy.ops.ptcache.bake_all()
    before = state()
    assert before[0][-1] < 49
    shot.set_up(deadweight.api.add_mannequin(scene, "Guard"))
    assert shot.has_fallen()
    for step in (ops.generate_ragdoll, ops.bake, ops.unbake, ops.remove_set_up):
        step()
        assert state() == before


@pytest.mark.parametrize("holder", ["character", "scene"])
def test_a_fall_from_a_newer_release_is_left_playing_with_a_warning(guard, saved, holder):
    (guard if holder == "character" else bpy.context.scene).deadweight.version = versions.FORMAT_VERSION + 1
    bpy.data.objects.remove(ragdoll_objects(guard, Role.JOINT)[0])
    before = shot.inventory()
    assert "newer Deadweight" in shot.messages()
    assert shot.same(saved.poses, shot.poses())
    assert shot.inventory()["objects"] == before["objects"]


def test_an_overrides_live_fall_plays_without_the_add_on(library, saved, tmp_path, switch_off):
    scene = shot.new_file()
    bring(library, link=True).override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    add_floor(scene, 0.0)
    guard = data.owners(scene)["Guard"]
    shots.kill(scene, guard, shot.DEATH + 5, **shot.HIT)
    data.owner_data(guard).health.aftermath.deactivate_after = 0.2
    frames = (1, 6, 11, 13)
    live, actions = shot.poses(frames=frames), len(bpy.data.actions)
    path = shot.save(tmp_path / "shot.blend")
    assert not guard.animation_data.nla_tracks and len(bpy.data.actions) == actions
    shot.reopen(path)
    assert shot.same(live, shot.poses(frames=frames))
    assert not bpy.context.scene.objects["Guard"].animation_data.nla_tracks
    switch_off()
    scene = shot.reopen(path)
    assert shot.same(live, shot.poses(frames=frames))
    assert not scene.objects["Guard Skin"].hide_render
    scene.frame_set(shot.END)
    assert scene.objects["Guard Skin"].hide_render
