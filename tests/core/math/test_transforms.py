import numpy as np
import pytest

from deadweight.core.math import transforms, vectors

TURNS = np.random.default_rng(1).uniform(-1, 1, (20, 3))
POSES = transforms.compose(transforms.from_rotation_vectors(TURNS), 3 * TURNS[::-1])
STRETCH = np.diag([2.0, 0.5, 3.0, 1.0])


def test_rotation_vectors_and_joint_angles_convert_both_ways():
    assert np.allclose(transforms.to_rotation_vectors(transforms.from_rotation_vectors(TURNS)), TURNS)
    assert np.allclose(transforms.to_angles(transforms.from_angles(TURNS)), TURNS)


def test_rotations_follow_the_right_hand_rule():
    assert np.allclose(transforms.rotation(vectors.UP, np.pi / 2) @ [1, 0, 0], [0, 1, 0])


def test_a_scaled_transform_is_inverted_and_a_flat_one_stays_finite():
    assert np.allclose(transforms.inverted(POSES @ STRETCH) @ POSES @ STRETCH, np.eye(4))
    assert np.isfinite(transforms.inverted(np.diag([0.0, 0, 0, 1]))).all()


def test_rigid_removes_scale_and_mirroring():
    assert np.allclose(transforms.rigid(POSES @ STRETCH), POSES)
    assert np.allclose(np.linalg.det(transforms.rigid(POSES @ np.diag([-1.0, 1, 1, 1]))), 1)


def test_a_blend_turns_and_moves_by_its_share():
    turn, place = np.array([0, 0, 2.0]), np.array([4.0, 0, 0])
    far, near = (transforms.compose(transforms.from_rotation_vectors(turn * s), place * s) for s in (1, 0.25))
    assert np.allclose(transforms.blend(np.eye(4), far, 0.25), near)


def test_a_zero_vector_has_a_finite_direction():
    assert np.allclose(vectors.unit(np.array([[0, 3.0, 4], [0, 0, 0]])), [[0, 0.6, 0.8], [0, 0, 0]])


def test_the_distance_to_a_segment_stops_at_its_ends():
    starts, ends = np.array([[-1.0, 1, 0], [3, 4, 0]]), np.array([[1.0, 1, 0], [9, 4, 0]])
    assert vectors.segment_distances(np.zeros(3), starts, ends) == pytest.approx([1, 5])
