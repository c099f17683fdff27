"""A fall meets its beats, its mark, its reach and its end pose, whatever happens to its file."""

import bpy
import pytest
from mathutils import Matrix

from deadweight.addon import data
from deadweight.addon.editing.mapping import bones_by_part
from deadweight.addon.playback import refresh
from deadweight.addon.playback.fall_cache import file_falls
from deadweight.core.model import Kill
from tests import shots
from tests.operators.test_posing import apart

ops = bpy.ops.deadweight
SPOT = (0.46, -0.8, 0.74)


def shoulder(rig, bones):
    chest, arm = (rig.pose.bones[bones[part]].matrix.to_quaternion() for part in ("chest", "upper_arm.R"))
    return chest.inverted() @ arm


def renamed(scene, rig, _file):
    bones = bones_by_part(rig)
    rig.name = data.owner_data(rig).name = "Renamed"
    for part in ("hand.L", "upper_arm.R"):
        rig.data.bones[bones[part]].name = f"New {part}"
    events = data.scene_data(scene).events
    for number, block in enumerate((events[2].land.marker, events[3].reach.object, events[4].pose.action)):
        block.name = f"Other {number}"


def faster(scene, _rig, _file):
    scene.render.fps = 30


def reopened(_scene, _rig, file):
    bpy.ops.wm.save_as_mainfile(filepath=str(file))
    bpy.ops.wm.open_mainfile(filepath=str(file))


def appended(_scene, rig, file):
    name = rig.name
    bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 110
    bpy.ops.wm.append(directory=str(file / "Object"), filename=name)
    ops.add_floor()


@pytest.mark.slow
def test_beats_a_reach_and_a_pose_outlast_renaming_a_frame_rate_saving_and_appending(
    scene, character, select, tmp_path
):
    scene.frame_end, character.animation_data.action = 110, bpy.data.actions["Idle"]
    data.owner_data(character).performance.name = "kneel"
    table = shots.box(scene, "Table", (0.62, -0.55, 0.37), (0.5, 0.9, 0.74))
    select(character)
    data.add_event(scene, Kill(frame=12, target="Mannequin", direction=(0, 1, 0), impulse=40))
    ops.key_beat(beat="knees", frame=40)
    ops.key_beat(beat="ground", frame=72)
    ops.place_mark(location=(0, -1.05, 0))
    scene.frame_set(48)
    ops.add_reach(hitbox="hand.L", object=table.name, location=SPOT)
    scene.frame_set(110)
    ops.begin_pose()
    bones = bones_by_part(character)
    arm = bpy.context.object.pose.bones[bones["upper_arm.R"]]
    arm.matrix = Matrix.Translation(arm.head) @ Matrix.Rotation(0.7, 4, "Z") @ arm.matrix.to_3x3().to_4x4()
    bpy.context.view_layer.update()
    wanted = shoulder(bpy.context.object, bones)
    assert apart(shoulder(character, bones), wanted) > 30
    ops.key_pose()
    for change in (renamed, faster, reopened, appended):
        change(scene, character, tmp_path / f"{change.__name__}.blend")
        file_falls.forget()
        scene = bpy.context.scene
        plan, character = refresh(scene), scene.objects["Renamed"]
        assert not plan.warnings, change.__name__
        beats, bones = plan.directed[0].beats, bones_by_part(character)
        assert (beats["knees"], beats["ground"]) == pytest.approx((40, 72), abs=2), change.__name__
        scene.frame_set(52)
        wrist = character.matrix_world @ character.pose.bones[bones["hand.L"]].head
        assert wrist[:] == pytest.approx(SPOT, abs=0.09) and wrist.z > SPOT[2], change.__name__
        scene.frame_set(110)
        assert apart(shoulder(character, bones), wanted) < 12, change.__name__
