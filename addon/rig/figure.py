"""Stores on a ragdoll what finishing needs to know about the rig and its skin."""

from bpy.types import Object

from ...core.anatomy import RagdollPlan, Skeleton
from ...core.finishing.figure import describe_figure
from ..blender.generated import Role
from . import mounts

FIGURE = "deadweight_figure"  # on the root body: a `FinishingFigure` as text


def _root_body(armature: Object) -> Object | None:
    bodies = mounts.ragdoll_objects(armature, Role.BODY)
    return next((body for body in bodies if not body.get(mounts.PARENT_BODY)), None)


def store_figure(armature: Object, skeleton: Skeleton, plan: RagdollPlan) -> None:
    for body in mounts.ragdoll_objects(armature, Role.BODY):
        body.pop(FIGURE, None)
    if root := _root_body(armature):
        root[FIGURE] = describe_figure(skeleton, plan).as_text()


def stored_figure(armature: Object) -> str:
    """Empty if there is no ragdoll, or if release 0.1.0 generated it."""
    root = _root_body(armature)
    return str(root.get(FIGURE, "")) if root else ""
