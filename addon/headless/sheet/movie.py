"""Encodes pictures as an MP4, with the encoder inside Blender."""

from collections.abc import Iterable
from typing import Any

import bpy

from ....core.errors import InputError
from ...blender.clock import set_frame_rate
from ...blender.compat import output_video, strips
from ...blender.scratch import scratch_scene
from ...io.quiet import quiet
from ...io.temporary import temporary_folder
from .pictures import Picture, save


def check_encoder() -> None:
    options: Any = bpy.app.build_options
    if not options.codec_ffmpeg:
        raise InputError("this Blender was built without a video encoder. Leave the movie out.")


def encode(pictures: Iterable[Picture], fps: float) -> bytes:
    with scratch_scene() as scratch, temporary_folder() as folder:
        scene: Any = scratch.scene
        render, paths = scene.render, []
        for index, picture in enumerate(pictures):
            render.resolution_y, render.resolution_x = picture.shape[:2]
            paths.append(folder / f"{index}.png")
            save(picture, paths[-1])
        strip = strips(scene.sequence_editor_create()).new_image("Clips", str(paths[0]), 1, 1)
        for path in paths[1:]:
            strip.elements.append(path.name)
        scene.frame_start, scene.frame_end = 1, len(paths)
        set_frame_rate(scene, fps)
        render.resolution_percentage = 100
        scene.view_settings.view_transform = "Standard"
        output_video(render.image_settings)
        render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
        movie = folder / "movie.mp4"
        render.filepath = str(movie)
        with quiet():
            bpy.ops.render.render(animation=True, scene=scene.name)
        return movie.read_bytes()
