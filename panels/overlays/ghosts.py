"""Ghosts: each take on offer where it comes to rest, and the preview of a death that is being changed."""

from typing import Any

import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...addon.blender.clock import current_frame
from ...addon.takes import TakePreview
from ...addon.views import selection
from ...addon.views.ghosts import LABEL_RADIUS, Offer, hulls, offered
from ...addon.views.preview import Preview, shown_preview
from ...addon.views.viewport import Context
from ...core.dynamics.articulation import Articulation
from ...core.math.vectors import Array, unit
from ..text import ui_scale
from . import pen

COLOURS: tuple[pen.Colour, ...] = (
    (1.0, 0.55, 0.1, 1.0),
    (0.2, 0.6, 1.0, 1.0),
    (0.35, 0.85, 0.3, 1.0),
    (0.95, 0.35, 0.75, 1.0),
    (0.95, 0.85, 0.2, 1.0),
    (0.2, 0.85, 0.8, 1.0),
    (0.65, 0.45, 1.0, 1.0),
    (1.0, 0.3, 0.3, 1.0),
    (0.85, 0.85, 0.85, 1.0),
)
PREVIEW = COLOURS[5]
LIGHT = np.array([0.35, 0.4, 0.85])
USUAL, HOVERED, OTHERS = 0.55, 0.95, 0.15  # opacities


def _opacity(offer: Offer, take: TakePreview) -> float:
    return USUAL if offer.hovered is None else HOVERED if offer.hovered is take else OTHERS


def _draw_body(body: Articulation, poses: Array, colour: pen.Colour) -> None:
    corners = np.concatenate(
        [hull @ pose[:3, :3].T + pose[:3, 3] for hull, pose in zip(hulls(body), poses, strict=True)]
    )
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    pen.solid(pen.shaded(corners, (0.7 + 0.3 * normals @ LIGHT) ** 2, colour))


def draw(context: Context) -> None:
    if (offer := offered()) is None:
        return
    takes = sorted(zip(offer.takes, COLOURS, strict=False), key=lambda pair: pair[0] is offer.hovered)
    for take, colour in takes:
        # The take under the pointer plays its fall, and leaves a faint ghost where it will end.
        is_playing = take is offer.hovered and offer.played < len(take.poses)
        opacity = USUAL if is_playing else _opacity(offer, take)
        _draw_body(offer.takes[0].articulation, take.poses[-1], pen.faded(colour, opacity))
        if is_playing:
            _draw_body(offer.takes[0].articulation, take.poses[offer.played], pen.faded(colour, HOVERED))
    for take, colour in takes:
        for body, width in ((0, 2.5), (take.head, 1.2)):
            pen.path(
                take.poses[:, body, :3, 3].tolist(), pen.faded(colour, _opacity(offer, take) + 0.3), width
            )


def draw_labels(context: Context) -> None:
    if (offer := offered()) is None:
        return
    scale = ui_scale()
    for take, place in offer.labels(context.region, context.region_data, scale).items():
        centre, radius = Vector(place.tolist()), LABEL_RADIUS * scale
        rim = pen.arc(centre, Vector((radius, 0)), Vector((0, radius)))
        colour = COLOURS[offer.takes.index(take)]
        pen.fan([centre, *rim], colour if take is offer.hovered else pen.faded(pen.SHADE, 1.4))
        pen.path(rim, colour, 2)
        pen.text(str(take.number), centre.x, centre.y - 0.36 * pen.TEXT_SIZE * scale, anchor=0.5)


def _preview(context: Context) -> Preview | None:
    character = selection.character(context)
    return shown_preview(context.scene, character) if character else None


def draw_preview(context: Context) -> None:
    """The body on its knees, at the playhead and at rest. The path has a tick for each frame."""
    if (preview := _preview(context)) is None:
        return
    frames, path = preview.frames, preview.path
    moments = {preview.beats.get("knees"): 0.3, current_frame(context.scene): 0.3, frames[-1]: USUAL}
    for frame, opacity in moments.items():
        if frame is not None and frame in frames[1:]:
            _draw_body(
                preview.rehearsal.performer.articulation, preview.poses(frame), pen.faded(PREVIEW, opacity)
            )
    pen.path(path.tolist(), PREVIEW, 2.5)
    tick = np.array(context.region_data.view_matrix[1].xyz.normalized()) * 0.03 * np.ptp(path[:, 2])
    pen.lines(np.stack([path - tick, path + tick], 1).reshape(-1, 3).tolist(), PREVIEW, 1)


def draw_preview_labels(context: Any) -> None:
    if (preview := _preview(context)) is None:
        return
    head, beats = preview.sketch.figure.head, preview.beats
    labels = {frame: f"{name.title()} {frame}" for name, frame in beats.items()}
    labels[preview.frames[-1]] = f"Preview: {labels.pop(beats['ground'])}"
    for frame, words in labels.items():
        point = preview.poses(frame)[head, :3, 3].tolist()
        if place := location_3d_to_region_2d(context.region, context.region_data, point):
            pen.text(words, place.x, place.y + 2 * LABEL_RADIUS * ui_scale(), anchor=0.5)
