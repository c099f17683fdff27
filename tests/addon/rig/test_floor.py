import bpy
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.playback import refresh
from deadweight.addon.rig.check import check_ragdoll, fix
from deadweight.addon.rig.floor import (
    AUTOMATIC,
    THICKNESS,
    add_floor,
    find_floor,
    floor_warnings,
    repair_floors,
)
from deadweight.core.model import Damage, Explosion, Shot
from tests.shots import box, character, joints, kill
from tests.staging import IDLE, build, event, key

RAMP = {1: 0, 10: 0, 50: -2}


def top(scene):
    repair_floors(scene)
    return find_floor(scene).location.z + THICKNESS / 2


def flight(start, speed, end):
    """Keys for a free fall from frame 10."""
    heights = {10 + step: start + speed * step / 24 - 9.81 * (step / 24) ** 2 / 2 for step in range(60)}
    return {frame: max(height, end) if frame > 20 else height for frame, height in heights.items()}


@pytest.fixture
def guard(scene):
    """Has an automatic floor from before any hit."""
    scene.frame_end = 60
    guard = character(scene, walking=False, floor=False)
    add_floor(scene)
    return guard


@pytest.mark.parametrize(
    ("heights", "frame", "ground"),
    [
        pytest.param(RAMP, 8, 0, id="before a ramp"),
        pytest.param(RAMP, 30, -1, id="down a ramp"),
        pytest.param(RAMP, 55, -2, id="after a ramp"),
        pytest.param({10: 0, 50: 2}, 30, 1, id="up a ramp"),
        pytest.param({10: 0, 20: 1, 30: 0}, 18, 0, id="keyed jump"),
        pytest.param({1: 0, 5: 2, 30: 2, 38: 3, 46: 2, 99: 2}, 40, 2, id="jump on a higher level"),
        pytest.param(flight(0, 4, 0), 19, 0, id="free jump"),
        pytest.param(flight(0, 2, -3), 24, -3, id="jump off a ledge"),
        pytest.param({1: 0, 10: 1, 30: 1, 40: 0}, 20, 1, id="on a platform"),
    ],
)
def test_the_floor_follows_a_later_hit_to_the_ground_under_it(scene, guard, heights, frame, ground):
    key(guard, "location", heights)
    kill(scene, guard, frame)
    assert top(scene) == pytest.approx(ground, abs=0.02)
    add_floor(scene)
    assert top(scene) == pytest.approx(ground, abs=0.02)
    assert check_ragdoll(scene, guard) == []


def test_the_body_lands_on_the_moved_floor_which_stays_when_the_hit_is_removed(scene, guard):
    key(guard, "location", {1: 0, 5: -2})
    kill(scene, guard, 14)
    assert -2 < joints(scene, guard, [60])[0, :, 2].min() < -1.85
    data.remove_event(scene, 0)
    refresh(scene)
    assert top(scene) == pytest.approx(-2, abs=0.02)


@pytest.mark.parametrize(
    "fatal",
    [
        Damage(frame=30, target="Guard", amount=100),
        Shot(frame=30, position=(0, -5, 0.3), direction=(0, 1, 0), amount=500),
        Explosion(frame=30, position=(1, 0, -0.5), radius=3, amount=500),
    ],
    ids=lambda each: each.type,
)
def test_only_the_event_that_kills_counts(scene, guard, fatal):
    key(guard, "location", RAMP)
    data.add_event(scene, Damage(frame=5, target="Guard", amount=1))
    data.add_event(scene, Shot(frame=20, position=(2, -5, 0.5), direction=(0, 1, 0), amount=500))
    data.add_event(scene, fatal)
    assert top(scene) == pytest.approx(-1, abs=0.02)


@pytest.mark.parametrize("why", ["moved", "given a height", "saved by 0.1.0"])
def test_a_floor_that_is_not_automatic_stays_and_the_check_looks_at_the_fall(scene, guard, why):
    if why == "moved":
        find_floor(scene).location.x += 1
    elif why == "given a height":
        add_floor(scene, 0)
    else:
        del find_floor(scene)[AUTOMATIC]
    key(guard, "location", RAMP)
    kill(scene, guard, 30)
    assert top(scene) == pytest.approx(0, abs=1e-6)
    (finding,) = check_ragdoll(scene, guard)
    assert (finding.kind, "frame 30" in finding.message) == ("in_floor", True)
    fix(scene, guard, finding.kind)
    assert top(scene) == pytest.approx(-1, abs=0.02)


def test_the_floor_does_not_rise_onto_the_artists_ledge(scene, guard):
    box(scene, "Ledge", (0, 0, 1.5), (1, 1, 1))
    key(guard, "location", {1: 0, 10: 2})
    kill(scene, guard, 30)
    assert top(scene) == pytest.approx(0, abs=1e-6)
    assert floor_warnings(scene) == []


def test_a_scenario_ignores_who_never_falls_and_warns_of_falls_at_different_heights(tmp_path):
    cast = [IDLE | {"name": name, "location": [3 * z, 0, z]} for z, name in enumerate("ABC")]
    kills = [event("kill", 2, "B"), event("kill", 2, "C")]
    build(kills[1], last=4, character=cast)
    assert top(bpy.context.scene) == pytest.approx(2, abs=0.02)
    report = api.run({"frames": [1, 4], "character": cast, "event": kills}, tmp_path).report
    assert top(bpy.context.scene) == pytest.approx(1, abs=0.02)
    (warning,) = report["warnings"]
    assert warning.startswith("C falls on frame 2 from 1.00 m above the floor")
