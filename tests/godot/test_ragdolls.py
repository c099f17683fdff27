"""Exported ragdolls are dropped in Godot, on the files that their characters came from."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

import deadweight
from deadweight import api
from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.mounts import jointed_bone, ragdoll_objects
from tests.godot.measures import Drop
from tests.godot.project import SHARED, Project

SCRIPT = Path(__file__).with_name("drop.gd")
BACK, FORTH = [0, 0, -1], [0.2, 0, 1]
# The character, and how Godot places and starts it.
CASES = {
    "edited": ("Edited", {"scale": 1, "push": [0, -2, 0], "buckle": True}),
    "glb": ("Awkward", {"scale": 1, "push": FORTH}),
    "fbx_walking": ("Centimetres", {"scale": 1.5, "push": BACK, "animation": "Walk", "time": 0.3}),
    "robot": ("robot_expressive", {"scale": 0.4, "push": FORTH}),
}
KNEE_LIMIT = 40  # degrees


def save_mannequin(path):
    """Write a file with much that an importer changes: names, axes, units and scales."""
    deadweight.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    armature = api.add_mannequin(bpy.context.scene, "Rig.v2")
    armature.children[0].name = "head"  # Godot then numbers the bone of that name.
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    bones["toe.L"].use_connect, bones["toe.L"].parent = False, bones["pelvis"].parent or bones["pelvis"]
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in [bone for bone in armature.data.bones if bone.name.startswith(("hand", "forearm"))]:
        bone.name = f"mixamorig:{bone.name}"
    if path.suffix == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(path), primary_bone_axis="X", secondary_bone_axis="-Y")
        return
    armature.parent = bpy.data.objects.new("Top:Node", None)
    bpy.context.scene.collection.objects.link(armature.parent)
    armature.parent.scale = (0.8,) * 3
    bpy.ops.export_scene.gltf(filepath=str(path), export_animations=False)


def edit(armature):
    bodies = {item.parent_bone: item.rigid_body for item in ragdoll_objects(armature, Role.BODY)}
    bodies["head"].mass, bodies["head"].collision_shape = 7.5, "SPHERE"
    bodies["thigh.L"].collision_shape, bodies["chest"].collision_shape = "CAPSULE", "BOX"
    knee = next(item for item in ragdoll_objects(armature, Role.JOINT) if jointed_bone(item) == "shin.R")
    knee.rigid_body_constraint.limit_ang_z_lower = -np.radians(KNEE_LIMIT)


@pytest.fixture(scope="module")
def game(godot_program, tmp_path_factory):
    """A project with every case's ragdoll, and where each bone's head is in its body in Blender."""
    project, places = Project(godot_program, tmp_path_factory.mktemp("game")), {}
    files = {"Awkward": project.folder / "awkward.glb", "Centimetres": project.folder / "centimetres.fbx"}
    for path in files.values():
        save_mannequin(path)
    if (robot := SHARED / "rigs" / "robot_expressive.glb").is_file():
        project.add(robot)
        files[robot.stem] = robot
    cast = [{"name": "Edited", "hitboxes": {"head": 3}}]
    cast += [{"name": name, "file": str(path)} for name, path in files.items()]
    for name, armature in api.build({"frames": [1, 2], "character": cast}).items():
        if name == "Edited":
            edit(armature)
        bpy.context.view_layer.update()
        places[name] = {
            body.parent_bone: np.array(
                body.matrix_world.normalized().inverted()
                @ (armature.matrix_world @ armature.pose.bones[body.parent_bone].head)
            )
            for body in ragdoll_objects(armature, Role.BODY)
        }
        out = project.folder / "ragdolls"
        api.export_ragdolls(bpy.context.scene, out, armatures=[armature], source_file=files.get(name))
    return project, places


def dropped(project, engine, cases):
    project.configure(f'[physics]\n3d/physics_engine="{engine}"')
    stems = {case: f"ragdolls/{CASES[case][0]}.ragdoll" for case in cases}
    stems = {case: stem for case, stem in stems.items() if (project.folder / f"{stem}.json").is_file()}
    given = [{"scene": f"res://{stem}.tscn"} | CASES[case][1] for case, stem in stems.items()]
    results = project.run(SCRIPT, given, flags=["--fixed-fps", "60"])
    return {
        case: Drop(json.loads((project.folder / f"{stem}.json").read_text()), result, each["scale"])
        for (case, stem), each, result in zip(stems.items(), given, results, strict=True)
    }


@pytest.fixture(scope="module")
def drops(game):
    own = dropped(game[0], "GodotPhysics3D", ["edited"])
    return dropped(game[0], "Jolt Physics", CASES) | {"godot_physics": own["edited"]}


@pytest.fixture(params=[*CASES, "godot_physics"])
def drop(request, drops):
    if request.param == "robot":
        request.getfixturevalue("shared")
    return drops[request.param]


def test_it_falls_holds_together_keeps_its_limits_and_rests(drop):
    heights = drop.heights()
    assert 0 < heights[-1] < 0.55 * heights[0] and heights.max() < heights[0] + 0.02
    # A game's few solver steps stretch a joint on impact, and may leave one under load a little open.
    gaps, beyond = drop.gaps() / heights[0], drop.beyond_limits()[:, -1]
    assert gaps.max() < 0.15 and gaps[:, -1].max() < 0.03 and gaps[:, -1].mean() < 0.006
    assert beyond.max() < 15 and beyond.mean() < 2
    assert drop.seconds_to_rest() < 7


def test_every_bone_stays_on_its_body_at_its_own_size(drop):
    for index, (body, about) in enumerate(zip(drop.ragdoll["bodies"], drop.about, strict=True)):
        carried = [name for name in body["carries"] if name in drop.bones]
        for bone in (about["bone"], *carried):
            on_body = np.linalg.inv(drop.poses[[0, -1], index]) @ drop.bones[bone][[0, -1]]
            size = np.abs(on_body[0]).max()
            np.testing.assert_allclose(on_body[1], on_body[0], atol=0.01 * size, err_msg=bone)


@pytest.mark.parametrize("case", CASES)
def test_each_bone_is_where_blender_has_it_in_its_body(game, drops, case, request):
    if case == "robot":
        request.getfixturevalue("shared")
    drop, (character, placing) = drops[case], CASES[case]
    for body, pose, about in zip(drop.ragdoll["bodies"], drop.poses[0], drop.about, strict=True):
        head = np.linalg.inv(pose) @ drop.bones[about["bone"]][0, :, 3]
        np.testing.assert_allclose(head[:3], placing["scale"] * game[1][character][body["bone"]], atol=1e-3)


@pytest.mark.parametrize("case", ["edited", "godot_physics"])
def test_a_knee_bends_backwards_as_far_as_the_artist_allows(drops, case):
    def flexion(side):
        """The shin's swing towards the character's back, as the thigh sees it."""
        thigh, shin, foot = (drops[case].bones[f"{name}.{side}"] for name in ("thigh", "shin", "foot"))
        to_start = thigh[0, :3, :3] @ np.linalg.inv(thigh[:, :3, :3])
        along = (to_start @ (foot - shin)[:, :3, 3:])[..., 0]
        return np.degrees(np.arctan2(-along[:, 2], -along[:, 1]))

    left, right = flexion("L"), flexion("R")
    assert min(left.min(), right.min()) > -15
    assert left.max() > KNEE_LIMIT + 20 and KNEE_LIMIT - 10 < right.max() < KNEE_LIMIT + 15


def test_the_physical_bones_have_the_artists_masses_shapes_and_hitboxes(drops):
    found = {body["bone"]: body for body in drops["edited"].about}
    assert found["head"] == {
        "bone": "head",
        "mass": 7.5,
        "shape": "SphereShape3D",
        "part": "head",
        "multiplier": 3,
    }
    assert (found["thigh.L"]["shape"], found["chest"]["shape"]) == ("CapsuleShape3D", "BoxShape3D")
