import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadweight.core.anatomy import JointKind, plan_ragdoll, read_anatomy
from deadweight.core.errors import InputError
from deadweight.core.math.transforms import rotation
from deadweight.core.math.vectors import sphere_directions, unit
from deadweight.core.model import Shape
from tests.core.anatomy.conventions import CONVENTIONS
from tests.core.anatomy.skeletons import DISGUISES, build

X, Y, Z = np.eye(3)
FORWARD = -Y


def planned(name, skinned=True, **options):
    skeleton = CONVENTIONS[name].build(skinned)
    return skeleton, plan_ragdoll(skeleton, read_anatomy(skeleton), **options)


def body(plan, part):
    return next(body for body in plan.bodies if body.part == part)


def turn(joint, twist=0.0, sideways=0.0, flexion=0.0):
    """The child's rotation away from rest at these angles."""
    frame = joint.frame[:3, :3]
    return frame @ rotation(Z, flexion) @ rotation(Y, sideways) @ rotation(X, twist) @ frame.T @ joint.neutral


def offset(plan, inner, outer):
    return body(plan, outer).joint.frame[:3, 3] - body(plan, inner).joint.frame[:3, 3]


def allows(joint, direction):
    x, y, z = joint.frame[:3, :3].T @ unit(direction)
    return (
        joint.lower[1] <= -math.asin(z) <= joint.upper[1]
        and joint.lower[2] <= math.atan2(y, x) <= joint.upper[2]
    )


def assert_sound(skeleton, plan):
    assert [body.parent < 0 for body in plan.bodies] == [True] + [False] * (len(plan.bodies) - 1)
    for index, item in enumerate(plan.bodies):
        bone = skeleton.names.index(item.bone)
        assert item.parent < index
        assert plan.carriers[bone] == index
        assert 0 < item.mass < math.inf
        assert np.linalg.matrix_rank(item.points - item.points[0]) == 3
        turns = [item.frame[:3, :3]]
        if index:
            assert 1 / 6.001 < item.mass / plan.bodies[item.parent].mass < 6.001
            assert np.array_equal(item.joint.frame[:3, 3], skeleton.heads[bone])
            assert max(item.joint.upper[1], -item.joint.lower[1]) <= math.radians(80)
            turns += [item.joint.frame[:3, :3], item.joint.neutral]
        for matrix in turns:
            assert np.allclose(matrix @ matrix.T, np.eye(3), atol=1e-5)
            assert np.linalg.det(matrix) > 0
    assert all(plan.carriers[bone] >= 0 for bone in set(skeleton.skin.bones))


@pytest.mark.parametrize("skinned", [True, False], ids=["skinned", "bare"])
@pytest.mark.parametrize("name", CONVENTIONS)
def test_every_convention_gets_one_sound_tree(name, skinned):
    assert_sound(*planned(name, skinned))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(sorted(CONVENTIONS)), st.booleans(), st.data())
def test_any_tagging_gets_one_sound_tree(name, skinned, data):
    skeleton = CONVENTIONS[name].build(skinned)
    names = st.sampled_from(["", "pelvis", "chest", "head", "hand.L", "shin.R", "thigh.R", "thigh.L", "horn"])
    parts = data.draw(st.dictionaries(st.sampled_from(skeleton.names), names, min_size=1, max_size=10))
    plan = plan_ragdoll(skeleton, parts)
    assert {body.bone: body.part for body in plan.bodies} == parts
    assert_sound(skeleton, plan)


@pytest.mark.parametrize("name", ["demon", "vrm", "dog"])
def test_hulls_cover_the_skin_they_carry_but_not_hair_or_cloth(name):
    skeleton, plan = planned(name)
    directions = sphere_directions(100)
    is_loose = [any(word in bone for word in ("Hair", "Skirt", "Cape")) for bone in skeleton.names]
    owners = np.where(is_loose, -1, plan.carriers)[skeleton.skin.bones]
    for index, item in enumerate(plan.bodies):
        skin = (skeleton.skin.points[owners == index] - item.frame[:3, 3]) @ item.frame[:3, :3]
        assert len(item.points) <= 64
        assert np.abs((skin @ directions.T).max(0) - (item.points @ directions.T).max(0)).max() < 0.008


