import wave

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.blender.compat import strips
from deadweight.addon.editing.setup import remove_set_up
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.addon.rig.ragdoll import generate_ragdoll
from deadweight.core.model import SetActive
from tests.shots import curves
from tests.staging import IDLE, build, census, event, key, logged, position, rendered, shot, show

CAMERA = {"name": "Camera", "shape": "camera", "location": [3, -6, 2], "aim": [0, 0, 1]}
SPARK = {"name": "Spark", "shape": "sphere", "size": [0.1] * 3, "location": [9, 9, 9]}
BITS = {"name": "Bits", "pieces": 2, "mass": 8}
BOX = {"name": "Box", "mass": 0}
needs_audio = pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this bpy has no audio")


def hit(frame, amount=10, target="Box"):
    return event("damage", frame, target, amount=amount)


@pytest.fixture
def beep(tmp_path):
    with wave.open(str(tmp_path / "beep.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(b"\1\2" * 4000)
    return str(tmp_path / "beep.wav")


@pytest.fixture
def everything(beep):
    """A scene with every kind of effect, and what the file held before any event."""
    feedback = {"popups": True, "hit_effect": "Spark", "damage_sounds": [beep]}
    aftermath = {"aftermath": {"spawn": ["Bits"], "deactivate_after": 0.1}}
    mortal = IDLE | {"feedback": feedback, "health": aftermath}
    events = shot(2), shot(4, amount=100, impulse=50)
    build(*events, character=[mortal], object=[CAMERA, SPARK, BITS], camera_kick={"camera": "Camera"})
    return bpy.context.scene


def test_a_refresh_that_changes_nothing_makes_nothing_anew(everything):
    before = census()
    for frame in (3, 12):
        show(frame)
        playback.refresh(everything)
        assert census() == before


def test_effects_leave_with_their_events(everything):
    data.write_events(everything, [])
    show(12)
    camera, skin = bpy.data.objects["Camera"], bpy.data.objects["C Skin"]
    assert rendered(12) == {"C Skin", "Floor"}
    assert not (camera.constraints or skin.animation_data or skin.hide_viewport or skin.keys())
    assert not (bpy.data.curves or bpy.data.sounds or bpy.data.collections.get("Deadweight Effects"))
    assert {action.name for action in bpy.data.actions} == {"Idle", "Walk"}
    assert not [material for material in bpy.data.materials if "Deadweight" in material.name]


def test_effects_leave_with_the_set_up(everything):
    show(12)
    remove_set_up(everything, bpy.data.objects["C"])
    assert rendered(11) == {"C Skin", "Floor"}
    assert not bpy.data.objects["Camera"].constraints


def test_effects_stay_as_they_are_through_a_bake_and_back(everything):
    def seen():
        return {name: position(name, 12).round(3).tolist() for name in rendered(12)}

    live = seen()
    assert sum(name.startswith("Bits") for name in live) == 8
    api.bake(everything)
    assert np.abs(np.array([seen()[name] for name in live]) - list(live.values())).max() < 0.003
    api.unbake(everything)
    assert seen() == live


def test_a_deleted_effect_is_made_again_and_a_duplicate_is_the_artists(everything):
    popup = next(item for item in everything.objects if item.type == "FONT")
    bpy.data.objects.remove(bpy.data.objects["Spark Copy"])
    everything.collection.objects.link(twin := popup.copy())
    name = twin.name
    assert "Spark Copy" in rendered(2)
    data.write_events(everything, [])
    show(1)
    assert [item.name for item in everything.objects if item.type == "FONT"] == [name]


def test_an_inactive_character_is_hidden_and_its_ragdoll_still_fits_its_skin():
    armature = build(event("active", 3, "C", value=False), event("active", 6, "C", value=True))["C"]
    assert ["C Skin" in rendered(frame) for frame in (2, 3, 5, 6)] == [True, False, False, True]
    masses = [body.rigid_body.mass for body in ragdoll_objects(armature, "body")]
    show(4)
    generate_ragdoll(bpy.context.scene, armature)
    assert [body.rigid_body.mass for body in ragdoll_objects(armature, "body")] == pytest.approx(
        masses, rel=1e-4
    )


def test_hiding_keeps_the_artists_own_visibility_keys():
    item = build(event("active", 9, "Box", value=False), character=[], prop=[BOX])["Box"]
    data.scene_data(bpy.context.scene).events[0].enabled = False
    show(1)
    for frame, hidden in ((1, False), (3, True), (5, False)):
        item.hide_render = hidden
        item.keyframe_insert("hide_render", frame=frame)
    keys = curves(item.animation_data.action)
    data.scene_data(bpy.context.scene).events[0].enabled = True
    assert ["Box" in rendered(frame) for frame in (2, 4, 6, 9)] == [True, False, True, False]
    assert curves(item.animation_data.action) == keys


def test_an_artists_driver_on_visibility_is_left_alone_with_a_warning():
    item = build(character=[], prop=[BOX])["Box"]
    item.driver_add("hide_render").driver.expression = "frame > 5"
    data.owner_data(item).health.aftermath.deactivate_after = 0
    api.script(bpy.context.scene).attributes("Box", 0).set("Health", 0)
    assert "cannot be hidden" in playback.refresh(bpy.context.scene).warnings[0]
    assert [curve.driver.expression for curve in item.animation_data.drivers] == ["frame > 5"]


def test_numbers_rise_above_the_owner_face_the_camera_and_go():
    events = hit(2, 12), event("heal", 30, "Box", amount=5)
    build(*events, last=60, character=[], prop=[BOX | {"feedback": {"popups": True}}], object=[CAMERA])
    texts = {
        f: [bpy.data.objects[n].data.body for n in rendered(f) - {"Box", "Floor"}] for f in (1, 2, 29, 30)
    }
    assert texts == {1: [], 2: ["12"], 29: [], 30: ["+5"]}
    assert 0.6 < position("Popup 12", 2)[2] < position("Popup 12", 12)[2]
    turns = [bpy.data.objects[name].matrix_world.to_quaternion() for name in ("Popup 12", "Camera")]
    assert turns[0].rotation_difference(turns[1]).angle < 1e-3


def test_a_hit_effect_appears_at_the_hit_and_plays_its_action_from_there():
    build(shot(5), last=20, character=[IDLE | {"feedback": {"hit_effect": "Spark"}}], object=[SPARK])
    key(bpy.data.objects["Spark"], "location", {1: 9, 5: 10})
    (damage,) = logged("damage")
    assert ["Spark Copy" in rendered(frame) for frame in (4, 5, 10, 11)] == [False, True, True, False]
    assert position("Spark Copy", 5) == pytest.approx(damage.position, abs=1e-3)
    assert position("Spark Copy", 9) - damage.position == pytest.approx((0, -1, 0), abs=1e-3)


def test_debris_starts_in_the_crates_place_scatters_and_comes_to_rest():
    crate = {
        "name": "Box",
        "location": [3, 0, 0],
        "health": {"aftermath": {"spawn": ["Bits"], "deactivate_after": 0}},
    }
    build(hit(5, 100), last=70, character=[], prop=[crate], object=[BITS])
    assert rendered(4) == {"Box", "Floor"}
    pieces = sorted(rendered(5) - {"Floor"})
    start, late, end = (np.array([position(name, frame) for name in pieces]) for frame in (5, 66, 70))
    assert start.mean(0) == pytest.approx((3, 0, 0.3), abs=0.01)
    assert (np.ptp(end, axis=0)[:2] > 2 * np.ptp(start, axis=0)[:2]).all()
    assert 0.1 < end[:, 2].min() <= end[:, 2].mean() < 0.25
    assert np.abs(late - end).max() < 0.005
    assert len(bpy.context.scene.rigidbody_world.collection.objects) == 2


@pytest.mark.parametrize(("impulse", "degrees"), [(80, 0.75), (40, 0.375), (800, 1.5)])
def test_the_camera_rolls_in_its_own_space_by_the_killing_impulse_and_comes_back(impulse, degrees):
    kill = event("kill", 3, "C", direction=[0, 1, 0], impulse=impulse)
    mortal = IDLE | {"ragdoll": {"start_delay": 5}}
    build(kill, last=20, character=[mortal], object=[CAMERA], camera_kick={"camera": "Camera"})
    camera, turns = bpy.data.objects["Camera"], []
    for frame in (2, 3, 9, 15):
        show(frame)
        turns.append(np.degrees((camera.matrix_basis.inverted() @ camera.matrix_world).to_euler()))
    assert np.array(turns) == pytest.approx(np.outer([0, 1, 0.25, 0], [0, 0, degrees]), abs=1e-3)
    assert camera.animation_data is None


@needs_audio
def test_sounds_are_strips_that_share_no_channel_and_keep_their_volume(beep):
    noisy = BOX | {"feedback": {"damage_sounds": [beep], "death_sounds": [beep]}}
    build(hit(2), hit(4), hit(30, 100), last=40, character=[], prop=[noisy])
    scene = bpy.context.scene
    found = strips(scene.sequence_editor)
    assert sorted(strip.channel for strip in found) == [1, 1, 2]
    found[0].volume = 0.5
    data.remove_event(scene, 1)
    assert [each.frame for each in logged("sound")] == [2, 30]
    assert [(strip["deadweight_effect"].split()[1], strip.volume) for strip in found] == [
        ("2", 0.5),
        ("30", 1),
    ]


def test_a_missing_sound_is_refused_by_a_scenario(tmp_path):
    with pytest.raises(api.InputError, match=r"feedback.*gone\.wav"):
        build(character=[], prop=[BOX | {"feedback": {"heal_sounds": [str(tmp_path / "gone.wav")]}}])


@pytest.mark.parametrize("animated", [False, True])
def test_an_override_that_was_saved_while_hidden_is_seen_again(tmp_path, animated):
    item = build(character=[], prop=[BOX])["Box"]
    if animated:
        key(item, "location", {1: 0, 9: 1})
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Box"]
    bpy.context.scene.collection.objects.link(linked.objects[0].override_create())
    data.add_event(bpy.context.scene, SetActive(target="Box", frame=5, value=False))
    assert "Box" not in rendered(9)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert ["Box" in rendered(frame) for frame in (2, 9, 4)] == [True, False, True]
    data.write_events(bpy.context.scene, [])
    assert "Box" in rendered(9)
