from dataclasses import replace

import bpy
import pytest
from hypothesis import given

from deadweight.addon import data
from tests.core.rules.strategies import scenarios, seeded


@pytest.mark.slow
def test_a_scenario_survives_the_trip_into_a_blend_file_and_back(scene, rig, tmp_path):
    for name in ("Crate", "Marker"):
        scene.collection.objects.link(bpy.data.objects.new(name, None))
    bpy.data.actions.new("Clip").use_fake_user = True
    empty, written = str(tmp_path / "empty.blend"), str(tmp_path / "written.blend")
    bpy.ops.wm.save_as_mainfile(filepath=empty)

    @seeded(25)
    @given(scenarios())
    def survives(scenario):
        bpy.ops.wm.open_mainfile(filepath=empty)
        # The marker that holds every grab has no bones.
        events = tuple(replace(each, bone="") if each.type == "grab" else each for each in scenario.events)
        scenario = replace(scenario, events=events)
        guard, crate = (
            replace(scenario.characters[0], object="Rig"),
            replace(scenario.props[0], object="Crate"),
        )
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = scenario.frames
        for owner in (guard, crate):
            data.write_owner(bpy.data.objects[owner.object], owner)
        data.write_scene(bpy.context.scene, scenario)
        bpy.ops.wm.save_as_mainfile(filepath=written)
        bpy.ops.wm.open_mainfile(filepath=written)
        assert data.read_scene(bpy.context.scene) == replace(scenario, characters=(guard,), props=(crate,))

    survives()
