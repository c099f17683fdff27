"""Loads and saves pictures and movies through Blender, and lays pictures out in a grid."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ....core.errors import InputError
from ...blender.clock import set_frame_rate
from ...blender.compat import output_video, strips
from ...blender.progress import quiet
from ...blender.scratch import scratch_scene
from ...io.temporary import temporary_folder

Picture = NDArray[np.uint8]  # rows from the top × columns × RGB

GAP, GAP_SHADE = 4, 38


def grid(tiles: Sequence[Picture], columns: int) -> Picture:
    height, width = tiles[0].shape[:2]
    columns, rows = min(columns, len(tiles)), -(-len(tiles) // columns)
    sheet = np.full((rows * (height + GAP) + GAP, columns * (width + GAP) + GAP, 3), GAP_SHADE, np.uint8)
    for index, tile in enumerate(tiles):
        top, left = GAP + index // columns * (height + GAP), GAP + index % columns * (width + GAP)
        sheet[top : top + height, left : left + width] = tile
    return sheet


def load(path: Path) -> Picture:
    image: Any = bpy.data.images.load(str(path))
    try:
        with quiet():
            width, height = image.size
        if not width:
            raise OSError(f"Blender could not write {path}")
        pixels = np.empty((height, width, 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.images.remove(image)
    return np.round(pixels[::-1, :, :3] * 255).astype(np.uint8)


def save(picture: Picture, path: Path) -> None:
    height, width = picture.shape[:2]
    pixels = np.ones((height, width, 4), np.float32)
    pixels[::-1, :, :3] = picture / np.float32(255)
    image: Any = bpy.data.images.new("Sheet", width, height)
    try:
        image.pixels.foreach_set(pixels.ravel())
        image.file_format = "PNG"
        with quiet():
            image.save(filepath=str(path))
    finally:
        bpy.data.images.remove(image)


def png(picture: Picture) -> bytes:
    with temporary_folder() as folder:
        save(picture, folder / "sheet.png")
        return (folder / "sheet.png").read_bytes()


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
