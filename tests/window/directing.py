"""Directs the walkthrough's death with the mouse: a mark, a take and a grab."""

import bpy
import hand
from hand import part
from mathutils import Vector
from shot import DEATH, body, centre, events, head_on, is_current, rig, scene


def fall():
    return part("addon.views.falls").shown_fall(scene(), rig())


def markers():
    return [item for item in scene().objects if part("addon.views.selection").is_marker(item)]


def miss():
    return (Vector(fall().pelvis[-1]) - markers()[0].location).xy.length


def first_screen():
    """What directs a fall is in view with no scrolling, and the hitboxes make way for playback."""
    yield from hand.until(is_current, "the fall")
    scene().frame_set(DEATH)
    yield from hand.look(centre("pelvis") + Vector((0, 1.4, -0.3)), 6.5, turn=1.2, tilt=1.05)
    sidebar = hand.region(name="UI")
    for operator in ("bake", "place_mark", "add_grab", "make_takes"):
        yield from hand.find_button(operator)
    assert sidebar.view2d.region_to_view(0, sidebar.height)[1] > -2, "the sidebar has scrolled"
    hand.screenshot("first_screen")
    yield from hand.point_at(hand.in_view(centre("head") + Vector((0, -1, 0))))
    yield from hand.key("space")
    yield from hand.until(lambda: hand.window().screen.is_animation_playing, "playback")
    with hand.within():
        assert not part("addon.views.viewport").shows_bodies(bpy.context, rig())
    hand.screenshot("playing")
    yield from hand.key("Escape")
    yield from hand.until(lambda: not hand.window().screen.is_animation_playing, "playback to stop")
    hand.screenshot("stopped")


def picking_a_death():
    yield from hand.until(is_current, "the fall")
    before, (x, y) = head_on(80), (yield from hand.find_button("toggle_shoot_tool"))
    yield from hand.click((x, y - 90))
    hand.screenshot("deaths")
    yield from hand.click((x - 300, y - 250))
    yield from hand.until(is_current, "the chosen death")
    assert rig().deadweight.performance.name != "auto" and (head_on(80) - before).length > 0.02
    hand.screenshot("death_picked")
    yield from hand.key("ctrl+z")
    yield from hand.until(is_current, "the undo")
    assert rig().deadweight.performance.name == "auto" and len(events()) == 1


def placing_a_mark():
    yield from hand.until(is_current, "the fall")
    scene().frame_set(DEATH)
    yield from hand.look(centre("pelvis") + Vector((0, 0.8, -0.3)), 6, turn=1.2, tilt=0.9)
    spot = Vector(fall().pelvis[0]).xy.to_3d() + Vector((0.5, 1.1, 0))
    yield from hand.start_picking("place_mark")
    yield from hand.key("Escape")
    assert hand.is_idle() and not markers()
    yield from hand.start_picking("place_mark")
    yield from hand.click(hand.in_view(spot))
    yield from hand.until(is_current, "the search for the mark")
    assert [event.type for event in events()] == ["damage", "land"]
    assert (markers()[0].location - spot).length < 0.1 and miss() < 0.35
    hand.screenshot("mark")

    height, heading = markers()[0].location.z, markers()[0].rotation_euler.z
    yield from hand.key("g")
    yield from hand.point_at(hand.in_view(spot + Vector((-0.4, 0, 0))))
    yield from hand.key("Return", "r", "2", "0", "Return")
    yield from hand.until(is_current, "the search for the moved mark")
    marker = markers()[0]
    assert (marker.location - spot).length > 0.2 and marker.location.z == height
    assert abs(marker.rotation_euler.z - heading) > 0.1 and not any(marker.rotation_euler[:2])
    assert miss() < 0.35
    hand.screenshot("mark_moved")
    yield from hand.press("remove_mark", across=hand.LAST_ICON)
    assert len(events()) == 1 and not markers()


def picking_a_take():
    yield from hand.until(is_current, "the fall")
    before, ghosts = head_on(80), part("addon.views.ghosts")
    scene().frame_set(DEATH)
    yield from hand.click((yield from hand.find_button("make_takes")))
    yield from hand.until(ghosts.offered, "the takes")
    hand.screenshot("takes")
    yield from hand.point_at(hand.in_view(Vector(ghosts.offered().takes[-1].poses[-1, 0, :3, 3])))
    assert ghosts.offered().hovered, "no ghost is under the mouse"
    landing = Vector(ghosts.offered().hovered.poses[-1, 0, :3, 3])
    hand.send("click", 1)
    yield from hand.until(is_current, "the take to be kept")
    assert not ghosts.offered() and events()[-1].type == "choose_take"
    assert (head_on(80) - before).length > 0.02 and (centre("pelvis") - landing).length < 0.02
    hand.screenshot("take_kept")
    yield from hand.key("ctrl+z")
    yield from hand.until(is_current, "the undo")
    assert (head_on(80) - before).length < 1e-3


