"""Readings that need more than the rest pose's shape: names, a humanoid map, the pose or the artist."""

from dataclasses import replace

import numpy as np
import pytest

from deadweight.core.anatomy import HUMANOID_PARTS, Attachment, BodyKind, Skin, plan_ragdoll, read_anatomy
from deadweight.core.anatomy.reading import read_as_tagged, read_figure
from deadweight.core.math.transforms import CORNERS, compose, inverted, rotation
from tests.core.anatomy.conventions import CONVENTIONS, DOG
from tests.core.anatomy.skeletons import build, renamed
from tests.core.anatomy.test_hard_rigs import doubts, without
from tests.core.anatomy.test_reading import PEOPLE, bones_by_part

# Narrow shoulders, twist bones inside the arm, and a short shin: its shape alone misleads.
ODD = """
hips - 0 0 0.88 r=0.11
chest hips 0 0 1.05 r=0.08
neck chest 0 0 1.3
{head} neck 0 0 1.35 r=0.1 to=0,0,1.58
collar* chest 0.01 0 1.28
{0} collar* 0.06 0 1.26
piece* {0} 0.16 0 1.22
{1} piece* 0.28 0 1.13
slice* {1} 0.34 0 1.09
{2} slice* 0.42 0 1.03 to=0.53,0,0.95
{3} hips 0.06 0 0.86
half* {3} 0.06 0 0.5
{4} half* 0.06 -0.01 0.36
{5} {4} 0.06 0 0.1 to=0.06,-0.16,0.03
"""
LONG, SHORT = ("Left", "Right"), ("L", "R")
NAMINGS = {
    "mixamo": ("rig7:{}", "Head", "*Arm *ForeArm *Hand *UpLeg *Leg *Foot", LONG),
    "prefixed": ("Hero01_{}", "Head", "*Arm *ForeArm *Hand *UpLeg *Leg *Foot", LONG),
    "unreal": ("{}", "head", "upperarm_* lowerarm_* hand_* thigh_* calf_* foot_*", ("l", "r")),
    "rigify": ("DEF-{}", "head", "upper_arm.* forearm.* hand.* thigh.* shin.* foot.*", SHORT),
    "biped": ("Bip001_{}", "Head", "*_UpperArm *_Forearm *_Hand *_Thigh *_Calf *_Foot", SHORT),
    "makehuman": ("{}", "head", "upperarm01.* lowerarm01.* wrist.* upperleg01.* lowerleg01.* foot.*", SHORT),
    "mmd": ("{}", "頭", "*腕 *ひじ *手首 *足 *ひざ *足首", ("左", "右")),
    "mmd_tools": ("{}", "頭", "腕.* ひじ.* 手首.* 足D.* ひざD.* 足首D.*", SHORT),
    "vroid": ("J_Bip_{}", "C_Head", "*_UpperArm *_LowerArm *_Hand *_UpperLeg *_LowerLeg *_Foot", SHORT),
    "poser": ("{}", "head", "*Shldr *ForeArm *Hand *Thigh *Shin *Foot", ("l", "r")),
    "cmu": ("{}", "head", "*humerus *radius *wrist *femur *tibia *foot", ("l", "r")),
    "joints": ("{}", "Head", "Arm* Elbow* Wrist* Leg* Knee* Ankle*", LONG),
}
LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")


def odd_figure(naming, skinned=True):
    """The skeleton, and the bone that each part should have."""
    form, head, bones, sides = NAMINGS[naming]
    bones = [form.format(bone) for bone in bones.split()]
    expected = {
        f"{part}.{side}": bone.replace("*", word)
        for part, bone in zip(LIMBS, bones, strict=True)
        for side, word in zip(SHORT, sides, strict=True)
    }
    head = form.format(head)
    return build(ODD.format(*bones, head=head), sides, skinned), expected | {"head": head}


def in_blocks(skeleton):
    """The same rig with a rigid box for each bone's skin."""
    skin, boxes, attachments = skeleton.skin, [], []
    for bone in np.unique(skin.bones).tolist():
        points = skin.points[skin.vertices[skin.bones == bone]]
        attachments.append(Attachment(f"Block {bone}", bone, 8 * len(boxes), 8 * len(boxes) + 8))
        boxes.append((points.min(0) + points.max(0) + CORNERS * np.ptp(points, axis=0)) / 2)
    bones = np.repeat([each.bone for each in attachments], 8)
    skin = Skin(np.concatenate(boxes), np.arange(len(bones)), bones, np.ones(len(bones)), tuple(attachments))
    return replace(skeleton, skin=skin)


@pytest.mark.parametrize("skinned", [True, False])
@pytest.mark.parametrize("naming", NAMINGS)
def test_well_known_names_put_the_joints_right(naming, skinned):
    skeleton, expected = odd_figure(naming, skinned)
    assert expected.items() <= bones_by_part(skeleton).items()


def test_a_humanoid_map_counts_instead_of_the_names():
    skeleton, expected = odd_figure("vroid")
    mapped = replace(renamed(skeleton), humanoid_names=skeleton.names)
    assert expected.items() <= bones_by_part(mapped, skeleton.names).items()


