"""Works the beats in the Timeline and the Dope Sheet."""

import bpy
import hand
from hand import part
from shot import DEATH, events, is_current, rig, scene, source_keys


def beats():
    return part("addon.views.beats").shown_timed_fall(scene(), rig()).beats


def beat_on_screen(name):
    with hand.within("DOPESHEET_EDITOR"):
        (row,) = part("addon.views.timeline").beat_rows(bpy.context)
    return hand.in_timeline(beats()[name].frame, row.y)


def drag_beat(name, frames):
    x, y = beat_on_screen(name)
    yield from hand.drag((x, y), (hand.in_timeline(beats()[name].frame + frames, 0)[0], y))
    yield from hand.until(is_current, "the retimed fall")


def moving_beats():
    """First in the low Timeline that Blender starts with, and then in a taller Dope Sheet."""
    yield from hand.until(is_current, "the fall")
    scene().frame_set(5)
    wanted = beats()["ground"].frame + 6
    yield from drag_beat("ground", 6)
    assert (events()[-1].land.ground_frame, scene().frame_current) == (wanted, 5)
    assert not beats()["ground"].is_missed
    hand.screenshot("beats")
    strip = hand.area("DOPESHEET_EDITOR")
    edge = strip.x + 400, strip.y + strip.height + 1
    yield from hand.drag(edge, (edge[0], edge[1] + 90))
    hand.screenshot("beats_timeline")
    strip.ui_type = "DOPESHEET"
    yield 0.5
    yield from drag_beat("hit", -4)
    assert (events()[0].frame, events()[-1].land.ground_frame) == (DEATH - 4, wanted - 4)
    yield from hand.click(beat_on_screen("ground"))
    yield from hand.key("g")
    yield from hand.click((hand.in_timeline(wanted, 0)[0], beat_on_screen("ground")[1]))
    yield from hand.until(is_current, "the retimed fall")
    assert (events()[0].frame, events()[-1].land.ground_frame) == (DEATH - 4, wanted)
    hand.screenshot("beats_dope_sheet")
    yield from hand.key("Delete")
    yield from hand.until(lambda: len(events()) == 1, "the beat to go")
    yield from hand.key("ctrl+z")
    assert events()[-1].land.ground_frame == wanted
    yield from hand.key(*["ctrl+z"] * 4)
    yield from hand.until(is_current, "the undo")
    assert [event.frame for event in events()] == [DEATH]
    x, y = yield from hand.find_button("key_beat", across=35)
    yield from hand.point_at((x, y - 20))
    hand.send("keydown", "ctrl", "click", 4, "keyup", "ctrl")
    yield from hand.until(lambda: events()[0].frame != DEATH, "the field to change")
    yield from hand.until(is_current, "the moved hit")
    assert events()[0].frame == DEATH + 1
    yield from hand.key("ctrl+z")
    assert events()[0].frame == DEATH
    strip.ui_type = "TIMELINE"
    yield from hand.drag((edge[0], strip.y + strip.height + 1), edge)


def selected():
    return {each.name for each in part("addon.views.timeline").clicked.beats}


def keyed():
    return part("addon.views.beats").keyed_beats(events()[-1])


def undo():
    yield from hand.key("ctrl+z")
    yield from hand.until(is_current, "the undo")


def box_around(first, last):
    (left, y), (right, _) = beat_on_screen(first), beat_on_screen(last)
    return (right + 12, y - 4), (left - 12, y + 4)


def boxing_and_scaling():
    strip = hand.area("DOPESHEET_EDITOR")
    edge = strip.x + 400, strip.y + strip.height + 1
    yield from hand.drag(edge, (edge[0], edge[1] + 90))
    yield from hand.until(is_current, "the fall")
    ground, still = (beats()[name].frame for name in ("ground", "still"))
    yield from hand.drag(*box_around("ground", "still"))
    assert selected() == {"ground", "still"}
    yield from drag_beat("ground", -3)
    assert keyed() == {"ground": ground - 3, "still": still - 3}
    yield from undo()
    yield from hand.key("alt+a")
    assert not selected()
    yield from hand.key("b")
    yield from hand.drag(*box_around("ground", "ground"))
    assert selected() == {"ground"}
    scene().frame_set(DEATH)
    yield from hand.key("s", "1", "period", "2", "Return")
    yield from hand.until(is_current, "the scaled beat")
    assert keyed() == {"ground": DEATH + round(1.2 * (ground - DEATH))}
    hand.screenshot("beats_scaled")
    yield from undo()
    assert len(events()) == 1
    yield from hand.drag((edge[0], strip.y + strip.height + 1), edge)


def moving_with_keys():
    """Select All and G move the animation and the death together, in one undo step."""
    before, scene().show_keys_from_selected_only = [key.co.x for key in source_keys()], False
    bpy.ops.ed.undo_push(message="Show All Keys")
    yield from hand.until(is_current, "the fall")
    yield from hand.point_at(hand.in_timeline(DEATH + 20, -12))
    yield from hand.key("a", "g", "3", "Escape")
    assert events()[0].frame == DEATH and not part("addon.views.timeline").clicked.moved
    yield from hand.key("g", "3", "Return")
    yield from hand.until(is_current, "the later fall")
    assert [event.frame for event in events()] == [DEATH + 3]
    assert all(abs(key.co.x - old - 3) < 0.51 for key, old in zip(source_keys(), before, strict=True))
    yield from undo()
    assert events()[0].frame == DEATH and [key.co.x for key in source_keys()] == before
    yield from hand.key("alt+a")
