"""How much physics a shot takes, counted in substeps so that the machine's speed does not matter."""

import pytest

from deadweight.addon import playback
from deadweight.addon.physics.world import World
from tests.shots import box, character, kill


@pytest.fixture
def substeps(scene, monkeypatch):
    """Gives a function that plans the shot up to a frame, and returns how many substeps that took."""
    counts, step = [], World.step

    def counted(world, substeps):
        counts.append(substeps)
        step(world, substeps)

    def substeps(last_frame):
        counts.clear()
        scene.frame_end = last_frame
        playback.refresh(scene)
        return sum(counts)

    monkeypatch.setattr(World, "step", counted)
    return substeps


def test_a_longer_frame_range_does_not_redo_a_fall_that_has_come_to_rest(scene, substeps):
    kill(scene, character(scene), 3)
    assert substeps(150) > 0
    assert substeps(400) == 0


@pytest.mark.parametrize("past_a_crate", [False, True])
def test_an_endless_fall_costs_in_proportion_to_its_frames(scene, substeps, past_a_crate):
    if past_a_crate:
        box(scene, "Crate", (2.5, 0, 0), (1, 1, 1))
    kill(scene, character(scene, floor=False), 2)
    short = substeps(40)
    assert 0 < substeps(120) < 3.5 * short
