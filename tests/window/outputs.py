"""Renders, bakes and exports the walkthrough's shot."""

import time
from pathlib import Path

import bpy
import gallery
import hand
import numpy as np
from shot import (
    DEATH,
    centre,
    events,
    head_on,
    is_baked,
    is_current,
    rig,
    scene,
    sizes_of_file,
)

LONG_SHOT = 30_000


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


def variations():
    """Stopped once, and then resumed."""
    vary, folder = scene().deadweight.vary, Path("clips").absolute()
    vary.count, vary.heading = 6, (0, 6)
    folder.mkdir()
    with hand.within():
        bpy.ops.deadweight.clip_set("INVOKE_DEFAULT", directory=str(folder))
    yield from hand.confirm_browser(cancel=True)
    for stopped in (True, False):
        with hand.within():
            bpy.ops.deadweight.batch("INVOKE_DEFAULT", directory=str(folder), jobs=1)
        yield from hand.confirm_browser()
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


def a_clip_set():
    """This comes late, because it hides the other panels."""
    settings, folder = scene().deadweight.clip_set, Path("set").absolute()
    settings.kind.add().value, settings.direction.add().value = "stagger", "left"
    folder.mkdir()
    yield from gallery.show_only("export", "clip_set")
    button = yield from hand.find_button("clip_set")
    hand.screenshot("clip_set")
    yield from hand.click(button)
    yield from hand.confirm_browser(folder)
    yield from hand.until((folder / "manifest.json").exists, "the clip set")
    yield from hand.until(hand.is_idle, "the clip set to end")
    assert len(list(folder.glob("*_Stagger_Left_Chest.glb"))) == 1
    standing, fallen, sizes = head_on(1), head_on(80), sizes_of_file()
    assert fallen.z < standing.z * 0.6
    yield from hand.click((yield from hand.find_button("play_clip", across=25)))
    yield from hand.until(lambda: 0.3 < (centre("head") - standing).length < 2 * standing.z, "the stagger")
    assert centre("head").z > standing.z * 0.6
    hand.screenshot("clip_playing")
    yield from hand.key("Down", "Escape")
    yield from hand.until(is_current, "the shot")
    assert (scene().frame_current, sizes_of_file()) == (80, sizes) and (centre("head") - fallen).length < 1e-3


def a_game_ragdoll():
    folder = Path("ragdolls").absolute()
    folder.mkdir()
    yield from gallery.show_only("export", "ragdoll_export")
    button = yield from hand.find_button("export_ragdolls")
    hand.screenshot("game_ragdoll")
    yield from hand.click(button)
    yield from hand.confirm_browser(folder)
    yield from hand.until(lambda: any(folder.glob("*.ragdoll.tscn")), "the Godot scene")
    assert any(folder.glob("*.ragdoll.json"))
