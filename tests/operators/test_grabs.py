import bpy
import pytest
from mathutils import Vector

from deadweight.addon import data
from deadweight.addon.editing.bodies import bodies_of, posed_matrix
from deadweight.addon.editing.grabs import holder_under, part_under
from deadweight.addon.editing.mapping import bones_by_part
from deadweight.addon.views import selection

ops = bpy.ops.deadweight
AHEAD = Vector((0, 1, 0))


def centre(armature, part):
    return posed_matrix(bodies_of(armature)[bones_by_part(armature)[part]]).translation


def ray(scene, point, direction=AHEAD):
    return scene, bpy.context.evaluated_depsgraph_get(), Vector(point) - direction * 5, direction


def test_clicks_find_the_part_and_each_kind_of_holder(scene, character, second, select):
    select(second)
    ops.set_up()
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(-2, 0, 1))
    bpy.ops.object.empty_add(location=(-1, 0, 2))
    held = part_under(*ray(scene, centre(character, "head")))
    assert (held.object, held.part) == ("Mannequin", "head")
    points = (centre(second, "head"), (-2, 0, 1), (-1.05, 0, 2), (1.5, 0, 1.5))
    found = [holder_under(*ray(scene, point), held) for point in points]
    assert [(each.object, each.part) for each in found] == [
        ("Second", "head"),
        ("Cube", ""),
        ("Empty", ""),
        ("", ""),
    ]
    assert found[-1].position[:] == pytest.approx((1.5, held.position.y, 1.5), abs=1e-4)


def test_the_automatic_floor_counts_as_empty_space(scene, character):
    held = part_under(*ray(scene, centre(character, "head")))
    found = holder_under(*ray(scene, (1, 0, 0), Vector((0, 0, -1))), held)
    assert (found.object, found.position.z) == ("", pytest.approx(held.position.z))


def test_a_grab_in_empty_space_adds_an_empty_that_holds_the_part_up(scene, character):
    ops.add_event(type="kill")
    place = centre(character, "hand.R") + Vector((0, 0, 0.7))
    ops.add_grab(hitbox="hand.R", location=place)
    empty = bpy.context.object
    assert (empty.type, selection.character(bpy.context)) == ("EMPTY", character)
    scene.frame_set(40)
    assert (centre(character, "hand.R") - place).length < 0.2
    name = empty.name
    ops.remove_item(path="deadweight.events", in_scene=True)
    assert name not in bpy.data.objects


def test_another_character_holds_on_with_a_part(scene, character, second, select):
    select(second)
    ops.set_up()
    ops.add_grab(target="Mannequin", hitbox="foot.L", holder="Second", bone="hand.R")
    (grab,) = data.read_scene(scene).events
    assert (grab.target, grab.hitbox, grab.object) == ("Mannequin", "foot.L", "Second")
    assert grab.bone == bones_by_part(second)["hand.R"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"hitbox": "hnad.R"}, "no hitbox"),
        ({"holder": "Nobody"}, "no object 'Nobody'"),
        ({"holder": "Mannequin"}, "cannot hold itself"),
    ],
)
def test_a_grab_that_is_refused_leaves_nothing(scene, character, arguments, cause):
    before = set(bpy.data.objects)
    with pytest.raises(RuntimeError, match=cause):
        ops.add_grab(**arguments)
    assert set(bpy.data.objects) == before and not data.read_scene(scene).events
