import bpy
import numpy as np

from deadweight.addon import data
from deadweight.addon.playback import refresh
from deadweight.addon.views.deaths import NO_ACTING, offered_deaths
from deadweight.addon.views.status import playing, status_line
from deadweight.core.performance.key_poses import built_ins, offered_performances
from deadweight.core.performance.thumbnail import moments, thumbnail

ops = bpy.ops.deadweight


def test_every_built_in_has_a_thumbnail_of_its_own_that_fits_its_frame():
    pictures = [thumbnail(moments(each)) for each in built_ins()]
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)
    for alpha in (picture[..., 3] for picture in pictures):
        assert 0.03 < alpha.mean() < 0.5
        assert not np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]]).any()


def test_picking_a_thumbnail_sets_the_death(scene, character):
    stored = data.owner_data(character).performance
    assert {item[0] for item in offered_deaths(character)} == {*offered_performances(), NO_ACTING}
    scene.deadweight_death = NO_ACTING
    assert not stored.enabled and scene.deadweight_death == NO_ACTING
    scene.deadweight_death = "kneel"
    assert (stored.enabled, stored.name, scene.deadweight_death) == (True, "kneel", "kneel")


def test_the_list_and_a_shot_select_a_character(scene, character):
    ops.add_mannequin()
    other = bpy.context.object
    other.location.x = 3
    ops.set_up()
    bpy.context.window_manager.deadweight.owner_index = scene.objects.find(character.name)
    assert bpy.context.selected_objects == [character]
    ops.shoot(origin=(3, -5, 1.3), direction=(0, 1, 0), weapon="punch")
    assert bpy.context.selected_objects == [other] and bpy.context.object == other


def test_the_status_line_offers_to_unlock_a_lock_that_no_longer_fits(scene, character):
    scene.frame_set(5)
    ops.add_event(type="kill")
    ops.lock_fall()
    assert playing(scene, character) == "Locked" and not status_line(scene, character).is_trouble
    character.location.x += 1
    refresh(scene)
    assert status_line(scene, character).operator == "deadweight.unlock_fall"
    ops.unlock_fall()
    assert playing(scene, character) == "Live" and not status_line(scene, character).is_trouble
