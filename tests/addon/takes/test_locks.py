"""A locked fall, and one whose first frames are kept."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.rig.ragdoll import generate_ragdoll
from deadweight.core.model import EVENT_TYPES, Damage
from deadweight.core.scenario.write import dump_scenario
from tests import rig_edits
from tests.shots import MM, apart, bones, box, joints
from tests.staging import build, event

LAST = 96
FRAMES = range(1, LAST + 1)
ACTED = {"stagger": True, "clutch": True, "brace": True}
KILL = event("kill", 5, "C", hitbox="chest", direction=[0, 1, 0], impulse=70)
EXACT = 0.02 * MM


def guard(*events, others=(), **settings):
    character = {"name": "C", "action": "Idle", **settings}
    item = build(KILL, *events, last=LAST, character=[character, *others])["C"]
    return bpy.context.scene, item


def stored_kill(scene):
    return data.scene_data(scene).events[0]


def warnings(scene):
    return " ".join(playback.refresh(scene).warnings)


def jolt(track, frame):
    """The most that any joint's step from this frame differs from its step before."""
    return np.linalg.norm(np.diff(track[frame - 2 : frame + 1], 2, axis=0), axis=-1).max()


def test_no_edit_changes_a_locked_fall_and_it_is_saved_and_baked(scene, tmp_path):
    scene, item = guard(event("choose_take", 5, "C", number=2), behavior=ACTED)
    approved = bones(scene, item, FRAMES)
    api.lock_fall(scene, item)
    stored_kill(scene).details.impulse = 200
    data.owner_data(item).ragdoll.preset = "stiff"
    data.scene_data(scene).seed = 9
    scene.gravity.z = -4
    box(scene, "Wall", (0, 1, 1), (3, 0.2, 2))
    data.hitbox_data(data.hitbox_bones(item)[-1]).enabled = False
    generate_ragdoll(scene, item)
    data.add_event(scene, Damage(frame=20, target="C", amount=1, direction=(1, 0, 0), impulse=90))
    assert not warnings(scene)
    assert apart(bones(scene, item, FRAMES[::-1])[::-1], approved) < EXACT
    with pytest.raises(api.InputError, match="is locked"):
        api.make_takes(scene, item)

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "locked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "locked.blend"))
    scene = bpy.context.scene
    item = data.owners(scene)["C"]
    assert apart(bones(scene, item, FRAMES), approved) < EXACT
    api.bake(scene)
    assert apart(bones(scene, item, FRAMES), approved) < EXACT
    api.unbake(scene)
    api.unlock_fall(scene, item)
    assert apart(bones(scene, item, FRAMES), approved) > 0.1


@pytest.mark.slow
def test_a_locked_fall_says_when_it_no_longer_fits(scene):
    scene, item = guard()
    approved = bones(scene, item, FRAMES[4:])
    api.lock_fall(scene, item)
    item.location.x += 0.3
    assert "no longer fits the animation before it: the body jumps by 30.0 cm on frame 5" in warnings(scene)
    assert apart(bones(scene, item, FRAMES[4:]), approved) < EXACT
    item.location.x -= 0.3
    assert not warnings(scene)
    for frame in (2, 20):
        stored_kill(scene).frame = frame
        assert "the events now" not in warnings(scene), "the lock travels with its hit"
        data.scene_data(scene).events[-1].frame = 5
        assert f"begins on frame 5, but the events now make it fall on frame {frame}" in warnings(scene)
        assert apart(bones(scene, item, FRAMES[4:]), approved) < EXACT
        stored_kill(scene).frame = 5
        assert not warnings(scene), "a lock that does not fit waits for its hit"
    data.remove_event(scene, 0)
    assert "no event makes it fall" in warnings(scene)
    assert apart(bones(scene, item, FRAMES[4:]), approved) < EXACT


@pytest.mark.parametrize("edit", [*rig_edits.EDITS, rig_edits.everything], ids=lambda edit: edit.__name__)
def test_a_locked_fall_outlasts_an_edit_of_the_rig(scene, edit):
    item = build(KILL, last=24, character=[{"name": "C", "action": "Idle"}])["C"]
    scene = bpy.context.scene
    rig_edits.add_spare(item)
    api.lock_fall(scene, item)
    approved = rig_edits.skin(scene, item, [8, 24])
    edit(scene, item)
    stored_kill(scene).details.impulse = 200
    assert np.abs(rig_edits.skin(scene, item, [8, 24]) - approved).max() < MM
    assert "lock" not in warnings(scene)


def test_a_locked_fall_outlasts_applying_the_transform_and_reparenting_a_hand(scene):
    item = build(KILL, last=24, character=[{"name": "C", "scale": 0.8, "rotation": [0, 0, 40]}])["C"]
    scene = bpy.context.scene
    api.lock_fall(scene, item)
    approved = rig_edits.skin(scene, item, [8, 24])
    scene.frame_set(1)
    for each in scene.objects:
        each.select_set(item in (each, each.parent) and "deadweight_role" not in each)
    bpy.ops.object.transform_apply()
    with rig_edits.edit_bones(item) as edited:
        edited["hand.R"].use_connect, edited["hand.R"].parent = False, edited["chest"]
        edited["pelvis"].name = "hips"
    assert item.scale[:] == (1, 1, 1)
    assert np.abs(rig_edits.skin(scene, item, [8, 24]) - approved).max() < MM


