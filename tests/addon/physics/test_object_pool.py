from contextlib import closing

import bpy
import numpy as np

from deadweight.addon import physics, playback
from deadweight.addon.physics.articulation import ANCHOR
from deadweight.addon.physics.world import World
from tests.shots import box, character, kill
from tests.staging import census


def test_a_fall_does_not_depend_on_those_simulated_before_it(scene, monkeypatch):
    scene.frame_end = 14
    box(scene, "Crate", (0, 0.5, 1), (0.4, 0.4, 0.4), mass=5)
    for index, preset in enumerate(["stiff", "limp", "buckle"]):
        guard = character(scene, f"Guard {index}", location=(6 * index, 0, 0), preset=preset)
        guard.scale = (1 + index / 4,) * 3
        kill(scene, guard, 2 + index, direction=(0, 1, 0), impulse=80)
    runs, simulate = [], physics.simulate

    def noted(job, pool):
        runs.append((job, simulate(job, pool)))
        return runs[-1][1]

    monkeypatch.setattr(physics, "simulate", noted)
    playback.refresh(scene)
    before = census()
    assert len(runs) > 3
    for job, result in runs:
        with closing(physics.ObjectPool()) as pool:
            assert all(map(np.array_equal, simulate(job, pool).tracks, result.tracks))
    assert (census(), list(bpy.data.scenes)) == (before, [scene])
    assert not [name for name in (*bpy.data.objects.keys(), *bpy.data.collections.keys()) if ".Dead" in name]


def test_a_smaller_job_after_a_larger_one_gives_the_same_fall(scene, monkeypatch):
    scene.frame_end = 10
    for index in range(2):
        guard = character(scene, f"Guard {index}", location=(0.5 * index, 0, 0))
        kill(scene, guard, 2 + 3 * index, direction=(0, 1, 0), impulse=80)
    jobs, simulate = [], physics.simulate
    monkeypatch.setattr(physics, "simulate", lambda job, pool: jobs.append(job) or simulate(job, pool))
    playback.refresh(scene)
    alone, together = jobs[0], jobs[-1]
    assert (len(alone.inputs), len(together.inputs)) == (1, 2)
    with closing(physics.ObjectPool()) as pool:
        first = [simulate(job, pool).tracks for job in (alone, together)]
        again = [simulate(job, pool).tracks for job in (alone, together, together)]
    for one, other in zip([*first, first[1]], again, strict=True):
        assert all(map(np.array_equal, one, other))


def test_a_motor_is_not_switched_on_while_bullet_holds_another_kind_of_constraint(scene):
    def fill(settings):
        world = World(private, pool, np.zeros(3), np.zeros(3), 0.04, 10)
        pair = [world.add_body(ANCHOR, np.eye(4)) for _ in range(2)]
        return world, world.add_constraint(*pair, np.eye(4), settings)

    motor = (("type", "MOTOR"), ("use_motor_lin", True))
    with closing(physics.ObjectPool()) as pool:
        with pool.scene() as private:
            fill((("type", "POINT"),))[0].start()
            world, constraint = fill(motor)
            assert not world.is_usable and not constraint.use_motor_lin
        pool.clear()
        with pool.scene() as private:
            world, constraint = fill(motor)
            assert world.is_usable and constraint.use_motor_lin
