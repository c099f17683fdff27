"""Attaches a ragdoll to a skeleton. Here `bones` means a pose: a world matrix for every bone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..digest import Memo, digest
from ..math.transforms import determinants, inverted, rigid, transposed
from ..math.vectors import Array, Mask, spiral_directions
from ..model.ragdoll import Hitbox
from .articulation import Articulation, Joint, RigidBody
from .hull_skinning import HullSkin, posed_hull

SAME_VOLUME = 0.01  # A volume that changes by less than this share leaves the mass as it is.
LEAST_SCALE = 0.01
LEAST_MASS = 0.001  # kg: Blender allows no lighter rigid body.
SEVERED = 1e-3  # A bone with less than this share of the pelvis's volume scale counts as scaled to nothing.
STUMP = 0.5  # the radius of a severed body, as a share of that of the body in whose end it lies
STUMP_MASS = 0.1  # and its mass, as a share of that body's

_shaped = Memo[Articulation](1024)


@dataclass(frozen=True, eq=False)
class RagdollBinding:
    bone_names: tuple[str, ...]
    bone_parents: tuple[int, ...]
    rest: Array  # (bones, 4, 4) in the armature's space
    carriers: tuple[int, ...]  # per bone: the body that it moves with, or -1 to stay where it is
    body_bones: tuple[int, ...]
    in_bones: Array  # (bodies, 4, 4)
    bodies: tuple[RigidBody, ...]
    hull_skins: tuple[HullSkin | None, ...]
    hitboxes: tuple[Hitbox, ...]
    joints: tuple[Joint, ...]  # with their frames in the two bones, not in the bodies
    # The bodies' total mass, if it came from their volume. While they still weigh that, mass follows size.
    automatic_mass: float | None = None

    @cached_property
    def body_parents(self) -> list[int]:
        parents = {joint.child: joint.parent for joint in self.joints}
        return [parents.get(index, -1) for index in range(len(self.bodies))]

    @cached_property
    def tree(self) -> list[int]:
        """The bones' own parents, except where that would tear a bone from the body that carries it."""
        parents = []
        for bone, (parent, carrier) in enumerate(zip(self.bone_parents, self.carriers, strict=True)):
            leader = self.body_parents[carrier] if bone in self.body_bones else carrier
            if leader < 0:
                parents.append(-1)
            elif parent >= 0 and self.carriers[parent] == leader:
                parents.append(parent)
            else:
                parents.append(self.body_bones[leader])
        return parents

    def poses(self, bones: Array) -> Array:
        """The bodies' poses, with any leading dimensions."""
        return rigid(self._placed(bones) @ self.in_bones)

    def severed(self, bones: Array) -> Mask:
        """Which bodies an animator has taken off, by scaling their bones to nothing."""
        volumes = np.abs(determinants(bones[..., self.body_bones, :3, :3]))
        return np.asarray(volumes < SEVERED * volumes[..., :1])

    def _placed(self, bones: Array) -> Array:
        """The bodies' bones. A severed one has no direction left, so it gets that of its rest pose."""
        placed, severed = bones[..., self.body_bones, :, :], self.severed(bones)
        if severed.any():
            rest = self.rest[list(self.body_bones), :3, :3]
            for body in np.flatnonzero(severed.reshape(-1, len(rest)).any(0)).tolist():
                parent, own = self.body_parents[body], placed[..., body, :3, :3]
                point = (
                    LEAST_SCALE * rigid(placed[..., parent, :, :])[..., :3, :3] @ rest[parent].T @ rest[body]
                )
                point *= np.cbrt(np.linalg.det(placed[..., 0, :3, :3]))[..., None, None]
                own[...] = np.where(severed[..., body, None, None], point, own)
        return placed

    def volume_scale(self, bones: Array) -> float:
        """Return how many times its generated volume a typical body has in this pose."""
        placed = (bones[list(self.body_bones)] @ self.in_bones)[~self.severed(bones)]
        return float(np.median(np.abs(np.linalg.det(placed[:, :3, :3]))))

    def articulation(self, bones: Array, *, skinned: bool = False) -> Articulation:
        """The ragdoll at the size of this pose, with each joint where this pose has it.

        With `skinned`, which takes longer, hulls also follow the bones inside them.
        """
        key = self.key, digest(bones), skinned
        return _shaped.get(key, lambda: self.shaped(bones, skinned=skinned))

    @cached_property
    def key(self) -> str:
        return digest(self)

    def shaped(self, bones: Array, *, skinned: bool = False) -> Articulation:
        """Like `articulation`, for a pose that is not asked for again."""
        placed = self._placed(bones)
        into_solids = inverted(self.poses(bones))
        stretches = (into_solids @ placed @ self.in_bones)[:, :3, :3]
        if not stretches.any():  # Physics cannot move bodies that are scaled to nothing.
            stretches, skinned = stretches + LEAST_SCALE * np.eye(3), False
        bodies = tuple(
            replace(body, points=body.points @ transposed(stretch))
            for body, stretch in zip(self.bodies, stretches, strict=True)
        )
        is_automatic = self.automatic_mass == sum(body.mass for body in bodies)
        if is_automatic and abs((volume := self.volume_scale(bones)) - 1) > SAME_VOLUME:
            bodies = tuple(replace(body, mass=max(body.mass * volume, LEAST_MASS)) for body in bodies)
        if skinned:
            at_rest = self.rest[list(self.body_bones)] @ self.in_bones
            deformations = into_solids[:, None] @ (bones @ inverted(self.rest)) @ at_rest[:, None]
            bodies = tuple(
                replace(body, points=posed_hull(hull_skin, deformation)) if hull_skin else body
                for body, hull_skin, deformation in zip(bodies, self.hull_skins, deformations, strict=True)
            )
        bodies = self._with_stumps(bodies, self.severed(bones))
        if not self.joints:
            return Articulation(bodies)
        on_parents = rigid(np.array([placed[joint.parent] @ joint.in_parent for joint in self.joints]))
        on_children = rigid(np.array([placed[joint.child] @ joint.in_child for joint in self.joints]))
        # Bones with no body, such as a clavicle, may have moved the joint against its parent.
        on_parents[:, :3, 3] = on_children[:, :3, 3]
        joints = tuple(
            replace(
                joint, in_parent=into_solids[joint.parent] @ first, in_child=into_solids[joint.child] @ second
            )
            for joint, first, second in zip(self.joints, on_parents, on_children, strict=True)
        )
        return Articulation(bodies, joints)

    def _with_stumps(self, bodies: tuple[RigidBody, ...], severed: Mask) -> tuple[RigidBody, ...]:
        """Make each severed body a light ball inside the stump, since physics cannot move a point."""
        found = list(bodies)
        for index in np.flatnonzero(severed).tolist():
            parent = self.body_parents[index]
            radius, mass = found[parent].half_size.min(), found[parent].mass
            if not severed[parent]:
                radius, mass = STUMP * radius, max(STUMP_MASS * mass, LEAST_MASS)
            points = radius * spiral_directions(26)
            found[index] = RigidBody("CONVEX_HULL", points, mass, bodies[index].settings)
        return tuple(found)

    def rest_angles(self) -> Array:
        return self._rest_angles.copy(order="K")

    @cached_property
    def _rest_angles(self) -> Array:
        return self.articulation(self.rest).angles(self.poses(self.rest))

    def carried(self, bones: Array, poses: Array) -> Array:
        """The bones, after their bodies have moved to `poses`, which may have leading dimensions."""
        return self.moved(bones, poses @ inverted(self.poses(bones)))

    def moved(self, bones: Array, changes: Array) -> Array:
        """The bones, after each body has been moved by a transform in the world."""
        stays = np.broadcast_to(np.eye(4), (*changes.shape[:-3], 1, 4, 4))
        return np.concatenate([changes, stays], axis=-3)[..., self.carriers, :, :] @ bones
