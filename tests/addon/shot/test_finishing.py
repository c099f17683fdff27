"""Hands, face, hair and shared bends, on a dressed mannequin and on real rigs."""

import bpy
import numpy as np
import pytest

import deadweight
from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.data.convert import write_fields
from deadweight.addon.editing.sharing import load_preset, save_preset
from deadweight.addon.rig.figure import FIGURE
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.hitboxes import tag_automatically
from deadweight.addon.rig.ragdoll import generate_ragdoll
from deadweight.core.finishing.face import face_shape_keys
from deadweight.core.model import Knockdown
from deadweight.core.model.finishing import Finishing
from deadweight.core.shot import finishing
from tests import shots
from tests.dressed import dressed_character

DEATH, SOON, LAST = 5, 16, 90


@pytest.fixture(scope="module")
def guard_file(tmp_path_factory):
    """The fall is solved once, and saved with the file."""
    deadweight.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.frame_end = LAST
    shots.kill(scene, dressed_character(scene), DEATH, direction=(0, 1, 0), impulse=150, hitbox="chest")
    playback.refresh(scene)
    path = str(tmp_path_factory.mktemp("finishing") / "guard.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    return path


@pytest.fixture
def guard(guard_file):
    bpy.ops.wm.open_mainfile(filepath=guard_file)
    return bpy.data.objects["Guard"]


@pytest.fixture
def scene(guard):
    return bpy.context.scene


def change(armature, **values):
    write_fields(data.owner_data(armature).finishing, values)


def columns(armature, *prefixes):
    return [k for k, bone in enumerate(armature.pose.bones) if bone.name.startswith(prefixes)]


def turn(armature, poses, name):
    """How many degrees the bone turns against its parent between the first and the last of these poses."""
    bones = armature.pose.bones
    local = np.linalg.inv(poses[:, bones.find(bones[name].parent.name)]) @ poses[:, bones.find(name)]
    trace = np.trace(local[0, :3, :3].T @ local[-1, :3, :3])
    return np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1)))


def tails(armature, poses):
    lengths = np.array([bone.bone.length for bone in armature.pose.bones])
    return poses[..., :3, 3] + poses[..., :3, 1] * lengths[:, None]


def check_that_the_fall_stays(armature, finished, plain):
    """Shoulders, elbows and the head give a little. The limbs keep their lengths, and all else stays."""
    moving = {f"{stem}.{side}" for stem in ("upper_arm", "forearm") for side in "LR"} | {"head"}
    parts = {
        hitbox.part: shots.part(armature, hitbox.part) for hitbox in data.read_hitboxes(armature).values()
    }
    for name, bone in parts.items():
        assert shots.apart(finished[:, bone], plain[:, bone]) < (
            0.08 if name in moving else 0.1 * shots.MM
        ), name
    for side in "LR":
        arm = [parts[f"{stem}.{side}"] for stem in ("upper_arm", "forearm", "hand")]
        lengths = [
            np.linalg.norm(np.diff(each[..., :3, 3][:, arm], axis=1), axis=-1) for each in (finished, plain)
        ]
        assert lengths[0] == pytest.approx(lengths[1], abs=0.2 * shots.MM)


def face_values():
    return {key.name: round(key.value, 3) for key in bpy.data.objects["Face"].data.shape_keys.key_blocks[1:]}


def test_it_moves_the_small_parts_and_leaves_the_fall_alone(scene, guard):
    frames = [*range(DEATH, 40), 50, LAST - 1, LAST]
    finished = shots.bones(scene, guard, frames)
    change(guard, enabled=False)
    plain = shots.bones(scene, guard, frames[::4])
    check_that_the_fall_stays(guard, finished[::4], plain)
    assert shots.apart(finished[0], plain[0]) < 0.05 * shots.MM
    for name in ("middle_L.1", "thumb_R.1", "toe.L", "clavicle.L", "jaw.0", "hair_2.1", "cape_2.1"):
        assert (
            turn(guard, plain, name) < 0.1 < 1 < max(turn(guard, finished[:k], name) for k in (10, 20, None))
        )
    for name in ("neck", "forearm_twist.0"):
        assert turn(guard, plain, name) < 0.1 < turn(guard, finished, name)
    for bones in (
        columns(guard, "upper_arm"),
        columns(guard, "head"),
    ):  # The shoulders move, and the neck bends.
        assert np.abs(finished[::4, bones, :3, 3] - plain[:, bones, :3, 3]).max() > 2 * shots.MM

    small = columns(guard, "hair", "cape", "index", "middle", "ring", "pinky", "thumb", "jaw", "toe")
    assert tails(guard, finished)[-1, small, 2].min() > -0.005
    assert tails(guard, finished)[:, columns(guard, "hair", "cape"), 2].min() > -0.03
    assert tails(guard, finished)[-1, columns(guard, "cape"), 2].min() < 0.03
    assert shots.apart(finished[-1], finished[-2]) < shots.MM
    hair = finished[:-3, columns(guard, "hair")][..., :3, 1]
    assert (hair[1:] * hair[:-1]).sum(-1).min() > np.cos(np.radians(70))  # It does not whip.


