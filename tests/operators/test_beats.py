import bpy
import pytest

from deadweight.addon import data
from deadweight.addon.blender.compat import active_fcurves
from deadweight.addon.editing.beats import delete_beats, move_beats
from deadweight.addon.playback import refresh
from deadweight.addon.views import timeline
from deadweight.addon.views.beats import keyed_beats, shown_timed_fall, timed_falls
from deadweight.addon.views.landing_marks import shown_mark
from deadweight.addon.views.status import status_line
from deadweight.core.model import Kill
from deadweight.core.model.events import Knockdown
from deadweight.core.model.marks import Land

ops = bpy.ops.deadweight
PUSH = {"target": "Mannequin", "direction": (0, 1, 0), "impulse": 40}


@pytest.fixture
def beats(scene, character):
    """Kills the character, which stands still, on frame 5. Returns its beats as they are when called."""
    scene.frame_end, character.animation_data.action = 90, None
    data.owner_data(character).performance.name = "kneel"
    data.add_event(scene, Kill(frame=5, **PUSH))
    refresh(scene)
    return lambda: shown_timed_fall(scene, character).beats


def test_moving_the_ground_beat_keys_it_and_deleting_it_frees_it(scene, character, beats):
    natural, events = beats()["ground"].frame, data.scene_data(scene).events
    assert list(beats())[:3] == ["hit", "knees", "ground"]
    scene.deadweight_ground = natural + 10
    assert abs(refresh(scene).directed[0].beats["ground"] - events[1].land.ground_frame) <= 2
    assert events[1].land.ground_frame == natural + 10 and shown_mark(scene, character) is None
    delete_beats(scene, [beats()["ground"]])
    refresh(scene)
    assert (len(events), beats()["ground"].frame) == (1, natural)


def test_keyed_beats_keep_their_order_and_a_missed_one_can_be_accepted(scene, character, beats):
    ops.key_beat(beat="ground", frame=8)
    move_beats(scene, {beats()["knees"]: 70})
    assert beats()["knees"].frame == 7
    with pytest.raises(RuntimeError, match="from 9 to 90"):
        ops.key_beat(beat="still", frame=6)
    assert status_line(scene, character).operator == "deadweight.accept_beats"
    ops.accept_beats()
    refresh(scene)
    assert not any(beat.is_missed for beat in beats().values())
    ops.bake()
    refresh(scene)
    assert not any(beat.is_missed for beat in beats().values()), "a bake has no solve to miss them"


def test_a_lock_a_take_and_the_beats_travel_with_their_hit_even_between_solves(scene, character, beats):
    ops.key_beat(beat="ground", frame=60)
    ops.keep_take(number=2)
    ops.lock_fall()
    before = refresh(scene).falls[0].pelvis
    for frame in (20, 12):
        scene.deadweight_hit = frame
    plan = refresh(scene)
    assert [event.frame for event in plan.scenario.events] == [12] * 4 and not plan.directed[0].misfits
    assert beats()["ground"].frame == 67
    assert plan.falls[0].first == 12 and plan.falls[0].pelvis[:60] == pytest.approx(before[:60], abs=2e-3)


def test_several_beats_move_at_once_and_stop_in_order_at_the_end_of_the_shot(scene, beats):
    before, events = {name: beat.frame for name, beat in beats().items()}, data.scene_data(scene).events
    move_beats(scene, {beat: beat.frame + 4 for beat in beats().values()})
    assert [event.frame for event in events] == [9], "hollow beats that go with their hit stay hollow"
    assert beats()["ground"].frame == before["ground"] + 4
    move_beats(scene, {beats()["hit"]: 3, beats()["knees"]: 30, beats()["ground"]: 55})
    assert (events[0].frame, events[1].frame, keyed_beats(events[1])) == (3, 3, {"knees": 30, "ground": 55})
    move_beats(scene, {beats()["knees"]: 200, beats()["ground"]: 300})
    assert keyed_beats(events[1]) == {"knees": 89, "ground": 90}


def test_a_hit_that_moves_with_the_keys_of_a_walk_stays_where_it_was(scene, character):
    hit = data.add_event(scene, Kill(frame=5, hitbox="chest", position=(0, -0.3, 1.3), **PUSH))
    refresh(scene)
    for key in (key for curve in active_fcurves(character) for key in curve.keyframe_points):
        key.co_ui.x += 20
    character.animation_data.action.update_tag()
    move_beats(scene, {shown_timed_fall(scene, character).beats["hit"]: 25}, with_keys=True)
    refresh(scene)
    assert (hit.frame, *hit.kill.position) == pytest.approx((25, 0, -0.3, 1.3), abs=1e-3)


def test_solving_again_selects_no_keys_that_delete_would_take_for_the_artists(scene, beats):
    timeline.select_beats({beats()["ground"]})
    ops.key_beat(beat="ground", frame=80)
    refresh(scene)
    assert not timeline.has_selected_keys_since()
    timeline.select_beats(set())


def test_no_beat_is_past_the_end_of_the_shot(scene, beats):
    ops.lock_fall()
    scene.frame_end = beats()["ground"].frame - 3
    assert refresh(scene).directed[0].beats["still"] == scene.frame_end
    ops.unlock_fall()
    assert refresh(scene).directed[0].beats["still"] == scene.frame_end


def test_a_script_that_moves_a_hit_moves_all_that_it_does_not_set_itself(scene, beats, tmp_path):
    def frames():
        events = refresh(bpy.context.scene).scenario.events
        return [event.frame for event in events], events[1].beats

    ops.key_beat(beat="knees", frame=30)
    ops.key_beat(beat="ground", frame=60)
    ops.keep_take(number=2)
    ops.lock_fall()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    events = data.scene_data(bpy.context.scene).events
    events[0].frame = 9
    assert frames() == ([9] * 4, {"knees": 34, "ground": 64})
    assert not refresh(bpy.context.scene).directed[0].misfits
    for event in events:
        event.frame += 3
    events[1].land.ground_frame = 65
    assert frames() == ([12] * 4, {"knees": 37, "ground": 65})


def test_a_hit_takes_only_its_own_fall_along(scene, character):
    data.owner_data(character).ragdoll.get_up_time = 0.2
    for event in (
        Knockdown(frame=2, duration=0.3, **PUSH),
        Land(frame=3, target="Mannequin", ground_frame=8),
        Kill(frame=24, **PUSH),
        Land(frame=24, target="Mannequin", ground_frame=38),
    ):
        data.add_event(scene, event)
    ops.retime_event(index=0, frame=4)
    assert [fall.beats["ground"].frame for fall in timed_falls(scene)[character.name]] == [10, 38]


def test_beats_and_a_mark_survive_renaming_another_frame_rate_and_appending(
    scene, character, beats, tmp_path
):
    ops.key_beat(beat="ground", frame=60)
    ops.place_mark(location=(0, -1, 0))
    character.name, scene.render.fps = "Renamed", 30
    refresh(scene)
    assert beats()["ground"].frame == 60 and not beats()["ground"].is_missed
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 90
    bpy.data.objects.new("Mannequin Mark", None).use_fake_user = True
    bpy.ops.wm.append(directory=str(tmp_path / "shot.blend" / "Object"), filename="Renamed")
    refresh(scene)
    character = scene.objects["Renamed"]
    assert shown_timed_fall(scene, character).beats["ground"].frame == 60
    assert tuple(shown_mark(scene, character)[1].land.marker.location) == (0, -1, 0)
