"""Chooses the frames of a fall, and lays their pictures out in a grid."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from numpy.typing import NDArray

from ....core.errors import InputError
from ...scratch import scratch_scene
from .studio import TILE_HEIGHT, TILE_WIDTH, Studio

Picture = NDArray[np.float32]  # rows from the top × columns × RGBA

COLUMNS, ROWS = 4, 3
GAP = 4
LONGEST_SECONDS = 10
STILL = 0.02  # of the body's size a second

# Five columns by seven rows each.
_GLYPHS = {
    "0": ".###. #...# #...# #...# #...# #...# .###.",
    "1": "..#.. .##.. ..#.. ..#.. ..#.. ..#.. .###.",
    "2": ".###. #...# ....# ...#. ..#.. .#... #####",
    "3": ".###. #...# ....# ..##. ....# #...# .###.",
    "4": "...#. ..##. .#.#. #..#. ##### ...#. ...#.",
    "5": "##### #.... ####. ....# ....# #...# .###.",
    "6": "..##. .#... #.... ####. #...# #...# .###.",
    "7": "##### ....# ...#. ..#.. .#... .#... .#...",
    "8": ".###. #...# #...# .###. #...# #...# .###.",
    "9": ".###. #...# #...# .#### ....# ...#. .##..",
    "-": "..... ..... ..... ##### ..... ..... .....",
}


def write_contact_sheet(
    scene: Scene, armatures: Sequence[Object], path: Path, first: int | None = None
) -> None:
    """Write a PNG of the armatures, from frame `first` until they rest. The scene is left as it was."""
    if not armatures:
        raise InputError("there is no character to draw. Add one, or leave the contact sheet out.")
    current = scene.frame_current, scene.frame_subframe
    try:
        frames = choose_frames(scene, armatures, scene.frame_start if first is None else first)
        with scratch_scene() as scratch, tempfile.TemporaryDirectory() as folder:
            studio = Studio(scratch, scene, armatures, frames)
            tiles = [_numbered(_load(studio.shoot(frame, Path(folder))), frame) for frame in frames]
    finally:
        scene.frame_set(current[0], subframe=current[1])
    _save(_grid(tiles), path)


def choose_frames(scene: Scene, armatures: Sequence[Object], first: int) -> list[int]:
    fps = scene.render.fps / scene.render.fps_base
    track = []
    for frame in range(first, max(min(scene.frame_end, first + round(LONGEST_SECONDS * fps)), first) + 1):
        scene.frame_set(frame)
        track.append(_joint_positions(armatures))
    size = np.linalg.norm(np.ptp(track[0], axis=0))
    speeds = np.linalg.norm(np.diff(track, axis=0), axis=2).max(axis=1) * fps
    rest = int(np.flatnonzero(speeds > STILL * size).max(initial=0)) + 1
    count = min(COLUMNS * ROWS, len(track))
    # The drop is quick and the settling slow, so the pictures follow the distance moved more than the time.
    progress = np.concatenate([[0], np.cumsum(np.sqrt(speeds[:rest] / max(size, 1e-9)) + 0.1)])
    steps = np.interp(np.linspace(0, progress[-1], count), progress, np.arange(len(progress)))
    order = np.arange(count)
    distinct = np.minimum(np.maximum.accumulate(np.round(steps) - order), len(track) - count) + order
    return [first + int(step) for step in distinct]


def _joint_positions(armatures: Sequence[Object]) -> NDArray[np.float64]:
    """The heads of the deforming bones, in world space."""
    heads = []
    for armature in armatures:
        bones = [bone for bone in armature.pose.bones if bone.bone.use_deform] or armature.pose.bones
        heads += [(armature.matrix_world @ bone.head)[:] for bone in bones]
    return np.array(heads)


def _numbered(tile: Picture, frame: int) -> Picture:
    rows = (".".join(parts) for parts in zip(*(_GLYPHS[sign].split() for sign in str(frame)), strict=True))
    ink = np.array([[mark == "#" for mark in row] for row in rows]).repeat(2, axis=0).repeat(2, axis=1)
    ink = np.pad(ink, 6)
    tile[: ink.shape[0], : ink.shape[1], :3] = np.where(ink[..., None], 1.0, 0.15)
    return tile


def _grid(tiles: Sequence[Picture]) -> Picture:
    columns, rows = min(COLUMNS, len(tiles)), -(-len(tiles) // COLUMNS)
    sheet = np.full(
        (rows * (TILE_HEIGHT + GAP) + GAP, columns * (TILE_WIDTH + GAP) + GAP, 4), 0.15, np.float32
    )
    for index, tile in enumerate(tiles):
        top, left = GAP + index // COLUMNS * (TILE_HEIGHT + GAP), GAP + index % COLUMNS * (TILE_WIDTH + GAP)
        sheet[top : top + TILE_HEIGHT, left : left + TILE_WIDTH] = tile
    sheet[..., 3] = 1
    return sheet


def _load(path: Path) -> Picture:
    image: Any = bpy.data.images.load(str(path))
    try:
        pixels = np.empty(TILE_HEIGHT * TILE_WIDTH * 4, np.float32)
        image.pixels.foreach_get(pixels)
    finally:
        bpy.data.images.remove(image)
    return pixels.reshape(TILE_HEIGHT, TILE_WIDTH, 4)[::-1]


def _save(picture: Picture, path: Path) -> None:
    image: Any = bpy.data.images.new("Contact Sheet", picture.shape[1], picture.shape[0])
    try:
        image.pixels.foreach_set(picture[::-1].ravel())
        image.file_format = "PNG"
        image.save(filepath=str(path.absolute()))
    except RuntimeError as error:
        raise OSError(str(error).strip()) from None
    finally:
        bpy.data.images.remove(image)
