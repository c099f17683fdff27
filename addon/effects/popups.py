"""Creates the text objects that show damage and healing as rising numbers."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ...core.math.transforms import smoothstep
from ...core.math.vectors import Array
from ..animation.keys import write_curve
from ..blender.compat import new_action
from .effect_objects import EffectObjects, own

SECONDS = 0.9
HEIGHT = 0.16  # This and the next two are fractions of the character's size.
RISE = 0.25
SPREAD = 0.12
COLOURS = {"Damage": (1.0, 0.04, 0.02, 1.0), "Healing": (0.05, 0.8, 0.1, 1.0)}


def show(store: EffectObjects, key: str, amount: float, frames: range, bounds: Array, count: int) -> Object:
    """Show a number above the box `bounds`. `count` offsets it, so that successive numbers do not overlap."""
    digits = f"{abs(amount):.0f}" if abs(amount) >= 1 else f"{abs(amount):.2g}"
    text, camera = "+" * (amount > 0) + digits, store.scene.camera
    size = max(float(np.linalg.norm(bounds[1] - bounds[0])), 1e-3)
    recipe = repr((text, frames, camera.name_full if camera else "", f"{size:.2g}"))
    (item,) = store.ensure(key, recipe, lambda: {"": _make(text, amount, frames, size, camera)}).values()
    turn = count * np.pi * (3 - np.sqrt(5))
    aside = np.array([SPREAD * np.cos(turn), SPREAD * np.sin(turn), HEIGHT / 4]) * size
    position = np.append(bounds.mean(0)[:2], bounds[1, 2]) + aside
    if not np.allclose(np.array(item.location), position, atol=1e-4):
        item.location = position.tolist()
    return item


def _make(text: str, amount: float, frames: range, size: float, camera: Object | None) -> Object:
    curve: Any = own(bpy.data.curves.new(f"Popup {text}", "FONT"))
    curve.body, curve.align_x = text, "CENTER"
    curve.materials.append(_material("Healing" if amount > 0 else "Damage"))
    item = bpy.data.objects.new(curve.name, curve)
    item.visible_shadow = item.visible_diffuse = item.visible_glossy = item.display.show_shadows = False
    item.rotation_euler, item.color = (np.pi / 2, 0, 0), curve.materials[0].diffuse_color
    if camera:
        facing: Any = item.constraints.new("COPY_ROTATION")
        facing.target = camera
    _key(item, frames, size)
    return item


def _key(item: Object, frames: range, size: float) -> None:
    action, shares = own(new_action(item.name, item)), np.linspace(0, 1, len(frames) + 1)
    when = np.arange(frames.start, frames.stop + 1)
    write_curve(action, "delta_location", 2, when, RISE * size * (1 - (1 - shares) ** 2))
    scales = (1 + 0.3 * (1 - smoothstep(shares * 5))) * smoothstep(4.0 - 4.0 * shares)
    for axis in range(3):
        write_curve(action, "scale", axis, when, HEIGHT * size * scales)


def _material(kind: str) -> Material:
    """Return the popup material. An existing one is used unchanged, so that the artist can restyle it."""
    name = f"Deadweight {kind}"
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material = own(bpy.data.materials.new(name))
    material.diffuse_color = COLOURS[kind]
    if material.node_tree is None:
        material.use_nodes = True
    tree: Any = material.node_tree
    tree.nodes.clear()
    glow, output = tree.nodes.new("ShaderNodeEmission"), tree.nodes.new("ShaderNodeOutputMaterial")
    glow.inputs["Color"].default_value, output.location.x = COLOURS[kind], 200
    tree.links.new(glow.outputs[0], output.inputs["Surface"])
    return material
