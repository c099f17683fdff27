import numpy as np
import pytest

from deadweight.core.dynamics.actor import Actor, ActorKind, changes_from, keyed_on, without_parts
from deadweight.core.dynamics.articulation import Articulation, MotionState
from deadweight.core.dynamics.impulse import Push, pushed
from deadweight.core.dynamics.job import Change
from deadweight.core.dynamics.scheduler import Scheduler
from deadweight.core.dynamics.sleep import SleepTest
from deadweight.core.dynamics.terrain import Terrain
from deadweight.core.math.curves import resampled
from tests.core.articulations import ENVIRONMENT, Sliding, at, chain, cube

ANGLES = np.array([[0.3, -0.2, 0.1], [1.2, 0.0, 0.4]])


def test_a_posed_chain_has_the_angles_that_it_was_given():
    assert np.allclose(chain().angles(chain().posed(at(), ANGLES)), ANGLES)


def test_limits_widen_only_as_far_as_the_pose_needs():
    widened = chain().widen_limits(chain().posed(at(), ANGLES))
    assert np.allclose([joint.upper for joint in widened.joints], [[1, 1, 1], [1.2, 1, 1]])


def test_tightening_closes_the_joints_and_keeps_the_centre_of_mass():
    links, loose = chain(), np.array([at(), at(z=0.32), at(0.01, z=0.65)])
    tight = links.tightened(loose)
    assert np.allclose(*links.joint_frames(tight))
    assert np.allclose(links.centre(tight), links.centre(loose))


@pytest.mark.parametrize("strength", [1.0, 500.0])
def test_a_push_gives_its_whole_momentum(strength):
    links, impulse = chain(), np.array([strength, 0, 0])
    state = pushed(links, MotionState.still(links.posed(at(), ANGLES)), Push(0, impulse))
    assert np.allclose(links.masses @ state.linear, impulse, atol=1e-4 * strength)


def test_a_resampled_track_is_interpolated_and_stays_at_its_end():
    track = np.array([at(), at(2)])[:, None]
    assert resampled(track, np.arange(3.0), np.array([0, 0.25, 5]))[:, 0, 0, 3] == pytest.approx([0, 0.5, 2])


def test_a_body_sleeps_only_after_a_while_of_stillness_and_a_restart_begins_that_again():
    poses = at()[None]
    test = SleepTest(Articulation((cube(),)), poses, 1 / 24, still=False)
    for _ in range(2):
        found = []
        for _ in range(8):
            test.follow(poses, 0.0, is_busy=False)
            found.append(test.still)
        assert found == [False] * 5 + [True] * 3
        test.restart()


def test_the_ground_is_the_highest_surface_within_reach():
    triangle = np.array([[-1.0, -1, 0], [1, -1, 0], [0, 1, 0]])
    terrain = Terrain(np.array([np.add(triangle, (0, 0, z)) for z in (0, 0.4, 3)]), np.zeros(3, bool))
    assert terrain.under(np.array([0, 0, 1.0])).heights == pytest.approx(0.4)


def test_keyed_settings_apply_up_to_a_frame_and_the_rest_are_counted_from_it():
    changes = [Change(frame, 1, (("mass", float(frame)),)) for frame in (1, 5, 9)]
    assert keyed_on(chain(), changes, 6).masses.tolist() == [1, 5, 3]
    assert [each.frame for each in changes_from(changes, 6)] == [3]


def test_keyed_settings_follow_their_joint_when_another_is_taken_out():
    changes = [Change(1, 0, ()), Change(1, 0, (), is_joint=True), Change(2, 1, (), is_joint=True)]
    assert [(each.frame, each.index) for each in without_parts(changes, 0, [1])] == [(2, 0)]


def released(scheduler, name, frame, pose):
    actor = Actor(name, ActorKind.PROP, Articulation((cube(),)), frame, pose[None, None])
    scheduler.add(actor, MotionState.still(pose[None]))
    return actor


@pytest.mark.parametrize(("distance", "together"), [(0.1, ["A", "B"]), (20, ["B"])])
def test_only_actors_that_meet_share_a_job_and_earlier_frames_are_kept(distance, together):
    physics = Sliding()
    scheduler = Scheduler(physics, ENVIRONMENT, range(1, 30), 24)
    first = released(scheduler, "A", 1, at())
    scheduler.settle()
    before = first.track.copy()
    released(scheduler, "B", 10, at(0.5, distance))
    scheduler.settle()
    assert [each.name for each in physics.jobs[-1].inputs] == together
    assert np.array_equal(first.track[: len(before)], before)
