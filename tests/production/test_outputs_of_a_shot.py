"""Runs, batches and exports of shots with Time Stretching, awkward names and damaged sounds."""

import unicodedata

import bpy
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.effects import sounds
from deadweight.core.clips.library import file_stem
from deadweight.core.model import Kill
from deadweight.core.rules.cues import SoundPlayed
from tests import shots

HIT = {"type": "kill", "target": "Guard", "frame": 5, "direction": [0, 1, 0], "impulse": 80}
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "René") for form in ("NFC", "NFD"))


def scenarios(scene, folder):
    """The same shot from two scene files, of which the second is stretched to half speed."""
    shots.character(scene)
    for new in (100, 200):
        scene.render.frame_map_new, path = new, folder / f"{new}.blend"
        scene.frame_end = 20 * new // 100
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return [
        {
            "scene": {"file": str(folder / f"{new}.blend")},
            "frames": [1, 20],
            "character": [{"name": "Guard", "object": "Guard"}],
            "event": [HIT],
        }
        for new in (100, 200)
    ]


def test_a_run_with_time_stretching_bakes_the_same_fall_at_half_speed(scene, tmp_path):
    found = []
    for stretch, scenario in enumerate(scenarios(scene, tmp_path), 1):
        api.run(scenario, tmp_path / str(stretch))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / str(stretch) / "baked.blend"))
        assert bpy.context.scene.frame_end == pytest.approx(20 * stretch, abs=1)
        found.append(shots.bones(bpy.context.scene, bpy.data.objects["Guard"], [10 * stretch, 20 * stretch]))
    assert shots.apart(*found) < shots.MM


@pytest.mark.slow
def test_time_stretching_does_not_change_a_batchs_clips(scene, tmp_path):
    clips = []
    for index, scenario in enumerate(scenarios(scene, tmp_path)):
        api.batch(scenario, tmp_path / str(index), count=1, jobs=1, sheet=False)
        clips.append(next((tmp_path / str(index)).glob("*.glb")).read_bytes())
    assert clips[0] == clips[1]


@pytest.mark.slow
def test_an_export_names_the_clips_that_an_earlier_one_left(scene, tmp_path):
    scene.frame_end = 8
    guard = shots.character(scene)
    shots.kill(scene, guard, 5)
    first = api.export(scene, tmp_path, settings={"format": "fbx"})
    (warning,) = api.export(scene, tmp_path, settings={"format": "glb"}).report["warnings"]
    assert next(path.name for path in first.files if path.suffix == ".fbx") in warning


def test_an_event_finds_its_target_however_the_accent_is_encoded(scene):
    scene.frame_end = 3
    shots.character(scene, DECOMPOSED)
    data.add_event(scene, Kill(target=COMPOSED, frame=2))
    assert "death" in [each.type for each in playback.refresh(scene).history.events]


@pytest.mark.parametrize(
    ("name", "stem"), [(DECOMPOSED, COMPOSED), ("con", "con_"), ("COM1", "COM1_"), ("Conan", "Conan")]
)
def test_a_clips_file_name_keeps_its_accents_and_is_valid_on_windows(name, stem):
    assert file_stem(name) == stem


@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this bpy has no audio")
@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS")]
)
def test_a_damaged_sound_is_called_that(scene, tmp_path, content, cause):
    (tmp_path / "hit.wav").write_bytes(content)
    (warning,) = sounds.update(scene, [SoundPlayed(time=0, frame=1, target="A", file=tmp_path / "hit.wav")])
    assert cause in warning