def adding_a_grab():
    scene().frame_set(DEATH + 2)
    yield from hand.look(centre("chest"), 5, turn=0.3)
    above = centre("head") + Vector((-0.5, 0, 0.3))
    yield from hand.start_picking("add_grab")
    yield from hand.click(hand.in_view(centre("head")))
    hand.screenshot("grabbing")
    yield from hand.click(hand.in_view(above))
    yield from hand.until(is_current, "the grab")
    grab, (empty,) = events()[-1], markers()
    assert (grab.type, grab.frame, grab.grab.hitbox, grab.grab.object) == ("grab", DEATH + 2, "head", empty)
    assert (empty.location - above).length < 0.3
    assert (head_on(80) - empty.location).length < 0.2
    yield from hand.settle()
    hand.screenshot("grabbed")
    yield from hand.key("ctrl+z")
    yield from hand.until(is_current, "the undo")
    assert len(events()) == 1 and not markers()


def being_struck():
    """A keyed beam, with no event for it, comes before the shot."""
    scene().frame_set(1)
    place, impacts = centre("chest"), part("addon.data").owner_data(rig()).impacts
    with hand.within():
        bpy.ops.mesh.primitive_cube_add(size=0.2)
        beam = bpy.context.object
        bpy.ops.rigidbody.object_add(type="PASSIVE")
    beam.rigid_body.kinematic = True
    for frame, x in ((1, -1.5), (DEATH, 2.0)):
        beam.location = place + Vector((x, 0, 0))
        beam.keyframe_insert("location", frame=frame)
    hand.window().view_layer.objects.active = rig()
    impacts.enabled = True
    yield from hand.settle()
    yield from hand.until(is_current, "the impact")
    log = part("addon.playback").session(scene()).plan.history.events
    assert {each.attacker for each in log if each.type == "impact"} == {beam.name}
    yield from hand.settle()
    hand.screenshot("struck")
    impacts.enabled = False
    bpy.data.objects.remove(beam)
    bpy.ops.ed.undo_push(message="Remove Beam")
    yield from hand.settle()
    yield from hand.until(is_current, "the plain fall")


def posing_and_reaching():
    """Each step is undone and redone."""

    def undo_and_redo(kinds):
        yield from hand.until(is_current, "the edit")
        for keys, wanted in (("ctrl+z", kinds[:-1]), ("ctrl+shift+z", kinds)):
            yield from hand.key(keys)
            yield from hand.until(is_current, keys)
            assert [event.type for event in events()] == wanted

    yield from hand.until(is_current, "the fall")
    scene().frame_set(DEATH + 12)
    yield from hand.look(centre("chest"), 4, turn=0.1, tilt=1.3)
    yield from hand.click((yield from hand.find_button("add_reach", across=135)))
    yield from hand.click(hand.in_view(centre("hand.L")))
    yield from hand.click(hand.in_view(centre("hand.L") + Vector((0.2, 0, 0.25))))
    yield from undo_and_redo(["damage", "reach"])
    scene().frame_set(DEATH + 12)
    assert (centre("hand.L") - markers()[0].matrix_world.translation).length < 0.2
    hand.screenshot("reach")
    scene().frame_set(78)
    yield from hand.look(centre("chest"), 4, turn=0.6, tilt=0.7)
    yield from hand.press("begin_pose")
    stand_in = hand.window().view_layer.objects.active
    arm = stand_in.pose.bones[body("upper_arm.R").parent_bone]
    yield from hand.click(hand.in_view(stand_in.matrix_world @ arm.center))
    yield from hand.key("r", "z", "6", "0", "Return")
    hand.screenshot("posing")
    yield from hand.press("key_pose")
    yield from undo_and_redo(["damage", "reach", "pose"])
    hand.screenshot("posed")
    assert rig().mode == "OBJECT" and rig().visible_get()
    with part("addon.editing.markers").removing_markers(scene()):
        for index in (2, 1):
            part("addon.data").remove_event(scene(), index)
    bpy.ops.ed.undo_push(message="Remove Direction")
    yield from hand.until(is_current, "the plain fall")
