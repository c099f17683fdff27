"""The screenshots and the frames of the animation that the docs show."""

import bpy
import hand
from gallery import show_only
from hand import part
from mathutils import Vector


def make_timeline_taller():
    strip = hand.area("DOPESHEET_EDITOR")
    edge = strip.x + 400, strip.y + strip.height + 1
    yield from hand.drag(edge, (edge[0], edge[1] + 50))
    with hand.within("DOPESHEET_EDITOR"):
        bpy.ops.action.view_all()


def script():
    yield from hand.open_sidebar()
    with hand.within():
        bpy.ops.deadweight.add_demo()
    scene, space = hand.window().scene, hand.area().spaces.active
    guard = part("addon.data").owners(scene)["Guard"]
    bones = part("addon.editing.mapping").bones_by_part(guard)
    for name in ("hand.L", "hand.R", "foot.L", "foot.R"):
        guard.pose.bones[bones[name]].deadweight.multiplier = 0.5
    overlay = space.overlay
    overlay.show_bones = overlay.show_cursor = overlay.show_text = overlay.show_object_origins = False
    overlay.show_outline_selected = overlay.show_relationship_lines = space.show_gizmo_navigate = False
    bpy.context.preferences.system.viewport_aa = "FXAA"
    yield from make_timeline_taller()
    scene.frame_set(28)
    spot = guard.matrix_world @ guard.pose.bones[bones["pelvis"]].head
    fall = part("addon.views.falls").shown_fall(scene, guard)
    start, landing, rests = Vector(fall.pelvis[0]), Vector(fall.pelvis[-1]), fall.first + len(fall.pelvis)
    middle = start.lerp(landing, 0.5)
    yield from hand.look(middle + Vector((0, 0.5, 0.3)), 5.6, turn=1.2, tilt=1.25)
    yield from hand.point_at((5, 5))
    view, strip = hand.area(), hand.area("DOPESHEET_EDITOR")
    whole = (strip.x, strip.y, strip.width, view.y + view.height - strip.y)
    hand.screenshot("panels", whole)

    guard.data.bones.active = guard.data.bones[bones["thigh.L"]]
    yield from show_only("hitboxes", sections_open=False)
    settings = bpy.context.window_manager.deadweight
    settings.show_bars = settings.show_events = settings.show_falls = False
    yield from hand.look(spot + Vector((0.2, 0.4, -0.05)), 3, turn=1.1)
    hand.screenshot("hitboxes", hand.region())

    guard.data.bones.active = None
    settings.show_hitboxes, settings.show_bars, space.show_gizmo = False, True, False
    space.show_region_ui = space.show_region_toolbar = False
    yield from hand.look(middle + Vector((0, 0.2, 0.35)), 6.2, turn=1.15, tilt=1.35)
    view = hand.region()
    box = (view.x + view.width // 2 - 300, view.y + view.height // 2 - 190, 600, 400)
    for frame in range(1, min(rests, scene.frame_end) + 1, 2):
        scene.frame_set(frame)
        settings.show_events = any(0 <= event.frame - frame < 4 for event in scene.deadweight.events)
        scene.deadweight.events_index = int(frame > 15)
        yield from hand.settle()
        hand.screenshot(f"death_{frame:03}", box)

    with hand.within():
        scene.frame_set(10)
        bpy.ops.deadweight.add_event(type="explosion")
    space.show_gizmo = settings.show_events = True
    yield from hand.look(spot, 16, turn=1.15)
    hand.screenshot("explosion", hand.region())
