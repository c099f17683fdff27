"""From an imported character to a bake in five clicks, and then everything else that needs a window."""

import time
from pathlib import Path

import bpy
import directing
import gallery
import hand
import numpy as np
from hand import part
from mathutils import Vector
from shot import DEATH, body, centre, events, head_on, is_current, rig, scene

LONG_SHOT = 30_000


def is_baked():
    return part("addon.blender.generated").is_baked(rig())


def sizes_of_file():
    return [len(kind) for kind in (bpy.data.actions, bpy.data.objects, bpy.data.scenes)]


def selection():
    layer = hand.window().view_layer
    return layer.objects.active.name, sorted(layer.objects.selected.keys()), layer.objects.active.mode


def import_character():
    named = hand.options().character
    with hand.within():
        bpy.data.batch_remove([bpy.data.objects["Cube"]])
        scene().frame_end = 80
        if not named:
            bpy.ops.deadweight.add_mannequin()
            bpy.ops.export_scene.gltf(filepath="character.glb")
            bpy.data.batch_remove([rig(), *rig().children, *bpy.data.actions])
        file = named or "character.glb"
        (bpy.ops.import_scene.fbx if file.lower().endswith(".fbx") else bpy.ops.import_scene.gltf)(
            filepath=file
        )
        bpy.ops.ed.undo_push(message="Import")
    with hand.within("DOPESHEET_EDITOR"):
        bpy.ops.anim.scene_range_frame()
    yield from hand.look((0, -0.5, 1), 5)


def five_clicks():
    before = selection()
    hand.screenshot("imported")
    yield from hand.press("set_up")
    assert part("addon.rig.ragdoll").has_ragdoll(rig())
    assert part("addon.rig.floor").find_floor(scene())
    yield from hand.click(hand.in_timeline(DEATH, -6))
    assert scene().frame_current == DEATH
    yield from hand.press("toggle_shoot_tool")
    yield from hand.click(hand.in_view(centre("chest")))
    yield from hand.until(is_current, "the fall")
    (hit,) = events()
    assert (hit.type, hit.frame, hit.target) == ("damage", DEATH, rig())
    assert (Vector(hit.damage.position) - centre("chest")).length < 0.5
    assert hit.damage.direction[1] > 0.9, "the hit goes the way that the view looks"
    hand.screenshot("shot")
    standing, live = head_on(DEATH), head_on(80)
    assert live.z < standing.z * 0.6
    scene().frame_set(DEATH)
    yield from hand.press("bake")
    assert is_baked()
    assert (selection(), scene().frame_current) == (before, DEATH)
    assert (head_on(80) - live).length < 1e-3
    yield from hand.settle()
    hand.screenshot("baked")
    if (wanted := hand.options().only) and "undo_and_redo" not in wanted:
        yield from hand.press("unbake")


def undo_and_redo():
    fallen = head_on(80)
    yield from hand.point_at(hand.in_view((-1.5, 0, 1)))
    yield from hand.key("ctrl+z")
    assert not is_baked() and len(events()) == 1
    yield from hand.key("ctrl+z")
    assert not events()
    assert head_on(80).z > fallen.z * 1.5
    yield from hand.key("ctrl+z", "ctrl+z")  # the frame, and the set-up
    assert not part("addon.data").is_owner(rig())
    assert not any(part("addon.blender.generated").role(item) for item in bpy.data.objects)
    yield from hand.key(*["ctrl+shift+z"] * 4)
    assert is_baked()
    assert (head_on(80) - fallen).length < 1e-3