def test_a_locked_fall_goes_with_its_character_into_another_file(scene, tmp_path):
    item = build(KILL, last=24, character=[{"name": "C", "action": "Idle"}])["C"]
    api.lock_fall(bpy.context.scene, item)
    stored_kill(bpy.context.scene).details.impulse = 200
    approved = rig_edits.skin(bpy.context.scene, item, [8, 24])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "locked.blend"))
    names = [item.name, *(each.name for each in item.children if "deadweight_role" not in each)]
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 24
    bpy.ops.wm.append(directory=f"{tmp_path}/locked.blend/Object/", files=[{"name": each} for each in names])
    assert np.abs(rig_edits.skin(scene, bpy.data.objects[names[0]], [8, 24]) - approved).max() < MM
    data.scene_data(scene).events.clear()
    assert playback.refresh(scene).directed == ()


def test_another_body_lands_on_a_locked_fall(scene):
    scene, item = guard()
    api.lock_fall(scene, item)
    approved = joints(scene, item, FRAMES)
    x, y, _ = approved[-1, 0]
    crate = box(scene, "Crate", (x, y + 0.2, 9), (0.5, 0.5, 0.2), mass=5)
    data.make_owner(crate)
    data.add_event(scene, Damage(frame=6, amount=1, target="Crate", direction=(0, 0, 1), impulse=1))
    assert np.array_equal(joints(scene, item, FRAMES), approved)
    heights = [(scene.frame_set(frame), crate.matrix_world.translation.z)[1] for frame in range(30, 44)]
    assert 0.2 < min(heights) < 0.6


@pytest.mark.parametrize(
    ("behavior", "until"), [({}, 14), (ACTED, 16), (ACTED, 42)], ids=["passive", "in a step", "falling"]
)
@pytest.mark.slow
def test_kept_frames_outlast_edits_and_takes_and_the_rest_follows_with_no_pop(scene, behavior, until):
    scene, item = guard(behavior=behavior)
    approved = joints(scene, item, FRAMES)
    most = jolt(approved, until) + 0.02

    def played():
        track = joints(scene, item, FRAMES)
        assert np.abs(track[:until] - approved[:until]).max() < EXACT
        assert jolt(track, until) < most
        assert np.median(track[-1, :, 2]) < 0.3  # It is down, though a stiff body may hold an arm up.
        return track

    api.lock_fall(scene, item, until=until)
    rest = played()
    api.keep_take(scene, item, api.make_takes(scene, item, 1)[0].number)
    assert np.abs(played() - rest).max() > 0.1
    stored_kill(scene).details.impulse = 20
    data.owner_data(item).ragdoll.preset = "blown_back"
    played()
    data.owner_data(item).ragdoll.preset = "stiff"
    data.owner_data(item).behavior.stagger.steps = 6
    played()


@pytest.mark.parametrize("behavior", [{}, ACTED], ids=["passive", "acted"])
@pytest.mark.slow
def test_a_scenario_varies_a_fall_from_a_frame_on(scene, behavior):
    plain = joints(*guard(behavior=behavior), FRAMES)
    take = event("choose_take", 14, "C", number=4, from_here=True)
    varied = joints(*guard(take, behavior=behavior), FRAMES)
    assert np.abs(varied[:14] - plain[:14]).max() < EXACT
    assert jolt(varied, 14) < jolt(plain, 14) + 0.02
    assert np.abs(varied - plain).max() > 0.1


@pytest.mark.slow
def test_a_scenario_locks_a_fall_as_it_is_built(scene):
    plain = bones(*guard(), FRAMES)
    scene, item = guard(event("lock_fall", 1, "C"))
    stored_kill(scene).details.impulse = 150
    assert not warnings(scene)
    assert apart(bones(scene, item, FRAMES), plain) < EXACT
    data.scene_data(scene).events[1].details.motion = "damaged"
    assert "is not locked" in warnings(scene)


@pytest.mark.slow
def test_a_locked_knockdown_gets_up_and_a_shot_that_ended_too_soon_goes_on(scene):
    item = build(event("knockdown", 2, "C", duration=1.5), last=110)["C"]
    scene = bpy.context.scene
    approved = joints(scene, item, range(1, 111))
    api.lock_fall(scene, item)
    assert np.abs(joints(scene, item, range(1, 111)) - approved).max() < 5 * MM

    item = build(KILL, last=12)["C"]
    scene = bpy.context.scene
    api.lock_fall(scene, item)
    scene.frame_end = LAST
    assert joints(scene, item, [LAST])[..., 2].max() < 0.5


@pytest.mark.slow
def test_a_grab_still_holds_after_the_kept_frames(scene):
    scene, item = guard()
    scene.frame_end = 48
    hook = bpy.data.objects.new("Hook", None)
    hook.location = 0, 0.5, 2
    scene.collection.objects.link(hook)
    data.add_event(scene, EVENT_TYPES["grab"](frame=5, target="C", hitbox="hand.L", object="Hook"))
    api.lock_fall(scene, item, until=20)
    assert joints(scene, item, [48])[..., 2].max() == pytest.approx(2, abs=0.02)
    assert not warnings(scene)


def test_a_scenario_carries_a_recorded_fall(scene):
    scene, item = guard()
    approved = bones(scene, item, FRAMES)
    api.lock_fall(scene, item)
    lock = dump_scenario(data.read_scene(scene))["event"][1]
    assert apart(bones(*guard(lock, ragdoll={"preset": "stiff"}), FRAMES), approved) < EXACT
