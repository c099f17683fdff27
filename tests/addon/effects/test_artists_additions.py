"""What the artist attaches to effect objects survives when they are made again or switched off."""

import bpy
import pytest

from deadweight.addon import data, playback
from deadweight.addon.effects.effect_objects import KEY
from tests.staging import IDLE, build, event, show


@pytest.fixture
def owner():
    prop = {"name": "Box", "mass": 0, "feedback": {"keyed_values": True, "popups": True}}
    return build(event("damage", 5, "Box", amount=40), last=12, character=[], prop=[prop])["Box"]


def effect(kind):
    (found,) = [item for item in bpy.data.objects if item.get(KEY, "").startswith(kind)]
    return found


def attach(target):
    """A child, a constraint and a material's driver. Returns a function that gives their three targets."""
    child, follower = (bpy.data.objects.new(name, None) for name in ("Child", "Follower"))
    for item in (child, follower):
        bpy.context.scene.collection.objects.link(item)
    child.parent = follower.constraints.new("COPY_LOCATION").target = target
    variable = bpy.data.objects["Box"].active_material.driver_add("roughness").driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = target, "location.x"
    return lambda: {child.parent, follower.constraints[0].target, variable.targets[0].id}


def test_attachments_move_to_a_popup_that_is_made_again(owner):
    targets = attach(effect("popup"))
    effect("popup").constraints.new("LIMIT_SCALE")
    effect("popup").driver_add("color", 3).driver.expression = "0.5"
    data.scene_data(bpy.context.scene).events[0].damage.amount = 75
    show(6)
    popup = effect("popup")
    assert (popup.name, popup.data.body, popup.color[3]) == ("Popup 75", "75", pytest.approx(0.5))
    assert targets() == {popup}
    assert popup.constraints[-1].type == "LIMIT_SCALE"


@pytest.mark.parametrize(("kind", "setting"), [("popup", "popups"), ("values", "keyed_values")])
def test_an_effect_that_is_switched_off_stays_while_something_uses_it(owner, kind, setting):
    targets, feedback = attach(effect(kind)), data.owner_data(owner).feedback
    setattr(feedback, setting, False)
    show(6)
    assert effect(kind).hide_render == (kind == "popup")
    assert "no longer part of the shot" in playback.session(bpy.context.scene).plan.warnings[0]
    setattr(feedback, setting, True)
    show(7)
    assert targets() == {effect(kind)}
    assert not effect(kind).hide_render
    assert not playback.session(bpy.context.scene).plan.warnings


def test_a_kept_effect_goes_when_its_last_user_does(owner):
    child = bpy.data.objects.new("Child", None)
    bpy.context.scene.collection.objects.link(child)
    child.parent = effect("values")
    data.owner_data(owner).feedback.keyed_values = False
    show(2)
    bpy.data.objects.remove(child)
    playback.refresh(bpy.context.scene)
    assert "Box Values" not in bpy.data.objects


def test_keys_on_the_values_empty_and_an_edited_popup_material_stay(owner):
    holder = effect("values")
    holder.location.x = 3
    holder.keyframe_insert("location", frame=1)
    holder.location.x = 0
    bpy.data.materials["Deadweight Damage"].diffuse_color = (0, 0, 1, 1)
    data.scene_data(bpy.context.scene).events[0].damage.amount = 75
    data.owner_data(owner).feedback.popups = False
    show(6)
    assert (holder.location.x, holder["value:Health"]) == (3, 25)
    assert bpy.data.materials["Deadweight Damage"].use_fake_user


@pytest.mark.parametrize("kind", ["spawn", "kick"])
def test_attachments_follow_debris_and_the_camera_kick_when_a_death_is_retimed(kind):
    crate = {"name": "Box", "location": [3, 0, 0], "health": {"aftermath": {"spawn": ["Bits"]}}}
    deaths = event("kill", 3, "Box"), event("kill", 3, "C", direction=[0, 1, 0], impulse=80)
    objects = [{"name": "Bits", "pieces": 2, "mass": 8}, {"name": "Camera", "shape": "camera"}]
    cast = {"character": [IDLE | {"ragdoll": {"start_delay": 5}}], "prop": [crate], "object": objects}
    build(*deaths, last=8, camera_kick={"camera": "Camera"}, **cast)
    old = next(item for item in bpy.data.objects if item.get(KEY, "").startswith(kind))
    name, identity, targets = old.name, old.session_uid, attach(old)
    for death in data.scene_data(bpy.context.scene).events:
        death.frame = 5
    show(6)
    assert targets() == {bpy.data.objects[name]}
    assert bpy.data.objects[name].session_uid != identity
