"""A character's timeline, on a chain of three cubes that walks along Y at 1 m/s."""

import numpy as np
import pytest

from deadweight.core.dynamics.articulation import Articulation
from deadweight.core.dynamics.binding import RagdollBinding
from deadweight.core.dynamics.impulse import Push
from deadweight.core.dynamics.scheduler import Scheduler
from deadweight.core.dynamics.terrain import Terrain
from deadweight.core.math.transforms import compose, turned_about_z, yaw_of
from deadweight.core.math.vectors import length
from deadweight.core.model import Hitbox, Ragdoll
from deadweight.core.performance.direction import Direction
from deadweight.core.posing.falling import nudges, varied_hit, with_wound
from deadweight.core.posing.keyed import alignment
from deadweight.core.posing.pose_track import PoseTrack
from deadweight.core.posing.timeline import PoseTimeline
from deadweight.core.posing.velocity import animated_state
from tests.core.articulations import ENVIRONMENT, Sliding, at, chain

FPS, LAST = 24, 60
REST = np.array([at(z=0.3 * each) for each in range(3)])
SHOVE = Push(2, np.array([6.0, 0, 0]))


def walking(frames):
    return np.array([at(y=frame / FPS, z=1) @ REST for frame in frames])


@pytest.fixture
def timeline():
    links, each = chain(), (0, 1, 2)
    binding = RagdollBinding(
        ("hips", "spine", "chest"),
        (-1, 0, 1),
        REST,
        each,
        each,
        np.array([at()] * 3),
        links.bodies,
        (None,) * 3,
        (Hitbox(),) * 3,
        links.joints,
    )
    scheduler = Scheduler(Sliding(), ENVIRONMENT, range(1, LAST + 2), FPS)
    return PoseTimeline("Guard", binding, walking, scheduler, 1, lambda *_: Terrain())


def fall(timeline, frame=10):
    return timeline.fall(frame, Ragdoll(), Direction(), survives=True)


def settled(timeline):
    timeline.scheduler.settle()
    return timeline.pose_track(LAST)


def test_a_character_to_whom_nothing_happens_has_no_track(timeline):
    assert settled(timeline) is None


def test_a_fall_begins_with_the_pose_and_the_speed_of_the_animation(timeline):
    state = fall(timeline).release.state
    assert np.allclose(state.poses, walking([10])[0])
    assert np.allclose(state.linear, [0, 1, 0])
    track = settled(timeline)
    assert (track.frames[0], track.open_ended) == (10, True)
    assert np.allclose(track.matrices[-1], at(0.5) @ state.poses)


def test_reading_a_pose_runs_no_physics_and_never_gives_an_unsimulated_one(timeline):
    fall(timeline)
    assert np.allclose(timeline.bones(10), walking([10])[0])
    for read in (timeline.bones, timeline.state):
        with pytest.raises(AssertionError, match="simulated"):
            read(12)
    assert not timeline.scheduler.solver.jobs
    timeline.simulate(13)
    assert timeline.bones(12)[0, 0, 3] == pytest.approx(0.2)
    assert np.allclose(timeline.state(12).linear, [0.1 * FPS, 0, 0])
    assert len(timeline.scheduler.solver.jobs) == 1


def test_a_hit_on_the_fallen_body_leaves_the_frames_before_it_alone(timeline):
    fall(timeline)
    before = settled(timeline).matrices
    timeline.hit(30, SHOVE, 1.0)
    after = settled(timeline).matrices
    assert np.allclose(after[:21], before[:21])
    assert np.allclose(after[-1], at(0.5) @ before[-1])


def test_a_flinch_needs_no_physics_and_ends_in_the_animation(timeline):
    timeline.hit(10, SHOVE, 1.0)
    track = settled(timeline)
    strays = np.abs(track.matrices - walking(track.frames)).max((1, 2, 3))
    assert strays[[0, -1]].max() < 1e-9 < 0.01 < strays.max()
    assert not (track.open_ended or timeline.scheduler.solver.jobs)


def test_a_jump_ends_the_fall_with_a_cut(timeline):
    actor = fall(timeline)
    timeline.jump(30, at(5))
    track = settled(timeline)
    assert (actor.gone, track.cuts) == (30, (30,))
    assert np.allclose(track.matrices[-1], at(5) @ walking([LAST])[0])


def test_a_clip_plays_where_the_body_is_and_the_animation_goes_on_from_its_end(timeline):
    clip = np.array([at(7 + 0.05 * frame, z=1) @ REST for frame in range(13)])
    timeline.play(10, clip, hold=False)
    hips = settled(timeline).matrices[:, 0, :3, 3]
    assert np.allclose(hips[[0, 12]], [[0, 10 / FPS, 1], [0.6, 10 / FPS, 1]])
    assert length(np.diff(hips, axis=0)).max() < 0.06
    assert np.allclose(hips[-1], [0.6, (LAST - 12) / FPS, 1])


@pytest.mark.parametrize(
    "place",
    [
        lambda frame: frame,
        lambda frame: frame // 2 * 2,
        lambda frame: frame // 3 * 3,
        lambda frame: frame + 500 * (frame >= 12),
    ],
    ids=["smooth", "on twos", "on threes", "after a cut"],
)
def test_the_speed_of_an_animation_is_that_of_its_motion(place):
    state = animated_state(lambda frames: walking(map(place, frames)), 12, 1 / FPS, is_first=False)
    assert np.allclose(state.linear, [0, 1, 0])


def test_an_alignment_turns_and_slides_but_never_tilts():
    lying = compose(turned_about_z(1.0), np.array([3.0, 4, 0.2]))
    placed = alignment(at(1, 1, 1), lying) @ at(1, 1, 1)
    assert np.allclose(placed[:3, 3], [3, 4, 1])
    assert (yaw_of(placed), placed[2, 2]) == pytest.approx((1, 1))


def test_a_track_is_switched_off_in_its_gaps_and_follows_an_earlier_one_with_a_cut():
    early, late = (PoseTrack(np.arange(first, first + 3), walking(range(3))) for first in (5, 20))
    joined = late.after(early)
    assert joined.switches() == ([4, 5, 8, 20, 23], [0, 1, 0, 1, 0])
    assert joined.cuts == (20,)


def test_a_wound_without_a_position_is_where_the_hit_enters():
    assert np.allclose(with_wound(chain(), REST, SHOVE).position, [-0.1, 0, 0.6])


def test_a_take_varies_the_hit_a_little_and_the_same_way_each_time():
    first, again, other = (varied_hit(SHOVE, seed).impulse for seed in "aab")
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert length(first - SHOVE.impulse) < 0.5 * length(SHOVE.impulse)


def test_a_take_nudges_a_moving_body_and_not_one_at_rest(timeline):
    shape = Articulation(chain().bodies)
    fall(timeline)
    timeline.simulate(LAST)
    assert nudges(shape, timeline.state(12), "take")
    assert not nudges(shape, timeline.state(40), "take")
