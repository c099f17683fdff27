"""Falls that are directed to a mark."""

import math

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import physics
from deadweight.addon.playback import fall_cache
from deadweight.addon.playback.plan import planned
from deadweight.core.math.vectors import length, unit
from deadweight.core.posing.falling import TRIES
from tests.addon.physics.acting import ACTED, FROM_BEHIND, HIT, block, die, play
from tests.shots import MM, apart, bones


def land(**fields):
    return {"type": "land", "target": "Guard", "frame": HIT} | fields


def warnings():
    with planned(bpy.context.scene) as shot:
        return [each for each in shot.plan.warnings if "mark" in each]


def miss(death, position):
    return length((death["pelvis"][-1] - position)[:2])


@pytest.mark.parametrize(("position", "face"), [([0.8, 1.5, 0], "up"), ([-1.2, 0.9, 0], "down")])
def test_a_body_steps_and_falls_on_to_its_mark_and_does_not_slide_there(position, face):
    death = die(ACTED, events=[land(position=position, face=face)], seconds=5)
    assert miss(death, position) < 0.25
    assert death.faces_up() == (face == "up")
    assert len(death.footfalls()) >= 2
    down = round(24 * death.seconds_until("pelvis", 0.25))
    assert length(death["pelvis"][-1] - death["pelvis"][down]) < 0.35
    assert warnings() == []


def test_a_marker_gives_the_place_and_the_way_that_the_head_lies():
    marker = {"name": "Mark", "shape": "empty", "location": [0.5, 1.4, 0], "rotation": [0, 0, -60]}
    death = die(events=[land(marker="Mark", frame=HIT + 20)], object=[marker], seconds=5)
    assert miss(death, marker["location"]) < 0.25
    wanted = [math.sin(math.radians(60)), math.cos(math.radians(60))]
    assert unit((death["head"][-1] - death["pelvis"][-1])[:2]) @ wanted > math.cos(math.radians(30))
    bpy.data.objects["Mark"].location.x = -0.4
    bpy.context.view_layer.update()
    assert miss(play(death.rig), [-0.4, 1.4, 0]) < 0.25


def test_a_mark_out_of_reach_gets_the_nearest_fall_within_a_bounded_search(monkeypatch):
    jobs, simulate = [], physics.simulate
    monkeypatch.setattr(physics, "simulate", lambda job: jobs.append(job) or simulate(job))
    death = die(events=[land(position=[0, 9, 0])], seconds=5)
    assert 2 < death["pelvis"][-1, 1] < 4
    (warning,) = warnings()
    assert float(warning.split(" m from")[0].split()[-1]) == pytest.approx(miss(death, [0, 9, 0]), abs=0.1)
    assert "allow more steps" in warning
    assert len(jobs) <= TRIES + 1


def test_a_mark_is_saved_with_the_file_and_scrubs_and_bakes_as_it_plays(tmp_path, monkeypatch):
    death = die(events=[land(position=[0.5, 1.5, 0], face="up")], seconds=4)
    frames = [90, 9, 33, 20]
    live = death.track[[frame - HIT for frame in frames]]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mark.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    fall_cache.file_falls.forget()
    monkeypatch.setattr(physics, "simulate", lambda *_, **__: pytest.fail("It was solved again."))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "mark.blend"))
    scene, rig = bpy.context.scene, bpy.data.objects["Guard"]
    assert apart(live, bones(scene, rig, frames)) < MM
    api.bake(scene)
    assert apart(live, bones(scene, rig, frames)) < MM


def test_the_search_gives_the_same_fall_on_every_run():
    tracks = []
    for _ in range(2):
        fall_cache.file_falls.forget()
        tracks.append(die(events=[land(position=[-0.6, 1.2, 0])], seconds=3).track)
    assert np.array_equal(*tracks)


def test_a_mark_that_cannot_direct_the_fall_says_why():
    die(character={"ragdoll": {"tone": 0}}, events=[land(position=[2, 0, 0])], seconds=5)
    assert "takes no steps" in warnings()[0]
    die(hit={"type": "damage", "amount": 1}, events=[land(position=[2, 0, 0])], seconds=1)
    assert "does not fall" in warnings()[0]