def test_it_is_the_same_in_any_order_and_in_a_bake(scene, guard):
    frames = [60, 8, 30, LAST]
    live = shots.bones(scene, guard, frames)
    assert shots.apart(live, shots.bones(scene, guard, frames[::-1])[::-1]) == 0
    api.bake(scene)
    assert shots.apart(live, shots.bones(scene, guard, frames)) < shots.MM
    assert face_values()["eyeBlinkLeft"] == 0.75


def test_a_saved_file_does_not_finish_its_falls_again(guard_file, monkeypatch):
    monkeypatch.setattr(finishing, "finish_fall", lambda *_: pytest.fail("It was worked out again."))
    bpy.ops.wm.open_mainfile(filepath=guard_file)
    playback.refresh(bpy.context.scene)
    guard = bpy.data.objects["Guard"]
    assert turn(guard, shots.bones(bpy.context.scene, guard, [DEATH, 40]), "hair_2.1") > 1


def test_shape_keys_move_in_death_and_are_given_back(scene, guard):
    keys = bpy.data.objects["Face"].data.shape_keys
    change(guard, enabled=False)
    playback.refresh(scene)
    keys.key_blocks["jawOpen"].value = 0.1
    alive = face_values()
    change(guard, enabled=True)
    scene.frame_set(LAST)
    assert face_values() == {"jawOpen": 0.3, "eyeBlinkLeft": 0.75, "eyeBlinkRight": 0.75, "mouthSmile": 0}
    scene.frame_set(1)
    assert face_values() == alive
    scene.frame_set(LAST)
    change(guard, enabled=False)
    playback.refresh(scene)
    assert (face_values(), keys.animation_data) == (alive, None)


def test_a_shape_key_that_the_artist_has_keyed_is_left_alone(scene, guard):
    keys = bpy.data.objects["Face"].data.shape_keys
    keys.key_blocks["jawOpen"].keyframe_insert("value", frame=1)
    action = keys.animation_data.action
    assert any("'jawOpen'" in warning for warning in playback.refresh(scene).warnings)
    scene.frame_set(LAST)
    assert (face_values()["jawOpen"], face_values()["eyeBlinkLeft"]) == (0, 0.75)
    assert keys.animation_data.action == action


@pytest.mark.slow
def test_a_survivor_keeps_its_face_and_eases_back_into_the_animation(scene, guard):
    scene.frame_end = 130
    data.remove_event(scene, 0)
    data.add_event(
        scene, Knockdown(target="Guard", frame=DEATH, duration=2, direction=(0, 1, 0), impulse=150)
    )
    poses = shots.bones(scene, guard, [DEATH, 49, *range(74, 131)])
    assert turn(guard, poses[:2], "jaw.0") < 0.1 < 5 < turn(guard, poses[:2], "thumb_L.1")
    assert turn(guard, poses[:3], "cape_0.0") > 2  # The cape still hangs as the body rises.
    for name in ("middle_L.1", "hair_2.1", "cape_0.2"):
        assert turn(guard, poses, name) < 0.1
        assert max(turn(guard, poses[k : k + 2], name) for k in range(3, 57)) < 25