def test_an_animal_with_a_persons_bone_names_stays_on_four_legs():
    table = DOG
    for old, new in zip(("front1", "front2", "front3", "hind1", "hind2", "hind3"), LIMBS, strict=True):
        table = table.replace(old, new)
    for skinned in (True, False):
        assert bones_by_part(build(table, skinned=skinned))["front_thigh.L"] == "upper_arm.L"
    tailless = build(without(table, "tail"))
    assert "If it is a person, press Humanoid" in doubts(tailless)


@pytest.mark.parametrize("name", PEOPLE)
def test_bone_lengths_in_another_unit_change_nothing(name):
    skeleton = renamed(CONVENTIONS[name].build(skinned=False))
    wrong = replace(skeleton, lengths=100 * skeleton.lengths)
    assert read_anatomy(wrong) == read_anatomy(skeleton)
    assert read_figure(wrong).tree.size == pytest.approx(read_figure(skeleton).tree.size, rel=0.05)


@pytest.mark.parametrize("disguise", [renamed, replace], ids=["renamed", "as_is"])
@pytest.mark.parametrize("name", [*PEOPLE, "toy", "dog"])
def test_a_figure_of_rigid_blocks_has_the_joints_of_a_skinned_one(name, disguise):
    skeleton = CONVENTIONS[name].build()
    found = bones_by_part(disguise(in_blocks(skeleton)), skeleton.names)
    assert CONVENTIONS[name].expected().items() <= found.items()


@pytest.mark.parametrize("collar", ["bare", "r=0.05"])
@pytest.mark.parametrize("has_hands", [True, False])
def test_a_broad_figure_of_blocks_hinges_at_its_shoulders_and_ankles(collar, has_hands):
    table = f"""
        pelvis - 0 0 0.8 r=0.3 to=0,0,0.95
        chest pelvis 0 0 0.95 r=0.3 to=0,0,1.4
        head chest 0 0 1.4 r=0.2 to=0,0,1.8
        collar.* chest 0.06 0 1.35 {collar}
        upper_arm.* collar.* 0.36 0 1.35 r=0.1
        forearm.* upper_arm.* 0.36 0 1.12 r=0.1 to=0.36,0,0.9
        thigh.* pelvis 0.15 0 0.8 r=0.14
        shin.* thigh.* 0.15 0 0.42 r=0.14
        foot.* shin.* 0.15 0 0.04 r=0.14 to=0.15,0,0"""
    table += "\nhand.* forearm.* 0.36 0 0.9 r=0.1 to=0.36,0,0.78" * has_hands
    skeleton = build(table)
    found = bones_by_part(renamed(in_blocks(skeleton)), skeleton.names)
    assert found == {name: name for name in skeleton.names if "collar" not in name}


def test_bones_that_the_file_did_not_bind_get_no_body():
    skeleton = renamed(CONVENTIONS["daz"].build())
    rest = skeleton.rest.copy()
    rest[0, :3, 3] = (0, -1, 0)
    figure = read_figure(replace(skeleton, rest=rest))
    assert sorted(figure.parts.values()) == sorted(HUMANOID_PARTS)
    assert 0 not in figure.tree.parents


def test_a_capture_with_a_folded_rest_pose_is_read_and_jointed_in_its_pose():
    standing = CONVENTIONS["mixamo"].build(skinned=False)
    local, rest = inverted(standing.rest[list(standing.parents)]) @ standing.rest, standing.rest.copy()
    turns = np.random.default_rng(0).normal(size=(len(rest), 3))
    for bone, parent in list(enumerate(standing.parents))[1:]:
        rest[bone] = rest[parent] @ local[bone] @ compose(rotation(turns[bone], 2), np.zeros(3))
    folded = replace(standing, rest=rest)
    parts = read_anatomy(folded)
    assert parts == read_anatomy(standing)
    moves = standing.rest @ inverted(rest)
    plans = [plan_ragdoll(each, parts).bodies for each in (folded, standing)]
    for body, right in list(zip(*plans, strict=True))[1:]:
        own, parent = (moves[folded.names.index(each.bone)] for each in (body, plans[0][body.parent]))
        assert np.allclose((own @ body.frame)[:3, 3], right.frame[:3, 3], atol=0.03)
        assert np.allclose(parent[:3, :3] @ body.joint.frame[:3, :3], right.joint.frame[:3, :3], atol=0.05)
        assert np.allclose(
            parent[:3, :3] @ body.joint.neutral @ own[:3, :3].T, right.joint.neutral, atol=0.05
        )


@pytest.mark.parametrize(
    ("name", "kind", "limb"),
    [("dog", BodyKind.HUMANOID, "upper_arm.L"), ("mixamo", BodyKind.ANIMAL, "front_thigh.L")],
)
def test_the_artist_chooses_the_kind_and_the_tags_keep_it(name, kind, limb):
    skeleton = CONVENTIONS[name].build()
    figure = read_figure(skeleton, kind)
    assert {limb, "thigh.L", "head"} <= set(figure.parts.values())
    assert read_as_tagged(skeleton, figure.parts).axes.upright == (kind is BodyKind.HUMANOID)
