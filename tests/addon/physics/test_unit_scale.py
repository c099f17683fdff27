"""A shot in centimetres is the same shot as in metres."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.rig.check import check_ragdoll
from deadweight.addon.rig.floor import add_floor, find_floor
from deadweight.core.model import Explosion, Shot
from tests import shots


def in_units(unit, build):
    """Return what `build` measures in an empty scene, which it is given with the units in a metre."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.frame_end = unit, 16
    return np.array(build(scene, 1 / unit)) * unit


@pytest.mark.parametrize(("unit", "corrected"), [(0.01, False), (0.01, True), (0.3048, True), (10, False)])
def test_a_shot_kills_and_throws_a_body_in_the_same_way(scene, unit, corrected):
    def build(scene, metre):
        scene.gravity.z *= metre if corrected else 1
        guard = shots.character(scene, walking=False, floor=False, use_mass=False)
        add_floor(scene)
        origin = np.array([0.02, -20, 1.3]) * metre
        data.add_event(
            scene, Shot(frame=3, position=tuple(origin), direction=(0, 1, 0), amount=999, impulse=90)
        )
        plan = playback.refresh(scene)
        assert not plan.warnings
        assert 55 < plan.falls[0].mass < 95
        assert check_ragdoll(scene, guard) == []
        (hit,) = (event.position for event in plan.history.events if event.type == "damage")
        return [
            hit,
            plan.falls[0].pelvis[10],
            find_floor(scene).dimensions,
            *shots.joints(scene, guard, [13])[0],
        ]

    assert np.abs(in_units(unit, build) - in_units(1, build)).max() < 0.02


def test_a_blast_moves_a_crate_on_a_slider_in_the_same_way(scene):
    def build(scene, metre):
        scene.gravity.z *= metre
        post = shots.box(scene, "Post", (0, 0, 3 * metre), (0.1 * metre,) * 3)
        crate = shots.box(scene, "Crate", (metre, 0, metre), (0.4 * metre,) * 3, mass=10)
        slider = shots.joint(scene, "SLIDER", post, crate, crate.location).rigid_body_constraint
        slider.use_limit_lin_x, slider.limit_lin_x_upper = True, 0.5 * metre
        data.add_event(
            scene, Explosion(frame=2, position=(0, 0, metre), radius=2 * metre, amount=1, impulse=30)
        )
        playback.refresh(scene)
        return [scene.frame_set(frame) or crate.matrix_world.translation.copy() for frame in (6, 16)]

    metres = in_units(1, build)
    assert 1.2 < metres[0, 0] < metres[1, 0] < 1.52
    assert np.abs(in_units(0.01, build) - metres).max() < 0.01


def test_takes_and_a_bake_are_in_the_scenes_units(scene):
    def build(scene, metre):
        guard = shots.character(scene, location=(2 * metre, 0, 0), walking=False)
        shots.kill(scene, guard, 3, direction=(0, 1, 0), impulse=80)
        start = api.make_takes(scene, guard, 1)[0].poses[0, 0, :3, 3]
        api.bake(scene)
        return [start, *shots.joints(scene, guard, [12])[0]]

    assert np.abs(in_units(0.01, build) - in_units(1, build)).max() < 0.02
