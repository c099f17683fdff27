import bpy
import pytest

from deadweight import api
from deadweight.addon import playback
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.blender.generated import Role, built
from deadweight.addon.rig.floor import find_floor, join_world
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.addon.views.checking import run_check
from tests.shots import character, kill


def _add(scene, name, content=None):
    item = bpy.data.objects.new(name, content)
    scene.collection.objects.link(item)
    return item


def _named(name):
    return bpy.data.objects[name]


def _shift(item):
    item.location.x += 0.1


def _edit_key(item):
    action = item.animation_data.action
    next(iter(fcurves(action))).keyframe_points[0].co.y += 0.1
    action.update_tag()


def _weigh_a_body(_):
    ragdoll_objects(_named("Guard"), Role.BODY)[0].rigid_body.mass *= 2


def _reshape_the_floor(scene):
    mesh = find_floor(scene).data
    mesh.vertices[0].co.z -= 0.1
    mesh.update()


def _add_a_collider(scene):
    floor = find_floor(scene)
    crate = floor.copy()
    crate.id_properties_clear()
    crate.name = "Crate"
    scene.collection.objects.link(crate)
    join_world(scene, [crate])


UNRELATED = {
    "move the camera": lambda scene: _shift(scene.camera),
    "key the camera": lambda scene: scene.camera.keyframe_insert("location", frame=9),
    "edit the camera's key": lambda scene: _edit_key(scene.camera),
    "pose a bystander": lambda _: _shift(_named("Extra").pose.bones["head"]),
    "add an empty": lambda scene: _add(scene, "Empty"),
}
RELATED = {
    "move the character": lambda _: _shift(_named("Guard")),
    "move its parent": lambda _: _shift(_named("Lift")),
    "move what the parent follows": lambda _: _shift(_named("Handle")),
    "key what the parent follows": lambda _: _named("Handle").keyframe_insert("location", frame=2),
    "edit its action": lambda _: _edit_key(_named("Guard")),
    "weigh a body": _weigh_a_body,
    "reshape the floor": _reshape_the_floor,
    "add a collider": _add_a_collider,
    "unlink the collider": lambda scene: scene.collection.objects.unlink(_named("Crate")),
    "delete the collider": lambda _: bpy.data.objects.remove(_named("Crate")),
    "delete what the parent follows": lambda _: bpy.data.objects.remove(_named("Handle")),
}


@pytest.fixture(params=["evaluated first", "followed by a frame change"])
def replans(request, scene):
    """Gives a function that makes edits in a small shot, and tells whether it was planned again."""
    scene.frame_end = 6
    guard = character(scene)
    guard.parent = _add(scene, "Lift")
    guard.parent.constraints.new("COPY_LOCATION").target = _add(scene, "Handle")
    kill(scene, guard, 4)
    api.add_mannequin(scene, "Extra").animation_data_clear()
    scene.camera = _add(scene, "Camera", bpy.data.cameras.new("Camera"))
    scene.camera.keyframe_insert("location", frame=1)

    def replans(*edits):
        scene.frame_set(1)
        scene.frame_set(2)
        before = playback.session(scene).plan
        for edit in edits:
            edit(scene)
        if request.param == "evaluated first":
            bpy.context.view_layer.update()
        scene.frame_set(3)
        assert before is not None
        return playback.session(scene).plan is not before

    return replans


def test_unrelated_edits_leave_the_plan_alone(replans):
    assert [name for name, edit in UNRELATED.items() if replans(edit)] == []


@pytest.mark.slow
def test_an_edit_that_matters_is_noticed_among_unrelated_ones(replans):
    assert [name for name, edit in RELATED.items() if not replans(*UNRELATED.values(), edit)] == []


@pytest.mark.parametrize("planned_since", [False, True])
def test_an_edit_to_a_disabled_ragdoll_is_noticed_among_unrelated_ones(scene, replans, planned_since):
    scene.frame_set(1)
    layers = scene.view_layers[0].layer_collection.children
    layers[built(_named("Guard")).collection.name].exclude = True
    if planned_since:
        playback.refresh(scene)
    assert replans(UNRELATED["move the camera"], _weigh_a_body)


@pytest.mark.parametrize(
    "call",
    [
        lambda scene, folder: api.export_ragdolls(scene, folder / "out"),
        lambda scene, _: api.snapshot(scene, 5),
        lambda scene, _: api.script(scene),
        lambda scene, _: run_check(scene, _named("Guard")),
    ],
    ids=["ragdoll export", "snapshot", "script", "check"],
)
def test_no_call_swallows_the_edit_before_it(replans, tmp_path, call):
    assert replans(lambda _: _shift(_named("Guard")), lambda scene: call(scene, tmp_path))


def test_data_that_is_edited_and_then_deleted_is_not_read(scene, replans):
    def edit_and_delete(_):
        _shift(_named("Handle"))
        bpy.data.batch_remove([_named("Handle"), bpy.data.images.new("Image", 1, 1)])

    assert replans(edit_and_delete)
