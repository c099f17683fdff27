"""Falls that real worker processes solve are those that are solved in place."""

import pickle
import subprocess
import sys
import time

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, physics, playback
from deadweight.addon.playback import catching_up, keep_current, plan, session
from deadweight.addon.playback.background import background
from deadweight.addon.playback.catching_up import catch_up, give_up
from deadweight.addon.playback.fall_cache import file_falls
from deadweight.addon.playback.session import working
from deadweight.addon.reading.reader import BlenderReader
from deadweight.addon.takes.trying import make_takes
from deadweight.addon.workers import process
from deadweight.addon.workers.pool import CORES_VARIABLE, workers
from deadweight.core.errors import InputError
from deadweight.core.model import Shot
from deadweight.core.model.spatial_events import Axis
from tests import shots
from tests.shots import bones

SOLVE = """
import os, pickle, sys, bpy
from deadweight.addon import physics
with open(sys.argv[1], "rb") as job, open(sys.argv[2], "wb") as result:
    pickle.dump(physics.simulate(pickle.load(job)), result)
os._exit(0)
"""

FRAMES = 20
PATIENCE = 300  # s, so that a fault fails and does not hang


@pytest.fixture(scope="module", autouse=True)
def workers_end():
    yield
    background.close()


@pytest.fixture(autouse=True)
def no_wait_for_quick_results(monkeypatch):
    """A fast machine would solve these short falls within it."""
    monkeypatch.setattr(catching_up, "QUICK", 0.0)
    monkeypatch.setattr("deadweight.addon.playback.background.NEXT_QUESTION", 0.0)


@pytest.fixture
def solved_here(monkeypatch):
    jobs, simulate = [], physics.simulate
    monkeypatch.setattr(physics, "simulate", lambda job: jobs.append(job) or simulate(job))
    return jobs


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start_a_worker():
    workers.start()
    until(lambda: all(worker.has(process.READY) for worker in workers.workers))


def build(count=1):
    cast = [
        {"name": f"C{n}", "action": "Idle", "location": [8 * n, 0, 0], "behavior": {"stagger": True}}
        for n in range(count)
    ]
    hit = {"type": "kill", "frame": 3, "direction": [0, 1, 0], "impulse": 60}
    events = [hit | {"target": each["name"]} for each in cast]
    rigs = api.build({"frames": [1, FRAMES], "scene": {"ground": 0}, "character": cast, "event": events})
    return bpy.context.scene, list(rigs.values())


def edit(scene, impulse):
    data.scene_data(scene).events[0].details.impulse = impulse
    bpy.context.view_layer.update()


def on_show(scene, rigs):
    with working(scene):
        return np.array([bones(scene, rig, [FRAMES]) for rig in rigs])


def in_place(scene, rigs):
    file_falls.forget()
    session(scene).stamp = None
    keep_current(scene)
    return on_show(scene, rigs)


def test_the_old_fall_stays_until_a_worker_has_solved_the_latest_edit(solved_here):
    scene, rigs = build()
    old = on_show(scene, rigs)
    solved_here.clear()
    for impulse in (20, 120):
        edit(scene, impulse)
        assert catch_up(scene)
    assert session(scene).is_outdated and session(scene).plan
    assert np.array_equal(on_show(scene, rigs), old)
    until(lambda: not catch_up(scene))
    new = on_show(scene, rigs)
    assert not solved_here and not session(scene).is_outdated
    assert not np.array_equal(new, old)
    assert np.array_equal(new, in_place(scene, rigs))


def test_an_edit_that_needs_no_physics_solves_no_fall_again():
    scene, (rig,) = build()
    before = file_falls.likely(scene)
    data.owner_data(rig).health.spawn_grace = 0.01
    until(lambda: not catch_up(scene))
    assert session(scene).plan.scenario.characters[0].health.spawn_grace == pytest.approx(0.01)
    assert set(file_falls.likely(scene)) == set(before)