def playback_with_dropped_frames():
    baked = {frame: head_on(frame) for frame in range(1, 81)}
    yield from hand.press("unbake")
    assert not is_baked()
    seen = {}

    def note(playing, _depsgraph):
        seen[playing.frame_current] = centre("head")
        time.sleep(0.1)

    scene().sync_mode = "FRAME_DROP"
    scene().frame_set(1)
    bpy.app.handlers.frame_change_post.append(note)
    yield from hand.point_at(hand.in_view((-1.5, 0, 1)))
    yield from hand.key("space")
    yield from hand.until(lambda: sum(frame > DEATH for frame in seen) > 5, "playback")
    yield from hand.key("space")
    yield from hand.until(lambda: not hand.window().screen.is_animation_playing, "playback to stop")
    bpy.app.handlers.frame_change_post.remove(note)
    assert len(seen) < max(seen) - min(seen), "no frame was dropped"
    assert max((place - baked[frame]).length for frame, place in seen.items()) < 1e-3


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


def source_keys():
    curves = part("addon.blender.compat").active_fcurves(rig())
    return [key for curve in curves for key in curve.keyframe_points]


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


def rendering():
    """Viewport Render Image is the one kind of render that keeps Blender's own overlays."""
    settings = bpy.context.window_manager.deadweight
    scene().render.resolution_percentage = 12
    pictures = []
    for shown in (False, True):
        for name in ("show_hitboxes", "show_limits", "show_bars", "show_events"):
            setattr(settings, name, shown)
        scene().render.filepath = f"shots/render_{shown}.png"
        with hand.within():
            bpy.ops.render.opengl(write_still=True)
        pictures.append(np.array(bpy.data.images.load(scene().render.filepath).pixels))
        yield
    assert pictures[0].std() > 0.01
    assert np.array_equal(*pictures)


def stopping_a_bake():
    scene().frame_end, events()[0].frame = LONG_SHOT, LONG_SHOT - 40
    yield from hand.until(is_current, "the late fall")
    head_on(LONG_SHOT)
    fallen, source = centre("head"), rig().animation_data.action.name
    before = sizes_of_file()
    yield from hand.point_at((yield from hand.find_button("bake")))
    hand.send("click", 1)
    # Esc must follow at once, because the bake is over after a few redraws.
    deadline = time.monotonic() + hand.PATIENCE
    while not any(hand.window().modal_operators):
        assert time.monotonic() < deadline, "the bake did not begin"
        yield 0.001
    hand.send("key", "Escape")
    yield from hand.until(hand.is_idle, "the bake to stop")
    assert not is_baked() and rig().animation_data.action.name == source
    assert sizes_of_file() == before
    assert (centre("head") - fallen).length < 1e-3
    scene().frame_end, events()[0].frame = 80, DEATH
    yield from hand.until(is_current, "the early fall")
    scene().frame_set(1)
    bpy.ops.ed.undo_push(message="Shorten")


def baking_to_a_strip():
    fallen = head_on(80)
    with hand.within():
        bpy.ops.deadweight.bake_to("INVOKE_DEFAULT", True, nla=True)
    yield from hand.until(lambda: is_baked() and hand.is_idle(), "the bake")
    assert rig().animation_data.nla_tracks[-1].name == "Deadweight Bake"
    assert (head_on(80) - fallen).length < 1e-3
    yield from hand.point_at(hand.in_view(centre("head")))
    yield from hand.key("ctrl+z")
    assert not is_baked()


def browser_is_open():
    space = bpy.context.window_manager.windows[-1].screen.areas[0].spaces.active
    return space.type == "FILE_BROWSER" and space.params is not None


def confirm_browser(folder=None, *, cancel=False):
    # Blender crashes if the file browser is confirmed before it has listed the folder.
    yield from hand.until(browser_is_open, "the file browser")
    browser = bpy.context.window_manager.windows[-1]
    if folder:
        browser.screen.areas[0].spaces.active.params.directory = f"{folder}/".encode()
    yield 1.0
    yield from hand.settle()
    with bpy.context.temp_override(window=browser, area=browser.screen.areas[0]):
        (bpy.ops.file.cancel if cancel else bpy.ops.file.execute)()
    yield from hand.settle()


