"""Getting up, measured on the bones and on the skin."""

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.addon.blender.compat import assign_action
from deadweight.addon.playback import refresh
from deadweight.core.math.vectors import length, unit
from deadweight.core.model import Knockdown
from deadweight.core.performance import get_up
from tests.shots import MM, apart, bones, box, character, part

FPS = 24
RISES, STANDS = 62, 115
FRAMES = range(RISES - 1, STANDS + 3)
LIMBS = [
    (f"{inner}.{side}", f"{outer}.{side}")
    for inner, outer in (("upper_arm", "forearm"), ("forearm", "hand"), ("thigh", "shin"), ("shin", "foot"))
    for side in "LR"
]


def knocked_down(scene, direction, *, impulse=110, duration=2.5, walking=False, **ragdoll):
    scene.frame_end = 125
    guard = character(scene, walking=walking, **ragdoll)
    hit = {"hitbox": "chest", "direction": direction, "impulse": impulse}
    data.add_event(scene, Knockdown(target="Guard", frame=2, duration=duration, **hit))
    return guard


def tracks(scene, guard, frames=FRAMES):
    """The head of each body part's bone, by the part's name."""
    heads = bones(scene, guard, frames)[..., :3, 3]
    return {name: heads[:, part(guard, name)] for name in {"pelvis", "head"}.union(*LIMBS)}


def skin(scene, guard, frame):
    scene.frame_set(frame)
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = [
        child.evaluated_get(graph)
        for child in guard.children
        if child.type == "MESH" and not child.hide_render
    ]
    return np.array([mesh.matrix_world @ vertex.co for mesh in meshes for vertex in mesh.data.vertices])


def left_of(track):
    return unit(track["thigh.L"][-1] - track["thigh.R"][-1])


def speeds(track, *names):
    return np.array([length(np.diff(track[name], axis=0)) * FPS for name in names or track])


def jolts(track):
    """Per frame: the most that any joint's velocity changes, in m/s."""
    return length(np.diff(list(track.values()), 2, axis=1)).max(0) * FPS


@pytest.mark.parametrize("direction", [(0, 1, 0), (0, -1, 0), (1, 0, 0)])
def test_he_gets_up_on_planted_supports_with_limbs_that_keep_their_length(scene, direction):
    guard = knocked_down(scene, direction)
    track = tracks(scene, guard)
    assert track["head"][0, 2] < 0.45 < 1.5 < track["head"][-1, 2]
    assert max(np.ptp(length(track[inner] - track[outer])) for inner, outer in LIMBS) < MM
    assert max(jolts(track)[0], jolts(track)[-3:].max()) < 0.6
    rising = slice(16, None)
    supports = [f"{name}.{side}" for name in ("hand", "shin", "foot") for side in "LR"]
    assert speeds(track, *supports).min(0)[rising].max() < 0.1
    assert min(track["hand.L"][20, 2], track["hand.R"][20, 2]) < 0.1
    assert (abs(track["shin.L"][:, 2] - track["shin.R"][:, 2]) > 0.25).any()
    assert np.median(speeds(track, "head")[0, 5:45]) > 0.5
    assert all(abs(skin(scene, guard, frame)[:, 2].min()) < 0.025 for frame in FRAMES[::4])


@pytest.mark.parametrize(("way", "impulse"), [(1, 150), (-1, 150), (-1, 210), (-1, 260)])
@pytest.mark.slow
def test_he_gets_up_on_stairs_and_ends_on_a_tread(scene, way, impulse):
    for step in range(8):
        box(scene, "Stair", (0, way * (0.45 + 0.3 * step), 0.08 * (step + 1)), (3, 0.3, 0.16 * (step + 1)))
    guard = knocked_down(scene, (0, way, 0), impulse=impulse)

    def clearance(points, margin):
        """Above the stairs, with their risers moved out by the margin."""
        return (points[:, 2] - 0.16 * np.clip(np.floor((way * points[:, 1] + margin) / 0.3), 0, 8)).min()

    skins = [skin(scene, guard, frame) for frame in FRAMES[::3]]
    assert min(clearance(points, -0.03) for points in skins) > -0.04
    assert max(clearance(points, 0.03) for points in skins) < 0.02
    assert abs(clearance(skin(scene, guard, 125), 0)) < 0.01


