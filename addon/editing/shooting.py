"""Turns a ray from the viewport into a hit or an explosion on the current frame."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Depsgraph, Object, Scene
from mathutils import Vector

from ...core.errors import InputError
from ...core.model import Damage, Event, Explosion, Shot
from ...core.model import Vector as Triple
from ...core.model.events import Knockdown
from .. import data
from ..blender.clock import current_frame
from ..data.events import first_frame
from ..rig.hit_anchors import follow_targets
from ..views.readings import reading
from ..views.selection import is_visible, subject_of
from ..views.weapons import Weapon, scaled_for
from .bodies import PosedHitboxes

STAND_OFF = 0.3  # A blast starts this many metres before the surface, so that it has a direction to push in.


@dataclass(frozen=True)
class Struck:
    """A point on a character, on a prop, or on another object, which is then the `surface`."""

    position: Vector
    owner: Object | None = None
    bone: str = ""
    surface: Object | None = None


def hitbox_name(armature: Object, bone: str) -> str:
    """Return the name that an event should use for this bone's hitbox.

    The part's name is preferred, because it survives renaming the bone. If another bone has the same name or
    part, the bone's name is used.
    """
    part = data.hitbox_data(armature.pose.bones[bone]).part
    rivals = [
        each for each in data.hitbox_bones(armature) if part in (data.hitbox_data(each).part, each.name)
    ]
    return part if part and len(rivals) == 1 else bone


def shoot(scene: Scene, depsgraph: Depsgraph, origin: Vector, direction: Vector, weapon: Weapon) -> Event:
    """Add the event, and return it. Raises `InputError` for a miss."""
    frame = current_frame(scene)
    if frame < first_frame(scene):
        raise InputError(f"The shot begins on frame {first_frame(scene)}. Go to that frame or a later one.")
    if not direction.length:
        raise InputError("The direction is zero. Give the direction of the hit.")
    direction = direction.normalized()
    found = along_ray(scene, depsgraph, origin, direction)
    event: Event
    if weapon.radius:
        if not found:
            raise InputError("There is nothing there. Click the ground or a body.")
        weapon = scaled_for(
            weapon, scene, found[0].owner or _nearest_character(scene, found[0].position), frame
        )
        centre = _triple(found[0].position - direction * STAND_OFF * weapon.size)
        event = Explosion(
            frame=frame, position=centre, amount=weapon.amount, impulse=weapon.impulse, radius=weapon.radius
        )
    else:
        victim = next((each for each in found if each.owner), None)
        if victim is None:
            raise InputError("Missed. Click a character or prop that is set up.")
        event = _hit(scene, victim, direction, scaled_for(weapon, scene, victim.owner, frame))
    data.add_event(scene, event)
    follow_targets(scene)
    return event


def along_ray(scene: Scene, depsgraph: Depsgraph, origin: Vector, direction: Vector) -> list[Struck]:
    """Return the first hitbox of each character and the first surface that the ray hits, nearest first."""
    shown = [item for item in data.owners(scene).values() if is_visible(item)]
    figures = {
        item: PosedHitboxes(scene, item, current_frame(scene)) for item in shown if item.type == "ARMATURE"
    }
    spots = {item: figure.cast(origin, direction) for item, figure in figures.items()}
    found = [Struck(spot.position, item, spot.bone) for item, spot in spots.items() if spot]
    touched, position, _, _, surface, _ = scene.ray_cast(depsgraph, origin, direction)
    owner = subject_of(surface.original) if touched else None
    if touched and owner not in shown:
        found.append(Struck(position, surface=surface.original))
    elif touched and not spots.get(owner):  # type: ignore[arg-type]
        # The ray hit a prop, or skin or clothing that sticks out beyond the hitboxes.
        near = figures[owner].nearest(position) if owner in figures else None
        found.append(Struck(position, owner, near.bone if near else ""))
    return sorted(found, key=lambda each: each.position.dot(direction))


def _nearest_character(scene: Scene, point: Vector) -> Object | None:
    distances = {
        item: min((item.matrix_world @ bone.head - point).length for bone in bones)
        for item in data.owners(scene).values()
        if is_visible(item) and (bones := data.hitbox_bones(item))
    }
    return min(distances, key=distances.__getitem__, default=None)


def _hit(scene: Scene, victim: Struck, direction: Vector, weapon: Weapon) -> Event:
    assert victim.owner is not None
    before = reading(scene, victim.owner)
    if before and not before.state.alive:
        # A dead character takes no damage, but a shot still pushes its body.
        return Shot(
            frame=current_frame(scene),
            position=_triple(victim.position - direction * STAND_OFF * weapon.size),
            direction=_triple(direction),
            amount=weapon.amount,
            impulse=weapon.impulse,
        )
    aim: dict[str, Any] = {
        "frame": current_frame(scene),
        "target": data.name_of(scene, victim.owner),
        "hitbox": hitbox_name(victim.owner, victim.bone) if victim.bone else "",
        "position": _triple(victim.position),
        "direction": _triple(direction),
        "impulse": weapon.impulse,
    }
    if weapon.event is Damage:
        return Damage(amount=weapon.amount, **aim)
    if victim.owner.type != "ARMATURE":
        raise InputError("A prop cannot stagger or be knocked down. Choose Punch to push it.")
    if weapon.event is Knockdown:
        return Knockdown(duration=data.owner_data(victim.owner).behavior.stagger.knockdown_time, **aim)
    # A character who is down cannot step. A knockdown that takes no time only pushes it.
    return Knockdown(duration=0, **aim) if before and before.state.ragdoll else weapon.event(**aim)


def _triple(vector: Vector) -> Triple:
    return round(vector.x, 4), round(vector.y, 4), round(vector.z, 4)