def test_a_window_reads_an_edit_once_and_solves_nothing_itself(monkeypatch):
    scene, _ = build()
    readings, read = [], BlenderReader.records
    monkeypatch.setattr(BlenderReader, "records", lambda reader: readings.append(1) or read(reader))
    monkeypatch.setattr(plan, "solve", None)
    edit(scene, 120)
    until(lambda: not catch_up(scene))
    assert len(readings) == 1 and session(scene).plan.scenario.events[0].impulse == 120


def test_with_many_characters_the_window_has_a_turn_between_repairing_and_reading(monkeypatch):
    monkeypatch.setattr(catching_up, "MANY", 1)
    scene, rigs = build()
    repairs, repair = [], plan.repair_scene
    monkeypatch.setattr(plan, "repair_scene", lambda scene: repairs.append(1) or repair(scene))
    for impulse in (20, 120):  # The second edit comes between the two, and needs a repair of its own.
        edit(scene, impulse)
        assert catch_up(scene) and not background.is_busy
    until(lambda: not catch_up(scene))
    assert len(repairs) == 2
    assert np.array_equal(on_show(scene, rigs), in_place(scene, rigs))


def test_the_worker_is_given_what_it_turns_out_to_need(solved_here, monkeypatch):
    """Only the solve shows that the bullet kills, and the aim is a Python driver that no worker could run."""
    scene, rigs = build()
    standing = on_show(scene, rigs)
    gun = bpy.data.objects.new("Gun", None)
    scene.collection.objects.link(gun)
    gun.location = -3, 0, 0
    monkeypatch.setitem(bpy.app.driver_namespace, "height", lambda: 1.3)
    gun.driver_add("location", 2).driver.expression = "height()"
    data.write_events(scene, [Shot(frame=3, object="Gun", axis=Axis.X, amount=1000, impulse=80)])
    data.owner_data(rigs[0]).feedback.popups = True
    solved_here.clear()
    until(lambda: not catch_up(scene))
    assert not solved_here and len(session(scene).plan.falls) == 1
    assert any(item.type == "FONT" for item in scene.objects)
    assert not np.array_equal(on_show(scene, rigs), standing)
    assert np.array_equal(on_show(scene, rigs), in_place(scene, rigs))


def test_an_edit_of_what_only_the_running_solve_has_read_is_not_lost():
    scene, rigs = build()
    lift = bpy.data.objects.new("Lift", None)
    scene.collection.objects.link(lift)
    rigs[0].constraints.new("COPY_LOCATION").target = lift
    bpy.context.view_layer.update()
    assert catch_up(scene)
    lift.location.x = 2
    bpy.context.view_layer.update()
    until(lambda: not catch_up(scene))
    assert np.array_equal(on_show(scene, rigs), in_place(scene, rigs))


def test_a_script_waits_for_the_worker(solved_here):
    scene, (rig,) = build()
    edit(scene, 120)
    solved_here.clear()
    assert catch_up(scene)
    seen = bones(scene, rig, [FRAMES])
    assert not solved_here
    assert np.array_equal(seen, in_place(scene, [rig])[0])


def test_after_a_cancel_the_fall_stays_outdated_until_it_is_saved(tmp_path):
    scene, rigs = build()
    edit(scene, 120)
    assert catch_up(scene)
    give_up(scene)
    until(lambda: not catch_up(scene))
    assert session(scene).is_outdated
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert not session(scene).is_outdated
    assert np.array_equal(on_show(scene, rigs), in_place(scene, rigs))


@pytest.mark.slow
def test_a_worker_that_dies_is_replaced(solved_here):
    scene, _ = build()
    edit(scene, 120)
    solved_here.clear()
    assert catch_up(scene)
    call = background.running.call
    call.worker.process.kill()
    until(lambda: not catch_up(scene))
    assert call.attempts == 2
    assert not solved_here and not session(scene).is_outdated


