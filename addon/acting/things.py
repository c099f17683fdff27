"""Acts out what happens to objects, and knows where each of them is."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.motion.arena import Actor, Role
from ...core.motion.doll import Doll, Solid, State
from ...core.motion.take import Take
from ...core.motion.transforms import Array, inverted, length, rigid, translation
from ...core.rules import Blow
from ..built import is_baked
from ..physics.records import only_layer
from ..rig.ragdoll import BODY
from ..sampling import sample_objects
from .layers import bring_in, move_to_layer, on_layer, wake
from .pushes import push_on_solid
from .scenery import Piece, read_solids
from .troupe import Troupe

PROP_DENSITY = 300.0  # kg per m³ of a dropped object's bounding box
SETTLING = 0.01  # m that a body at rest may sink or rise at first
PROP_MASSES = (0.3, 15.0)


class Things:
    def __init__(self, troupe: Troupe) -> None:
        self.removed: set[Object] = set()
        self.dropped: dict[Object, str] = {}  # and who held it, for as long as it lies
        self._troupe, self._arena = troupe, troupe.arena
        self._pieces: dict[Object, list[Piece]] = {}  # those that follow the scenery's
        self._left: dict[Piece, int] = {}  # the frame on which each was taken out
        self._picked_up: set[Piece] = set()
        self._placements: dict[Object, list[tuple[int, Array]]] = {}
        self._obstacles: dict[Object, Actor] = {}
        self._own_solids: dict[Object, Solid] = {}

    def piece(self, item: Object, frame: int) -> Piece | None:
        """What stands for the object while physics has it, or had it last."""
        for piece in reversed(self._pieces.get(item, ())):
            if piece.actor.first <= frame:
                return None if piece in self._picked_up and self._is_out(piece, frame) else piece
        return self._troupe.scenery.pieces.get(item) if item.rigid_body and not is_baked(item) else None

    def loose(self, frame: int) -> list[Piece]:
        """All that physics has on this frame."""
        items = dict.fromkeys([*self._troupe.scenery.pieces, *self._pieces])
        pieces = (self.piece(item, frame) for item in items)
        return [piece for piece in pieces if piece and not self._is_out(piece, frame)]

    def _is_out(self, piece: Piece, frame: int) -> bool:
        return frame >= self._left.get(piece, frame + 1)

    def matrix(self, item: Object, frame: int) -> Array:
        """Where the object is seen on that frame."""
        if piece := self.piece(item, frame):
            return self.pose(piece, frame) @ piece.offset
        return self._carriage(item, frame) @ self._troupe.animated(item, frame)

    def pose(self, piece: Piece, frame: int) -> Array:
        frame = min(frame, self._left.get(piece, frame))
        self._arena.settle(frame)
        return piece.actor.poses(frame)[piece.solid]

    def _carriage(self, item: Object, frame: int) -> Array:
        """What takes the object from its animated place to where a respawn, or its holder, has put it."""
        for first, placement in reversed(self._placements.get(item, ())):
            if first <= frame:
                return placement
        holder, bone = _holder(item)
        if holder is None or is_baked(item):
            return np.eye(4)
        name = self._troupe.names.get(holder)
        performer = self._troupe.performer(name) if name and bone else None
        if performer and bone in performer.rigging.bone_names:
            index = performer.rigging.bone_names.index(bone)
            shown = self._troupe.bones(performer, frame)[index]
            return shown @ inverted(performer.animation([frame])[0, index])
        return self.matrix(holder, frame) @ inverted(self._troupe.animated(holder, frame))

    def state(self, item: Object, frame: int) -> State:
        self._arena.settle(frame + 1)
        piece = self.piece(item, frame)
        if piece and not self._is_out(piece, frame):
            whole, row = self._arena.state(piece.actor, frame), [piece.solid]
            return State(whole.poses[row], whole.linear[row], whole.angular[row])
        now, after = (rigid(self.matrix(item, each))[None] for each in (frame, frame + 1))
        return State.between(now, now, after, self._arena.seconds_per_step)

    def hit(self, item: Object, frame: int, blow: Blow) -> None:
        """A blow on an object pushes the dynamic body nearest to it, of those that the object is made of."""
        found = (self.piece(member, frame) for member in self._troupe.family(item))
        pieces = [piece for piece in found if piece and not self._is_out(piece, frame)]
        if pieces:
            at = blow.position or self.matrix(item, frame)[:3, 3]
            self.push(
                min(pieces, key=lambda p: float(length(self.matrix(p.item, frame)[:3, 3] - at))), frame, blow
            )

    def push(self, piece: Piece, frame: int, blow: Blow) -> None:
        self._arena.settle(frame)
        push = push_on_solid(piece.actor.doll, piece.actor.poses(frame), piece.solid, blow)
        self._arena.push(piece.actor, max(frame, piece.actor.first), push)

    def take_out(self, item: Object, frame: int) -> None:
        """Let physics go on without the object, and what hangs on it."""
        for member in self._troupe.family(item):
            if member != item and member in self.dropped:
                continue
            if (piece := self.piece(member, frame)) and piece not in self._left:
                self._take_out_piece(piece, frame)
            elif (obstacle := self._obstacle(member)) and obstacle.gone is None:
                self._arena.remove(obstacle, frame)

    def _take_out_piece(self, piece: Piece, frame: int) -> None:
        actor, self._left[piece] = piece.actor, frame
        self._own_solids.setdefault(piece.item, actor.doll.solids[piece.solid])
        if len(actor.doll.solids) == 1:
            self._arena.remove(actor, frame)
            return
        # It is joined to others, which go on. So it becomes a ghost that stays where it is.
        wake(self._arena, actor, frame)
        doll = actor.doll
        joints = tuple(joint for joint in doll.joints if piece.solid not in (joint.parent, joint.child))
        solids = _with(doll, piece.solid, on_layer([doll.solids[piece.solid]], 0)[0])
        actor.doll = replace(doll, solids=solids, joints=joints, anchors=(*doll.anchors, piece.solid))

    def _obstacle(self, item: Object) -> Actor | None:
        return self._obstacles.get(item) or (
            self._troupe.scenery.obstacles.get(item) if item.rigid_body else None
        )

    def put_back(self, item: Object, frame: int, matrix: Array | None = None) -> None:
        """Bring an object back, at rest, where it is or else with this matrix."""
        if item in self.removed:
            return
        move = np.eye(4) if matrix is None else matrix @ inverted(self.matrix(item, frame))
        members = [member for member in self._troupe.family(item) if member not in self.removed]
        wanted = {member: move @ self.matrix(member, frame) for member in members if member.rigid_body}
        self.take_out(item, frame)
        if not (self.piece(item, frame) or is_baked(item) or np.allclose(move, np.eye(4), atol=1e-6)):
            self._placements.setdefault(item, []).append((frame, move @ self._carriage(item, frame)))
        for member, placed in wanted.items():
            if member in self.dropped:
                continue
            if piece := self.piece(member, frame):
                pose = rigid(placed @ inverted(piece.offset))[None]
                self._release(member, self._own_solids[member], piece.offset, frame, State.still(pose))
            elif obstacle := self._obstacle(member):
                track = obstacle.onwards(frame)
                self._replace_obstacle(
                    member, obstacle.doll, frame, rigid(placed) @ inverted(track[0]) @ track
                )

    def _release(self, item: Object, solid: Solid, offset: Array, frame: int, state: State) -> None:
        actor = Actor(item.name, Role.PROP, Doll((solid,), assembled=state.poses), frame, state.poses[None])
        self._arena.add(actor, state)
        self._pieces.setdefault(item, []).append(Piece(item, actor, 0, offset))

    def _replace_obstacle(self, item: Object, doll: Doll, frame: int, track: Array) -> None:
        self._obstacles[item] = Actor(item.name, Role.OBSTACLE, doll, frame, track)
        bring_in(self._arena, self._obstacles[item], frame)

    def remove(self, item: Object, frame: int) -> None:
        self.removed.update(self._troupe.family(item))
        self.take_out(item, frame)

    def set_layer(self, item: Object, frame: int, layer: int | None) -> None:
        for member in self._troupe.family(item):
            piece, obstacle = self.piece(member, frame), self._obstacle(member)
            actor = piece.actor if piece else obstacle
            if actor is None:
                continue
            own = self._own_solids.setdefault(member, actor.doll.solids[piece.solid if piece else 0])
            solid = on_layer([own], layer)[0] if layer else own
            if piece and piece not in self._left:
                move_to_layer(self._arena, actor, frame, _with(actor.doll, piece.solid, solid))
            elif not piece and actor.gone is None:
                self._arena.remove(actor, frame)
                self._replace_obstacle(member, Doll((solid,)), frame, actor.onwards(frame))
            elif not piece:
                actor.doll = Doll((solid,))

    def drop(self, name: str, items: list[Object], frame: int, layer: int) -> None:
        """Hand a character's held objects to physics."""
        troupe = self._troupe
        performer = troupe.performer(name)
        held = [i for i in items if i.type == "MESH" and not (i in self.dropped or i in self.removed)]
        if performer is None or not held:
            return
        _ = troupe.scenery
        rigging, state = performer.rigging, performer.state(frame)
        animated = rigging.poses(performer.animation([frame])[0])
        for item, (solid, matrix) in zip(held, read_solids(troupe.scene, held, frame), strict=True):
            self.dropped[item] = name
            if is_baked(item):
                continue
            centre = (solid.points.min(0) + solid.points.max(0)) / 2
            pose = rigid(matrix) @ translation(centre)
            hand = int(length(animated[:, :3, 3] - matrix[:3, 3]).argmin())
            if item.parent_bone in rigging.bone_names:
                hand = rigging.carriers[rigging.bone_names.index(item.parent_bone)]
            start = (state.poses[hand] @ inverted(animated[hand]) @ pose)[None]
            mass = float(np.clip(PROP_DENSITY * 8 * solid.half_size.prod(), *PROP_MASSES))
            settings = (*BODY, ("collision_collections", only_layer(layer)))
            loose = replace(solid, shape="CONVEX_HULL", points=solid.points - centre, triangles=None)
            loose = replace(loose, mass=solid.mass if item.rigid_body else mass, settings=settings)
            spin = state.angular[[hand]]
            linear = state.linear[hand] + np.cross(spin, start[:, :3, 3] - state.poses[hand, :3, 3])
            self._release(item, loose, inverted(pose) @ matrix, frame, State(start, linear, spin))

    def pick_up(self, name: str, frame: int) -> None:
        """Give a character back what it has dropped."""
        for item in [item for item, holder in self.dropped.items() if holder == name]:
            del self.dropped[item]
            if (piece := self.piece(item, frame)) and piece not in self._left:
                self._take_out_piece(piece, frame)
                self._picked_up.add(piece)

    def takes(self, earlier: dict[Object, Take]) -> dict[Object, Take]:
        """Those of `earlier`, with these objects' added."""
        troupe, takes, last = self._troupe, dict(earlier), self._troupe.frames[-1]
        for item, placements in self._placements.items():
            frames = range(placements[0][0], last + 1)
            moves = np.array([self._carriage(item, frame) for frame in frames])[:, None]
            matrices = moves @ sample_objects(troupe.scene, [item], frames)
            takes[item] = Take(np.array(frames), matrices, tuple(first for first, _ in placements), True)
        for item, piece in troupe.scenery.pieces.items() if troupe.has_scenery else ():
            # The rules have met a prop where our physics has it, so that is where it must be seen.
            wanders = (
                item in troupe.names and np.ptp(piece.actor.track[:, piece.solid], axis=0).max() > SETTLING
            )
            if piece.actor.disturbed or piece in self._left or wanders:
                takes[item] = self._take(piece)
        for item, pieces in self._pieces.items():
            for piece in pieces:
                before = takes.get(item)
                starts_earlier = before is not None and before.frames[0] < piece.actor.first
                takes[item] = self._take(piece).after(before if starts_earlier else None)
        return takes

    def _take(self, piece: Piece) -> Take:
        """A prop that is taken out stays there, where the scene's own physics would move it again."""
        if piece not in self._left or piece in self._picked_up:
            return piece.take(self._troupe.frames[-1])
        later = (each.actor.first for each in self._pieces.get(piece.item, ()) if each is not piece)
        left = self._left[piece]
        frames = np.arange(piece.actor.first, max(min((f for f in later if f >= left), default=0), left) + 1)
        poses = np.array([piece.actor.poses(min(frame, left))[piece.solid] for frame in frames])
        return Take(frames, (poses @ piece.offset)[:, None], open_ended=True)


def _with(doll: Doll, index: int, solid: Solid) -> tuple[Solid, ...]:
    return (*doll.solids[:index], solid, *doll.solids[index + 1 :])


def _holder(item: Object) -> tuple[Object | None, str]:
    """What carries the object, and by which bone."""
    for constraint in item.constraints:
        target = getattr(constraint, "target", None)
        follows = (
            constraint.type in ("CHILD_OF", "COPY_TRANSFORMS")
            and constraint.influence
            and not constraint.mute
        )
        if follows and target and target.type == "ARMATURE":
            return target, getattr(constraint, "subtarget", "")
    return item.parent, item.parent_bone if item.parent_type == "BONE" else ""
