"""A screenshot of every panel, with every section open, at the sidebar's default width."""

import bpy
import hand
from hand import part


def show_only(*wanted, sections_open=True):
    """Register the panels anew, open, with all but these left out. Do it before they are first drawn."""
    module = part("panels")
    module.unregister()
    for panel in _descendants(part("panels.sidebar").SidebarPanel):
        panel.bl_options = set()
        if hasattr(panel, "bl_label"):
            shown = panel.__name__.removeprefix("DEADWEIGHT_PT_") in wanted
            panel.poll = classmethod(_always if shown else _never)
    part("panels.fields").section = lambda layout, name: layout.panel(name, default_closed=not sections_open)
    module.register()
    hand.area().tag_redraw()
    yield 0.3
    yield from hand.settle()


def _always(_panel, _context):
    return True


def _never(_panel, _context):
    return False


def _descendants(base):
    return [each for child in base.__subclasses__() for each in (child, *_descendants(child))]


def fill_lists(group):
    """One item in every empty list, so that its settings are drawn too."""
    for setting in group.settings:
        value = getattr(group, setting.name)
        if hasattr(value, "add") and not len(value):
            part("addon.editing.fields").StoredList(group, setting.name).add()
        for inner in value if hasattr(value, "add") else [value]:
            if hasattr(inner, "settings"):
                fill_lists(inner)


def shoot_sidebar(name):
    """A screenshot for each screenful."""
    sidebar = hand.region(name="UI")
    yield from hand.point_at((sidebar.x + 6, sidebar.y + sidebar.height - 12))
    for page in range(5):
        hand.screenshot(f"panel_{name}_{page}", sidebar)
        top = sidebar.view2d.region_to_view(0, 0)[1]
        yield from hand.key("Next")
        yield 0.2
        if sidebar.view2d.region_to_view(0, 0)[1] == top:
            break
    yield from hand.key(*["Prior"] * page)


def script():
    hand.area().spaces.active.shading.type = "WIREFRAME"
    main = ("character", "hitboxes", "rules", "attributes", "health", "ragdoll", "events", "log", "scene")
    yield from show_only(*main, "bake", "status", "mapping", "check")
    yield from hand.open_sidebar()
    yield from shoot_sidebar("empty")
    with hand.within():
        bpy.ops.deadweight.add_demo()
    scene = hand.window().scene
    guard = part("addon.data").owners(scene)["Guard"]
    guard.data.bones.active = guard.data.bones[part("addon.editing.mapping").bones_by_part(guard)["shin.L"]]
    with hand.within():
        scene.frame_set(40)
        bpy.ops.deadweight.add_event(type="damage")
        guard.scale.z = 1.2
        bpy.ops.deadweight.check_ragdoll()
    for name, panels in {
        "character": ("status", "character", "fall", "overlays", "hitboxes", "mapping"),
        "ragdoll": ("ragdoll", "behavior", "muscles", "finishing", "check", "export", "values"),
        "clips": ("bake", "control_rigs", "export", "clips", "clip_set", "variations"),
        "events": ("events", "log"),
    }.items():
        yield from show_only(*panels)
        yield from shoot_sidebar(name)
    with hand.within():
        bpy.ops.deadweight.add_event(type="explosion")
    fill_lists(guard.deadweight)
    fill_lists(scene.deadweight)
    for name, panels in {
        "attributes": ("rules", "attributes"),
        "health": ("rules", "health"),
        "scene": ("events", "scene"),
    }.items():
        yield from show_only(*panels)
        yield from shoot_sidebar(name)
    yield from hand.point_at((hand.region().x + 120, hand.region().y + 900))
    with hand.within():
        bpy.ops.wm.call_menu("INVOKE_DEFAULT", name="DEADWEIGHT_MT_add_event")
    yield from hand.settle()
    hand.screenshot("add_event")
    yield from hand.key("Escape")
    hand.area("PROPERTIES").spaces.active.context = "BONE"
    yield from hand.settle()
    hand.screenshot("bone", hand.area("PROPERTIES"))
