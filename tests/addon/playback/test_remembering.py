"""An edit works out again only what it changes, and gives what working it all out gives."""

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.addon.animation.sampling import remembered_bones, sample_bones
from deadweight.addon.blender.compat import active_fcurves
from deadweight.addon.playback import refresh
from deadweight.addon.playback.fall_cache import file_falls
from deadweight.core.performance import key_poses
from deadweight.core.performance.deaths import Death
from deadweight.core.posing import flinches
from tests import shots
from tests.staging import IDLE, build, event

HIT = {"hitbox": "chest", "direction": [0, 1, 0], "impulse": 40}
ACTING = IDLE | {"behavior": {"stagger": True}}


def calls(monkeypatch, holder, name):
    found, function = [], getattr(holder, name)
    monkeypatch.setattr(holder, name, lambda *given, **named: found.append(1) or function(*given, **named))
    return found


def shown(armature, frames):
    refresh(bpy.context.scene)
    return shots.bones(bpy.context.scene, armature, frames)


def assert_as_from_nothing(armature, frames, before):
    edited = shown(armature, frames)
    file_falls.forget()
    assert np.array_equal(edited, shown(armature, frames))
    assert not np.allclose(edited, before, atol=1e-4)


def test_moving_the_last_flinch_leaves_the_others_alone(monkeypatch):
    hits = (event("damage", frame, "C", amount=1, **HIT) for frame in (2, 8, 14))
    armature, frames = build(*hits, last=20, character=[IDLE])["C"], range(1, 21)
    before, planned = shown(armature, frames), calls(monkeypatch, flinches, "plan_flinch")
    data.scene_data(bpy.context.scene).events[2].frame += 1
    refresh(bpy.context.scene)
    assert len(planned) == 1
    assert_as_from_nothing(armature, frames, before)


@pytest.mark.parametrize("edit", ["impulse", "steps", "floor"])
def test_a_death_is_compiled_again_only_after_an_edit_that_changes_it(monkeypatch, edit):
    armature, frames = build(event("kill", 2, "C", **HIT), last=14, character=[ACTING])["C"], (8, 14)
    compiled = calls(monkeypatch, Death, "compiled")
    before = shown(armature, frames)
    assert not compiled
    if edit == "impulse":
        data.scene_data(bpy.context.scene).events[0].details.impulse = 110
    elif edit == "steps":
        data.owner_data(armature).behavior.stagger.enabled = False
    else:
        bpy.data.objects["Floor"].location.z -= 0.1
    assert_as_from_nothing(armature, frames, before)


def test_a_death_is_compiled_again_when_someone_steps_into_its_way():
    cast = [ACTING, IDLE | {"name": "Other", "location": [30, 1.0, 0]}]
    rigs, frames = build(event("kill", 2, "C", **HIT | {"impulse": 90}), last=24, character=cast), (24,)
    before = shown(rigs["C"], frames)
    rigs["Other"].parent.location.x = 0
    assert_as_from_nothing(rigs["C"], frames, before)


def test_choosing_a_death_makes_only_those_that_may_suit():
    key_poses.built_in.cache_clear()
    build(event("kill", 2, "C", **HIT), last=4, character=[ACTING])
    assert 0 < key_poses.built_in.cache_info().currsize < len(key_poses.names()) / 2


def test_remembered_animation_follows_every_kind_of_edit():
    armature, scene = build(last=60, character=[{"name": "C"}])["C"], bpy.context.scene
    curve = next(
        each for each in active_fcurves(armature) if "thigh.L" in each.data_path and each.array_index
    )
    thigh, key = armature.pose.bones["thigh.L"], curve.keyframe_points[2]
    edits = [
        (armature.location, "x", 2.0),
        (key.co, "y", key.co.y + 0.2),
        (curve.modifiers[0], "mode_after", "MIRROR"),
        (thigh.scale, "y", 1.2),
        (thigh.bone, "use_inherit_rotation", False),
        (key, "interpolation", "CONSTANT"),
        (key, "interpolation", "BOUNCE"),
        (key, "easing", "EASE_IN"),
    ]
    frames = [frame + 0.5 for frame in range(60)]
    before = remembered_bones(scene, armature, frames)
    for holder, name, value in edits:
        setattr(holder, name, value)
        now = remembered_bones(scene, armature, frames)
        assert np.array_equal(now, sample_bones(scene, armature, frames)), name
        assert not np.array_equal(now, before), name
        before = now
