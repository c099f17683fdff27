import bpy
import pytest

import deadweight
from deadweight import api
from deadweight.addon import data
from tests.staging import build, event, show

SHIELD = {"max": 50, "auto": "increase", "delay": 0.25, "rate": 24}


@pytest.fixture
def owner():
    prop = {"name": "Box", "mass": 0, "attributes": {'A "b"': SHIELD}, "feedback": {"keyed_values": True}}
    events = event("damage", 5, "Box", amount=40), event("take", 2, "Box", attribute='A "b"', amount=20)
    return build(*events, last=40, character=[], prop=[prop])["Box"]


def drive(holder, name, label, index=-1):
    driver = holder.driver_add(name, index).driver
    driver.type = "AVERAGE"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = bpy.data.objects["Box Values"], f'["{label}"]'


def values(label, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        found.append(bpy.data.objects["Box Values"][label])
    return found


def test_the_curves_hold_every_frames_value_and_a_hit_is_a_step(owner):
    attributes = api.script(bpy.context.scene).attributes
    expected = [attributes("Box", (frame - 1) / 24).value('A "b"') for frame in range(1, 41)]
    assert values('value:A "b"', range(1, 41)) == pytest.approx(expected)
    assert values("fraction:Health", [4, 4.9, 5]) == pytest.approx([1, 1, 0.6])


def test_a_bar_and_a_material_follow_edits_and_then_play_without_the_add_on(owner, tmp_path):
    drive(owner, "scale", "fraction:Health", 0)
    drive(owner.active_material, "roughness", "fraction:Health")
    data.scene_data(bpy.context.scene).events[0].damage.amount = 75
    data.owner_data(owner).name = "Renamed"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "bar.blend"))
    deadweight.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "bar.blend"), use_scripts=False)
        show(9)
        item = bpy.data.objects["Box"]
        assert (item.scale.x, item.active_material.roughness) == pytest.approx((0.25, 0.25))
    finally:
        deadweight.register()


def test_baked_values_ignore_edits_until_they_are_keyed_live_again(owner):
    scene = bpy.context.scene
    bpy.context.view_layer.objects.active = owner
    assert bpy.ops.deadweight.bake_values() == {"FINISHED"}
    baked = bpy.data.objects["Box Values"].animation_data.action
    data.scene_data(scene).events[0].damage.amount = 75
    assert values("value:Health", [9]) == [60]
    data.owner_data(owner).feedback.keyed_values = True
    assert values("value:Health", [8]) == [25]
    assert baked.use_fake_user


def test_live_values_go_when_they_are_turned_off_and_baking_brings_them(owner):
    data.owner_data(owner).feedback.keyed_values = False
    show(2)
    assert "Box Values" not in bpy.data.objects
    assert api.bake_values(bpy.context.scene)["Box"].name == "Box Values"
    assert values("value:Health", [9]) == [60]
