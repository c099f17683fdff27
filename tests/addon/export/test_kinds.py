"""Which clips an export writes, and where they end."""

import json
import struct

import bpy
import pytest

from deadweight import api
from tests.shots import apart, bones

HIT = {"target": "C", "hitbox": "chest", "direction": [0, 1, 0]}


def shot(last, *events, **character):
    cast = [{"name": "C", "action": "Idle", **character}]
    return api.build({"frames": [1, last], "character": cast, "event": list(events)})["C"]


def seconds(path):
    content = path.read_bytes()
    table = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
    return max(table["accessors"][each["input"]]["max"][0] for each in table["animations"][0]["samplers"])


def lengths(folder, **settings):
    result = api.export(bpy.context.scene, folder, settings={"mesh": False} | settings)
    return {path.stem: seconds(path) for path in result.files}, result.report["warnings"]


def test_a_fall_runs_to_rest_past_the_end_of_the_shot_which_stays_as_it_was(tmp_path):
    flinch = HIT | {"frame": 2, "type": "damage", "amount": 5, "impulse": 20}
    armature = shot(24, flinch, HIT | {"frame": 18, "type": "kill", "impulse": 90})
    scene = bpy.context.scene
    before, counts = bones(scene, armature, [20, 24, 60]), (len(bpy.data.objects), len(bpy.data.actions))
    found, warnings = lengths(tmp_path / "short")
    assert list(found) == ["C_Death"] and found["C_Death"] > 1 and not warnings
    assert (scene.frame_end, (len(bpy.data.objects), len(bpy.data.actions))) == (24, counts)
    assert apart(bones(scene, armature, [20, 24, 60]), before) < 1e-6
    api.bake(scene)
    baked, (warning,) = lengths(tmp_path / "baked", reactions=True)
    assert list(baked) == ["C_HitReaction", "C_Death"]
    assert baked["C_Death"] == pytest.approx(6 / 24) and "where its bake ends" in warning


@pytest.mark.slow
def test_a_survivor_gets_a_clip_of_each_kind(tmp_path):
    shove = HIT | {"frame": 2, "type": "damage", "amount": 5, "impulse": 80}
    knockdown = HIT | {"frame": 36, "type": "knockdown", "impulse": 150, "duration": 1.5}
    shot(110, shove, knockdown, behavior={"stagger": {}}, ragdoll={"get_up_time": 1.5})
    found, warnings = lengths(tmp_path)
    assert list(found) == ["C_Stagger", "C_Knockdown", "C_GetUp"] and not warnings
    assert found["C_GetUp"] == pytest.approx(1.5, abs=0.05)
