import bpy
import pytest

from deadweight import api
from deadweight.addon import data
from tests.staging import IDLE, build, event, position


def test_scene_wide_settings_are_stored_without_events_and_kept_from_a_scene_file(tmp_path):
    tables = {"pickup": [{"amount": 7}], "spawn_point": [{"group": "red"}], "max_shapes": 3}
    build(object=[{"name": "Eye", "shape": "camera"}], camera_kick={"camera": "Eye"}, **tables)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    api.build({"scene": {"file": str(tmp_path / "set.blend")}, "max_shapes": 4})
    stored = data.read_scene(bpy.context.scene)
    assert (stored.pickups[0].amount, stored.spawn_points[0].group) == (7, "red")
    assert (stored.camera_kick.camera, stored.max_shapes) == ("Eye", 4)


def test_an_owners_name_means_its_object(tmp_path):
    build(character=[IDLE | {"name": "Rig"}])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    blast = event("explosion", 2, object="Hero", amount=1)
    build(blast, character=[{"name": "Hero", "object": "Rig"}], scene={"file": str(tmp_path / "set.blend")})
    assert data.read_scene(bpy.context.scene).events[0].object == "Rig"


def test_an_object_rides_on_a_bone_from_its_offset():
    hat = {"name": "Hat", "shape": "empty", "parent": "C", "bone": "head", "location": [0, 0, 0.3]}
    build(character=[{"name": "C", "location": [2, 0, 0], "scale": 2}], object=[hat])
    assert position("Hat", 1) - position("C", 1, "head") == pytest.approx((0, 0, 0.3), abs=1e-4)
    assert position("Hat", 12) - position("C", 12, "head") == pytest.approx((0, 0, 0.3), abs=0.05)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"pickup": [{"object": "Kt"}], "object": [{"name": "Kit"}]}, r"pickup\.object.*Did you mean 'Kit'"),
        ({"object": [{"name": "A", "parent": "B"}]}, r"object.*parent.*no object 'B'"),
        ({"object": [{"name": "A", "parent": "C", "bone": "haed"}]}, "Did you mean 'head'"),
        ({"object": [{"name": "C"}]}, "two things are called 'C'"),
        ({"character": [IDLE | {"ragdoll": {"get_up_face_up": "Wlak"}}]}, r"get_up_face_up.*'Walk'"),
    ],
)
def test_a_name_that_means_nothing_is_refused_with_its_key(tables, message):
    with pytest.raises(api.InputError, match=message):
        build(**tables)
