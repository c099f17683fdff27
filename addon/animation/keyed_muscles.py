"""Samples the keyed and driven muscle strengths of a character."""

from typing import Any

from bpy.types import Object, Scene

from ...core.model.muscles import MuscleGroup
from .sampling import Reads, animated_paths, evaluations

PATH = "deadweight.muscles."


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
