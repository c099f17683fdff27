import bpy
import pytest

from deadweight import api
from deadweight.addon.playback import listening
from tests.staging import build, event, show


@pytest.fixture
def heard():
    hits = (event("damage", frame, "Box", amount=1) for frame in (1, 3, 7))
    build(*hits, character=[], prop=[{"name": "Box", "mass": 0}])
    frames = []

    def listener(logged):
        frames.append(logged.frame)

    api.add_listener(listener, "damage")
    yield frames
    api.remove_listener(listener)


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        (range(1, 13), [1, 3, 7]),
        ([2, 11], [1, 3, 7]),
        ([3, 3, 4], [1, 3]),
        ([12, 8, 4, 2], [1, 3, 7]),
        ([12, 1, 4], [1, 3, 7, 1, 3]),
    ],
)
def test_each_event_is_heard_once_as_playback_passes_it_going_forward(heard, frames, expected):
    for frame in frames:
        show(frame)
    assert heard == expected


def test_a_listener_that_raises_is_reported_and_stops_nothing(heard):
    def broken(_):
        raise RuntimeError("no luck")

    api.add_listener(broken)
    show(12)
    assert "no luck" in listening.failure(bpy.context.scene)
    api.remove_listener(broken)
    assert heard == [1, 3, 7]


def test_baking_and_rendering_are_not_playback(heard):
    scene = bpy.context.scene
    api.bake(scene)
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 8
    scene.render.use_motion_blur = True
    show(7)
    bpy.ops.render.render()
    show(8)
    assert heard == [1, 3, 7]
