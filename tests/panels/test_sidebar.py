import bpy
import pytest

from deadweight.addon import data
from deadweight.addon.editing.fields import StoredList
from deadweight.addon.editing.mapping import bones_by_part
from deadweight.addon.playback import refresh
from deadweight.addon.views.timeline import curves
from deadweight.core.model import EVENT_TYPES, Damage
from deadweight.panels.overlays.hitboxes import multiplier_colour
from deadweight.panels.text import text_width, wrapped

ops = bpy.ops.deadweight
MAIN = ("character", "hitboxes", "attributes", "health", "ragdoll", "events")


def controls_needed(group):
    """Also puts an item in each empty list, so that its settings can be drawn, and turns on each option."""
    for setting in (each for each in group.settings if not (each.encoded or each.keyable)):
        if setting.optional:
            setattr(group, data.toggle_name(setting), True)
        value = getattr(group, setting.name)
        if hasattr(value, "add") and not len(value):
            StoredList(group, setting.name).add()
        if not hasattr(value, "settings"):
            yield type(group), setting.name
        for inner in value if hasattr(value, "add") else [value]:
            if hasattr(inner, "settings"):
                yield from controls_needed(inner)


def test_every_setting_and_every_type_of_event_has_a_control(scene, character, draw):
    bone = data.hitbox_bones(character)[3]
    character.data.bones.active = bone.bone
    stored = data.owner_data(character)
    roots = (stored, data.hitbox_data(bone), data.scene_data(scene))
    needed = {control for root in roots for control in controls_needed(root)}
    drawn = set()
    for form in ("continuous", "stepped"):
        stored.attributes[0].form = form
        drawn |= draw().fields
    for kind in EVENT_TYPES:
        ops.add_event(type=kind)
        event = data.scene_data(scene).events[-1]
        event.use_time = True
        needed |= {*controls_needed(event.details), (type(event), "frame"), (type(event), "time")}
        drawn |= draw("events").fields
    assert len(needed) > 200
    assert needed - drawn == set()


@pytest.mark.parametrize("panel", MAIN)
def test_an_empty_panel_says_what_to_do(draw, panel):
    assert any(words in draw(panel).text for words in ("Select a", "Set up a"))


def test_drawing_stores_nothing_on_what_is_not_set_up(scene, draw):
    ops.add_mannequin()
    armature = bpy.context.object
    armature.data.bones.active = armature.data.bones[2]
    assert "set_up" in draw().buttons
    assert not any(each.is_property_set("deadweight") for each in (scene, armature, *armature.pose.bones))


def test_the_first_panel_leads_from_step_to_step(scene, character, draw):
    scene.frame_set(5)
    assert "Shoot a body" in draw("status").text
    ops.add_event(type="damage")
    scene.frame_set(4)
    assert "Health  100 / 100  Alive" in draw("character").text
    scene.frame_set(5)
    assert "Health  0 / 100  Dead" in draw("character").text
    ops.bake()
    assert "unbake" in draw("fall").buttons and "Baked" in draw("character").lines


def test_a_faulty_setting_shows_its_cause(scene, character, draw):
    data.owner_data(character).health.shield = "Helth"
    scene.frame_set(2)
    assert "Cannot solve" in draw("status").text and "Did you mean 'Health'?" in draw("messages").text


def test_the_log_explains_each_hit(scene, character, draw):
    stored = data.owner_data(character)
    stored.attributes.add().name = stored.health.shield = "Shield"
    stored.health.spawn_grace = 0.1
    data.hitbox_data(character.pose.bones[bones_by_part(character)["head"]]).multiplier = 2
    hit = {"target": "Mannequin", "hitbox": "head", "amount": 70}
    for frame, direction in ((2, None), (5, (0, 1, 0)), (8, None), (9, None)):
        data.add_event(scene, Damage(frame=frame, direction=direction, **hit))
    refresh(scene)
    assert draw("log").text == (
        "Refused: its spawn grace has not ended. "
        "Hit on head for 140, with the hitbox's ×2. Shield 100→0. Health 100→60. "
        "Hit on head for 70, without the hitbox's ×2 as it has no direction. Health 60→0. Dies. "
        "Refused: it is already dead."
    )


def test_the_graph_drops_straight_down_on_the_frame_of_a_hit(scene, character):
    data.add_event(scene, Damage(frame=10, target="Mannequin", amount=25))
    curve = dict(curves(refresh(scene).history, "Mannequin", -50, 500)["Health"])
    assert (curve[1], curve[10 - 1e-3], curve[10], curve[30], max(curve)) == (1, 1, 0.75, 0.75, 30)


def test_weak_spots_are_red_and_armoured_ones_blue():
    strongest = [max(range(3), key=multiplier_colour(each).__getitem__) for each in (0, 0.5, 1, 2, 50)]
    assert strongest == [2, 2, 1, 0, 0]


def test_wrapped_text_fits_and_loses_nothing(scene):
    text = "A sentence with an_unbroken_name_that_is_far_wider_than_any_sidebar_could_be in it."
    lines = wrapped(text, 120)
    assert all(0 < text_width(line) <= 120 for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
