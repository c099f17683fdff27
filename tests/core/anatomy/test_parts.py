import pytest

from deadweight.core.anatomy import HUMANOID_PARTS, mirror_part, resolve_part

TOY = ["pelvis", "head", "upper_arm.L", "upper_arm.R", "thigh.L", "thigh.R"]
HORSE = ["pelvis", "chest", "neck", "front_thigh.L", "front_shin.L", "front_foot.L", "tail", "tail_2"]


def test_a_humanoid_has_sixteen_parts_that_resolve_to_themselves():
    assert len(set(HUMANOID_PARTS)) == 16
    assert [resolve_part(part, HUMANOID_PARTS) for part in HUMANOID_PARTS] == list(HUMANOID_PARTS)


@pytest.mark.parametrize(
    ("name", "available", "cover"),
    [
        ("hand.R", TOY, "upper_arm.R"),
        ("foot.L", TOY, "thigh.L"),
        ("chest", TOY, "pelvis"),
        ("neck", TOY, "head"),
        ("forearm.L", HORSE, "front_shin.L"),
        ("hand.R", HORSE, "chest"),
        ("head", HORSE, "neck"),
        ("tail_4", HORSE, "tail"),
    ],
)
def test_a_missing_part_resolves_to_the_one_that_covers_it(name, available, cover):
    assert resolve_part(name, available) == cover


@pytest.mark.parametrize("name", ["haed", "shin", "head.L", ""])
def test_what_is_no_part_does_not_resolve(name):
    assert resolve_part(name, [*TOY, ""]) is None


def test_mirroring_swaps_sides_and_leaves_the_midline():
    assert [mirror_part(part) for part in ("shin.L", "wing_2.R", "head")] == ["shin.R", "wing_2.L", "head"]
