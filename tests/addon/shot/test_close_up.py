"""The face and the hands act for as long as the body does."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.data.convert import write_fields
from deadweight.core.finishing.wince import wince_shape_keys
from deadweight.core.model import Damage
from deadweight.core.model.grabs import Drop
from deadweight.core.model.performance import PerformanceSettings
from tests import shots
from tests.addon.shot.test_finishing import face_values, turn
from tests.dressed import dressed_character


@pytest.fixture
def guard(scene):
    scene.frame_end = 100
    return dressed_character(scene)


def eyes(scene, frame):
    scene.frame_set(frame)
    return face_values()["eyeBlinkLeft"]


def test_a_survivor_winces_and_recovers(scene, guard):
    data.add_event(scene, Damage(target="Guard", frame=10, amount=10, hitbox="chest"))
    assert eyes(scene, 10) == eyes(scene, 30) == 0 and eyes(scene, 14) > 0.7
    poses = shots.bones(scene, guard, [10, 14, 30])
    assert turn(guard, poses, "jaw.0") < 0.1 < 3 < turn(guard, poses[:2], "jaw.0")
    write_fields(data.owner_data(guard).finishing, {"wince": 0.0})
    assert eyes(scene, 14) == 0


def test_the_face_lives_while_he_kneels_and_also_when_the_fall_is_locked(scene, guard):
    write_fields(data.owner_data(guard), {"performance": PerformanceSettings(name="kneel")})
    shots.kill(scene, guard, 2, direction=(0, -1, 0), impulse=40, hitbox="chest")
    frames = [6, *range(20, 50, 4), 100]
    live = [eyes(scene, frame) for frame in frames]
    assert live[0] > 0.7 and live[-1] == 0.75
    assert 0.2 < min(live[1:-1]) < max(live[1:-1]) - 0.2 and max(live[1:-1]) < 0.65
    api.lock_fall(scene, guard)
    assert [eyes(scene, frame) for frame in frames] == live


def test_a_living_hand_opens_to_drop_something(scene, guard):
    scene.frame_end = 30
    bpy.ops.mesh.primitive_cube_add(size=0.05)
    knife = bpy.context.object
    knife.parent, knife.parent_type, knife.parent_bone = guard, "BONE", "hand.R"
    data.add_event(scene, Drop(target="Guard", frame=6, object=knife.name))
    poses = shots.bones(scene, guard, [2, 9, 30])
    assert turn(guard, poses, "middle_R.1") < 0.1 < 3 < turn(guard, poses[:2], "middle_R.1")


@pytest.mark.parametrize(
    ("names", "unused"),
    [
        (
            ["browDownLeft", "eyeSquintRight", "mouthStretch_L", "noseSneerLeft", "jawOpen"],
            ["mouthSmileLeft"],
        ),
        (["Fcl_BRW_Angry", "Fcl_MTH_I", "Fcl_EYE_Close"], ["Fcl_ALL_Angry", "Fcl_ALL_Joy"]),
        (["Sorrow", "Blink"], ["Angry", "Joy"]),
    ],
)
def test_the_shape_keys_of_a_wince_are_known_by_their_usual_names(names, unused):
    assert wince_shape_keys(names + unused).keys() == set(names)


@pytest.mark.slow
def test_hands_spread_on_the_ground_and_the_brows_let_go_in_death(shared):
    character = {"name": "C", "file": str(shared / "rigs/rocketbox_male.fbx"), "finishing": {}}
    character["performance"] = {"name": "hands_and_knees"}
    event = {"frame": 3, "type": "kill", "target": "C", "hitbox": "spine"}
    armature = api.build({"fps": 24, "frames": [1, 110], "character": [character], "event": [event]})["C"]
    poses = shots.bones(bpy.context.scene, armature, [2, 7, *range(20, 60, 3), 110])

    def heads(*names):
        return [poses[:, armature.pose.bones.find(f"Bip01 {name}"), :3, 3] for name in names]

    brow = np.linalg.norm(np.subtract(*heads("LInnerEyebrow", "MNose")), axis=1)
    assert brow[1] < brow[0] - 0.003 and brow[-1] == pytest.approx(brow[0], abs=2e-4)
    root, middle, last = heads("L Finger2", "L Finger21", "L Finger22")
    first, second = (each / np.linalg.norm(each, axis=1)[:, None] for each in (middle - root, last - middle))
    bends = np.degrees(np.arccos(np.clip((first * second).sum(1), -1, 1)))
    assert bends[root[:, 2].argmin()] < 40 and bends[2:-1].min() < 12
