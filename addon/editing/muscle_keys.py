"""Keeps the keys of a character's muscles out of its action, which other characters and shots may share.

They are on an empty, whose custom properties drive the strengths.
"""

from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.model.muscles import MuscleGroup
from .. import data
from ..animation.keyed_physics import MUSCLE_HOLDER, MUSCLE_PATH, holder_drivers
from ..blender.clock import current_frame
from ..blender.generated import ensure_animation


def key_muscle(scene: Scene, character: Object, group: MuscleGroup) -> None:
    """Key this strength as it is on the current frame."""
    drivers, muscles = holder_drivers(character), data.owner_data(character).muscles
    holder = next((curve.driver.variables[0].targets[0].id for curve in drivers.values()), None)
    if holder is None:
        holder = bpy.data.objects.new(f"{character.name} Muscles", None)
        holder.empty_display_size, holder.hide_render = 0.05, True
    if holder.name not in scene.objects:
        scene.collection.objects.link(holder)
    if group not in drivers:
        described = muscles.bl_rna.properties[group]
        holder[group.value] = getattr(muscles, group)
        holder.id_properties_ui(group.value).update(
            min=0.0, max=described.hard_max, soft_max=described.soft_max, description=described.description
        )
        ensure_animation(character)
        character.driver_remove(MUSCLE_PATH + group)
        curve: Any = character.driver_add(MUSCLE_PATH + group)
        curve.driver.type = "AVERAGE"  # needs no permission to run scripts
        variable = curve.driver.variables.new()
        variable.name = MUSCLE_HOLDER
        variable.targets[0].id, variable.targets[0].data_path = holder, f'["{group}"]'
    holder.keyframe_insert(f'["{group}"]', frame=current_frame(scene))
    data.touch()
