"""Motions become keys that play back as the motion did."""

from dataclasses import replace

import numpy as np
import pytest

from deadweight.core.clips.hierarchy import Y_UP, scaling, world_matrices
from deadweight.core.clips.keyer import Keyer, pack_tracks, unpack_tracks
from deadweight.core.clips.motion import Motion, RestSkeleton, frames_until_rest, markers
from deadweight.core.clips.sources import gltf_matrix
from deadweight.core.clips.tracks import SHAPE_TOLERANCE, Nodes
from deadweight.core.math.transforms import compose, from_angles, translation
from deadweight.core.model.export import RootMotion, Start

NAMES, PARENTS = ("root", "pelvis", "chest", "head"), (-1, 0, 1, 2)
LOCAL = translation(np.array([[0, 0, 0], [0, 0, 1], [0, 0, 0.4], [0, 0, 0.3]]))
FIGURE = RestSkeleton(NAMES, PARENTS, world_matrices(PARENTS, LOCAL), pelvis=1)
TO_FILE = scaling(100) @ Y_UP


def keyer(**changes):
    local = np.array([TO_FILE @ LOCAL[0], *LOCAL[1:]])
    nodes = Nodes(PARENTS, local, {name: row for row, name in enumerate(NAMES)}, TO_FILE, np.zeros((4, 6, 3)))
    return replace(Keyer(FIGURE, nodes, False, Start.SCENE, RootMotion.BAKED, 0.001), **changes)


def toppled(seconds, place=(0, 0, 0)):
    """The bones of a figure that folds up and travels 2 m along Y in one second."""
    local = LOCAL.copy()
    local[0, :3, 3] = place
    local[1, :3, 3] += 0, 2 * seconds, -0.8 * seconds**2
    bend = compose(from_angles(np.array([[0.7 * np.sin(2 * seconds), 0, 0.3 * seconds]]))[0], np.zeros(3))
    local[1:] = local[1:] @ bend
    return world_matrices(PARENTS, local)


def fall(frames=25, fps=24, **place):
    return Motion("Fall", fps, np.array([toppled(frame / fps, **place) for frame in range(frames)]))


def played(clip):
    """The bones in the scene on each frame, with straight lines between the keys."""

    def between(track, values):
        keys = track.frames[: len(values)]
        return np.transpose([np.interp(range(clip.length + 1), keys, column) for column in values.T])

    local = np.tile(np.eye(4), (clip.length + 1, 4, 1, 1))
    for track in clip.node_tracks:
        rows = zip(between(track, track.positions), between(track, track.quaternions), strict=True)
        for frame, (position, turn) in enumerate(rows):
            node = {"translation": position, "rotation": np.roll(turn, -1), "scale": 1 if track.node else 100}
            local[frame, track.node] = gltf_matrix(node)
    return np.linalg.inv(TO_FILE) @ np.array([world_matrices(PARENTS, each) for each in local])


def error(first, second):
    return np.linalg.norm(markers(first) - markers(second), axis=-1).max()


def test_a_wider_tolerance_drops_more_keys_and_is_never_exceeded():
    motion, counts = fall(), []
    for tolerance in (0, 0.005, 0.05):
        clip = keyer(tolerance=tolerance).clip(motion)
        assert error(played(clip), motion.bones) <= tolerance + 1e-6
        counts.append(sum(len(track.frames) for track in clip.tracks))
    assert counts[0] > counts[1] > counts[2]


@pytest.mark.parametrize(
    ("kind", "root", "pelvis"),
    [(RootMotion.BAKED, 0, 2), (RootMotion.ROOT, 2, 2), (RootMotion.IN_PLACE, 0, 0)],
)
def test_a_clip_starts_at_the_origin_and_its_root_carries_the_travel_asked_for(kind, root, pelvis):
    heads = played(keyer(start=Start.ORIGIN, root_motion=kind).clip(fall(place=(5, -3, 2))))[..., :3, 3]
    assert heads[0, :2] == pytest.approx(np.array([[0, 0, 0], [0, 0, 1]]), abs=1e-6)
    assert heads[-1, :2] == pytest.approx(np.array([[0, root, 0], [0, pelvis, 0.2]]), abs=1e-6)


def test_a_get_up_begins_where_its_knockdown_ends():
    for_game, down = keyer(start=Start.ORIGIN, root_motion=RootMotion.ROOT), fall(place=(5, -3, 0))
    up = for_game.clip(down.take(range(24, -1, -1)), lead=down.bones[0])
    assert error(played(up)[0], played(for_game.clip(down))[-1]) < 1e-6


@pytest.mark.parametrize(
    ("scene_fps", "frames", "fps", "length"),
    [(24, 25, 30, 30), (24, 24, 30, 29), (30000 / 1001, 31, 30, 31), (60, 60, 24, 24), (24, 2, 10, 1)],
)
def test_at_another_rate_a_clip_keeps_its_timing_and_ends_on_a_whole_frame(scene_fps, frames, fps, length):
    motion = fall(frames, scene_fps)
    clip = keyer(fps=fps, tolerance=0).clip(motion)
    assert (clip.fps, clip.length) == (fps, length)
    wanted = [toppled(min(frame / fps, (frames - 1) / scene_fps)) for frame in range(length + 1)]
    assert error(played(clip), np.array(wanted)) < 0.002
    assert error(played(clip)[-1], motion.bones[-1]) < 1e-6
    assert [len(track.positions) for track in clip.node_tracks[2:]] == [1, 1]  # No bone changes its length.


@pytest.mark.parametrize("fps", [None, 60])
def test_a_shape_key_follows_its_values(fps):
    motion = replace(fall(), shapes={"Face": {"blink": np.minimum(np.arange(25) / 12, 1)}})
    clip = keyer(parts={"Face": 3}, fps=fps).clip(motion)
    (track,) = clip.shape_tracks
    assert track.frames / clip.fps == pytest.approx([0, 0.5, 1])
    assert track.values == pytest.approx([0, 1, 1], abs=SHAPE_TOLERANCE)


def test_a_motion_is_cut_where_its_last_bone_or_prop_rests():
    motion = fall().take([*range(10), *[9] * 15])
    assert frames_until_rest(motion.bones) == 10
    sword = translation(np.minimum(np.arange(25), 17)[:, None] * np.array([0.1, 0, 0]))
    assert len(replace(motion, props={"Sword": sword}).until_rest().bones) == 18


def test_a_keyer_and_its_keys_reach_a_worker_unchanged():
    own = keyer(fps=30, parts={"Sword": 3}, part_offsets={"Sword": LOCAL[2]})
    copy = Keyer.unpack(own.pack())
    keys = pack_tracks(own.clip(fall()).tracks)
    assert copy.fingerprint == own.fingerprint != keyer().fingerprint
    assert pack_tracks(copy.clip(fall()).tracks) == keys == pack_tracks(unpack_tracks(keys))
