import bpy
import pytest
from mathutils import Vector

from deadweight.addon import data
from deadweight.addon.editing.bodies import posed_matrix
from deadweight.addon.editing.landing_marks import ground_under
from deadweight.addon.playback import refresh
from deadweight.addon.views import selection
from deadweight.addon.views.falls import shown_fall
from deadweight.addon.views.landing_marks import miss_warnings, shown_mark
from deadweight.addon.views.selection import is_marker
from deadweight.core.errors import InputError
from deadweight.core.model import Kill

ops = bpy.ops.deadweight


@pytest.fixture
def dying(scene, character):
    """The shot is too short for a whole fall, which keeps the search for each mark quick."""
    scene.frame_end = 6
    ops.add_event(type="kill")
    return character


def markers():
    return [item for item in bpy.data.objects if is_marker(item)]


def kinds(scene):
    return [event.type for event in data.scene_data(scene).events]


def test_a_mark_is_an_event_and_a_selected_figure_with_its_head_away_from_the_character(scene, dying):
    ops.place_mark(location=(2, 0, 0))
    (marker,) = markers()
    assert data.read_scene(scene).events[1].marker == marker.name
    assert marker.matrix_world.translation[:] == (2, 0, 0)
    assert marker.matrix_world.col[1].xyz.normalized().x > 0.95
    assert bpy.context.selected_objects == [marker] and marker.hide_render
    assert selection.character(bpy.context) == dying


def test_placing_it_again_moves_it_even_after_it_was_deleted(scene, dying, select):
    ops.place_mark(location=(2, 0, 0))
    bpy.ops.object.delete()
    select(dying)
    ops.place_mark(location=(0, 1, 0))
    (marker,) = markers()
    assert kinds(scene) == ["kill", "land"]
    assert marker.name in scene.objects and marker.location[:] == (0, 1, 0)


@pytest.mark.slow
def test_a_missed_mark_has_its_warning(scene, dying):
    data.owner_data(dying).ragdoll.preset = "limp"
    ops.place_mark(location=(30, 0, 0))
    refresh(scene)
    (warning,) = miss_warnings(scene, dying)
    assert "m from its mark" in warning


@pytest.mark.slow
def test_the_body_follows_a_marker_that_is_dragged(scene, dying):
    scene.frame_end = 90
    ops.place_mark(location=(0, 1, 0))
    markers()[0].location.x = 0.7
    scene.frame_set(2)
    assert (Vector(shown_fall(scene, dying).pelvis[-1]).xy - Vector((0.7, 1))).length < 0.3


@pytest.mark.parametrize("how", ["its button", "the list", "the set-up"])
def test_removing_the_mark_removes_its_marker(scene, dying, how):
    before = len(bpy.data.curves)
    ops.place_mark(location=(2, 0, 0))
    if how == "its button":
        ops.remove_mark()
    elif how == "the list":
        ops.remove_item(path="deadweight.events", in_scene=True)
    else:
        ops.remove_set_up()
    assert "land" not in kinds(scene)
    assert (markers(), len(bpy.data.curves)) == ([], before)
    assert bpy.context.object == dying


@pytest.mark.parametrize("work", ["keys", "a child", "their own object"])
def test_removing_the_mark_keeps_what_the_artist_made(scene, dying, work):
    ops.place_mark(location=(2, 0, 0))
    kept, own = markers()[0], bpy.data.objects.new("Own", None)
    scene.collection.objects.link(own)
    if work == "keys":
        kept.keyframe_insert("location")
    elif work == "a child":
        own.parent = kept
    else:
        kept = data.scene_data(scene).events[1].details.marker = own
        bpy.context.view_layer.objects.active = dying
    name = kept.name
    ops.remove_mark()
    assert kinds(scene) == ["kill"] and name in scene.objects


def test_a_character_that_does_not_fall_gets_no_mark(scene, character):
    with pytest.raises(RuntimeError, match="does not fall yet"):
        ops.place_mark(location=(2, 0, 0))
    assert not markers() and not kinds(scene)


def test_a_click_passes_through_the_body_to_the_ground(scene, body):
    depsgraph, above = bpy.context.evaluated_depsgraph_get(), posed_matrix(body("head")).translation
    above.z += 1
    assert ground_under(scene, depsgraph, above, Vector((0, 0, -1))).z == pytest.approx(0, abs=0.03)
    with pytest.raises(InputError, match="no ground"):
        ground_under(scene, depsgraph, above, Vector((0, 0, 1)))


@pytest.mark.slow
def test_a_mark_that_is_placed_during_a_crawl_is_where_the_crawl_ends(scene, character):
    scene.frame_end, character.animation_data.action = 330, bpy.data.actions["Idle"]
    data.owner_data(character).performance.name = "kneel"
    data.add_event(scene, Kill(frame=3, target="Mannequin", direction=(0, -1, 0), impulse=30))
    ops.place_mark(location=(0, -1, 0))
    scene.frame_set(90)
    ops.perform_next(name="crawl")
    assert shown_mark(scene, character) is None
    ops.place_mark(location=(0.3, -2.2, 0))
    path = refresh(scene).falls[0].pelvis
    assert path[[85, -1], :2].ravel() == pytest.approx((0, -1, 0.3, -2.2), abs=0.3)
    scene.frame_set(10)
    assert shown_mark(scene, character)[1].land.marker.location.y == -1
