"""Split limbs, partial skin, faces, rows of legs, reversed chains, and the doubts about a reading."""

from dataclasses import replace

import numpy as np
import pytest

from deadweight.core.anatomy import HUMANOID_PARTS, plan_ragdoll, read_anatomy
from deadweight.core.anatomy.doubts import find_doubts
from deadweight.core.model.finishing import Finishing
from tests.core.anatomy.conventions import CAPE, CONVENTIONS, DOG, MAKEHUMAN, MIXAMO, SPIDER, TOY, chain
from tests.core.anatomy.skeletons import DISGUISES, build, renamed
from tests.core.anatomy.test_reading import PEOPLE, bones_by_part

SIDES = ("Left", "Right")


def without(table, *words):
    return "".join(row for row in table.splitlines(True) if not any(word in row for word in words))


def bare(table, *words):
    rows = table.splitlines()
    return "\n".join(
        f"{row} bare" if any(word in row.split(" ")[0] for word in words) else row for row in rows
    )


def bodies(skeleton):
    return {body.part: body for body in plan_ragdoll(skeleton, read_anatomy(skeleton)).bodies}


def doubts(skeleton, tagged=None):
    return " ".join(doubt.message for doubt in find_doubts(skeleton, tagged or read_anatomy(skeleton)))


@pytest.mark.parametrize("disguise", ["as_is", "turned_tiny"])
@pytest.mark.parametrize("skinned", [True, False])
@pytest.mark.parametrize("split", ["0.115 -0.03 0.83", "0.125 -0.01 0.76"])
def test_the_hip_is_on_the_short_first_bone_of_a_long_thigh(split, skinned, disguise):
    table = MAKEHUMAN.replace("0.115 -0.01 0.82", split).replace("0.15 -0.03 0.49", "0.15 -0.03 0.42")
    skeleton = build(table, skinned=skinned)
    found = bones_by_part(DISGUISES[disguise](skeleton), skeleton.names)
    assert (found["thigh.L"], found["shin.R"]) == ("upperleg01.L", "lowerleg01.R")


def test_the_shoulder_is_on_the_short_first_bone_of_an_upper_arm():
    found = bones_by_part(build(MAKEHUMAN.replace("0.23 -0.01 1.34", "0.2 -0.01 1.367")))
    assert (found["upper_arm.L"], found["forearm.L"]) == ("upperarm01.L", "lowerarm01.L")


@pytest.mark.parametrize(
    "missing",
    [("Leg", "Foot", "Toe"), ("Arm", "Hand"), ("Head", "Neck"), ("Hips", "Spine", "Leg", "Foot", "Toe")],
    ids="-".join,
)
def test_parts_outside_the_visible_skin_get_proportions_from_the_bones(missing):
    whole, partial = bodies(build(MIXAMO, SIDES)), bodies(build(bare(MIXAMO, *missing), SIDES))
    for part in HUMANOID_PARTS:
        assert partial[part].bone == whole[part].bone
        estimated, measured = (np.ptp(each[part].points, axis=0).max() for each in (partial, whole))
        assert 0.5 < estimated / measured < 2.2


def test_a_face_beside_the_slices_of_a_head_moves_with_the_head():
    table = without(MIXAMO, "Head") + "Master Neck 0 0.01 1.59 bare\nSlice1 Master 0 0.01 1.6 r=0.09\n"
    table += "Slice2 Slice1 0 0.01 1.7 r=0.09 to=0,0.01,1.8\n"
    table += chain("*Cheek", "Master", (0.03, -0.09, 1.62), (0.01, 0, 0.02), 3)
    skeleton = renamed(build(table, SIDES))
    plan = plan_ragdoll(skeleton, read_anatomy(skeleton))
    assert {
        plan.bodies[plan.carriers[bone]].part for bone in np.flatnonzero(skeleton.heads[:, 2] > 1.595)
    } == {"head"}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_legs_that_share_an_anchor_each_get_their_bodies(disguise):
    table = SPIDER.replace(".* body", ".* anchor.*").replace(
        "a0.* anchor", "anchor.* body 0.03 -0.1 0.3\na0.* anchor"
    )
    skeleton = build(table)
    found = bones_by_part(DISGUISES[disguise](skeleton), skeleton.names)
    thighs = {bone for part, bone in found.items() if "thigh" in part}
    assert thighs == {f"a{leg}.{side}" for leg in range(4) for side in "LR"}


