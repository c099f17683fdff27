"""The ghost that stands in for a fall while its mark or a beat is dragged."""

import pickle

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.addon.editing.beats import with_room
from deadweight.addon.playback import refresh, session
from deadweight.addon.views import timeline
from deadweight.addon.views.beats import shown_timed_fall
from deadweight.addon.views.preview import shown_preview
from deadweight.core.model import Kill

ops = bpy.ops.deadweight


@pytest.fixture
def dying(scene, character):
    scene.frame_end, character.animation_data.action = 100, bpy.data.actions["Idle"]
    data.add_event(scene, Kill(frame=5, target="Mannequin", direction=(0, 1, 0), impulse=40))
    return character


def test_a_moved_mark_shows_a_ghost_where_and_when_the_solved_death_will_land(scene, dying):
    ops.place_mark(location=(0, 1, 0))
    marker, old = bpy.context.object, refresh(scene)
    assert shown_preview(scene, dying) is None
    assert pickle.loads(pickle.dumps(old.falls)), "a worker can send what the ghost needs"
    marker.location = 1.2, 1.4, 0
    bpy.context.view_layer.update()
    ghost = shown_preview(scene, dying)
    assert session(scene).plan is old, "nothing was solved"
    new = refresh(scene)
    assert shown_preview(scene, dying) is None
    head = ghost.poses(ghost.frames[-1])[ghost.sketch.figure.head, :3, 3]
    assert np.linalg.norm(ghost.path[-1] - new.falls[0].pelvis[-1]) < 0.25
    assert np.linalg.norm(head - new.falls[0].head[-1]) < 0.35
    assert ghost.beats["ground"] == pytest.approx(new.directed[0].beats["ground"], abs=4)


def test_a_dragged_beat_retimes_the_ghost_and_a_dragged_hit_or_a_lock_has_none(scene, dying, monkeypatch):
    def drag(name, step):
        beat = shown_timed_fall(scene, dying).beats[name]
        monkeypatch.setattr(timeline.clicked, "moved", with_room(scene, {beat: beat.frame + step}))
        return shown_preview(scene, dying), beat.frame + step

    rests = refresh(scene).falls[0].pelvis[-1]
    ghost, frame = drag("ground", 12)
    assert ghost.beats["ground"] == frame
    assert ghost.path[-1, :2] == pytest.approx(rests[:2], abs=0.25)
    assert drag("hit", 7)[0] is None
    ops.lock_fall()
    refresh(scene)
    assert drag("ground", 12)[0] is None
