"""Edits the walkthrough's hit, its keys and its ragdoll."""

import bpy
import hand
from hand import part
from shot import DEATH, body, centre, events, is_current, rig, scene, sizes_of_file, source_keys


def dragging_a_hit():
    scene().frame_set(DEATH)
    yield from hand.look(centre("chest"), 4, turn=1.0)

    def mark():
        return part("addon.editing.event_handles").marks(scene())[0]

    aim, tail = mark().direction, hand.in_view(mark().far_end)
    yield from hand.drag(tail, (tail[0], tail[1] + 90), cancel=True)
    assert (mark().direction - aim).length < 1e-5
    yield from hand.drag(tail, (tail[0], tail[1] + 90))
    assert mark().direction.z < aim.z - 0.2
    yield from hand.drag(hand.in_view(mark().position), hand.in_view(centre("head")))
    assert (len(events()), events()[0].damage.hitbox) == (1, "head")
    hand.screenshot("aimed")
    yield from hand.key("ctrl+z", "ctrl+z")
    assert (mark().direction - aim).length < 1e-5


def retiming():
    with hand.within("DOPESHEET_EDITOR"):
        (pin,) = part("addon.views.timeline").pins(bpy.context)
    frame = scene().frame_current
    hand.screenshot("timeline", hand.area("DOPESHEET_EDITOR"))
    yield from hand.drag(hand.in_timeline(DEATH, pin.y), hand.in_timeline(DEATH + 10, pin.y))
    assert (events()[0].frame, scene().frame_current) == (DEATH + 10, frame)
    yield from hand.until(is_current, "the retimed fall")
    history = part("addon.playback").session(scene()).plan.history
    assert [event.frame for event in history.events if event.type == "death"] == [DEATH + 10]
    yield from hand.key("ctrl+z")
    assert events()[0].frame == DEATH


def the_only_pin(above=0):
    with hand.within("DOPESHEET_EDITOR"):
        (pin,) = part("addon.views.timeline").pins(bpy.context)
    return hand.in_timeline(DEATH, pin.y + above)


def scrubbing_over_a_pin():
    for height in (-3, -12, -21):
        scene().frame_set(DEATH)
        yield from hand.drag(hand.in_timeline(DEATH, height), hand.in_timeline(DEATH + 15, height))
        assert (events()[0].frame, scene().frame_current) == (DEATH, DEATH + 15)


def select_all_keys():
    yield from hand.point_at(hand.in_timeline(DEATH + 20, -12))
    yield from hand.key("a")
    assert all(key.select_control_point for key in source_keys())


def deleting_a_pin():
    count, scene().show_keys_from_selected_only = len(source_keys()), False
    bpy.ops.ed.undo_push(message="Show All Keys")
    for name, playhead in (("Delete", DEATH), ("x", 60)):
        scene().frame_set(playhead)
        yield from select_all_keys()
        yield from hand.click(the_only_pin(above=3))
        assert not any(key.select_control_point for key in source_keys())
        yield from hand.key(name)
        assert (len(events()), len(source_keys())) == (0, count)
        yield from hand.key("ctrl+z")
        assert len(events()) == 1
    yield from hand.click(the_only_pin())
    yield from select_all_keys()
    yield from hand.key("Delete")
    assert (len(events()), len(source_keys())) == (1, 0), "keys that are selected after the pin are deleted"
    yield from hand.key("ctrl+z")
    yield from hand.until(is_current, "the fall")
    assert len(source_keys()) == count


def keying_a_fall():
    before, settings = [key.co[:] for key in source_keys()], scene().tool_settings
    with hand.within():
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="SELECT")
    scene().frame_set(DEATH + 9)
    yield from hand.until(is_current, "the fall")
    yield from hand.point_at(hand.in_view((-1.5, 0, 1)))
    yield from hand.key("i")
    assert len(events()) == 1 and [key.co[:] for key in source_keys()] == before
    yield from hand.key("Escape")
    for settings.use_keyframe_insert_auto in (False, True):
        sizes = sizes_of_file()
        yield from hand.key("r", "5", "Return")
        stand_in = hand.window().view_layer.objects.active
        assert stand_in != rig() and stand_in.mode == "POSE"
        hand.screenshot("keying")
        yield from hand.key("i")
        yield from hand.until(is_current, "the fall through the pose")
        assert (events()[-1].type, events()[-1].frame, rig().mode) == ("pose", DEATH + 9, "POSE")
        assert [key.co[:] for key in source_keys()] == before and sizes_of_file()[1:] == sizes[1:]
    assert len(events()) == 2, "a second pose on a frame replaces the first"
    part("addon.data").remove_event(scene(), 1)
    bpy.ops.ed.undo_push(message="Remove Pose")
    settings.use_keyframe_insert_auto = False
    scene().frame_set(3)
    yield from hand.key("r", "4", "0", "Return", "i")
    assert [key.co[:] for key in source_keys()] != before, "before the fall, keys are set as usual"
    yield from hand.key("ctrl+z", "ctrl+z")
    with hand.within():
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.ops.ed.undo_push(message="Object Mode")
    yield from hand.until(is_current, "the fall")


def resizing():
    yield from hand.press("toggle_shoot_tool")
    scene().frame_set(5)
    rig().data.bones.active = rig().data.bones[body("head").parent_bone]
    yield from hand.look(centre("head"), 2)
    bodies = part("addon.editing.bodies")

    def face(axis, side):
        return bodies.posed_matrix(body("head")) @ bodies.face_centre(body("head"), axis, side)

    axis = min(range(3), key=lambda axis: abs((face(axis, 1) - face(axis, -1)).normalized().y))
    near, far = face(axis, -1), face(axis, 1)
    yield from hand.drag(hand.in_view(far), hand.in_view(near.lerp(far, 1.5)))
    assert abs((face(axis, 1) - near).length / (far - near).length - 1.5) < 0.05
    assert (face(axis, -1) - near).length < 1e-4
    hand.screenshot("resized")


def checking():
    """The result must outlast the refresh that follows an edit."""
    bpy.data.objects.remove(part("addon.rig.floor").find_floor(scene()))
    yield 0.5
    for operator, arguments, wanted in (
        ("check_ragdoll", {}, True),
        ("mend_ragdoll", {"kind": "no_floor"}, False),
    ):
        with hand.within():
            getattr(bpy.ops.deadweight, operator)("INVOKE_DEFAULT", True, **arguments)
        yield 0.5
        yield from hand.settle()
        findings = part("addon.views.checking").last_findings(scene(), rig())
        assert any(each.kind == "no_floor" for each in findings) == wanted
