"""Samples the keyed and driven muscle strengths of a character."""

from typing import Any

from bpy.types import Object, Scene

from ...core.model.muscles import MuscleGroup
from ..blender.compat import drivers_of
from .sampling import Reads, animated_paths, evaluations

PATH = "deadweight.muscles."
HOLDER = "muscle_keys"  # the variable of a driver that reads a strength from the empty that has its keys


def holder_drivers(armature: Object) -> dict[str, Any]:
    """Those drivers, by the name of the strength."""
    return {
        curve.data_path.removeprefix(PATH): curve
        for curve in drivers_of(armature)
        if [each.name for each in curve.driver.variables if each.targets[0].id] == [HOLDER]
    }


def read_keyed_strengths(
    scene: Scene, armature: Object, frames: range, reads: Reads
) -> dict[MuscleGroup, list[float]]:
    paths = animated_paths(armature)
    found: dict[MuscleGroup, list[float]] = {group: [] for group in MuscleGroup if PATH + group in paths}
    for depsgraph in evaluations(scene, [armature], frames, reads) if found else ():
        evaluated: Any = armature.evaluated_get(depsgraph)
        for group, values in found.items():
            values.append(evaluated.path_resolve(PATH + group))
    return found