def test_a_person_has_human_mass_ratios_and_the_mass_asked_for():
    _, plan = planned("mixamo", mass=80)
    assert sum(item.mass for item in plan.bodies) == pytest.approx(80)
    assert body(plan, "thigh.L").mass == pytest.approx(0.1416 * 80, rel=0.02)
    assert body(plan, "head").mass == pytest.approx(0.0694 * 80, rel=0.02)


def test_mass_comes_from_volume_when_it_is_not_given():
    skeleton, plan = planned("mixamo", skinned=False)
    giant = DISGUISES["lying_huge"](skeleton)
    mass = sum(item.mass for item in plan.bodies)
    assert 55 < mass < 110
    giant_mass = sum(item.mass for item in plan_ragdoll(giant, read_anatomy(giant)).bodies)
    assert giant_mass == pytest.approx(mass * 100**3, rel=0.1)


def test_a_toy_with_a_huge_head_is_weighed_by_volume():
    _, plan = planned("toy")
    assert body(plan, "head").mass > body(plan, "pelvis").mass


def test_a_skinned_sword_is_covered_but_leaves_the_centre_of_mass_in_the_hand():
    _, plan = planned("demon")
    hand = body(plan, "hand.R")
    assert np.linalg.norm(hand.points, axis=1).max() > 0.9
    assert np.linalg.norm(hand.frame[:3, 3] - hand.joint.frame[:3, 3]) < 0.15


@pytest.mark.parametrize("name", ["mixamo", "unreal", "makehuman", "biped"])
def test_knees_and_elbows_are_straight_at_zero_and_bend_one_way(name):
    _, plan = planned(name)
    limbs = [("thigh", "shin", "foot", -FORWARD), ("upper_arm", "forearm", "hand", FORWARD)]
    for (upper, lower, end, way), side in product(limbs, (".L", ".R")):
        joint = body(plan, lower + side).joint
        first, second = (
            unit(offset(plan, upper + side, lower + side)),
            unit(offset(plan, lower + side, end + side)),
        )
        assert joint.lower[2] == 0
        assert first @ turn(joint) @ second > math.cos(math.radians(4))
        assert way @ turn(joint, flexion=math.pi / 2) @ second > 0.85


@pytest.mark.parametrize("name", ["mixamo", "unreal", "toy"])
def test_shoulders_and_hips_have_the_same_range_from_any_rest_pose(name):
    _, plan = planned(name)
    for side, outward in ((".L", X), (".R", -X)):
        shoulder, hip = body(plan, "upper_arm" + side).joint, body(plan, "thigh" + side).joint
        assert all(
            allows(shoulder, way) for way in (-Z, outward, FORWARD, outward + 0.6 * Z, -Z - 0.4 * FORWARD)
        )
        assert not any(allows(shoulder, way) for way in (-outward, -FORWARD))
        assert all(allows(hip, way) for way in (-Z, FORWARD, -Z + 0.5 * outward))
        assert not any(allows(hip, way) for way in (-Z - FORWARD, outward))


def test_the_neutral_turn_takes_a_limb_from_rest_onto_its_joints_axis():
    _, plan = planned("unreal")
    for inner, outer in (("upper_arm.L", "forearm.L"), ("thigh.R", "shin.R")):
        joint = body(plan, inner).joint
        assert np.allclose(joint.neutral @ unit(offset(plan, inner, outer)), joint.frame[:3, 0])


def test_flexion_bows_the_spine_and_head_and_lifts_the_toes():
    _, plan = planned("mixamo")
    for part in ("spine", "chest", "head"):
        assert FORWARD @ turn(body(plan, part).joint, flexion=0.5) @ Z > 0.4
    assert Z @ turn(body(plan, "foot.R").joint, flexion=0.5) @ FORWARD > 0.4


