"""Takes of a fall: how they differ, and that keeping one plays what its ghost showed."""

from itertools import combinations

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.playback.session import forget_all
from deadweight.addon.rig.reading import read_binding
from tests.shots import bones, joints
from tests.staging import build, event

LAST = 72
FRAMES = range(1, LAST + 1)
ACTED = {"stagger": True, "clutch": True, "brace": True}
HIT = {"hitbox": "chest", "direction": [0, 1, 0], "impulse": 70}


def guard(*events, hit=HIT, others=(), **settings):
    character = {"name": "C", "action": "Idle", **settings}
    item = build(event("kill", 5, "C", **hit), *events, last=LAST, character=[character, *others])["C"]
    return bpy.context.scene, item


def stored(scene, kind):
    return [each for each in data.read_scene(scene).events if each.type == kind]


@pytest.mark.parametrize(
    ("hit", "settings"),
    [(HIT, {}), (HIT, {"behavior": ACTED}), ({}, {"ragdoll": {"preset": "limp"}})],
    ids=["passive", "acted", "limp"],
)
@pytest.mark.slow
def test_takes_differ_clearly_and_the_kept_one_plays_as_shown(scene, hit, settings):
    scene, item = guard(hit=hit, **settings)
    plain, blocks = bones(scene, item, FRAMES), len(bpy.data.objects) + len(bpy.data.meshes)
    takes = api.make_takes(scene, item, 3)
    assert len(takes) == 3
    assert min(one.distance_from(other) for one, other in combinations(takes, 2)) > 0.2
    assert np.array_equal(bones(scene, item, FRAMES), plain)
    assert len(bpy.data.objects) + len(bpy.data.meshes) == blocks

    take = takes[1]
    api.keep_take(scene, item, take.number)
    played = bones(scene, item, range(take.first_frame, take.first_frame + len(take.poses)))
    poses = read_binding(item, data.read_owner(item), ()).poses(played)
    assert np.abs(poses - take.poses).max() < 1e-3
    assert np.allclose(bones(scene, item, range(1, 6)), plain[:5], atol=1e-5)

    api.keep_take(scene, item, 0)
    assert np.array_equal(bones(scene, item, FRAMES), plain)
    assert not stored(scene, "choose_take")


@pytest.mark.slow
def test_a_scenario_gives_the_same_take_as_python_on_every_run(scene):
    scene, item = guard()
    plain = bones(scene, item, FRAMES)
    api.keep_take(scene, item, 7)
    api.keep_take(scene, item, 3)
    assert [each.number for each in stored(scene, "choose_take")] == [3]
    kept = bones(scene, item, FRAMES)
    for frame, number, expected in ((1, 3, kept), (40, 3, kept), (5, 0, plain)):
        forget_all()
        assert np.array_equal(
            bones(*guard(event("choose_take", frame, "C", number=number)), FRAMES), expected
        )


@pytest.mark.slow
def test_a_take_directs_only_its_own_fall(scene):
    events = [event("knockdown", 2, "C", duration=0.8), event("kill", 45, "C")]
    falls = []
    for takes in ([], [event("choose_take", 45, "C", number=2)]):
        item = build(*events, *takes, last=LAST)["C"]
        falls.append(joints(bpy.context.scene, item, FRAMES))
    assert np.array_equal(falls[0][:45], falls[1][:45])
    assert np.abs(falls[0][-1] - falls[1][-1]).max() > 0.05


@pytest.mark.slow
def test_a_take_of_a_fall_with_a_mark_still_lands_there(scene):
    mark = event("land", 5, "C", position=[0.3, 1.4, 0])
    scene, item = guard(mark, event("choose_take", 5, "C", number=2), behavior=ACTED)
    scene.frame_end = 110
    assert not playback.refresh(scene).warnings
    assert np.linalg.norm(joints(scene, item, [110])[0, 0, :2] - (0.3, 1.4)) < 0.3


@pytest.mark.parametrize("behavior", [{}, ACTED], ids=["passive", "acted"])
@pytest.mark.slow
def test_a_death_far_away_does_not_alter_a_fall(scene, behavior):
    far = {"name": "Far", "action": "Idle", "location": [20, 0, 0], "behavior": behavior}
    alone = bones(*guard(behavior=behavior), FRAMES)
    for frame in (2, 5, 16):
        forget_all()
        scene, item = guard(event("kill", frame, "Far", **HIT), others=[far], behavior=behavior)
        assert np.array_equal(bones(scene, item, FRAMES), alone)


def test_what_has_no_takes_says_why(scene):
    item = build(event("choose_take", 3, "C"), last=12)["C"]
    scene = bpy.context.scene
    assert "does not fall" in playback.refresh(scene).warnings[0]
    with pytest.raises(api.InputError, match="does not fall"):
        api.make_takes(scene, item)
    scene, item = guard()
    with pytest.raises(api.InputError, match="1 to 9"):
        api.make_takes(scene, item, 0)
    with pytest.raises(api.InputError, match="is no take"):
        api.keep_take(scene, item, -1)
    with pytest.raises(api.InputError, match="from 6 to 72"):
        api.lock_fall(scene, item, until=3)
    api.bake(scene)
    with pytest.raises(api.InputError, match="Back to Live"):
        api.lock_fall(scene, item)


def test_the_buttons_keep_a_take_and_lock_it_in_steps_that_undo(scene):
    scene, item = guard()
    bpy.context.view_layer.objects.active, ops = item, bpy.ops.deadweight
    assert ops.make_takes(count=1) == {"FINISHED"}
    bpy.ops.ed.undo_push(message="Start")
    ops.keep_take("EXEC_DEFAULT", True, number=2)
    ops.lock_fall("EXEC_DEFAULT", True)
    scene.frame_set(12)
    ops.keep_up_to_frame("EXEC_DEFAULT", True)
    assert [each.until for each in stored(scene, "lock_fall")] == [12]
    ops.unlock_fall("EXEC_DEFAULT", True)
    assert [each.type for each in data.read_scene(scene).events] == ["kill", "choose_take"]
    for _ in range(4):
        bpy.ops.ed.undo()
    assert [each.type for each in data.read_scene(bpy.context.scene).events] == ["kill"]
