import json

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.addon.data.convert import write_fields
from deadweight.addon.views.made_clips import made_clips, playing
from deadweight.core.errors import InputError
from deadweight.core.model.behavior import Behavior
from tests import shots
from tests.shots import kill
from tests.staging import census


@pytest.fixture
def fallen(scene, character):
    write_fields(data.owner_data(character), {"behavior": Behavior()})  # A passive fall is the quickest.
    kill(scene, character, 5, hitbox="chest", direction=(0, 1, 0), impulse=90)
    return character


def test_exporting_writes_a_clip_and_needs_a_folder(fallen, tmp_path):
    with pytest.raises(RuntimeError, match="No folder"):
        bpy.ops.deadweight.export_clips()
    bpy.ops.deadweight.export_clips(directory=str(tmp_path))
    assert (tmp_path / "Mannequin_Death.glb").read_bytes().startswith(b"glTF")


@pytest.mark.slow
def test_a_batch_from_the_panel_writes_its_clips_and_leaves_the_scene(scene, fallen, tmp_path):
    data.scene_data(scene).vary.count = 1
    before = sorted(scene.objects.keys()), fallen.animation_data.action
    bpy.ops.deadweight.batch(directory=str(tmp_path), jobs=1, sheet=False)
    assert len(json.loads((tmp_path / "manifest.json").read_text())["clips"]) == 1
    assert (tmp_path / "Mannequin_0001.glb").is_file()
    assert (sorted(scene.objects.keys()), fallen.animation_data.action) == before


@pytest.mark.slow
def test_a_clip_set_is_made_of_the_selected_character_in_its_pose(scene, character, tmp_path):
    shots.character(scene, "Bystander", location=(5, 0, 0), floor=False)
    settings = data.scene_data(scene).clip_set
    settings.kind.add().value, settings.direction.add().value = "hit_reaction", "left"
    settings.hitbox.add().value = "upper_arm.L"
    settings.frame = 12
    (pose,) = shots.bones(scene, character, [12])
    scene.frame_set(1)
    bpy.ops.deadweight.clip_set(directory=str(tmp_path), jobs=1, sheet=False)
    (clip,) = json.loads((tmp_path / "manifest.json").read_text())["clips"]
    assert (clip["file"], clip["flags"]) == ("Mannequin_HitReaction_Left_UpperArmL.glb", [])
    pelvis = pytest.approx(pose[shots.part(character, "pelvis"), :3, 3], abs=1e-4)
    assert clip["start_position"] == pelvis and clip["end_position"] == pelvis
    assert character.animation_data.action.name == "Walk"


@pytest.mark.slow
def test_a_made_clip_plays_on_the_character_and_leaves_the_shot_as_it_was(scene, fallen, tmp_path):
    settings = data.scene_data(scene).clip_set
    settings.kind.add().value, settings.direction.add().value = "knockdown", "back"
    scene.frame_set(30)
    before = shots.bones(scene, fallen, [3, 30]), census()
    bpy.ops.deadweight.clip_set(directory=str(tmp_path), jobs=1, sheet=False)
    (clip,) = made_clips(scene)
    assert clip.label == "Knockdown Back Chest"
    with playing(scene, clip) as show:
        for row in (0, 20):
            show(row / clip.fps)
            bpy.context.view_layer.update()
            shown = np.array([fallen.matrix_world @ bone.matrix for bone in fallen.pose.bones])
            assert shown == pytest.approx(clip.bones()[row], abs=1e-4)
    assert scene.frame_current == 30 and census() == before[1]
    assert shots.bones(scene, fallen, [3, 30]) == pytest.approx(before[0], abs=1e-5)
    clip.path.unlink()
    with pytest.raises(InputError, match="Make the clips again"), playing(scene, clip):
        pass


def test_baking_to_a_strip_lays_the_fall_above_the_walk(fallen):
    walk = fallen.animation_data.action
    bpy.ops.deadweight.bake_to(nla=True)
    below, above = (track.strips[0].action for track in fallen.animation_data.nla_tracks)
    assert (below, above.name) == (walk, "Mannequin Death")
