"""A scene's frame rate, which Blender keeps as a whole number and a divisor."""

from bpy.types import Scene


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def set_frame_rate(scene: Scene, fps: float) -> None:
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps
