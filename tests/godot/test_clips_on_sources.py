"""Plays exported clips in Godot on the files that the characters came from."""

from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
import pytest

import deadweight
from deadweight import api
from deadweight.addon.blender.meshes import world_points
from deadweight.addon.blender.progress import quiet
from deadweight.addon.io.blend_files import open_scene
from tests import source_files
from tests.godot.project import Project
from tests.shots import MM, bones

pytestmark = pytest.mark.slow

FPS = 30  # Godot samples a clip at this rate as it imports it.
FRAMES = (2, 12, 24)
TO_GODOT = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
DEATHS = ("mixamo.fbx", "biped.fbx", "nested.gltf", "mixamo.fbx as glb")
BY_HAND = ("mixamo.fbx by hand", "nested.gltf by hand", "biped.fbx by hand and changed")


@dataclass
class Case:
    source: Path
    clip: Path
    joints: dict
    sword: np.ndarray | None = None
    jaw: list | None = None


def shown(armature):
    heads = bones(bpy.context.scene, armature, FRAMES)[..., :3, 3] @ TO_GODOT.T
    return dict(zip(armature.pose.bones.keys(), heads.swapaxes(0, 1), strict=True))


def deaths(source, folder, kinds):
    """The second of two characters from one file dies, and drops its sword."""
    dying = {"name": "C", "file": str(source), "ragdoll": {"drop": ["Sword"]}, "finishing": {}}
    kill = {"frame": 2, "type": "kill", "target": "C", "direction": [1, 1, 0], "impulse": 90}
    cast = [{"name": "Other", "file": str(source), "location": [9, 0, 0]}, dying]
    armature = api.build({"fps": FPS, "frames": [2, 24], "character": cast, "event": [kill]})["C"]
    scene, sword, jaw = bpy.context.scene, [], []
    for frame in FRAMES:
        scene.frame_set(frame)
        sword.append(world_points(bpy.data.objects["Sword.001"]) @ TO_GODOT.T)
        jaw.append(bpy.data.objects["Body.001"].data.shape_keys.key_blocks["jawOpen"].value)
    for name, kind in kinds.items():
        settings = {"format": kind, "root_motion": "root", "trim": False}
        (clip,) = api.export(scene, folder / name, settings=settings).files
        yield name, Case(source, clip, shown(armature), np.array(sword), jaw)


def by_hand(source, folder, *, changed):
    """A character that Blender's own importer has loaded, and that swings an arm and a leg."""
    scene = open_scene(None)
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, FRAMES[0], FRAMES[-1]
    with quiet():
        if source.suffix == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(source), automatic_bone_orientation=changed)
        else:
            bpy.ops.import_scene.gltf(filepath=str(source))
    scene.render.fps = FPS
    (armature,) = (item for item in scene.objects if item.type == "ARMATURE")
    if changed:
        bpy.ops.object.select_all(action="SELECT")
        bpy.ops.object.transform_apply()
    for name in ("pelvis", "upper_arm.L", "thigh.R"):
        bone = armature.pose.bones[name]
        bone.keyframe_insert("rotation_quaternion", frame=FRAMES[0])
        bone.rotation_quaternion = 0.9, 0.3, 0.1, 0.3
        bone.keyframe_insert("rotation_quaternion", frame=FRAMES[-1])
    settings = {"format": "fbx" if source.suffix == ".fbx" else "glb", "trim": False}
    settings |= {"source": str(source)} if changed else {}
    result = api.export(scene, folder, armatures=[armature], settings=settings)
    assert any("--source" in each for each in result.report["warnings"]) != changed
    return Case(source, result.files[0], shown(armature))


@pytest.fixture(scope="module")
def played(godot_program, tmp_path_factory):
    """Each case, with what Godot makes of it. They share a project, because each import takes seconds."""
    deadweight.register()
    project, out = Project(godot_program, tmp_path_factory.mktemp("godot")), tmp_path_factory.mktemp("clips")
    makers = source_files.like_mixamo, source_files.like_biped, source_files.nested_gltf
    mixamo, biped, nested = (make(project.folder) for make in makers)
    cases = dict(deaths(mixamo, out, {"mixamo.fbx": "fbx", "mixamo.fbx as glb": "glb"}))
    cases |= deaths(biped, out, {"biped.fbx": "fbx"})
    cases |= deaths(nested, out, {"nested.gltf": "glb"})
    for name, source in zip(BY_HAND, (mixamo, nested, biped), strict=True):
        cases[name] = by_hand(source, out / name, changed="changed" in name)
    pairs = [
        {
            "original": f"res://{case.source.name}",
            "clip": project.add(case.clip, f"clip{number}{case.clip.suffix}"),
            "times": [(frame - FRAMES[0]) / FPS for frame in FRAMES],
        }
        for number, case in enumerate(cases.values())
    ]
    results = project.run(Path(__file__).with_name("play_clips.gd"), pairs)
    return {name: (case, result) for (name, case), result in zip(cases.items(), results, strict=True)}


@pytest.mark.parametrize("name", [*DEATHS, *BY_HAND])
def test_a_clip_moves_the_original_as_blender_shows_it(played, name):
    case, result = played[name]
    assert result["seconds"] == pytest.approx((FRAMES[-1] - FRAMES[0]) / FPS, abs=1e-3)
    # Godot's two importers name the attachment of a prop differently.
    assert [path for path in result["unbound"] if not (" as " in name and "Sword" in path)] == []
    for poses in (result["poses"], result["own_poses"]):
        for bone in case.joints.keys() - {"root"}:
            assert np.abs([pose["joints"][bone] for pose in poses] - case.joints[bone]).max() < 3 * MM, bone


@pytest.mark.parametrize("name", [*DEATHS, "mixamo.fbx by hand", "biped.fbx by hand and changed"])
def test_a_clip_has_the_paths_and_rest_pose_of_the_original(played, name):
    original, exported = played[name][1]["rests"]
    assert exported.keys() == original.keys()
    for path, rest in original.items():
        assert np.abs(np.subtract(exported[path], rest)).max() < 1e-3, path


@pytest.mark.parametrize("name", DEATHS)
def test_the_sword_drops_and_the_jaw_opens(played, name):
    case, result = played[name]
    from_hand = np.linalg.norm(case.sword.mean(axis=1) - case.joints["hand.R"], axis=-1)
    assert np.ptp(from_hand) > 0.05 and case.jaw[-1] > 0.05
    for poses in (result["own_poses"], *([] if " as " in name else [result["poses"]])):
        for pose, sword, jaw in zip(poses, case.sword, case.jaw, strict=True):
            gaps = np.linalg.norm(np.array(pose["meshes"]["Sword"])[:, None] - sword, axis=-1)
            assert gaps.min(axis=1).max() < 5 * MM
            (value,) = (each for key, each in pose["shapes"].items() if "jawOpen" in key)
            assert value == pytest.approx(jaw, abs=0.005)


def test_a_biped_has_its_root_motion_on_bip01(played):
    case, result = played["biped.fbx"]
    root = np.array([pose["joints"]["Bip01"] for pose in result["poses"]])
    assert np.abs(root[:, ::2] - case.joints["pelvis"][:, ::2]).max() < 3 * MM
    assert root[:, 1] == pytest.approx(0.97, abs=MM)
