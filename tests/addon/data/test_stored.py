from dataclasses import replace

import bpy
import pytest

import deadweight
from deadweight.addon import data
from deadweight.addon.data import versions
from deadweight.core.errors import InputError
from deadweight.core.model import EVENT_TYPES, Attribute, Character, Damage, Hitbox, Kill, Shape
from deadweight.core.model.declare import Refers

HITBOXES = {"Hips": Hitbox(part="pelvis"), "Arm": Hitbox(part="forearm.L", shape=Shape.BOX)}
HIT = Damage(frame=5, target="Guard", amount=0.1, hitbox="hand.L", direction=(0.0, 0.3, 0.0))


@pytest.fixture
def guard(scene, rig):
    data.write_owner(rig, Character(name="Guard", hitboxes=HITBOXES))
    data.add_event(scene, HIT)
    return rig


def test_a_new_character_has_the_declared_defaults(scene, rig):
    data.make_owner(rig)
    assert data.read_scene(scene).characters == (Character(name="Rig", object="Rig"),)


def test_reading_leaves_other_objects_and_bones_unmarked(scene, rig):
    assert data.read_scene(scene).owners == ()
    assert data.read_hitboxes(rig) == {}
    assert not any(versions.has_data(holder) for holder in (scene, rig, *rig.pose.bones))


def test_typed_numbers_read_back_as_typed(scene, guard):
    guard.deadweight.health.spawn_grace = 0.1
    guard.deadweight.ragdoll.mass = 80.3
    (record,) = data.read_scene(scene).characters
    assert (record.health.spawn_grace, record.ragdoll.mass) == (0.1, 80.3)


def test_a_time_too_fine_for_blender_survives_a_save_until_it_is_edited(scene, guard, tmp_path):
    events = (HIT, Kill(time=31 / 24, target="Guard"))
    data.write_events(scene, events)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene = bpy.context.scene
    assert data.read_scene(scene).events == events
    scene.deadweight.events[1].time = 1.3
    assert data.read_scene(scene).events[1].time == 1.3


def test_renaming_the_object_or_a_bone_keeps_the_owner_and_its_events(scene, guard):
    guard.name = "Other"
    guard.data.bones["Arm"].name = "Limb"
    scenario = data.read_scene(scene)
    assert scenario.events == (HIT,)
    assert list(scenario.characters[0].hitboxes) == ["Hips", "Limb"]


def test_duplicates_get_names_of_their_own(scene, guard):
    for _ in range(2):
        scene.collection.objects.link(guard.copy())
    assert list(data.owners(scene)) == ["Guard", "Rig.001", "Rig.002"]
    assert data.owners(scene)["Guard"] == guard


def test_a_multiplier_by_part_lands_on_its_bone_and_keeps_the_shape(guard):
    data.write_owner(guard, Character(name="Guard", hitboxes={"hand.L": Hitbox(multiplier=3)}))
    assert data.read_hitboxes(guard)["Arm"] == replace(HITBOXES["Arm"], multiplier=3)


def test_a_hit_on_an_untagged_bone_goes_to_the_hitbox_above_it(scene, guard):
    data.write_events(scene, [replace(HIT, hitbox="Finger")])
    assert data.read_scene(scene).events[0].hitbox == "Arm"


def test_an_unknown_hitbox_gets_the_nearest_name(scene, guard):
    scene.deadweight.events[0].details.hitbox = "pelvs"
    with pytest.raises(InputError, match="Did you mean 'pelvis'"):
        data.read_scene(scene)


def test_a_refused_write_changes_nothing(scene, guard):
    before = data.read_scene(scene)
    with pytest.raises(InputError, match="Nose"):
        data.write_owner(guard, Character(name="New", hitboxes={"Nose": Hitbox()}))
    with pytest.raises(InputError, match="Nobody"):
        data.write_events(scene, [Kill(frame=1, target="Nobody")])
    assert data.read_scene(scene) == before


def test_clearing_an_owner_removes_its_data_and_skips_its_events(scene, guard):
    data.clear_owner(guard)
    assert not any(versions.has_data(holder) for holder in (guard, *guard.pose.bones))
    assert data.read_scene(scene).events == ()
    assert "frame 5" in data.notices(scene)[0]


def test_two_attributes_of_one_name_are_refused(scene, guard):
    guard.deadweight.attributes.add().name = "Health"
    with pytest.raises(InputError, match="'Health' twice"):
        data.read_scene(scene)


def test_choosing_an_automatic_update_gives_it_a_form(scene, guard):
    health = guard.deadweight.attributes["Health"]
    health.auto = "increase"
    assert data.read_scene(scene).characters[0].attributes["Health"].rate == 10
    health.form = "stepped"
    stepped = data.read_scene(scene).characters[0].attributes["Health"]
    assert stepped == Attribute(auto=stepped.auto, interval=1, amount=10)


def test_changing_the_type_of_an_event_keeps_its_aim(scene, guard):
    event = scene.deadweight.events[0]
    event.type = "kill"
    assert data.read_scene(scene).events == (
        Kill(frame=5, target="Guard", hitbox="hand.L", direction=HIT.direction),
    )
    assert list(event.details.names(Refers.HITBOX)) == ["pelvis", "forearm.L"]


def test_every_event_type_has_properties_with_tooltips(scene, guard):
    event = scene.deadweight.events[0]
    for name in EVENT_TYPES:
        event.type = name
        # A group's own `name` comes after the one that it inherits, and is the one that Blender shows.
        properties = {each.identifier: each for each in event.details.bl_rna.properties}
        for setting in event.details.settings:
            stored = properties[setting.name]
            assert stored.description == setting.description
            assert not stored.is_animatable


@pytest.mark.parametrize(
    "edit",
    [
        lambda scene, guard: setattr(scene.deadweight, "seed", 4),
        lambda scene, guard: setattr(guard.pose.bones["Arm"].deadweight, "multiplier", 2),
        lambda scene, guard: setattr(guard.deadweight.attributes[0], "name", "Life"),
        lambda scene, guard: setattr(scene.deadweight.events[0].details, "amount", 2),
        lambda scene, guard: scene.deadweight.events.remove(0),
    ],
)
def test_an_edit_changes_the_revision_and_a_read_does_not(scene, guard, edit):
    before = data.revision()
    data.read_scene(scene)
    assert data.revision() == before
    edit(scene, guard)
    assert data.revision() != before


def test_newer_data_is_left_untouched_with_a_warning(scene, guard):
    guard.deadweight.version += 1
    assert data.owners(scene) == {}
    assert "newer" in data.notices(scene)[0]
    with pytest.raises(InputError, match="newer"):
        data.clear_owner(guard)
    assert guard.deadweight.name == "Guard"


def test_an_override_of_a_linked_character_keeps_its_edits(guard, tmp_path):
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=library)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.objects = ["Rig"]
    local = linked.objects[0].override_create()
    bpy.context.scene.collection.objects.link(local)
    bpy.context.view_layer.update()
    local.deadweight.attributes["Health"].max = 30
    local.pose.bones["Arm"].deadweight.multiplier = 4
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    (record,) = data.read_scene(bpy.context.scene).characters
    assert (record.attributes["Health"].max, record.hitboxes["Arm"].multiplier) == (30, 4)


def test_settings_outlive_turning_the_add_on_off_and_on(scene, guard):
    before = data.read_scene(scene)
    deadweight.unregister()
    assert not hasattr(guard, "deadweight")
    deadweight.register()
    assert data.read_scene(scene) == before
