import unicodedata

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.addon.editing.bodies import bodies_of, posed_matrix
from deadweight.addon.editing.mapping import bones_by_part
from deadweight.addon.playback import refresh
from deadweight.addon.views.falls import driving_hit, shown_fall
from deadweight.addon.views.viewport import shows_bodies
from deadweight.core.model import EVENT_TYPES, Damage, Kill
from deadweight.core.model.events import Knockdown
from deadweight.panels.events import grouped_events

ops = bpy.ops.deadweight
PUSH = {"target": "Mannequin", "direction": (0, 1, 0)}
MASS = "deadweight.ragdoll.mass"


def test_the_style_the_force_and_the_behaviors_are_in_a_panel_that_starts_open(character, draw):
    ops.add_event(type="kill")
    stored, page = data.owner_data(character), draw("fall")
    assert {"preset", "impulse"} <= {name for _, name in page.fields}
    for name in ("stagger", "clutch", "brace", "writhe"):
        assert (type(getattr(stored.behavior, name)), "enabled") in page.fields
    assert {"place_mark", "make_takes", "lock_fall", "add_grab"} <= set(page.buttons)
    assert "DEFAULT_CLOSED" not in getattr(bpy.types.DEADWEIGHT_PT_fall, "bl_options", ())


def test_the_force_is_that_of_the_hit_behind_the_fall_at_the_playhead(scene, character):
    data.owner_data(character).ragdoll.get_up_time = 0.2
    data.add_event(scene, Knockdown(frame=2, impulse=60, duration=0.3, **PUSH))
    data.add_event(scene, Kill(frame=24, impulse=80, **PUSH))
    data.add_event(scene, Damage(frame=20, amount=1, impulse=5, **PUSH))
    forces = []
    for frame in (1, 5, 20, 30):
        scene.frame_set(frame)
        forces.append(driving_hit(scene, character).details.impulse)
    assert forces == [60, 60, 80, 80]


def test_the_path_follows_the_pelvis_and_ends_where_it_lies(scene, character):
    data.add_event(scene, Kill(frame=5, impulse=80, **PUSH))
    refresh(scene)
    fall, pelvis = shown_fall(scene, character), bodies_of(character)[bones_by_part(character)["pelvis"]]
    for frame, point in ((5, fall.pelvis[0]), (15, fall.pelvis[10]), (30, fall.pelvis[-1])):
        scene.frame_set(frame)
        assert np.array(posed_matrix(pelvis).translation) == pytest.approx(point, abs=3e-3)


def test_a_bake_hides_the_hitboxes_and_the_path(scene, character):
    ops.add_event(type="kill")
    assert shows_bodies(bpy.context, character)
    ops.bake()
    refresh(scene)
    assert not shows_bodies(bpy.context, character) and not shown_fall(scene, character)
    ops.unbake()
    assert shows_bodies(bpy.context, character)


def test_add_event_offers_every_type_once_in_groups(character, draw):
    offered = [button.type for _, button in draw("events").captions if hasattr(button, "type")]
    assert sorted(offered) == sorted(EVENT_TYPES)
    groups = {kind: group for group, kinds in grouped_events().items() for kind in kinds}
    assert [groups[kind] for kind in ("explosion", "get_up", "revive", "fill", "state")] == list(
        grouped_events()
    )


@pytest.mark.parametrize("falls", [False, True])
def test_mass_shows_the_mass_in_use_and_starts_from_it(scene, character, draw, falls):
    weight = sum(body.rigid_body.mass for body in bodies_of(character).values())
    character.scale = (1.1,) * 3
    if falls:
        ops.add_event(type="kill")
    refresh(scene)
    shown = float(draw("ragdoll").unset[MASS].removesuffix(" kg"))
    assert shown == pytest.approx(weight * 1.1**3, rel=0.01)
    ops.set_value(path=MASS)
    assert data.read_owner(character).ragdoll.mass == pytest.approx(shown, rel=0.01)
    assert MASS not in draw("ragdoll").unset


def test_other_unset_fields_show_what_stands_in_for_them(scene, character, draw):
    stored = data.owner_data(character)
    stored.attributes[0].max, stored.ragdoll.preset = 250, "stiff"
    stored.states.add().name = "Angry"
    data.scene_data(scene).export.preset = "unity"
    scene.frame_set(13)
    ops.add_event(type="heal")
    refresh(scene)
    unset = draw().unset
    assert unset["deadweight.attributes[0].value"] == "250"
    assert unset["deadweight.states[0].ragdoll.preset"] == "Stiff"
    assert unset["deadweight.export.format"].upper() == "FBX"
    assert unset["deadweight.events[0].time"] == "0.5 s"
    assert unset["deadweight.behavior.dying_time"] == "Automatic"
    with pytest.raises(RuntimeError, match="no optional setting"):
        ops.set_value(path="deadweight.ragdoll.tone")


def test_a_typed_name_matches_an_attribute_whose_accent_is_encoded_differently(scene, character):
    stored, typed = data.owner_data(character), unicodedata.normalize("NFD", "Énergie")
    stored.attributes.add().name = "Énergie"
    stored.health.shield = typed
    ops.add_event(type="damage")
    data.scene_data(scene).events[0].details.extra.add().name = typed
    scenario = refresh(scene).scenario
    assert (scenario.characters[0].health.shield, *scenario.events[0].extra) == ("Énergie", "Énergie")
