"""The tutorial's directed shot, made with the mouse alone. Each step is undone and redone from the Edit menu.

"Knees on 40, hand on the table, face down on the rug on 72, and end like this."
"""

import math

import beats
import bpy
import hand
from hand import part
from mathutils import Vector
from shot import body, centre, events, head_on, is_baked, is_current, rig, scene

RUG, TABLE = Vector((0, -1.25, 0.004)), Vector((0.68, -0.85, 0.74))
HIT, KNEES, REACH, GROUND, END = 12, 40, 48, 72, 100
# In the window's pixels.
EDIT_MENU, UNDO, REDO = (82, 886), (115, 862), (115, 841)
SELECT_TOOL, MOVE_TOOL, ROTATE_TOOL = (28, 792), (28, 716), (28, 680)


def add_box(name, top, size, colour):
    bpy.ops.mesh.primitive_cube_add(size=1, location=top - Vector((0, 0, size[2] / 2)))
    box = bpy.context.object
    box.name, box.scale, box.active_material = name, size, bpy.data.materials.new(name)
    box.active_material.diffuse_color = (*colour, 1)


def dress_the_set():
    """The set and the character are what the director is given."""
    with hand.within():
        part("addon.data").write_events(scene(), [])
        bpy.data.batch_remove(list(scene().objects))
        bpy.data.batch_remove([*bpy.data.actions, *bpy.data.collections])
        scene().frame_end = 100
        add_box("Rug", RUG, (1.2, 2.2, 0.004), (0.45, 0.08, 0.07))
        add_box("Table", TABLE, (0.5, 0.9, 0.74), (0.4, 0.26, 0.13))
        bpy.ops.rigidbody.object_add(type="PASSIVE")
        bpy.ops.deadweight.add_mannequin()
        bpy.context.object.animation_data.action = bpy.data.actions["Idle"]
        scene().frame_set(1)
        bpy.ops.ed.undo_push(message="Set")
    with hand.within("DOPESHEET_EDITOR"):
        bpy.ops.anim.scene_range_frame()
    yield from hand.look((0.2, -0.7, 0.65), 4.6, turn=-0.9, tilt=1.15)


def state():
    """All that the steps change, and where it puts the head."""
    if not part("addon.data").is_owner(rig()):
        return None
    frame, shot = scene().frame_current, part("addon.data").read_scene(scene())
    heads = [tuple(round(each, 3) for each in head_on(at)) for at in (KNEES, END)]
    scene().frame_set(frame)
    return shot.events, shot.characters[0].performance.name, is_baked(), heads


def from_edit_menu(item):
    yield from hand.click(EDIT_MENU)
    yield from hand.click(item)
    yield from hand.until(is_current, "the undo or redo")


def undone_and_redone(*clicks):
    before = state()
    for each in clicks:
        yield from each
    yield from hand.until(is_current, "the step")
    after = state()
    assert after != before
    for item, wanted in ((UNDO, before), (REDO, after)):
        yield from from_edit_menu(item)
        assert state() == wanted


def go_to(frame):
    yield from hand.click(hand.in_timeline(frame, -6))
    assert scene().frame_current == frame


