import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import playback
from tests.staging import IDLE, build, event, logged, position

STAGGERS = IDLE | {"behavior": {"stagger": True}, "ragdoll": {"mass": 75}}
BONES = ("pelvis", "head", "foot.L", "foot.R", "hand.L")
PELVIS, HEAD, FEET = 0, 1, slice(2, 4)
LAST = 44


def hit(impulse, frame=3, direction=(0, 1, 0), kind="damage"):
    harm = {"amount": 5} if kind == "damage" else {}
    return event(kind, frame, "C", hitbox="chest", direction=list(direction), impulse=impulse, **harm)


def box(name, size, location):
    return {"name": name, "size": size, "location": location, "mass": 0}


def track(*events, character=STAGGERS, last=LAST, **tables):
    """(frames, bones, 3), from frame 1."""
    armature = build(*events, last=last, character=[character], **tables)["C"]
    return np.array([[position(armature, frame, bone) for bone in BONES] for frame in range(1, last + 1)])


def speeds(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=-1) * 24


def test_a_flinch_grows_with_the_impulse_and_the_setting_while_the_feet_stay():
    calm, reaches = track(character=IDLE, last=9), []
    for impulse, flinch in ((25, 1), (90, 1), (200, 1), (200, 2)):
        moved = track(hit(impulse), character=IDLE | {"ragdoll": {"flinch": flinch}}, last=9) - calm
        reaches.append(np.linalg.norm(moved[:, HEAD], axis=1).max())
        assert np.abs(moved[:, FEET]).max() < 0.002
    assert (np.array(reaches[1:]) > 1.2 * np.array(reaches[:-1])).all()


@pytest.mark.parametrize("direction", [(0, 1, 0), (0, -1, 0), (1, 0, 0)])
def test_a_survivor_steps_along_the_hit_and_goes_on_from_there(direction):
    found = track(hit(80, direction=direction))
    moved = found - track()
    assert np.abs(moved[:3]).max() < 1e-4
    assert moved[-1, PELVIS] @ direction > 0.5
    assert np.abs(moved[-1] - moved[-1, PELVIS] * (1, 1, 0)).max() < 1e-3
    assert np.median(speeds(found[3:26, FEET]).min(1)) < 0.1
    assert speeds(found[:, PELVIS]).max() < 2.5


def test_a_walker_recovers_its_pace_without_a_jump():
    walker = STAGGERS | {"action": "Walk"}
    found, calm = track(hit(80), character=walker), track(character=walker)
    assert (found - calm)[-1, PELVIS, 1] > 0.5
    assert np.abs(speeds(found[-4:]) - speeds(calm[-4:])).max() < 0.01
    assert np.abs(np.diff(found[8:, PELVIS], 2, axis=0)).max() < 0.025


def test_steps_stop_short_of_a_wall():
    found = track(hit(150), object=[box("Wall", [4, 0.2, 2.5], [0, 0.9, 1.25])])
    assert found[-1, PELVIS, 1] > 0.3
    assert found[..., 1].max() < 0.75


def test_steps_climb_a_stair():
    moved = track(hit(100, direction=(0, -1, 0)), object=[box("Stair", [2, 3, 0.16], [0, -1.85, 0.08])])
    assert moved[-1, FEET, 2] - moved[0, FEET, 2] == pytest.approx([0.16, 0.16], abs=0.01)


def test_at_a_ledge_it_only_flinches():
    ledge = {"object": [box("Roof", [2, 2, 2], [0, -0.8, -1])], "scene": {"ground": -2}}
    found = track(hit(80), last=26, **ledge)
    assert np.linalg.norm(found[:, HEAD] - found[0, HEAD], axis=1).max() > 0.08
    assert np.abs(found[:, FEET] - found[0, FEET]).max() < 0.005


@pytest.mark.parametrize("kind", ["damage", "kill"])
def test_a_hit_during_the_steps_goes_on_from_their_pose(kind):
    once, twice = track(hit(80), last=20), track(hit(80), hit(60, frame=13, kind=kind), last=20)
    assert np.abs(twice - once)[:13].max() < 1e-3
    assert np.abs(twice - once)[15].max() > 0.01
    assert np.abs(twice - once)[13, [PELVIS, 2, 3]].max() < 0.12


def test_the_rules_weigh_the_ragdoll_in_the_scene():
    build(hit(40), last=4, character=[IDLE | {"behavior": {"stagger": True}, "scale": 0.5}])
    assert logged("knockdown")


@pytest.mark.parametrize(("impulse", "warnings"), [(100, 0), (5000, 1)])
@pytest.mark.parametrize("target", ["C", "Crate"])
def test_an_absurd_impulse_is_warned_of(target, impulse, warnings):
    build(
        hit(impulse) | {"target": target, "hitbox": ""},
        last=4,
        prop=[{"name": "Crate", "location": [3, 0, 0]}],
    )
    found = playback.refresh(bpy.context.scene).warnings
    assert sum(target in each and "Lower the impulse" in each for each in found) == warnings


def test_a_standing_body_weighs_what_its_keyed_size_gives():
    armature = build(last=6)["C"]
    for frame, size in ((1, 1), (5, 2)):
        armature.scale = (size,) * 3
        armature.keyframe_insert("scale", frame=frame)
    small, large = (
        sum(
            body["mass"]
            for body in api.snapshot(bpy.context.scene, frame)["characters"]["C"]["bodies"].values()
        )
        for frame in (1, 5)
    )
    assert large / small == pytest.approx(8, rel=0.02)
