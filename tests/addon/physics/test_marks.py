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
from tests.addon.physics.acting import ACTED, HIT, die, play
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
