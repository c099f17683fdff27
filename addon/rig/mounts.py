"""Parents bodies and joints to bones, and keeps the artist's edits when they are generated again."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bpy.types import LayerCollection, Object, ViewLayer
from mathutils import Matrix

from ...core.digest import digest
from ...core.dynamics.articulation import Settings
from ...core.math.vectors import Array
from ..blender.generated import Role, built, has_built, role
from ..blender.meshes import mesh_points
from ..blender.rigid_body_settings import plain

GENERATED = "deadweight_generated"  # JSON: each setting as it was last generated
PARENT_BODY = "deadweight_parent"  # on a body: the bone name of its parent body
CARRIES = "deadweight_carries"  # on a body: JSON, the bones that move with it
HULL_SKIN = (
    "deadweight_lining"  # on a body: x, y, z and an index into CARRIES for each skin point of its hull
)
SKINNED_MESH = "deadweight_lined_mesh"  # on a body: a hash of the mesh that HULL_SKIN was made for
JOINT_KIND = "deadweight_kind"
NEUTRAL = "deadweight_neutral"  # on a joint: the child's rotation from the rest pose to zero angles


def mounted(armature: Object, objects: Iterable[Object], wanted: Role) -> list[Object]:
    return [item for item in objects if item.parent == armature and role(item) == wanted]


def ragdoll_objects(armature: Object, wanted: Role) -> list[Object]:
    """The character's bodies or joints."""
    collection = built(armature).collection if has_built(armature) else None
    return mounted(armature, collection.objects, wanted) if collection else []


def jointed_bone(joint: Object) -> str:
    """The bone that the joint moves."""
    child = joint.rigid_body_constraint.object2 if joint.rigid_body_constraint else None
    return child.parent_bone if child else ""


def _mount(armature: Object, bone_name: str) -> Matrix:
    """Return the rest matrix that Blender parents a bone's children to, which is normally at its tail."""
    bone = armature.data.bones[bone_name]
    if bone.use_relative_parent:
        return Matrix.Identity(4)
    return bone.matrix_local @ Matrix.Translation((0, bone.length, 0))


def mount(item: Object, armature: Object, bone: str, frame: Array, scale: float) -> None:
    """Parent the object to a bone, so that its own transform gives its rest position in metres."""
    item.parent, item.parent_type, item.parent_bone = armature, "BONE", bone
    item.matrix_parent_inverse = _mount(armature, bone).inverted() @ Matrix.Scale(1 / scale, 4)
    item.matrix_basis = Matrix(frame.tolist())


def rest_matrix(item: Object) -> Array:
    """Where a mounted object is in the rest pose, in the armature's space."""
    assert item.parent is not None
    return np.array(_mount(item.parent, item.parent_bone) @ item.matrix_parent_inverse @ item.matrix_basis)


class Generated:
    """Remembers the values that were last generated for one object.

    A value that differs now was edited by the artist, and is kept.
    """

    def __init__(self, item: Object, *, reset: bool) -> None:
        self._item = item
        self._values: dict[str, Any] = {} if reset else json.loads(item.get(GENERATED, "{}"))

    def _is_edited(self, name: str, value: Any) -> bool:
        return name in self._values and self._values[name] != json.loads(json.dumps(value))

    def update(self, target: Any, settings: Settings) -> None:
        for name, value in settings:
            if not self._is_edited(name, plain(getattr(target, name))):
                setattr(target, name, value)
                self._values[name] = plain(getattr(target, name))

    def changes(self, name: str, value: Any) -> bool:
        """Record an input that the object is generated from, and return whether it has changed."""
        changed = name not in self._values or self._is_edited(name, value)
        self._values[name] = value
        return changed

    def forget(self, name: str) -> None:
        self._values.pop(name, None)

    def _fit(self) -> dict[str, str]:
        item = self._item
        mesh: Any = item.data
        return {
            "mesh": digest(mesh and mesh_points(mesh)),
            "place": digest(np.array(item.matrix_basis).round(5) + 0.0),
            "hook": digest(np.array(item.matrix_parent_inverse).round(5) + 0.0),
        }

    def _changed(self) -> set[str]:
        fit = self._fit() if "place" in self._values else {}
        return {name for name, value in fit.items() if self._is_edited(name, value)}

    @property
    def is_reshaped(self) -> bool:
        return "mesh" in self._changed()

    @property
    def fit_is_edited(self) -> bool:
        """Whether the artist has moved, resized or reshaped the object.

        Applying the armature's transform also changes its children's transforms, along with their parent
        inverse. That does not count as an edit.
        """
        changed = self._changed()
        return bool(changed) and "hook" not in changed

    def note_fit(self, *, but_mesh: bool = False) -> None:
        self._values |= {name: value for name, value in self._fit().items() if not but_mesh or name != "mesh"}

    def store(self) -> None:
        self._item[GENERATED] = json.dumps(self._values)


def _layers(layer: LayerCollection) -> Iterator[LayerCollection]:
    yield layer
    for child in layer.children:
        yield from _layers(child)


def _layer_of(view_layer: ViewLayer, armature: Object) -> LayerCollection | None:
    collection = built(armature).collection if has_built(armature) else None
    assert view_layer.layer_collection is not None
    return next(
        (each for each in _layers(view_layer.layer_collection) if each.collection == collection), None
    )


def bodies_are_shown(view_layer: ViewLayer, armature: Object) -> bool:
    layer = _layer_of(view_layer, armature)
    return layer is not None and not layer.hide_viewport


def show_bodies(view_layer: ViewLayer, armature: Object, *, shown: bool) -> None:
    """Show or hide the bodies with the Outliner's eye, which affects only the viewport."""
    if layer := _layer_of(view_layer, armature):
        layer.hide_viewport = not shown
