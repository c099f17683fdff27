"""Lines, fills and text, and the colours that the overlays share."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from ...core.math.vectors import Array
from ...core.model import Owner
from ..text import ui_scale

Colour = tuple[float, float, float, float]

WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
SHADE: Colour = (0.0, 0.0, 0.0, 0.6)
GREY: Colour = (0.65, 0.65, 0.65, 1.0)
HIT: Colour = (1.0, 0.6, 0.1, 1.0)
DEATH: Colour = (1.0, 0.25, 0.25, 1.0)
LIFE: Colour = (0.3, 0.8, 0.35, 1.0)
SHIELD: Colour = (0.3, 0.6, 1.0, 1.0)
PATH: Colour = (0.1, 0.7, 1.0, 1.0)
AXES: tuple[Colour, ...] = ((1.0, 0.25, 0.3, 1.0), (0.55, 0.85, 0.1, 1.0), (0.2, 0.55, 1.0, 1.0))
_OTHERS: tuple[Colour, ...] = (
    (0.85, 0.7, 0.2, 1.0),
    (0.7, 0.45, 0.9, 1.0),
    (0.2, 0.75, 0.75, 1.0),
    (0.9, 0.45, 0.6, 1.0),
)
TEXT_SIZE = 11


def faded(colour: Colour, alpha: float) -> Colour:
    return (*colour[:3], colour[3] * alpha)


def attribute_colour(owner: Owner, name: str) -> Colour:
    vitals = {owner.health.attribute: LIFE, owner.health.shield: SHIELD}
    others = [each for each in owner.attributes if each not in vitals]
    return vitals.get(name) or _OTHERS[others.index(name) % len(_OTHERS)]


@contextmanager
def blended() -> Iterator[None]:
    gpu.state.blend_set("ALPHA")
    try:
        yield
    finally:
        gpu.state.blend_set("NONE")


def _in_3d(points: Sequence[Any]) -> list[tuple[float, ...]]:
    return [(*point, 0.0)[:3] for point in points]


def lines(ends: Sequence[Any], colour: Colour, width: float = 1.5) -> None:
    """Draw a separate line between each pair of points."""
    if not ends:
        return
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    state: Any = gpu.state
    shader.uniform_float("viewportSize", state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * ui_scale())
    shader.uniform_float("color", colour)
    batch_for_shader(shader, "LINES", {"pos": _in_3d(ends)}).draw(shader)


def path(points: Sequence[Any], colour: Colour, width: float = 1.5) -> None:
    lines([end for pair in pairwise(points) for end in pair], colour, width)


def fan(points: Sequence[Any], colour: Colour) -> None:
    """Draw a triangle fan around the first point."""
    corners = [corner for pair in pairwise(points[1:]) for corner in (points[0], *pair)]
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    batch_for_shader(shader, "TRIS", {"pos": _in_3d(corners)}).draw(shader)


def shaded(corners: Array, light: Array, colour: Colour) -> Any:
    """A batch of triangles for `solid`, each as bright as its `light`."""
    colours = np.full((len(corners), 3, 4), colour[3], np.float32)
    colours[..., :3] = light[:, None, None] * colour[:3]
    content: Any = {"pos": corners.reshape(-1, 3).astype(np.float32), "color": colours.reshape(-1, 4)}
    return batch_for_shader(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", content)


def solid(batch: Any) -> None:
    gpu.state.face_culling_set("BACK")
    try:
        batch.draw(gpu.shader.from_builtin("SMOOTH_COLOR"))
    finally:
        gpu.state.face_culling_set("NONE")


def rectangle(x: float, y: float, width: float, height: float, colour: Colour) -> None:
    fan([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour)


def arc(centre: Vector, one: Vector, other: Vector, start: float = 0, end: float = math.tau) -> list[Vector]:
    """Return points on an arc that starts in the direction `one` and turns towards `other`."""
    steps = max(2, math.ceil(abs(end - start) / math.tau * 48))
    angles = (start + (end - start) * step / steps for step in range(steps + 1))
    return [centre + one * math.cos(angle) + other * math.sin(angle) for angle in angles]


def text(words: str, x: float, y: float, colour: Colour = WHITE, *, anchor: float = 0.0) -> None:
    """Draw text. `anchor` is 0 to begin at `x`, 0.5 to be centred on it, and 1 to end there."""
    blf.size(0, TEXT_SIZE * ui_scale())
    blf.position(0, round(x - blf.dimensions(0, words)[0] * anchor), round(y), 0)
    blf.color(0, *colour)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 3, 0, 0, 0, colour[3])
    blf.shadow_offset(0, 1, -1)
    blf.draw(0, words)
    blf.disable(0, blf.SHADOW)
    gpu.state.blend_set("ALPHA")  # drawing text turns it off