@pytest.mark.slow
@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "-c", ""]])
def test_where_no_worker_can_run_it_solves_in_place(command, monkeypatch, solved_here):
    background.close()
    monkeypatch.setattr(process, "script_command", lambda script: command)
    scene, _ = build()
    edit(scene, 120)
    solved_here.clear()
    until(lambda: not catch_up(scene))
    assert solved_here and not session(scene).is_outdated
    background.close()


def test_independent_falls_are_the_same_on_any_number_of_cores(monkeypatch, solved_here):
    monkeypatch.setenv(CORES_VARIABLE, "1")
    scene, rigs = build(3)
    alone = on_show(scene, rigs)
    monkeypatch.setenv(CORES_VARIABLE, "2")
    start_a_worker()
    solved_here.clear()
    assert np.array_equal(in_place(scene, rigs), alone)
    assert len(solved_here) < 3
    next(iter(workers.workers)).process.kill()
    assert np.array_equal(in_place(scene, rigs), alone)
    monkeypatch.setenv(CORES_VARIABLE, "many")
    with pytest.raises(InputError, match=CORES_VARIABLE):
        workers.width(4)


@pytest.mark.slow
def test_takes_are_the_same_on_any_number_of_cores(monkeypatch, solved_here):
    kill = {"type": "kill", "target": "C", "frame": 3, "direction": [0, 1, 0], "impulse": 60}
    shot = {"frames": [1, FRAMES], "character": [{"name": "C", "action": "Idle"}]}
    found, counts = [], []
    for cores in (1, 2):
        monkeypatch.setenv(CORES_VARIABLE, str(cores))
        start_a_worker()
        solved_here.clear()
        api.build(shot | {"event": [kill]})
        scene, made = bpy.context.scene, session(bpy.context.scene).plan
        takes = make_takes(scene, made, made.directed[0], 2)
        found.append([take.poses for take in takes])
        counts.append(len(solved_here))
    assert len(found[0]) == 2 and all(map(np.array_equal, *found))
    assert counts[1] < counts[0]


@pytest.mark.slow
def test_bullets_into_a_corpse_solve_each_push_only_until_the_next(solved_here):
    kill = {"type": "kill", "target": "C", "frame": 2, "direction": [0, 1, 0], "impulse": 90}
    shot = {"type": "shot", "position": [0, 0.9, 3], "direction": [0, 0, -1], "amount": 1, "impulse": 8}
    hits = [shot | {"frame": 40 + 3 * n} for n in range(5)]
    misses = [shot | {"frame": frame, "position": [5, 0, 3]} for frame in (41, 54)]
    ends = []
    for events in (hits, hits + misses):
        file_falls.forget()
        solved_here.clear()
        scenario = {
            "frames": [1, 90],
            "character": [{"name": "C", "action": "Idle"}],
            "event": [kill, *events],
        }
        rig = api.build(scenario)["C"]
        pushed = [job.frames for job in solved_here if job.inputs[0].pushes]
        assert len(pushed) >= 5 and sum(frames > 12 for frames in pushed) == 1
        ends.append(bones(bpy.context.scene, rig, range(38, 91)))
    assert np.array_equal(*ends)


@pytest.mark.slow
def test_a_job_gives_the_same_result_in_another_process(scene, tmp_path, monkeypatch, child_environment):
    solved, simulate = [], physics.simulate

    def recording(job):
        solved.append((pickle.dumps(job), simulate(job)))
        return solved[-1][1]

    monkeypatch.setattr(physics, "simulate", recording)
    scene.frame_end = 30
    shots.kill(scene, shots.character(scene), 5, direction=(0, 1, 0), impulse=60)
    playback.refresh(scene)
    job, here = solved[-1]
    (tmp_path / "job").write_bytes(job)
    command = [sys.executable, "-c", SOLVE, tmp_path / "job", tmp_path / "result"]
    subprocess.run(command, check=True, timeout=300, env=child_environment)
    assert np.array_equal(pickle.loads((tmp_path / "result").read_bytes()).tracks[0], here.tracks[0])
