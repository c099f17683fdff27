"""A shot is solved from plain records, and only what its events can need is read."""

import pickle

import bpy
import numpy as np

from deadweight import api
from deadweight.addon.playback.fall_cache import BlenderSolver
from deadweight.addon.playback.plan import dry_run, read_shot
from deadweight.addon.playback.session import session, working
from deadweight.core.saved.cache import ResultCache
from deadweight.core.shot.solve import solve

KILL = {"type": "kill", "target": "C0", "direction": [0, 1, 0], "impulse": 60}
BULLET = {"type": "shot", "position": [0, -3, 1.3], "amount": 1000, "impulse": 60}


def build(frames, events, count=1):
    cast = [{"name": f"C{n}", "action": "Idle", "location": [3 * n, 0, 0]} for n in range(count)]
    api.build({"frames": frames, "scene": {"ground": 0}, "character": cast, "event": events})
    return bpy.context.scene


def solved_records(scene):
    with working(scene), dry_run(scene, session(scene).plan.scenario) as dispatcher:
        return dispatcher.scene_context.records


def sampled_frames(records):
    found = {name: set() for name in records.owners}
    for need in records.answers:
        if need.method == "bones":
            found[need.arguments[0].name].update(need.arguments[1])
    return found


def solved_alone(records):
    """From a copy of the records, with no scene left to read, and no saved falls."""
    copy = pickle.loads(pickle.dumps(records))
    bpy.data.batch_remove(list(bpy.data.objects))
    solution = solve(copy, BlenderSolver(ResultCache()), copy.answers.__getitem__)[0]
    return pickle.loads(pickle.dumps(solution))


def test_the_first_reading_holds_all_that_a_kill_needs():
    scene = build([1, 20], [KILL | {"frame": 5}])
    (shown,) = session(scene).plan.falls
    with working(scene):
        records, _ = read_shot(scene)
    (fall,) = solved_alone(records).falls
    assert np.array_equal(fall.pelvis, shown.pelvis)


def test_records_that_a_solve_has_added_to_are_complete():
    scene = build([1, 20], [BULLET | {"frame": 5}])
    (shown,) = session(scene).plan.falls
    (fall,) = solved_alone(solved_records(scene)).falls
    assert np.array_equal(fall.pelvis, shown.pelvis)


def test_a_long_shot_is_sampled_only_around_its_events():
    events = [KILL | {"frame": 700}, BULLET | {"frame": 300, "position": [0, -3, 9]}]
    sampled = sampled_frames(solved_records(build([1, 1400], events, 2)))
    assert sampled["C1"] == {299, 300, 301}
    assert 700 in sampled["C0"] and len(sampled["C0"]) < 100


def test_nothing_is_read_of_those_to_whom_nothing_happens():
    records = solved_records(build([1, 1400], [{"type": "heal", "target": "C0", "frame": 9, "amount": 1}], 2))
    assert not records.answers
