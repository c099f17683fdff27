"""A living character is down for as long as its muscles are too weak to stand on."""

import pytest

from deadweight.core.model import (
    Character,
    GetUp,
    Kill,
    Knockdown,
    MuscleGroup,
    Revive,
    Scenario,
    SetStrength,
)
from deadweight.core.rules import simulate


def frames_down(*events):
    history = simulate(Scenario(frames=(1, 100), characters=(Character(name="G"),), events=events))
    return [frame for frame in range(1, 101) if history.state("G", history.clock.time_at(frame)).ragdoll]


def strength(frame, value, muscles=MuscleGroup.BODY, blend=0.0):
    return SetStrength(target="G", frame=frame, value=value, muscles=muscles, blend=blend)


@pytest.mark.parametrize("group", MuscleGroup)
def test_only_the_muscles_that_it_stands_on_bring_it_down(group):
    stays_up = group in (MuscleGroup.NECK, MuscleGroup.LEFT_ARM, MuscleGroup.RIGHT_ARM)
    assert frames_down(strength(10, 0, group), strength(20, 1, group)) == (
        [] if stays_up else [*range(10, 20)]
    )


def test_a_blend_brings_it_down_half_way():
    assert frames_down(strength(10, 0, blend=21 / 24))[0] == 21


def test_it_cannot_get_up_while_it_is_limp():
    events = Knockdown(target="G", frame=5, duration=0.5), strength(10, 0), GetUp(target="G", frame=30)
    assert frames_down(*events, strength(50, 1)) == [*range(5, 50)]


def test_a_knockdown_outlasts_the_limpness():
    knockdown = Knockdown(target="G", frame=15, duration=1)
    assert frames_down(strength(10, 0), knockdown, strength(20, 1)) == [*range(10, 39)]


def test_strength_does_not_raise_the_dead_and_the_revived_need_it():
    kill = Kill(target="G", frame=15)
    assert frames_down(strength(10, 0), kill, strength(20, 1)) == [*range(10, 101)]
    assert frames_down(strength(10, 0), kill, Revive(target="G", frame=30), strength(40, 1)) == [
        *range(10, 40)
    ]
