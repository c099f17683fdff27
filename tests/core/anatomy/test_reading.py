from dataclasses import replace

import numpy as np
import pytest

from deadweight.core.anatomy import HUMANOID_PARTS, read_anatomy
from deadweight.core.errors import InputError
from deadweight.core.math.transforms import compose, rotation
from tests.core.anatomy.conventions import CONVENTIONS, MIXAMO, SNAKE, SPIDER
from tests.core.anatomy.skeletons import DISGUISES, build, frozen, renamed, reparented

PEOPLE = [name for name in CONVENTIONS if name not in ("demon", "toy", "raptor", "dog")]


def bones_by_part(skeleton, names=None):
    """With `names`, the bones are called what they were before a renaming."""
    found = read_anatomy(skeleton).items()
    return {part: (names or skeleton.names)[skeleton.names.index(bone)] for bone, part in found}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("skinned", [True, False], ids=["skinned", "bare"])
@pytest.mark.parametrize("name", CONVENTIONS)
def test_every_convention_is_read_however_it_is_named_turned_and_scaled(name, skinned, disguise):
    skeleton = CONVENTIONS[name].build(skinned)
    found = bones_by_part(DISGUISES[disguise](skeleton), skeleton.names)
    expected = CONVENTIONS[name].expected()
    if (name, disguise) == ("toy", "turned_tiny"):
        # Without feet, knees or names, nothing tells its front from its back.
        assert set(found.values()) == set(expected.values())
    else:
        assert {part: found.get(part) for part in expected} == expected
    if name in PEOPLE:
        assert set(found) == set(HUMANOID_PARTS)


@pytest.mark.parametrize("parent", ["root", "pelvis", None])
def test_feet_and_hands_are_found_when_parented_elsewhere(parent):
    skeleton = CONVENTIONS["unreal"].build()
    ends = [skeleton.names.index(f"{end}_{side}") for end in ("foot", "hand") for side in "lr"]
    loose = reparented(skeleton, ends, skeleton.names.index(parent) if parent else -1)
    assert bones_by_part(renamed(loose), skeleton.names) == bones_by_part(skeleton)


def test_a_rig_whose_rest_pose_is_a_stride_is_read_like_one_that_stands():
    skeleton = CONVENTIONS["mixamo"].build()
    pose = skeleton.rest.copy()
    turns = {"LeftUpLeg": (-0.6, 0, 0), "RightLeg": (1, 0, 0), "Spine1": (0, 0, 0.4), "LeftArm": (0, 1.2, 0)}
    for name, axis in turns.items():
        moving = [skeleton.names.index(name)]
        pivot = pose[moving[0], :3, 3].copy()
        for bone, parent in enumerate(skeleton.parents):
            moving += [bone] if parent in moving else []
        turn = rotation(np.array(axis, float), np.linalg.norm(axis))
        pose[moving] = compose(turn, pivot - turn @ pivot) @ pose[moving]
    striding = frozen(replace(skeleton, pose=pose))
    assert bones_by_part(renamed(striding), skeleton.names) == bones_by_part(skeleton)


def test_a_rig_with_no_hierarchy_is_read_from_where_its_bones_meet():
    skeleton = CONVENTIONS["mixamo"].build()
    flat = reparented(skeleton, range(len(skeleton.names)), -1)
    assert bones_by_part(renamed(flat), skeleton.names) == bones_by_part(skeleton)


def test_wings_and_a_tail_get_bodies_but_a_cape_and_a_sword_do_not():
    skeleton = CONVENTIONS["demon"].build()
    found = bones_by_part(renamed(skeleton), skeleton.names)
    assert (found["wing.L"], found["wing.R"], found["tail"]) == ("LeftWing1", "RightWing1", "Tail1")
    assert not [bone for bone in found.values() if bone.startswith(("Cape", "Sword"))]


def test_a_quadruped_has_a_neck_and_a_tail():
    found = bones_by_part(CONVENTIONS["dog"].build())
    assert (found["neck"], found["tail"]) == ("neck1", "tail1")


def test_every_leg_of_a_spider_gets_three_bodies():
    assert {bone for bone in read_anatomy(build(SPIDER)) if "." in bone} == {
        f"{joint}{leg}.{side}" for joint in "abc" for leg in range(4) for side in "LR"
    }


def test_a_snake_is_a_chain_from_pelvis_to_head():
    parts = list(read_anatomy(build(SNAKE)).values())
    assert (parts[0], parts[-1], len(parts)) == ("pelvis", "head", 8)


def test_a_character_with_one_arm_keeps_it():
    table = "\n".join(
        row.replace("*", "Left") if any(word in row for word in ("Shoulder", "Arm", "Hand")) else row
        for row in MIXAMO.splitlines()
    )
    found = bones_by_part(build(table, ("Left", "Right")))
    assert set(HUMANOID_PARTS) - set(found) == {"upper_arm.R", "forearm.R", "hand.R"}


def test_a_single_bone_is_a_pelvis():
    assert read_anatomy(build("only - 0 0 0")) == {"only": "pelvis"}


def test_an_armature_without_bones_is_refused():
    empty = replace(build("only - 0 0 0"), names=(), parents=(), rest=np.zeros((0, 4, 4)))
    with pytest.raises(InputError, match="no bones"):
        read_anatomy(empty)