def test_a_hand_keeps_its_grip_unless_it_drops_what_it_holds(scene, guard):
    scene.frame_end = SOON
    bpy.ops.mesh.primitive_cube_add(size=0.05)
    knife = bpy.context.object
    knife.parent, knife.parent_type, knife.parent_bone = guard, "BONE", "hand.R"
    poses = shots.bones(scene, guard, [DEATH, SOON])
    assert turn(guard, poses, "thumb_R.1") < 0.1 < turn(guard, poses, "thumb_L.1")
    write_fields(data.owner_data(guard).ragdoll, {"drop": (knife.name,)})
    assert turn(guard, shots.bones(scene, guard, [DEATH, SOON]), "thumb_R.1") > 1


def test_the_artist_corrects_the_chains(scene, guard):
    scene.frame_end = SOON
    change(guard, firm_bones=("hair_2.0", "hiar"), loose_bones=("jaw.0", "head"), jaw=0.0)
    poses = shots.bones(scene, guard, [DEATH, SOON])
    assert turn(guard, poses, "hair_2.1") < 0.1 < min(turn(guard, poses, n) for n in ("hair_1.1", "jaw.0"))
    warnings = " ".join(playback.refresh(scene).warnings)
    assert "'hiar', because the armature has no such bone" in warnings
    assert "'head', because it is a hitbox" in warnings
    head = next(item for item in guard.children if item.rigid_body and item.parent_bone == "head")
    assert max(head.dimensions) > 0.4  # The firm strand of hair is now part of the head.


def test_a_ragdoll_from_before_finishing_gets_it_without_being_generated_again(scene, guard):
    for body in generate_ragdoll(scene, guard).objects:
        body.pop(FIGURE, None)
    assert turn(guard, shots.bones(scene, guard, [DEATH, 40]), "hair_2.1") > 1


def test_a_preset_holds_the_finishing(scene, guard, tmp_path):
    change(guard, eyelids=0.5, firm_bones=("hair_2.0", "not_in_this_rig"))
    save_preset(guard, tmp_path / "guard.json")
    change(guard, enabled=False, eyelids=1.0, firm_bones=())
    load_preset(scene, bpy.context.view_layer, guard, tmp_path / "guard.json")
    assert data.read_owner(guard).finishing == Finishing(eyelids=0.5, firm_bones=("hair_2.0",))


@pytest.mark.parametrize(
    ("names", "jaw", "lids"),
    [
        (["Fcl_MTH_A", "Fcl_EYE_Close", "Fcl_EYE_Close_L", "Fcl_EYE_Close_R"], [0], [2, 3]),
        (["Smile", "Blink", "MouthOpen"], [2], [1]),
        (["まばたき", "あ"], [1], [0]),
        (["Angry", "Key A", "jawLeft"], [], []),
    ],
)
def test_shape_keys_are_known_by_their_usual_names(names, jaw, lids):
    assert face_shape_keys(names) == ([names[k] for k in jaw], [names[k] for k in lids])


@pytest.mark.slow
def test_the_fall_of_a_rigify_rig_stays_as_it_is(rigify):
    scene = bpy.context.scene
    scene.frame_end = 20
    tag_automatically(rigify)
    generate_ragdoll(scene, rigify)
    add_floor(scene, 0.0)
    shots.kill(scene, rigify, DEATH, direction=(0, 1, 0), impulse=150)
    plain = shots.bones(scene, rigify, [12, 20])
    change(rigify, enabled=True)
    finished = shots.bones(scene, rigify, [12, 20])
    check_that_the_fall_stays(rigify, finished, plain)
    small = columns(rigify, "DEF-toe", "DEF-shoulder", "DEF-forearm")
    assert shots.apart(finished[:, small], plain[:, small]) > 0.005


@pytest.mark.slow
def test_a_fist_opens_on_a_real_rig(shared):
    character = {"name": "C", "file": str(shared / "rigs/ual_rigify_def.gltf"), "action": "Walk_Loop"}
    event = {"frame": DEATH, "type": "kill", "target": "C"}
    armature = api.build({"frames": [1, 24], "character": [character | {"finishing": {}}], "event": [event]})[
        "C"
    ]
    poses = shots.bones(bpy.context.scene, armature, [DEATH, 24])
    tip, wrist = map(armature.pose.bones.find, ("DEF-f_middle.03.L", "DEF-hand.L"))
    fist, relaxed = np.linalg.norm(tails(armature, poses)[:, tip] - poses[:, wrist, :3, 3], axis=1)
    assert relaxed > 1.3 * fist
