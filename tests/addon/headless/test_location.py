import bpy
import numpy as np
import pytest

from deadweight.addon.headless.build import open_scenario_scene
from deadweight.addon.io.blend_files import open_scene, save_copy
from deadweight.core.errors import InputError
from deadweight.core.scenario import parse_scenario


def stage(folder=".", settings=None, **character):
    return open_scenario_scene(
        parse_scenario({"character": [{"name": "C", **character}], **(settings or {})}, folder)
    )


def joint(stage, frame, bone="foot.L", name="C"):
    stage.scene.frame_set(frame)
    armature = stage.objects[name]
    return np.array(armature.matrix_world @ armature.pose.bones[bone].head)


@pytest.mark.parametrize(
    ("file", "action"),
    [("rig.glb", "Walk"), ("RIG.VRM", "Walk"), ("rig.fbx", "Walk"), ("rig.blend", "Walk"), ("rig.bvh", "")],
)
def test_every_format_walks_and_leaves_the_clock_alone(models, file, action):
    made = stage(models, file=file, action=action)
    assert np.linalg.norm(joint(made, 22, "pelvis") - joint(made, 2, "pelvis")) > 0.6
    assert (made.scene.render.fps, made.scene.frame_start, made.scene.frame_end) == (24, 1, 120)
    assert not [item for item in bpy.data.objects if item.name.startswith("Icosphere")]
    assert len(bpy.data.scenes) == 1


def test_an_fbx_at_another_rate_is_warned_of(models):
    assert "action_speed = 1.25" in stage(models, file="rig.fbx").warnings[0]
    assert stage(models, {"fps": 30}, file="rig.fbx").warnings == []


@pytest.mark.parametrize("file", ["rig.glb", "rig.fbx", "rig.blend", ""])
def test_two_characters_from_one_file_play_their_own_actions(models, file):
    cast = [{"name": action, "file": file, "action": action} for action in ("Walk", "Idle")]
    made = open_scenario_scene(parse_scenario({"character": cast}, models))
    assert joint(made, 22, "pelvis", "Walk")[1] < -0.6
    assert joint(made, 22, "pelvis", "Idle")[1] == pytest.approx(0, abs=0.05)


def test_placement_moves_the_animation_as_a_whole():
    x, y, z = joint(stage(), 20)
    moved = joint(stage(location=[1, 2, 3], rotation=[0, 0, 90], scale=2), 20)
    assert moved == pytest.approx([1 - 2 * y, 2 + 2 * x, 3 + 2 * z], abs=1e-5)


def test_start_and_speed_retime_a_copy_of_the_action():
    plain = joint(stage(), 11)
    made = stage(action_start=30, action_speed=0.5)
    assert joint(made, 50) == pytest.approx(plain, abs=1e-5)
    assert bpy.data.actions["Walk"].curve_frame_range[0] == 1


def test_a_loop_repeats_the_pose_and_carries_the_travel_on(models):
    once = stage(models, {"fps": 30}, file="rig.glb", action="Walk")
    assert joint(once, 100) == pytest.approx(joint(once, 50))
    looped = stage(models, {"fps": 30}, file="rig.glb", action="Walk", loop=True)
    assert joint(looped, 10 + 64) - joint(looped, 10) == pytest.approx([0, -2 * 1.32, 0], abs=1e-3)


def test_a_scene_file_gives_its_clock_and_objects(models):
    settings = {"scene": {"file": "rig.blend"}, "prop": [{"name": "Box", "object": "Crate"}]}
    made = stage(models, settings, object="Rig", action="Idle", location=[0, 4, 0])
    assert (made.scene.render.fps, made.scene.frame_end) == (30, 33)
    assert joint(made, 20, "pelvis")[1] == pytest.approx(4, abs=0.05)
    assert made.objects["Box"].matrix_world.translation[:] == (5, 0, 1)


