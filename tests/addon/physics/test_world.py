import bpy
import numpy as np

from deadweight.addon import physics, playback
from deadweight.addon.physics.articulation import ANCHOR
from deadweight.addon.physics.world import private_world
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

    def noted(job):
        runs.append((job, simulate(job)))
        return runs[-1][1]

    monkeypatch.setattr(physics, "simulate", noted)
    playback.refresh(scene)
    before = census()
    assert len(runs) > 3
    for job, result in runs:
        assert all(map(np.array_equal, simulate(job).tracks, result.tracks))
    assert (census(), list(bpy.data.scenes)) == (before, [scene])
    assert not [name for name in (*bpy.data.objects.keys(), *bpy.data.collections.keys()) if ".Dead" in name]


def test_a_constraint_keeps_its_kind_and_takes_no_settings_of_another(scene):
    with private_world(np.zeros(3), np.zeros(3), 0.04, 10, True) as world:
        pair = [world.add_body(ANCHOR, np.eye(4)) for _ in range(2)]
        constraint = world.add_constraint(*pair, np.eye(4), (("type", "POINT"),))
        world.start()
        world.change_constraint(constraint, (("type", "MOTOR"), ("use_motor_lin", True), ("enabled", False)))
        assert (constraint.type, constraint.use_motor_lin, constraint.enabled) == ("POINT", False, False)
