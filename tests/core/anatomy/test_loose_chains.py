import pytest

from deadweight.core.anatomy.loose_chains import ChainKind, find_loose_bones
from deadweight.core.anatomy.reading import read_figure
from tests.core.anatomy.skeletons import DISGUISES, build

BODY = """
hips - 0 0 0.95 r=0.13
spine hips 0 0 1.1 r=0.12
chest spine 0 0 1.3 r=0.13
neck chest 0 0 1.5
head neck 0 0 1.6 r=0.09 to=0,0,1.8
jaw head 0 -0.02 1.64 r=0.03 to=0,-0.1,1.6
upper_arm.* chest 0.18 0 1.45
forearm.* upper_arm.* 0.46 0.02 1.45
hand.* forearm.* 0.72 0 1.45 to=0.88,0,1.45
thigh.* hips 0.1 0 0.92 r=0.07
shin.* thigh.* 0.1 -0.02 0.5
foot.* shin.* 0.1 0 0.08 to=0.1,-0.18,0.03
"""
DRESSED = f"""{BODY.strip()}
Ponytail1 head 0 0.11 1.75 r=0.02
Ponytail2 Ponytail1 0 0.15 1.62 r=0.02
Ponytail3 Ponytail2 0 0.16 1.5 r=0.02 to=0,0.16,1.38
Cape1 chest 0 0.15 1.45 r=0.02
Cape2 Cape1 0 0.19 1.3 r=0.02
Cape3 Cape2 0 0.2 1.15 r=0.02 to=0,0.2,1
"""
KINDS = [ChainKind.HAIR] * 3 + [ChainKind.CLOTH] * 3


def test_chains_are_found_by_their_names():
    skeleton = build(DRESSED)
    figure = read_figure(skeleton)
    found = find_loose_bones(figure.tree, figure.parts, figure.axes)
    assert found == dict(enumerate(KINDS, len(skeleton.names) - 6))


@pytest.mark.parametrize("disguise", DISGUISES)
def test_chains_with_any_name_are_found_by_their_shape(disguise):
    skeleton = DISGUISES[disguise](build(DRESSED))
    figure = read_figure(skeleton)
    found = find_loose_bones(figure.tree, figure.parts, figure.axes)
    assert found == dict(enumerate(KINDS, len(skeleton.names) - 6))


def test_a_cap_of_hair_and_horns_stay_on_the_head():
    extras = "hair head 0 0 1.7 r=0.1 to=0,0,1.82\n"
    extras += "a.* head 0.06 0 1.78 r=0.02\nb.* a.* 0.12 0 1.9 r=0.02 to=0.1,0,2"
    figure = read_figure(build(BODY + extras))
    assert find_loose_bones(figure.tree, figure.parts, figure.axes) == {}
