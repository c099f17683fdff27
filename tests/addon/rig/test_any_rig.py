"""Reads rigs made by others, as Blender imports or generates them."""

import json
import struct
import tomllib
from dataclasses import replace

import bpy
import numpy as np
import pytest

from deadweight.addon.rig.survey import survey
from deadweight.core.anatomy import HUMANOID_PARTS, plan_ragdoll, read_anatomy
from deadweight.core.anatomy.reading import read_figure
from deadweight.core.math.vectors import sphere_directions
from tests.core.anatomy.skeletons import DISGUISES, frozen, renamed, reparented

RIGS = [
    "ual_rigify_def",
    "m2m_unreal",
    "m2m_control_rig",
    "rocketbox_male",
    "cesium_man",
    "kaykit_knight",
    "robot_expressive",
    "m2m_horse",
]


def with_one_animation(path, folder):
    """A copy of a glTF file with only the animation that poses it.

    The others take most of the import's time.
    """
    content = path.read_bytes()
    start, stop = (
        (20, 20 + struct.unpack_from("<I", content, 12)[0]) if path.suffix == ".glb" else (0, len(content))
    )
    document = json.loads(content[start:stop])
    del document["animations"][1:]
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(content) - stop, len(text), b"JSON")
    (folder / path.name).write_bytes(header[:start] + text + content[stop:])
    for buffer in document["buffers"]:
        if "uri" in buffer:
            (folder / buffer["uri"]).symlink_to((path.parent / buffer["uri"]).resolve())
    return folder / path.name


@pytest.fixture(scope="module", params=RIGS)
def rig(request, shared, tmp_path_factory):
    """A published rig's skeleton, and the table that says where its joints are."""
    table = tomllib.loads((shared / "acceptance" / "falls.toml").read_text())[request.param]
    path = shared / "rigs" / table["file"]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if path.suffix == ".blend":
        if bpy.app.version < (4, 5):
            pytest.skip("saved by a newer Blender")
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(filepath=str(with_one_animation(path, tmp_path_factory.mktemp("rig"))))
    return survey(next(item for item in bpy.context.scene.objects if item.type == "ARMATURE")), table


def indices_by_part(skeleton):
    return {part: skeleton.names.index(bone) for bone, part in read_anatomy(skeleton).items()}


def test_the_known_joints_are_found(rig):
    skeleton, table = rig
    parts = read_anatomy(skeleton)
    pelvis, _, head = table["trunk"]
    assert (parts[pelvis], parts[head]) == ("pelvis", "head")
    limbs = {"arm": ("upper_arm", "forearm", "hand"), "leg": ("thigh", "shin", "foot")}
    if not table.get("humanoid", True):
        limbs = {"arm": ("front_thigh", "front_shin", "front_foot")}
    for limb, names in limbs.items():
        for word, side in zip(table["sides"], "LR", strict=True):
            # The table's wrist may be a short bone before the hand, so only a foot is checked as an end.
            for bone, name in zip(table.get(limb, [])[: 2 if limb == "arm" else 3], names, strict=False):
                assert parts.get(bone.format(word)) == f"{name}.{side}"


@pytest.mark.parametrize("disguise", ["renamed", "turned_tiny", "lying_huge"])
def test_names_rolls_facing_and_scale_change_nothing(rig, disguise):
    skeleton, _ = rig
    assert indices_by_part(DISGUISES[disguise](skeleton)) == indices_by_part(skeleton)


def test_the_legs_are_found_in_a_rest_pose_that_is_not_symmetric(rig):
    skeleton, _ = rig
    usual, posed = indices_by_part(skeleton), indices_by_part(frozen(skeleton))
    legs = ["thigh.L", "thigh.R", "shin.L", "shin.R"]
    assert [posed.get(part) for part in legs] == [usual[part] for part in legs]


def test_feet_without_a_parent_change_nothing(rig):
    skeleton, _ = rig
    parts = indices_by_part(skeleton)
    assert indices_by_part(renamed(reparented(skeleton, (parts["foot.L"], parts["foot.R"]), -1))) == parts


def test_the_hulls_follow_the_skin_to_a_hundredth_of_its_size(rig):
    skeleton, _ = rig
    plan = plan_ragdoll(skeleton, read_anatomy(skeleton))
    hulls = np.concatenate([body.points @ body.frame[:3, :3].T + body.frame[:3, 3] for body in plan.bodies])
    directions = sphere_directions(100).T
    misses = (skeleton.skin.points @ directions).max(0) - (hulls @ directions).max(0)
    assert np.abs(misses).max() < 0.01 * np.ptp(skeleton.skin.points, axis=0).max()


def test_only_swords_and_shields_are_props_and_they_weigh_nothing(rig):
    skeleton, _ = rig
    parts = read_anatomy(skeleton)
    plan = plan_ragdoll(skeleton, parts)
    weapons = [item for item in skeleton.skin.attachments if "Sword" in item.name or "Shield" in item.name]
    assert {prop.name for prop in plan.props} == {item.name for item in weapons}
    points = skeleton.skin.points.copy()
    for item in weapons:
        points[item.start : item.stop] += 0.5
    shifted = plan_ragdoll(replace(skeleton, skin=replace(skeleton.skin, points=points)), parts)
    assert [body.mass for body in shifted.bodies] == pytest.approx([body.mass for body in plan.bodies])


def test_a_generated_rigify_rig_is_read_from_its_deform_bones(rigify):
    skeleton = survey(rigify)
    parts = read_anatomy(skeleton)
    assert sorted(parts.values()) == sorted(HUMANOID_PARTS)
    assert (parts["DEF-spine"], parts["DEF-spine.006"]) == ("pelvis", "head")
    assert all(parts[f"DEF-{part}"] == part for part in HUMANOID_PARTS if "." in part)
    plan = plan_ragdoll(skeleton, parts)
    carried = {
        name: plan.bodies[index].part for name, index in zip(skeleton.names, plan.carriers, strict=True)
    }
    assert [carried[name] for name in ("DEF-shin.L.001", "ORG-shin.L", "shin_fk.L")] == ["shin.L"] * 3
    assert (carried["hand_ik.R"], carried["DEF-shoulder.L"]) == ("hand.R", "chest")


@pytest.mark.parametrize("clip", ["accad_crawl_forward", "cmu_140_01_get_up_front"])
def test_a_captured_skeleton_is_a_humanoid_with_its_sides_right(shared, clip):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_anim.bvh(filepath=str(shared / "clips" / f"{clip}.bvh"))
    skeleton = survey(bpy.context.object)
    parts = read_anatomy(skeleton)
    assert read_figure(skeleton).axes.upright
    assert sorted(parts.values()) == sorted(HUMANOID_PARTS)
    assert all(bone[0].upper() == part[-1] for bone, part in parts.items() if "." in part)


def test_makehumans_own_export_is_a_humanoid(shared):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.fbx(filepath=str(shared / "rigs" / "makehuman_163.fbx"))
    skeleton = survey(next(item for item in bpy.context.scene.objects if item.type == "ARMATURE"))
    for each in (skeleton, renamed(skeleton)):
        found = {part: skeleton.names[bone] for part, bone in indices_by_part(each).items()}
        assert sorted(found) == sorted(HUMANOID_PARTS)
        assert [found[part] for part in ("head", "upper_arm.L", "thigh.R")] == [
            "head",
            "upperarm01.L",
            "upperleg01.R",
        ]