def pick_death(name, mark_button):
    number = [each[0] for each in part("addon.views.deaths").offered_deaths(rig())].index(name)
    x, y = mark_button
    yield from hand.click((x - 20, y + 98))
    yield from hand.click((x - 634 + number % 8 * 88, y + 9 - number // 8 * 109))


def preview():
    return part("addon.views.preview").shown_preview(scene(), rig())


def drag_ground_beat():
    def look():
        assert preview().beats["ground"] == GROUND
        hand.screenshot("director_beat")

    x, y = beats.beat_on_screen("ground")
    yield from hand.drag((x, y), (hand.in_timeline(GROUND, 0)[0], y), before_release=look)


def drag_mark(to):
    def look():
        assert (Vector(preview().path[-1]) - marker.location).xy.length < 0.1
        hand.screenshot("director_mark")

    marker = hand.window().view_layer.objects.active
    yield from hand.click(MOVE_TOOL)
    yield from hand.drag(hand.in_view(marker.location), hand.in_view(to), before_release=look)
    yield from hand.click(SELECT_TOOL)


def shoulder(item):
    chest, arm = (item.pose.bones[body(name).parent_bone] for name in ("chest", "upper_arm.R"))
    return chest.matrix.to_quaternion().inverted() @ arm.matrix.to_quaternion()


def degrees_from(turn):
    angle = math.degrees(turn.rotation_difference(shoulder(rig())).angle)
    return min(angle, 360 - angle)


def spread_the_arm():
    """By the ring of the Rotate tool that lies level. Returns the turn at the shoulder."""
    stand_in = hand.window().view_layer.objects.active
    arm = stand_in.pose.bones[body("upper_arm.R").parent_bone]
    yield from hand.click(ROTATE_TOOL)
    yield from hand.click(hand.in_view(stand_in.matrix_world @ arm.center))
    x, y = hand.in_view(stand_in.matrix_world @ arm.head)
    yield from hand.drag((x - 61, y - 32), (x + 10, y - 51))
    hand.screenshot("director_pose")
    return shoulder(stand_in)


def directors_shot():
    yield from dress_the_set()
    yield from undone_and_redone(hand.press("set_up"))
    yield from go_to(HIT)
    yield from hand.press("toggle_shoot_tool")
    yield from undone_and_redone(hand.click(hand.in_view(centre("chest"))))
    yield from hand.click(SELECT_TOOL)
    x, y = button = yield from hand.find_button("place_mark")
    yield from undone_and_redone(pick_death("kneel", button))
    yield from undone_and_redone(hand.click(button), hand.click(hand.in_view(RUG + Vector((-0.2, -0.1, 0)))))
    yield from undone_and_redone(hand.click((x + 160, y - 22)))  # Face Down
    yield from go_to(KNEES)
    yield from undone_and_redone(hand.click((x + 40, y - 48)))  # Knees
    yield from go_to(HIT + 4)
    yield from undone_and_redone(drag_ground_beat())
    yield from undone_and_redone(drag_mark(RUG + Vector((0.15, 0.2, 0))))
    yield from go_to(REACH)
    spot = TABLE + Vector((-0.15, -0.25, 0))
    clicks = (x + 75, y - 95), hand.in_view(centre("hand.L")), hand.in_view(spot)  # Reach
    yield from undone_and_redone(*map(hand.click, clicks))
    yield from go_to(END)
    yield from hand.press("begin_pose")
    wanted = yield from spread_the_arm()
    assert degrees_from(wanted) > 30
    yield from undone_and_redone(hand.press("key_pose"))
    assert not (preview() or part("addon.views.status").messages(scene()))
    assert [each.frame for each in beats.beats().values()][:3] == [HIT, KNEES, GROUND]
    assert (yield from hand.find_button("place_mark")) == button, "the panel has moved"
    yield from undone_and_redone(hand.press("bake"))
    yield from see_the_result(wanted, spot)
    yield from hand.press("unbake")


def see_the_result(wanted, spot):
    assert is_baked() and events()[1].land.face == "down"
    for frame in (KNEES, REACH + 4, GROUND, END):
        yield from go_to(frame)
        hand.screenshot(f"director_{frame}")
        assert frame != REACH + 4 or ((centre("hand.L") - spot).length < 0.1 and centre("hand.L").z > spot.z)
    assert degrees_from(wanted) < 12, f"the shoulder is {degrees_from(wanted):.0f}° from its pose"
    assert (centre("pelvis") - events()[1].land.marker.location).xy.length < 0.3


def script():
    """The stage alone, for the tutorial's picture."""
    yield from hand.open_sidebar()
    yield from directors_shot()
