"""The artist's own clips: reading them, understanding them, and dying by them."""

import shutil
from dataclasses import replace

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.blender.progress import quiet
from deadweight.addon.data.convert import write_fields
from deadweight.addon.headless import clip_files
from deadweight.addon.playback.plan import planned
from deadweight.addon.playback.session import working
from deadweight.addon.views.own_clips import description
from deadweight.core.body.figure import ARMS, LEGS, STANDARD, figure_of
from deadweight.core.dynamics.terrain import Terrain
from deadweight.core.errors import InputError
from deadweight.core.model import Damage, Knockdown, Land, Perform, PerformanceSettings, StaggerNow
from deadweight.core.model.performance import ClipFace, ClipSide, ClipUse
from deadweight.core.performance.builds import with_bulk_clear
from deadweight.core.performance.captured import with_hands_on_body
from deadweight.core.performance.grounding import grounded
from deadweight.core.performance.key_poses import built_in
from deadweight.core.performance.record import Performance
from deadweight.core.saved.own_clips import performance_of
from deadweight.tests.shots import box, character, crouch, kill
from deadweight.tests.written_clips import write_bvh

SOURCES = {"back": "topple", "front": "arch", "rise": "get_up_back", "drag": "crawl", "hit": "stumble"}
HIT = 5
FLOOR = Terrain(np.array([[[-50, -50, 0], [50, -50, 0], [0, 50, 0]]], float), np.zeros(1, bool))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for name, source in (SOURCES | {"wave": "stumble"}).items():
        write_bvh(folder / f"{name}.bvh", source, fist=1.3, shrug=0.3)
    text = (folder / "back.bvh").read_text()
    (folder / "cut.bvh").write_text(text[: len(text) // 2])
    (folder / "noise.fbx").write_text("This is no model.")
    (folder / "._back.bvh").write_text("A file manager's own")
    write_bvh(folder / "pose.bvh", built_in("topple").sampled(np.zeros(20)))
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return clip_files.with_library(PerformanceSettings(library=(folder,)), ())[1]


@pytest.fixture
def clips(found):
    return {clip.name: clip for clip in found.clips}


def read(path):
    """In this process, whose open file it replaces."""
    return clip_files._read_file(path).clips


def limb_error(first, second, lag=0.0):
    """The mean angle in degrees between the directions of two performances' bodies."""
    times = np.arange(0.5, min(first.lets_go, second.lets_go, first.lands), 0.05)
    ways = [each.sampled(times + late).turns[..., 2] for each, late in ((first, 0), (second, lag))]
    return np.degrees(np.arccos(np.clip((ways[0] * ways[1]).sum(-1), -1, 1))).mean()


def guard_with(scene, clips, last=90, **settings):
    scene.frame_end = last
    guard = character(scene, walking=False)
    write_fields(data.owner_data(guard).performance, {"enabled": True, "clips": list(clips), **settings})
    return guard


def played(scene):
    """The guard's motion from the hit on, on the standard figure, under the name of what it performs."""
    with working(scene), planned(scene) as solved:
        timeline = solved.dispatcher.timeline("Guard")
        bones = np.array([timeline.bones(frame) for frame in range(HIT, scene.frame_end + 1)])
        figure = figure_of(timeline.binding.articulation(bones[0]), timeline.layout(bones[0]))
        actor = timeline.fallen(scene.frame_end)
        name = actor.release.acting.name if actor and actor.release.acting else ""
        return Performance.of(name, figure, *figure.read(timeline.binding.poses(bones)), 24).on(STANDARD)


def test_a_folder_gives_its_good_clips_and_names_each_other_file_with_its_reason(found, clips):
    assert clips.keys() == {*SOURCES, "wave"}
    reasons = {"cut": "cut off", "noise": "cannot be read", "pose": "no animation", "wave": "not be chosen"}
    assert len(found.notes) == len(reasons)
    for (name, reason), note in zip(reasons.items(), found.notes, strict=True):
        assert f"{name}." in note and reason in note


def test_what_a_clip_is_for_is_found_in_its_motion(clips):
    traits = {name: performance_of(clip).traits for name, clip in clips.items()}
    purposes = {"back": "death", "rise": "get up", "drag": "ground", "hit": "reaction", "wave": "other"}
    assert {name: traits[name].purpose for name in purposes} == purposes
    assert (traits["back"].shot_from, traits["front"].shot_from) == (("front",), ("back",))
    death = performance_of(clips["front"])
    assert death.lands == pytest.approx(built_in("arch").lands, abs=0.1)
    assert death.planted[0, 2:].all() and not death.planted[-1].any()
    assert "face down" in description(death) and "face up" in description(performance_of(clips["back"]))


@pytest.mark.parametrize(
    "habits",
    [{"fps": 120, "unit": 1}, {"rest_frames": 1}, {"up": np.eye(3)}, {"still_frames": 60, "rest_frames": 3}],
    ids=["metres at 120 fps", "a rest pose", "Z up", "a wait"],
)
def test_the_habits_of_a_file_do_not_change_its_clip(tmp_path, habits):
    (clip,) = read(write_bvh(tmp_path / "clip.bvh", "arch", **habits))
    death, source = performance_of(clip), built_in("arch")
    lag = 5 / 30 * ("still_frames" in habits)  # So many frames of the wait are kept.
    assert death.lands - lag == pytest.approx(source.lands, abs=0.1)
    assert limb_error(source, death, lag) < 5
    assert np.linalg.norm(death.hips[-1] - source.hips[-1]) < 0.08


@pytest.mark.parametrize("suffix", [".fbx", ".glb", ".blend"])
def test_each_take_of_a_file_without_a_mesh_is_a_clip(scene, folder, tmp_path, suffix):
    path, scene.render.fps = tmp_path / f"pack{suffix}", 30
    with quiet():
        for name in ("back", "front"):
            bpy.data.batch_remove(list(scene.objects))
            bpy.ops.import_anim.bvh(filepath=str(folder / f"{name}.bvh"))
            bpy.context.object.animation_data.action.use_fake_user = True
        for action in bpy.data.actions:
            for slot in getattr(action, "slots", ()):
                slot.name_display = bpy.context.object.name
        if suffix == ".fbx":
            bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0)
        elif suffix == ".glb":
            bpy.ops.export_scene.gltf(filepath=str(path))
        else:
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    deaths = {clip.name: performance_of(clip) for clip in read(path)}
    assert deaths.keys() == {"back", "front"}
    for name, death in deaths.items():
        assert limb_error(built_in(SOURCES[name]), death) < 5


def test_a_rest_pose_from_the_middle_of_the_fall_does_not_change_the_clip(scene, folder, tmp_path):
    """Blender gives an FBX without a mesh the pose that it is exported in."""
    scene.render.fps, scene.frame_end = 30, round(built_in("arch").duration * 30)
    with quiet():
        bpy.ops.import_anim.bvh(filepath=str(folder / "front.bvh"), global_scale=0.01)
        scene.frame_set(round(built_in("arch").lands * 30) - 10)
        bpy.ops.export_scene.fbx(filepath=str(tmp_path / "posed.fbx"), bake_anim_simplify_factor=0)
    (clip,) = read(tmp_path / "posed.fbx")
    assert limb_error(built_in("arch"), performance_of(clip)) < 8


def test_a_short_wait_is_a_beat_of_a_death_but_not_of_a_reaction(tmp_path):
    (clip,) = read(write_bvh(tmp_path / "clip.bvh", "arch", still_frames=18))
    assert performance_of(clip).lands == pytest.approx(built_in("arch").lands + 0.6, abs=0.1)
    joints = performance_of(replace(clip, use=ClipUse.REACTION)).joints
    assert np.abs(joints[10] - joints[0]).max() > 0.05


def test_a_leg_that_goes_through_the_floor_does_not_hold_the_body_up(tmp_path):
    source, thigh = built_in("topple"), STANDARD.limbs[LEGS[0]].upper
    source = source.with_turn(thigh, np.outer(np.clip(source.times - source.lands, 0, 0.7), (1, 0, 0)))
    (clip,) = read(write_bvh(tmp_path / "clip.bvh", source))
    death = performance_of(clip)
    assert source.joints[-1, :, 2].min() < -0.2 and death.joints[-1, :, 2].min() > -0.05
    assert death.hips[-1, 2] < 0.2


def test_a_stiff_cape_does_not_lever_the_body_up(clips):
    points = STANDARD.points.copy()
    points[STANDARD.chest, 0] = (0, 0.45, -1.0)
    death = performance_of(clips["front"])
    squat = death.sampled(np.zeros(72))
    down, over = (np.clip((squat.times - start) / 0.5, 0, 1) for start in (0.3, 0.7))
    squat = replace(squat, hips=squat.hips + np.outer(down, (0, 0.5, -0.78)), cues={"lands": 1.2})
    sitting = replace(squat, planted=squat.planted & False).with_turn(0, np.outer(over, (-1.57, 0, 0)))
    for leg in LEGS:
        sitting = sitting.with_turn(STANDARD.limbs[leg].upper, np.outer(over - down, (1.57, 0, 0)))
    sitting = sitting.with_turn(1, np.outer(down - over, (1.2, 0, 0)))
    caped = sitting.on(replace(STANDARD, points=points))

    def rise(performance):
        heights = grounded(performance, FLOOR).performance.hips[:, 2]
        return (heights - np.minimum.accumulate(heights)).max()

    assert rise(caped) > 0.2 and rise(with_bulk_clear(caped)) < 0.1


def test_a_knee_that_would_creep_stays_planted():
    still = built_in("stumble").sampled(np.zeros(72))
    for leg in LEGS:
        still = still.with_turn(STANDARD.limbs[leg].lower, np.tile((1.5, 0, 0), (72, 1)))
    hips = np.outer(still.times, (0.06, 0, 0)) + np.array([0, 0, 0.45])
    planted = np.tile([False, False, True, True], (72, 1))
    kneeling = grounded(replace(still, hips=hips, planted=planted), FLOOR).performance
    knees = kneeling.joints[12:, [STANDARD.limbs[leg].lower for leg in LEGS], :2]
    assert np.ptp(knees, axis=0).max() < 0.01


@pytest.mark.parametrize(("face", "up"), [(ClipFace.SIDE, 0), (ClipFace.DOWN, -1)])
def test_a_clip_ends_with_the_side_up_that_the_artist_gives(scene, clips, face, up):
    kill(scene, guard_with(scene, [replace(clips["back"], face=face)], last=130, name="back"), HIT)
    death = played(scene)
    assert -death.turns[-1, 0, 2, 1] == pytest.approx(up, abs=0.3) and death.hips[-1, 2] < 0.25


def test_an_animals_clip_is_refused_by_name(shared):
    with pytest.raises(InputError, match=r"m2m_horse\.glb is not a person's"):
        read(shared / "rigs" / "m2m_horse.glb")


def test_a_hand_on_the_belly_stays_on_a_fat_one():
    source = built_in("stumble").sampled(np.zeros(9))
    source = source.with_tips({ARMS[0]: source.hips + np.array([0.05, -0.17, 0.2])})
    points = STANDARD.points.copy()
    points[:3, :, 1] *= 2
    fat = with_hands_on_body(source.on(replace(STANDARD, points=points)), source)
    wrist = fat.figure.tip(ARMS[0], fat.joints, fat.turns) - fat.hips
    assert wrist[4] == pytest.approx([0.05, -0.275, 0.2], abs=0.03)


def test_a_scenario_dies_by_a_named_clip_and_its_file_stands_alone(folder, tmp_path):
    path = shutil.copy(folder / "front.bvh", tmp_path / "Über fall.bvh")
    guard = {"name": "Guard", "action": "Idle", "performance": {"library": [str(path)], "name": path.stem}}
    events = [{"type": "kill", "target": "Guard", "frame": HIT}]
    api.build({"frames": [1, 70], "character": [guard], "event": events})
    assert bpy.context.scene.render.fps == 24 and path.stem not in bpy.data.actions
    path.unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.context.scene.deadweight.seed = 3
    death = played(bpy.context.scene)
    assert death.name == path.stem and limb_error(built_in("arch"), death) < 10
    assert np.linalg.norm(death.joints[1] - death.joints[0], axis=1).max() * 24 < 1


def test_the_hit_chooses_the_clip_and_a_correction_changes_that(scene, clips):
    guard = guard_with(scene, clips.values(), last=12, built_in=False)
    event = kill(scene, guard, HIT, hitbox="chest", direction=(0, 1, 0), impulse=40)
    assert played(scene).name == "back"
    event.details.direction = (0, -1, 0)
    assert played(scene).name == "front"
    stored = {clip.name: clip for clip in data.owner_data(guard).performance.clips}
    stored["front"].shot_from, stored["back"].shot_from = ClipSide.FRONT, ClipSide.BACK
    assert played(scene).name == "back"


def test_a_scenario_corrects_a_clip_by_name(folder, clips):
    correction = replace(clips["wave"], motion="", use=ClipUse.REACTION)
    settings = clip_files.with_library(PerformanceSettings(library=(folder,), clips=(correction,)), ())[0]
    assert performance_of(settings.clips[-1]).traits.purpose == "reaction"
    with pytest.raises(InputError, match="no clip 'wave'"):
        clip_files.with_library(PerformanceSettings(clips=(correction,)), ())


def test_a_named_clip_has_takes_that_differ(scene, clips):
    guard = guard_with(scene, [clips["back"]], last=70, name="back")
    kill(scene, guard, HIT)
    assert len(api.make_takes(scene, guard, 2)) == 2


def test_a_wall_stops_a_clip(scene, clips):
    kill(scene, guard_with(scene, [clips["back"]], name="back"), HIT)
    box(scene, "Wall", (0, 0.8, 1), (4, 0.2, 2))
    death = played(scene)
    assert death.joints[..., 1].max() < 0.72 and death.hips[-1, 2] < 0.35


@pytest.mark.slow
def test_a_caped_knight_whose_head_meets_a_wall_is_not_thrown_up(shared):
    clip = shared / "clips" / "cmu_90_18_rug_pull.bvh"
    guard = {"name": "Guard", "file": str(shared / "rigs" / "kaykit_knight.glb"), "action": "Idle"}
    guard["performance"] = {"library": [str(clip)], "name": clip.stem}
    wall = {"name": "Wall", "size": [3, 0.2, 3], "location": [0, 1.45, 1.5], "mass": 0}
    events = [{"type": "kill", "target": "Guard", "frame": HIT}]
    api.build({"frames": [1, 60], "character": [guard], "object": [wall], "event": events})
    heights = played(bpy.context.scene).hips[:, 2]
    assert heights.max() < 2 * heights[0]


def test_a_crawl_is_cut_where_the_actor_gets_up(tmp_path):
    (clip,) = read(write_bvh(tmp_path / "clip.bvh", "get_up_front"))
    assert performance_of(replace(clip, use=ClipUse.GROUND)).hips[:, 2].max() < 0.65


def test_a_clip_lands_on_a_mark(scene, clips):
    kill(scene, guard_with(scene, [clips["back"]], last=130, name="back"), HIT)
    data.add_event(scene, Land(target="Guard", frame=HIT, position=(0.8, 1.6, 0)))
    assert np.linalg.norm(played(scene).hips[-1, :2] - (0.8, 1.6)) < 0.25


def test_a_crawl_goes_on_from_a_fall(scene, clips):
    kill(scene, guard_with(scene, clips.values(), last=130, name="front"), HIT)
    data.add_event(scene, Perform(target="Guard", frame=60, name="drag"))
    death = played(scene)
    assert death.name == "drag" and np.linalg.norm(death.hips[-1] - death.hips[55]) > 0.3


def test_a_get_up_takes_its_clips_own_time(scene, tmp_path):
    source = built_in("get_up_back")
    slow = source.sampled(np.linspace(0, source.duration, 240))
    clips = read(write_bvh(tmp_path / "slow.bvh", slow))
    scene = bpy.context.scene
    bpy.data.batch_remove(list(scene.objects))
    scene.render.fps = 24
    guard_with(scene, clips, last=190)
    hit = {"hitbox": "chest", "direction": (0, 1, 0), "impulse": 150}
    data.add_event(scene, Knockdown(target="Guard", frame=HIT, duration=2, **hit))
    heights = played(scene).hips[:, 2]
    assert heights[48 + round(2.2 * 24)] < 0.7 and heights[-1] > 0.88


def test_a_stagger_plays_a_reaction_and_rejoins_the_animation(scene, clips):
    clip = replace(clips["hit"], shot_from=ClipSide.FRONT)
    guard_with(scene, [clip], last=60)
    data.add_event(scene, StaggerNow(target="Guard", frame=HIT, direction=(0, 1, 0), impulse=60))
    motion = played(scene)
    assert max(np.ptp(motion.grip(leg), axis=0).max() for leg in LEGS) < 0.08
    assert np.abs(motion.joints - motion.joints[0]).max() > 0.2
    assert motion.joints[-1] == pytest.approx(motion.joints[0], abs=1e-3)


def test_a_light_hit_plays_a_reaction_from_that_side(scene, clips):
    guard_with(scene, [replace(clips["hit"], shot_from=ClipSide.FRONT)], last=60)
    event = data.add_event(scene, Damage(target="Guard", frame=HIT, amount=1, direction=(0, 1, 0), impulse=1))
    joints = played(scene).joints
    assert np.abs(joints - joints[0]).max() > 0.2 and joints[-1] == pytest.approx(joints[0], abs=1e-3)
    event.details.direction = (0, -1, 0)
    assert np.abs(played(scene).joints - joints[0]).max() < 0.05


def test_one_who_crouches_dies_by_a_standing_clip_if_there_is_no_other(scene, clips):
    guard = guard_with(scene, [clips["back"]], last=12, built_in=False)
    crouch(guard)
    kill(scene, guard, HIT)
    assert played(scene).name == "back"


def test_the_buttons_add_a_folder_and_an_action_and_leave_nothing_else(scene, folder, found):
    guard = bpy.context.view_layer.objects.active = character(scene, walking=False)
    before, stored = len(bpy.data.user_map()), data.owner_data(guard).performance
    bpy.ops.deadweight.add_own_clips(directory=str(folder))
    stored.clips[0].name = "Renamed"
    bpy.ops.deadweight.add_own_clips(directory=str(folder), files=[{"name": "back.bvh"}])
    assert stored.enabled and len(stored.clips) == len(found.clips) and len(bpy.data.user_map()) == before
    assert "Renamed" in stored.names(stored.settings[1].refers)
    with quiet():
        bpy.ops.import_anim.bvh(filepath=str(write_bvh(folder.parent / "here.bvh", "arch", fps=24)))
    bpy.context.view_layer.objects.active = guard
    bpy.ops.deadweight.add_own_action(action="here")
    assert limb_error(built_in("arch"), performance_of(data.read_owner(guard).performance.clips[-1])) < 5
    with pytest.raises(RuntimeError, match="no file or folder"):
        bpy.ops.deadweight.add_own_clips(directory=str(folder), files=[{"name": "gone.bvh"}])


def test_the_fingers_and_the_collarbones_move_as_in_the_clip(scene, folder, clips):
    scene.frame_end, scene.render.fps = 30, 24
    with quiet():
        bpy.ops.import_anim.bvh(filepath=str(folder / "pose.bvh"), global_scale=0.01)
    guard = bpy.context.object
    guard.animation_data_clear()
    for bone in (each for each in guard.pose.bones if each.name[-1].isdigit()):
        bone.matrix_basis.identity()
    bpy.ops.deadweight.set_up()
    write_fields(data.owner_data(guard).performance, {"clips": [clips["back"]], "name": "back"})
    kill(scene, guard, HIT)
    scene.frame_set(HIT + 12)

    def bend(side):
        first, second = (guard.pose.bones[f"mixamorig7:{side}HandIndex{joint}"].y_axis for joint in (1, 2))
        return first.angle(second)

    assert bend("Left") > 1.2 and bend("Right") < 0.2
    left, right = (guard.pose.bones[f"mixamorig7:{side}Shoulder"] for side in ("Left", "Right"))
    assert left.y_axis @ left.parent.y_axis > 0.2 and abs(right.y_axis @ right.parent.y_axis) < 0.05


def test_a_control_rigs_action_is_read_from_the_bones_that_it_drives(rigify):
    torso = rigify.pose.bones["torso"]
    for frame, drop in ((1, 0), (20, -0.3)):
        torso.location.z = drop
        torso.keyframe_insert("location", frame=frame)
    (clip,) = clip_files.action_clip(bpy.context.scene, rigify.animation_data.action).clips
    squat = performance_of(clip)
    assert squat.hips[0, 2] - squat.hips[-1, 2] == pytest.approx(0.27, abs=0.05)
    assert squat.planted[:, 2:].all()