@pytest.mark.slow
def test_he_gets_up_from_sitting_against_a_wall_without_entering_it(scene):
    box(scene, "Wall", (0, 0.6, 1.25), (4, 0.2, 2.5))
    guard = knocked_down(scene, (0, 1, 0), impulse=50, preset="slump")
    heights = tracks(scene, guard)["head"][:, 2]
    assert 0.5 < heights[0] < 1.1 < 1.5 < heights[-1]
    assert max(skin(scene, guard, frame)[:, 1].max() for frame in FRAMES[::3]) < 0.53


@pytest.mark.slow
def test_a_body_that_is_still_sliding_keeps_its_speed_as_it_begins(scene):
    guard = knocked_down(scene, (0, 1, 0), impulse=350, duration=0.5, preset="blown_back")
    track = tracks(scene, guard, range(13, 72))
    before, after = np.diff(track["pelvis"][:3, 1]) * FPS
    assert before > 1
    assert after == pytest.approx(before, rel=0.3)
    assert track["head"][-1, 2] > 1.5


@pytest.mark.slow
def test_he_turns_by_steps_to_go_on_in_his_old_direction(scene):
    guard = knocked_down(scene, (1, 0.3, 0))
    assert left_of(tracks(scene, guard, [125]))[0] < 0.8
    data.owner_data(guard).ragdoll.get_up_facing = "as_before"
    refresh(scene)
    track = tracks(scene, guard)
    assert left_of(track) == pytest.approx((1, 0, 0), abs=1e-3)
    assert speeds(track, "foot.L", "foot.R").min(0)[-20:].max() < 0.25


@pytest.mark.slow
def test_he_turns_back_after_a_clip_too(scene):
    guard = knocked_down(scene, (1, 0.3, 0), get_up_facing="as_before")
    for frame in (1, 12):
        guard.pose.bones[part(guard, "head")].keyframe_insert("location", frame=frame)
    settings = data.owner_data(guard).ragdoll
    settings.get_up_face_up = settings.get_up_face_down = guard.animation_data.action
    assign_action(guard, None)
    assert left_of(tracks(scene, guard, [RISES + 11]))[0] < 0.8
    track = tracks(scene, guard, range(RISES + 11, 110))
    assert left_of(track) == pytest.approx((1, 0, 0), abs=1e-3)
    assert track["head"][:, 2].min() > 1.4
    assert speeds(track, "foot.L", "foot.R").min(0).max() < 0.25


def test_he_walks_on_with_no_jolt(scene):
    guard = knocked_down(scene, (0, 1, 0), impulse=200, walking=True)
    track = tracks(scene, guard, range(STANDS - 3, STANDS + 10))
    assert jolts(track)[:4].max() < jolts(track)[4:].max() + 0.5
    assert speeds(track, "pelvis").min() > 0.5


def test_it_takes_the_time_that_is_set(scene):
    guard = knocked_down(scene, (0, 1, 0), get_up_time=1.5)
    early, standing, later = bones(scene, guard, [RISES + 30, RISES + 36, 125])
    assert apart(standing, later) < MM < 0.05 < apart(early, later)


@pytest.mark.slow
def test_the_motion_is_the_same_at_any_frame_rate(scene, monkeypatch):
    asked, rise = [], get_up.rise
    monkeypatch.setattr(get_up, "rise", lambda *given: asked.append(given) or rise(*given))
    bones(scene, knocked_down(scene, (0, 1, 0)), [RISES])
    *given, seconds, animation, others = asked[-1]
    slow, fast = (
        rise(*given, seconds, animation.sampled(np.zeros(round(seconds * fps) + 1), fps), others)[0]
        for fps in (12, 60)
    )
    assert length(slow.joints - fast.joints).max() < MM
