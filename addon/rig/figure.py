"""Stores on a ragdoll what was found out about the rig and its skin, which is too slow to find again."""

import json
import math
from collections.abc import Iterable, Iterator

from bpy.types import Object

from ...core.anatomy import RagdollPlan, Skeleton
from ...core.anatomy.doubts import find_doubts
from ...core.anatomy.reading import read_as_tagged
from ...core.digest import digest
from ...core.errors import counted
from ...core.finishing.figure import describe_figure
from .. import data
from ..blender.generated import Role, is_baked
from . import mounts
from .skins import skin_fingerprint, skin_meshes

# These are custom properties of the root body.
FIGURE = "deadweight_figure"  # a `FinishingFigure` as text
READING = "deadweight_reading"  # JSON: whether the body is upright, and the doubts about its parts
SKIN = "deadweight_skin"  # the fingerprint of the meshes that the bodies were fitted to
ACCEPTED = "deadweight_accepted_doubts"  # on every body: digests of the doubts that the artist dismissed


def _root_body(armature: Object) -> Object | None:
    bodies = mounts.ragdoll_objects(armature, Role.BODY)
    return next((body for body in bodies if not body.get(mounts.PARENT_BODY)), None)


def _stored(armature: Object, key: str) -> str:
    root = _root_body(armature)
    return str(root.get(key, "")) if root else ""


def store_figure(armature: Object, skeleton: Skeleton, plan: RagdollPlan) -> None:
    for body in mounts.ragdoll_objects(armature, Role.BODY):
        for key in (FIGURE, READING, SKIN):
            body.pop(key, None)
    if root := _root_body(armature):
        parts = {body.bone: body.part for body in plan.bodies}
        anatomy = read_as_tagged(skeleton, {skeleton.names.index(bone): parts[bone] for bone in parts})
        doubts = [doubt.message for doubt in find_doubts(skeleton, parts)]
        root[FIGURE] = describe_figure(skeleton, plan).as_text()
        root[READING] = json.dumps({"upright": bool(anatomy.axes.upright), "doubts": doubts})
        root[SKIN] = _fingerprint(armature, skin_meshes([armature])[armature])


def stored_figure(armature: Object) -> str:
    """Empty if there is no ragdoll, or if it was generated without one."""
    return _stored(armature, FIGURE)


def _fingerprint(armature: Object, meshes: list[Object]) -> str:
    return skin_fingerprint(armature, meshes, data.droppable(armature, data.read_character(armature)))


def edited_skins(owners: Iterable[Object]) -> set[Object]:
    """Return the live characters whose meshes have changed since their bodies were fitted.

    A ragdoll with no fingerprint is taken to fit, and gets one now, so that its saved fall stays as it is.
    """
    roots = {item: _root_body(item) for item in owners if not (item.library or is_baked(item))}
    roots = {item: root for item, root in roots.items() if root}
    edited = set()
    for armature, meshes in skin_meshes(roots).items() if roots else ():
        root, now = roots[armature], _fingerprint(armature, meshes)
        assert root is not None
        if root.get(SKIN, now) != now:
            edited.add(armature)
        elif not root.get(SKIN) and not root.library:
            root[SKIN] = now
    return edited


def is_humanoid(armature: Object) -> bool:
    parts = {hitbox.part for hitbox in data.read_hitboxes(armature).values()}
    is_upright = json.loads(_stored(armature, READING) or "{}").get("upright", True)
    return is_upright and not parts.isdisjoint(("upper_arm.L", "upper_arm.R"))


def summary(armature: Object) -> str:
    """Such as "Humanoid, 16 parts, 78 kg"."""
    bodies = [body for body in mounts.ragdoll_objects(armature, Role.BODY) if body.rigid_body]
    legs = len([each for each in data.read_hitboxes(armature).values() if "thigh" in each.part])
    kind = "Humanoid" if is_humanoid(armature) else f"{legs} legs" if legs > 1 else "Creature"
    mass = math.fsum(body.rigid_body.mass for body in bodies)
    weight = f"{mass:,.0f}" if mass >= 10 else f"{mass:.2g}"
    return f"{kind}, {counted(len(bodies), 'part')}, {weight} kg"


def open_doubts(armature: Object) -> list[str]:
    """The doubts about the character's parts that the artist has not dismissed."""
    doubts = json.loads(_stored(armature, READING) or "{}").get("doubts", [])
    accepted = " ".join(body.get(ACCEPTED, "") for body in mounts.ragdoll_objects(armature, Role.BODY))
    return [doubt for doubt in doubts if digest([doubt]) not in accepted]


def accept_doubts(armature: Object) -> None:
    accepted = " ".join(digest([doubt]) for doubt in open_doubts(armature))
    for body in mounts.ragdoll_objects(armature, Role.BODY):
        body[ACCEPTED] = f"{body.get(ACCEPTED, '')} {accepted}".strip()


def doubt_warnings(owners: Iterable[Object]) -> Iterator[str]:
    return (f"{item.name}: {doubt}" for item in owners for doubt in open_doubts(item))
