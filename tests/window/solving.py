"""A worker solves an edit while the window stays in the artist's hands."""

import bpy
import hand


def script():
    data, solving = hand.part("addon.data"), hand.part("addon.playback.background").background
    scene = bpy.context.scene
    bpy.data.batch_remove(list(scene.objects))
    scene.frame_end = 100
    rig = hand.part("addon.api").add_mannequin(scene)
    rig.select_set(True)
    bpy.context.view_layer.objects.active = rig
    with hand.within():
        bpy.ops.deadweight.set_up()
        bpy.ops.deadweight.add_event(type="kill")
    state = hand.part("addon.playback").session(scene)
    yield from hand.open_sidebar()
    assert not state.is_outdated
    physics = hand.part("addon.physics")
    simulate, here = physics.simulate, []
    physics.simulate = lambda job: here.append(job) or simulate(job)

    old = state.plan
    with hand.part("addon.playback.session").working(scene):
        data.owner_data(rig).behavior.writhe.enabled = True
        data.owner_data(rig).behavior.writhe.duration = 120
        scene.frame_end = 3000
    hand.part("addon.playback.session").invalidate()
    yield from hand.until(lambda: solving.is_busy, "the worker to begin")
    frame = scene.frame_current
    yield from hand.key("Right")
    yield from hand.until(lambda: scene.frame_current == frame + 1, "the next frame")
    assert state.is_outdated and state.plan is old, "changing the frame waited for the fall"
    hand.screenshot("solving")
    yield from hand.press("cancel_solving", across=hand.LAST_ICON)
    yield from hand.until(lambda: not solving.is_busy, "the worker to stop")
    assert state.is_outdated and state.given_up
    hand.screenshot("cancelled")

    scene.frame_end = 100
    yield from hand.until(lambda: state.plan is not old and not state.is_outdated, "the new fall")
    assert not here, "the fall was solved in the window's own process"
    hand.screenshot("solved")