def test_a_collarbone_is_not_taken_for_the_upper_leg():
    table = without(DOG, "front4").replace("back3 0.05 -0.25 0.63", "back3 0.02 -0.3 0.42")
    table = table.replace("0.09 -0.27 0.12 r=0.02", "0.09 -0.3 0.12 r=0.02 to=0.09,-0.32,0")
    assert bones_by_part(renamed(build(table)), build(table).names)["front_thigh.L"] == "front1.L"


ROOT_AT_THE_TIP = chain("tail", "-", (0, 0.9, 0.6), (0, -0.12, 0), 5, "r=0.02") + without(
    DOG, "tail"
).replace("\nhips -", "hips tail5")
HUNG_BY_THE_TIP = without(DOG, "tail") + chain("tail", "hips", (0, 0.9, 0.6), (0, -0.12, 0), 5, "r=0.02")
POINTING_INWARDS = without(DOG, "tail") + "".join(
    f"tail{k} {f'tail{k + 1}' if k < 5 else 'hips'} 0 {1.02 - 0.12 * k} 0.6 r=0.02 "
    f"to=0,{0.9 - 0.12 * k},0.6\n"
    for k in range(5, 0, -1)
)


@pytest.mark.parametrize("skinned", [True, False])
@pytest.mark.parametrize(
    "table",
    [ROOT_AT_THE_TIP, POINTING_INWARDS, HUNG_BY_THE_TIP],
    ids=["root_at_tip", "pointing_inwards", "hung_by_tip"],
)
def test_a_tail_that_runs_from_its_tip_to_the_body_bends_at_the_near_end_of_each_bone(table, skinned):
    skeleton = build(table, skinned=skinned)
    found = bodies(skeleton)
    assert (found["pelvis"].bone, found["pelvis"].parent, found["tail"].bone) == ("hips", -1, "tail5")
    for part in ("tail", "tail_2"):
        near_end = skeleton.tails[skeleton.names.index(found[part].bone)]
        assert np.allclose(found[part].joint.frame[:3, 3], near_end)


@pytest.mark.parametrize("name", [*PEOPLE, "dog", "raptor"])
def test_a_clear_reading_raises_no_doubt(name):
    assert doubts(CONVENTIONS[name].build()) == ""


def test_a_doubt_names_the_part_and_the_reason():
    assert "No head was found" in doubts(build(without(MIXAMO, "Head", "Neck"), SIDES))
    assert "No visible skin covers thigh" in doubts(build(bare(MIXAMO, "Leg", "Foot", "Toe"), SIDES))
    assert "Left and right may be swapped" in doubts(renamed(build(TOY)))


def test_a_part_that_the_artist_has_corrected_is_not_doubted():
    skeleton = build(MIXAMO, SIDES)
    skeleton = replace(skeleton, names=tuple(name.replace("Spine2", "Cape") for name in skeleton.names))
    parts = read_anatomy(skeleton)
    assert "The part chest may be on the wrong bone" in doubts(skeleton, parts)
    del parts["Cape"]
    assert doubts(skeleton, parts | {"Spine1": "chest"}) == ""


@pytest.mark.parametrize("disguise", ["as_is", "renamed"])
def test_huge_bunches_and_a_cape_add_nothing_to_the_bodies(disguise):
    hair = chain("*Hair", "Head", (0.15, 0.05, 1.75), (0.1, 0.03, -0.2), 3, "r=0.25")
    plain, dressed = (
        bodies(DISGUISES[disguise](build(table, SIDES))) for table in (MIXAMO, MIXAMO + hair + CAPE)
    )
    assert dressed.keys() == plain.keys()
    for part in ("head", "chest"):
        assert dressed[part].mass == pytest.approx(plain[part].mass, rel=0.02)
        assert np.allclose(
            np.ptp(dressed[part].points, axis=0), np.ptp(plain[part].points, axis=0), atol=0.01
        )


def test_loose_and_firm_bones_correct_the_weight_and_shape_of_the_head():
    def head(table, **corrections):
        skeleton = build(MIXAMO + table, SIDES)
        plan = plan_ragdoll(skeleton, read_anatomy(skeleton), finishing=Finishing(**corrections))
        body = next(body for body in plan.bodies if body.part == "head")
        return body.mass, np.ptp(body.points, axis=0).max()

    plain = head("")
    puff = "Puff Head 0 0.2 1.8 r=0.3 to=0,0.5,2.1\n"  # One bone that points up is not taken for hair.
    assert head(puff)[0] > 3 * plain[0]
    assert head(puff, loose_bones=("Puff",)) == pytest.approx(plain, rel=0.03)
    hair = chain("Hair", "Head", (0, 0.15, 1.75), (0, 0.1, -0.2), 3, "r=0.25")
    assert head(hair, firm_bones=("Hair1",))[0] > 3 * plain[0]
