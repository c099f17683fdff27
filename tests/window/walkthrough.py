"""From an imported character to a bake in five clicks, and then everything else that needs a window."""

import time

import beats
import bpy
import directing
import directors_shot
import editing
import hand
import outputs
from hand import part
from mathutils import Vector
from shot import (
    DEATH,
    centre,
    events,
    head_on,
    is_baked,
    is_current,
    rig,
    scene,
)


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


def script():
    yield from hand.open_sidebar()
    hand.screenshot("empty")
    for stage in (
        import_character,
        five_clicks,
        undo_and_redo,
        playback_with_dropped_frames,
        editing.dragging_a_hit,
        editing.retiming,
        editing.scrubbing_over_a_pin,
        editing.deleting_a_pin,
        editing.keying_a_fall,
        directing.first_screen,
        directing.picking_a_death,
        beats.moving_beats,
        beats.boxing_and_scaling,
        beats.moving_with_keys,
        directing.placing_a_mark,
        directing.picking_a_take,
        directing.adding_a_grab,
        directing.posing_and_reaching,
        directing.being_struck,
        editing.resizing,
        editing.checking,
        outputs.rendering,
        outputs.stopping_a_bake,
        outputs.baking_to_a_strip,
        outputs.variations,
        the_demo,
        switching_off_and_on,
        directors_shot.directors_shot,
        outputs.a_clip_set,
        outputs.a_game_ragdoll,
    ):
        wanted = hand.options().only
        if wanted and stage not in (import_character, five_clicks) and stage.__name__ not in wanted:
            continue
        yield from stage()
        print(f"ok  {stage.__name__}")