PERFORMS = {"performance": {}}
DOORWAY = [block("A", [4, 0.15, 2.5], [-1.5, -1.3, 1.25]), block("B", [4, 0.15, 2.5], [3.4, -1.3, 1.25])]


def other(x, y):
    return {"name": "Other", "action": "Idle", "location": [x, y, 0]}


def die_beside(character, events, hit=FROM_BEHIND, seconds=7, behavior=None, **tables):
    guard = {"name": "Guard", "action": "Idle"} | ({"behavior": behavior} if behavior else PERFORMS)
    kill = {"type": "kill", "target": "Guard", "frame": HIT, "hitbox": "chest", "impulse": 50} | hit
    scenario = {"frames": [1, 24 * seconds], "scene": {"ground": 0}, "character": [guard, character]}
    rigs = api.build(scenario | {"event": [kill, *events]} | tables)
    return play(rigs["Guard"]), play(rigs["Other"])


def test_the_way_to_a_mark_goes_through_a_doorway_with_more_steps_than_a_stagger_has():
    position = [-0.6, -2.8, 0]
    death = die(
        ACTED, FROM_BEHIND, character=PERFORMS, events=[land(position=position)], object=DOORWAY, seconds=8
    )
    assert miss(death, position) < 0.25
    through = death["pelvis"][(death["pelvis"][:, 1] < -1.3).argmax()]
    assert 0.75 < through[0] < 1.15 and through[2] > 0.7


def test_a_mark_that_is_shut_off_gets_the_nearest_fall_and_a_message():
    wall = block("Wall", [20, 0.2, 2.5], [0, -1.8, 1.25])
    death = die(
        hit=FROM_BEHIND, character=PERFORMS, events=[land(position=[0, -3, 0])], object=[wall], seconds=6
    )
    assert -1.7 < death["pelvis"][-1, 1] < -1.1
    assert "clear the way" in warnings()[0]


@pytest.mark.parametrize("is_marked", [True, False])
def test_dying_steps_keep_clear_of_someone_who_stands_in_the_way(is_marked):
    events, behavior = ([land(position=[0, -2.8, 0])], None) if is_marked else ([], {"stagger": True})
    death, standing = die_beside(other(0.05, -1.1), events, seconds=6, behavior=behavior)
    assert length((death["pelvis"] - standing["pelvis"])[:, :2]).min() > 0.35
    assert warnings() == []


@pytest.mark.slow
def test_the_way_to_a_mark_goes_round_a_corpse():
    shot = {
        "type": "kill",
        "target": "Other",
        "frame": 1,
        "hitbox": "chest",
        "direction": [1, 0, 0],
        "impulse": 80,
    }
    events = [shot, land(position=[0, -3, 0])]
    death, corpse = die_beside(other(-0.5, -1.3), events, FROM_BEHIND | {"frame": 80}, seconds=10)
    assert miss(death, [0, -3, 0]) < 0.25
    joints = [each.track[80:, 1:, :3, 3] for each in (death, corpse)]
    assert length(joints[0][:, :, None] - joints[1][:, None]).min() > 0.2


@pytest.mark.slow
def test_a_crawl_goes_to_the_mark_that_follows_it_and_leaves_the_fall_as_it_was():
    crawl, position = {"type": "perform", "target": "Guard", "frame": 70, "name": "crawl"}, [0.9, -2.4, 0]
    kneels = {"hit": FROM_BEHIND, "character": {"performance": {"name": "pitch"}}}
    fall = die(**kneels, seconds=3).track
    death = die(**kneels, events=[crawl, land(frame=70, position=position)], seconds=16)
    assert apart(fall[:60], death.track[:60]) < MM
    assert miss(death, position) < 0.1
    assert death["pelvis"][70:, 2].max() < 0.35
    assert warnings() == []


def test_a_walker_shot_in_the_head_meets_a_far_mark_and_a_beat():
    mark = land(position=[0.3, -3.5, 0], ground_frame=90)
    death = die(
        hit=FROM_BEHIND | {"hitbox": "head"},
        character=PERFORMS | {"action": "Walk"},
        events=[mark],
        seconds=6,
    )
    assert miss(death, mark["position"]) < 0.25
    assert abs(HIT + 24 * death.seconds_until("chest", 0.3) - 90) <= 2