@pytest.mark.parametrize("neck", [{}, {"Neck": ""}], ids=["head", "neck_and_head"])
def test_the_head_cannot_turn_further_than_85_degrees_from_the_chest(neck):
    skeleton = CONVENTIONS["mixamo"].build()
    plan = plan_ragdoll(skeleton, read_anatomy(skeleton) | neck)
    joints = [item.joint for item in plan.bodies[1:] if item.joint.kind is JointKind.NECK]
    corners = [[turn(j, *angles) for angles in product(*zip(j.lower, j.upper, strict=True))] for j in joints]
    traces = [np.trace(np.linalg.multi_dot([np.eye(3), *turns])) for turns in product(*corners)]
    assert len(joints) == 1 + len(neck)
    assert math.degrees(math.acos((min(traces) - 1) / 2)) <= 85


def test_swapping_left_and_right_turns_the_knees_round():
    skeleton = CONVENTIONS["mixamo"].build()
    swap = str.maketrans("LR", "RL")
    plan = plan_ragdoll(
        skeleton, {bone: part.translate(swap) for bone, part in read_anatomy(skeleton).items()}
    )
    assert FORWARD @ turn(body(plan, "shin.L").joint, flexion=1) @ -Z > 0.7


def test_bones_tagged_without_parts_still_get_anatomical_joints():
    skeleton, plan = planned("mixamo")
    plain = plan_ragdoll(skeleton, {item.bone: "" for item in plan.bodies})
    assert [item.joint.kind for item in plain.bodies[1:]] == [item.joint.kind for item in plan.bodies[1:]]


@pytest.mark.parametrize(
    ("name", "bone", "part"),
    [
        ("biped", "Bip01_L_ForeTwist", "forearm.L"),
        ("biped", "Bip01_R_UpArmTwist", "upper_arm.R"),
        ("biped", "Bip01_L_Clavicle", "chest"),
        ("unreal", "ik_foot_r", "foot.R"),
        ("unreal", "ik_hand_l", "hand.L"),
        ("vrm", "J_Sec_L_Hair7", "head"),
        ("mixamo", "LeftToe_End", "foot.L"),
    ],
)
def test_bones_without_a_body_move_with_the_part_they_belong_to(name, bone, part):
    skeleton, plan = planned(name)
    assert plan.bodies[plan.carriers[skeleton.names.index(bone)]].part == part


def test_a_bare_root_stays_unless_its_child_is_connected_to_it():
    skeleton, plan = planned("unreal")
    joined = replace(skeleton, connected=tuple(name == "pelvis" for name in skeleton.names))
    assert plan.carriers[0] == -1
    assert plan_ragdoll(joined, read_anatomy(joined)).carriers[0] >= 0


@pytest.mark.parametrize("shape", [Shape.BOX, Shape.CAPSULE, Shape.SPHERE])
def test_a_primitive_is_centred_on_its_frame_and_as_long_as_the_limb(shape):
    _, plan = planned("mixamo", shapes={"LeftUpLeg": shape})
    thigh = body(plan, "thigh.L")
    half = thigh.points.max(0)
    assert thigh.shape is shape
    assert np.allclose(thigh.points.min(0), -half)
    assert half[2] == pytest.approx(0.2, abs=0.01)
    assert half[0] == pytest.approx(0.2 if shape is Shape.SPHERE else 0.07, abs=0.01)


@pytest.mark.parametrize(
    ("parts", "mass", "message"),
    [
        ({}, None, "No bone"),
        ({"gone": ""}, None, "'gone'"),
        ({"a": ""}, 0, "mass"),
        ({"a": ""}, math.nan, "mass"),
    ],
)
def test_bad_input_is_refused_by_name(parts, mass, message):
    with pytest.raises(InputError, match=message):
        plan_ragdoll(build("a - 0 0 0"), parts, mass=mass)