def test_a_placed_object_keeps_its_parent(models, tmp_path):
    open_scene(models / "rig.blend")
    bpy.data.objects["Rig"].parent = bpy.data.objects["Crate"]
    bpy.data.objects["Crate"].rotation_euler.z = 1
    save_copy(tmp_path / "shot.blend")
    settings = {"scene": {"file": "shot.blend"}}
    before = joint(stage(tmp_path, settings, object="Rig"), 5)
    made = stage(tmp_path, settings, object="Rig", location=[0, 4, 0])
    assert joint(made, 5) - before == pytest.approx([0, 4, 0], abs=1e-5)
    assert made.objects["C"].parent.name == "Crate"


def test_props_come_from_a_file_or_are_a_crate(models):
    props = [{"name": "A", "file": "crate.glb", "location": [0, 1, 0]}, {"name": "B"}]
    made = open_scenario_scene(parse_scenario({"prop": props}, models))
    assert made.objects["A"].matrix_world.translation[:] == (5, 1, 1)
    assert made.objects["B"].dimensions[:] == pytest.approx([0.6] * 3)


def test_one_of_several_armatures_is_chosen_by_name(models):
    assert stage(models, file="two.blend", armature="Other").objects["C"].name == "Other"


def test_a_fractional_frame_rate_is_kept():
    render = stage(settings={"fps": 29.97}).scene.render
    assert render.fps / render.fps_base == pytest.approx(29.97)


@pytest.mark.parametrize("as_scene", [True, False])
def test_scripts_in_a_blend_do_not_run_even_where_the_user_allows_them(models, tmp_path, as_scene):
    open_scene(models / "rig.blend")
    text = bpy.data.texts.new("startup.py")
    text.write("import bpy; bpy.data.objects['Rig']['ran'] = True")
    text.use_module = True
    bpy.data.objects["Rig"].driver_add("location", 0).driver.expression = "len('not allowed'.split())"
    save_copy(tmp_path / "scripted.blend")
    preferences = bpy.context.preferences.filepaths
    preferences.use_scripts_auto_execute = True
    try:
        if as_scene:
            made = stage(tmp_path, {"scene": {"file": "scripted.blend"}}, object="Rig")
        else:
            made = stage(tmp_path, file="scripted.blend")
        assert joint(made, 5, "root")[0] == 0
        assert "ran" not in made.objects["C"]
    finally:
        preferences.use_scripts_auto_execute = False


@pytest.mark.parametrize(
    ("settings", "character", "message"),
    [
        ({}, {"file": "absent.glb"}, r"\(C\)\.file: there is no file .*absent\.glb"),
        ({}, {"file": "crate.glb"}, r"crate\.glb has no armature"),
        ({}, {"file": "two.blend"}, "several armatures"),
        ({}, {"file": "two.blend", "armature": "Othr"}, "Did you mean 'Other'"),
        (
            {},
            {"file": "rig.glb", "action": "Wolk"},
            r"action: there is no action 'Wolk'. Did you mean 'Walk'",
        ),
        ({}, {"object": "Rig"}, "scene.file"),
        ({"frames": [-5, 10]}, {}, "frames: .* -5"),
        ({"scene": {"file": "absent.blend"}}, {}, r"scene\.file: there is no file"),
        ({"scene": {"file": "rig.glb"}}, {}, r"is not a \.blend"),
        ({"scene": {"file": "rig.blend"}}, {"object": "Rog"}, "Did you mean 'Rig'"),
        ({"scene": {"file": "rig.blend"}}, {"object": "Crate"}, "'Crate' has no armature"),
        ({"scene": {"file": "rig.blend"}}, {"file": "rig.blend"}, "is the scene file"),
    ],
)
def test_bad_input_is_refused_by_name(models, settings, character, message):
    with pytest.raises(InputError, match=message):
        stage(models, settings, **character)


@pytest.mark.parametrize("name", ["rig.glb", "rig.fbx", "rig.bvh", "rig.blend"])
@pytest.mark.parametrize("length", [0, 1500])
def test_a_file_that_is_cut_short_is_refused_quietly(models, tmp_path, capfd, name, length):
    (tmp_path / name).write_bytes((models / name).read_bytes()[:length])
    with pytest.raises(InputError, match=f"{name} cannot be read") as refusal:
        stage(tmp_path, file=name)
    assert "Traceback" not in str(refusal.value) + capfd.readouterr().err