def variations():
    """Stopped once, and then resumed."""
    vary, folder = scene().deadweight.vary, Path("clips").absolute()
    vary.count, vary.heading = 6, (0, 6)
    folder.mkdir()
    with hand.within():
        bpy.ops.deadweight.clip_set("INVOKE_DEFAULT", directory=str(folder))
    yield from confirm_browser(cancel=True)
    for stopped in (True, False):
        with hand.within():
            bpy.ops.deadweight.batch("INVOKE_DEFAULT", directory=str(folder), jobs=1)
        yield from confirm_browser()
        if stopped:
            yield from hand.until(lambda: list(folder.glob("*.glb")), "a clip")
            hand.screenshot("variations")
            hand.send("key", "Escape")
        else:
            yield from hand.until((folder / "sheet.png").exists, "the batch")
        yield from hand.until(hand.is_idle, "the batch to end")
        assert (len(list(folder.glob("*.glb"))) < 6) == stopped
    assert head_on(80).z < head_on(1).z * 0.6
    bpy.ops.ed.undo_push(message="Vary")


def the_demo():
    own = scene().name
    with hand.within():
        bpy.ops.deadweight.add_demo("INVOKE_DEFAULT", True)
    yield from hand.settle()
    assert scene().name != own
    yield from hand.until(is_current, "the demo's fall")
    assert head_on(120).z < 0.6
    yield from hand.point_at(hand.in_view(centre("head")))
    yield from hand.key("ctrl+z")
    assert list(bpy.data.scenes.keys()) == [own]


def switching_off_and_on():
    yield from hand.press("toggle_shoot_tool")
    for switch in (bpy.ops.preferences.addon_disable, bpy.ops.preferences.addon_enable):
        switch(module=hand.PACKAGE)
        for each in hand.window().screen.areas:
            each.tag_redraw()
        yield from hand.point_at(hand.in_view((0, 0, 1)))
    assert head_on(80).z < head_on(1).z * 0.6


def a_clip_set():
    """This comes late, because it hides the other panels."""
    settings, folder = scene().deadweight.clip_set, Path("set").absolute()
    settings.kind.add().value, settings.direction.add().value = "stagger", "left"
    folder.mkdir()
    yield from gallery.show_only("export", "clip_set")
    button = yield from hand.find_button("clip_set")
    hand.screenshot("clip_set")
    yield from hand.click(button)
    yield from confirm_browser(folder)
    yield from hand.until((folder / "manifest.json").exists, "the clip set")
    yield from hand.until(hand.is_idle, "the clip set to end")
    assert len(list(folder.glob("*_Stagger_Left_Chest.glb"))) == 1
    assert head_on(80).z < head_on(1).z * 0.6


def a_game_ragdoll():
    folder = Path("ragdolls").absolute()
    folder.mkdir()
    yield from gallery.show_only("export", "ragdoll_export")
    button = yield from hand.find_button("export_ragdolls")
    hand.screenshot("game_ragdoll")
    yield from hand.click(button)
    yield from confirm_browser(folder)
    yield from hand.until(lambda: any(folder.glob("*.ragdoll.tscn")), "the Godot scene")
    assert any(folder.glob("*.ragdoll.json"))


def script():
    yield from hand.open_sidebar()
    hand.screenshot("empty")
    for stage in (
        import_character,
        five_clicks,
        undo_and_redo,
        playback_with_dropped_frames,
        dragging_a_hit,
        retiming,
        scrubbing_over_a_pin,
        deleting_a_pin,
        keying_a_fall,
        directing.first_screen,
        directing.picking_a_death,
        directing.moving_beats,
        directing.placing_a_mark,
        directing.picking_a_take,
        directing.adding_a_grab,
        directing.posing_and_reaching,
        resizing,
        checking,
        rendering,
        stopping_a_bake,
        baking_to_a_strip,
        variations,
        the_demo,
        switching_off_and_on,
        a_clip_set,
        a_game_ragdoll,
    ):
        wanted = hand.options().only
        if wanted and stage not in (import_character, five_clicks) and stage.__name__ not in wanted:
            continue
        yield from stage()
        print(f"ok  {stage.__name__}")
