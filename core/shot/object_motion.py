"""Moves props and other objects as the events require, and tracks where each of them is."""

from dataclasses import replace

import numpy as np

from ..dynamics.actor import Actor, ActorKind, without_parts
from ..dynamics.articulation import RAGDOLL_BODY, Articulation, MotionState, RigidBody, only_layer
from ..math.transforms import inverted, rigid, translation
from ..math.vectors import Array, length
from ..posing.pose_track import PoseTrack
from ..rules import Blow
from .collision_layers import bring_in, move_to_layer, on_layer, wake
from .pushes import push_on_rigid_body
from .records import PropBody, SceneBodies, SceneReader, ShotObject
from .scene_context import SceneContext

PROP_DENSITY = 300.0  # kg per m³ of a dropped object's bounding box
SETTLING = 0.01  # m that a body at rest may sink or rise at first
PROP_MASSES = (0.3, 15.0)


class ObjectMotion:
    """Its commands run physics where they need it. To read where an object is, `simulate` it first."""

    def __init__(self, context: SceneContext) -> None:
        self.removed: set[ShotObject] = set()
        self.dropped: dict[ShotObject, str] = {}  # each dropped object, with the name of its holder
        self._context, self._scheduler = context, context.scheduler
        self._pieces: dict[ShotObject, list[PropBody]] = {}  # bodies made later, by a drop or a respawn
        self._left: dict[PropBody, int] = {}  # the frame on which each was taken out
        self._picked_up: set[PropBody] = set()
        self._placements: dict[ShotObject, list[tuple[int, Array]]] = {}
        self._obstacles: dict[ShotObject, Actor] = {}
        self._own_bodies: dict[ShotObject, RigidBody] = {}

    def simulate(self, frame: int, *items: ShotObject) -> None:
        """Run physics as far as this frame, if it moves any of these objects or what carries them."""
        context = self._context
        for item in (each for given in items for each in (given, *carriers_of(given))):
            if item.has_body and not item.is_baked:
                context.add_set()
            if self.piece(item, frame):
                self._scheduler.settle(frame)
            elif timeline := context.timelines.get(context.names.get(item, "")):
                timeline.simulate(frame)

    @property
    def _set(self) -> SceneBodies:
        assert self._context.colliders, "A rigid body is read before it is simulated"
        return self._context.colliders

    def piece(self, item: ShotObject, frame: int) -> PropBody | None:
        """Return the body that represents the object in physics on this frame, or that last did."""
        for piece in reversed(self._pieces.get(item, ())):
            if piece.actor.first <= frame:
                return None if piece in self._picked_up and self._is_out(piece, frame) else piece
        return self._set.pieces.get(item) if item.has_body and not item.is_baked else None

    def loose(self, frame: int) -> list[PropBody]:
        """Return every object's body that physics moves on this frame."""
        items = dict.fromkeys([*self._set.pieces, *self._pieces])
        pieces = (self.piece(item, frame) for item in items)
        return [piece for piece in pieces if piece and not self._is_out(piece, frame)]

    def _is_out(self, piece: PropBody, frame: int) -> bool:
        return frame >= self._left.get(piece, frame + 1)

    def matrix(self, item: ShotObject, frame: int) -> Array:
        """Where the object is seen on that frame."""
        if piece := self.piece(item, frame):
            return self.pose(piece, frame) @ piece.offset
        return self._carriage(item, frame) @ self._context.animated(item, frame)

    def pose(self, piece: PropBody, frame: int) -> Array:
        frame = min(frame, self._left.get(piece, frame))
        assert self._scheduler.is_settled(frame), "A rigid body is read before it is simulated"
        return piece.actor.poses(frame)[piece.body]

    def _carriage(self, item: ShotObject, frame: int) -> Array:
        """Return the transform from the object's animated place to where a respawn or its holder put it."""
        for first, placement in reversed(self._placements.get(item, ())):
            if first <= frame:
                return placement
        holder, bone = item.carrier, item.carrier_bone
        if holder is None or item.is_baked:
            return np.eye(4)
        name = self._context.names.get(holder)
        timeline = self._context.timeline(name) if name and bone else None
        if timeline and bone in timeline.binding.bone_names:
            index = timeline.binding.bone_names.index(bone)
            shown = self._context.bones(timeline, frame)[index]
            return shown @ inverted(self._context.own_animation(timeline.name)([frame])[0, index])
        return self.matrix(holder, frame) @ inverted(self._context.animated(holder, frame))

    def state(self, item: ShotObject, frame: int) -> MotionState:
        """It needs the next frame too."""
        piece = self.piece(item, frame)
        if piece and not self._is_out(piece, frame):
            whole, row = self._scheduler.state(piece.actor, frame), [piece.body]
            return MotionState(whole.poses[row], whole.linear[row], whole.angular[row])
        now, after = (rigid(self.matrix(item, each))[None] for each in (frame, frame + 1))
        return MotionState.between(now, now, after, self._scheduler.seconds(frame))

    def hit(self, item: ShotObject, frame: int, blow: Blow) -> None:
        """Push whichever of the object's dynamic bodies is nearest to the blow."""
        self.simulate(frame, *self._context.family(item))
        found = (self.piece(member, frame) for member in self._context.family(item))
        pieces = [piece for piece in found if piece and not self._is_out(piece, frame)]
        if pieces:
            at = blow.position or self.matrix(item, frame)[:3, 3]
            self.push(
                min(pieces, key=lambda p: float(length(self.matrix(p.item, frame)[:3, 3] - at))), frame, blow
            )

    def push(self, piece: PropBody, frame: int, blow: Blow) -> None:
        self._scheduler.settle(frame)
        push = push_on_rigid_body(piece.actor.articulation, piece.actor.poses(frame), piece.body, blow)
        self._scheduler.push(piece.actor, max(frame, piece.actor.first), push)

    def take_out(self, item: ShotObject, frame: int) -> None:
        """Remove the object and its children from physics, from this frame on."""
        self.simulate(frame, *self._context.family(item))
        for member in self._context.family(item):
            if member != item and member in self.dropped:
                continue
            if (piece := self.piece(member, frame)) and piece not in self._left:
                self._take_out_piece(piece, frame)
            elif (obstacle := self._obstacle(member)) and obstacle.gone is None:
                self._scheduler.remove(obstacle, frame)

    def _take_out_piece(self, piece: PropBody, frame: int) -> None:
        actor, self._left[piece] = piece.actor, frame
        self._own_bodies.setdefault(piece.item, actor.articulation.bodies[piece.body])
        if len(actor.articulation.bodies) == 1:
            self._scheduler.remove(actor, frame)
            return
        # The bodies that it is joined to keep moving, so it stays as a fixed body with no collisions.
        wake(self._scheduler, actor, frame)
        articulation = actor.articulation
        kept = [
            i for i, each in enumerate(articulation.joints) if piece.body not in (each.parent, each.child)
        ]
        joints = tuple(articulation.joints[index] for index in kept)
        actor.changes = without_parts(actor.changes, piece.body, kept)
        actor.links = tuple(each for each in actor.links if each.link.body != piece.body)
        bodies = _with(articulation, piece.body, on_layer([articulation.bodies[piece.body]], 0)[0])
        actor.articulation = replace(
            articulation, bodies=bodies, joints=joints, anchors=(*articulation.anchors, piece.body)
        )

    def _obstacle(self, item: ShotObject) -> Actor | None:
        return self._obstacles.get(item) or (
            self._context.add_set().obstacles.get(item) if item.has_body else None
        )

    def put_back(self, item: ShotObject, frame: int, matrix: Array | None = None) -> None:
        """Return an object to physics, at rest. With a matrix, it is moved there first."""
        if item in self.removed:
            return
        self.simulate(frame, *self._context.family(item))
        move = np.eye(4) if matrix is None else matrix @ inverted(self.matrix(item, frame))
        members = [member for member in self._context.family(item) if member not in self.removed]
        wanted = {member: move @ self.matrix(member, frame) for member in members if member.has_body}
        self.take_out(item, frame)
        if not (self.piece(item, frame) or item.is_baked or np.allclose(move, np.eye(4), atol=1e-6)):
            self._placements.setdefault(item, []).append((frame, move @ self._carriage(item, frame)))
        for member, placed in wanted.items():
            if member in self.dropped:
                continue
            if piece := self.piece(member, frame):
                pose = rigid(placed @ inverted(piece.offset))[None]
                self._release(member, self._own_bodies[member], piece.offset, frame, MotionState.still(pose))
            elif obstacle := self._obstacle(member):
                track = obstacle.onwards(frame)
                track = rigid(placed) @ inverted(rigid(track[0])) @ track
                self._replace_obstacle(member, obstacle, obstacle.articulation, frame, track)

    def _release(
        self, item: ShotObject, body: RigidBody, offset: Array, frame: int, state: MotionState
    ) -> None:
        context, articulation = self._context, Articulation((body,), assembled=state.poses)
        changes = context.read(SceneReader.keyed_settings, (item,))
        actor = Actor(item.name, ActorKind.PROP, articulation, frame, state.poses[None], changes=changes)
        actor.is_dropped = item in self.dropped
        self._scheduler.add(actor, state)
        self._pieces.setdefault(item, []).append(PropBody(item, actor, 0, offset))

    def _replace_obstacle(
        self, item: ShotObject, old: Actor, shape: Articulation, frame: int, track: Array
    ) -> None:
        self._obstacles[item] = replace(old, articulation=shape, first=frame, track=track, gone=None)
        bring_in(self._scheduler, self._obstacles[item], frame)

    def remove(self, item: ShotObject, frame: int) -> None:
        self.removed.update(self._context.family(item))
        self.take_out(item, frame)

    def set_layer(self, item: ShotObject, frame: int, layer: int | None) -> None:
        self.simulate(frame, *self._context.family(item))
        for member in self._context.family(item):
            piece, obstacle = self.piece(member, frame), self._obstacle(member)
            actor = piece.actor if piece else obstacle
            if actor is None:
                continue
            own = self._own_bodies.setdefault(member, actor.articulation.bodies[piece.body if piece else 0])
            body = on_layer([own], layer)[0] if layer else own
            if piece and piece not in self._left:
                move_to_layer(self._scheduler, actor, frame, _with(actor.articulation, piece.body, body))
            elif not piece and actor.gone is None:
                self._scheduler.remove(actor, frame)
                self._replace_obstacle(member, actor, Articulation((body,)), frame, actor.onwards(frame))
            elif not piece:
                actor.articulation = Articulation((body,))

    def drop(self, name: str, items: list[ShotObject], frame: int, layer: int) -> None:
        """Hand a character's held objects to physics."""
        context = self._context
        timeline = context.timeline(name)
        held = [i for i in items if i.is_mesh and not (i in self.dropped or i in self.removed)]
        if timeline is None or not held:
            return
        context.add_set()
        binding, fallen = timeline.binding, timeline.fallen(frame)
        is_new = fallen and fallen.moves and fallen.first == frame  # Its fall need not be solved yet.
        timeline.simulate(frame if is_new else frame + 1)
        state = self._scheduler.starting_state(fallen, frame) if fallen and is_new else timeline.state(frame)
        animated = binding.poses(context.own_animation(name)([frame])[0])
        for item, (body, matrix) in zip(
            held, context.read(SceneReader.hulls, tuple(held), frame), strict=True
        ):
            self.dropped[item] = name
            if item.is_baked:
                continue
            centre = (body.points.min(0) + body.points.max(0)) / 2
            pose = rigid(matrix) @ translation(centre)
            hand = int(length(animated[:, :3, 3] - matrix[:3, 3]).argmin())
            if (bone := carriers_of(item).get(context.objects[name])) in binding.bone_names:
                hand = binding.carriers[binding.bone_names.index(bone)]
            start = (state.poses[hand] @ inverted(animated[hand]) @ pose)[None]
            mass = float(np.clip(PROP_DENSITY * 8 * body.half_size.prod(), *PROP_MASSES))
            settings = (*RAGDOLL_BODY, ("collision_collections", only_layer(layer)))
            loose = replace(body, shape="CONVEX_HULL", points=body.points - centre, triangles=None)
            loose = replace(loose, mass=body.mass if item.has_body else mass, settings=settings)
            spin = state.angular[[hand]]
            linear = state.linear[hand] + np.cross(spin, start[:, :3, 3] - state.poses[hand, :3, 3])
            self._release(item, loose, inverted(pose) @ matrix, frame, MotionState(start, linear, spin))

    def pick_up(self, name: str, frame: int) -> None:
        """Give a character back what it has dropped."""
        for item in [item for item, holder in self.dropped.items() if holder == name]:
            del self.dropped[item]
            if (piece := self.piece(item, frame)) and piece not in self._left:
                self._take_out_piece(piece, frame)
                self._picked_up.add(piece)

    def pose_tracks(self, earlier: dict[ShotObject, PoseTrack]) -> dict[ShotObject, PoseTrack]:
        """Return the pose tracks in `earlier`, together with those of the objects."""
        context, pose_tracks, last = self._context, dict(earlier), self._context.frames[-1]
        for item, placements in self._placements.items():
            frames = range(placements[0][0], last + 1)
            moves = np.array([self._carriage(item, frame) for frame in frames])[:, None]
            matrices = moves @ context.animated_on(item, frames)[:, None]
            pose_tracks[item] = PoseTrack(
                np.array(frames), matrices, tuple(first for first, _ in placements), True
            )
        for item, piece in context.colliders.pieces.items() if context.colliders else ():
            # Shots were tested against the prop where our physics put it, so it must be shown there.
            wanders = (
                item in context.names and np.ptp(piece.actor.track[:, piece.body], axis=0).max() > SETTLING
            )
            if piece.actor.disturbed or piece in self._left or wanders:
                pose_tracks[item] = self._pose_track(piece)
        for item, pieces in self._pieces.items():
            for piece in pieces:
                before = pose_tracks.get(item)
                starts_earlier = before is not None and before.frames[0] < piece.actor.first
                pose_tracks[item] = self._pose_track(piece).after(before if starts_earlier else None)
        return pose_tracks

    def _pose_track(self, piece: PropBody) -> PoseTrack:
        """Hold a removed prop in place, because the scene's own physics would otherwise move it again."""
        if piece not in self._left or piece in self._picked_up:
            return piece.pose_track(self._context.frames[-1])
        later = (each.actor.first for each in self._pieces.get(piece.item, ()) if each is not piece)
        left = self._left[piece]
        frames = np.arange(piece.actor.first, max(min((f for f in later if f >= left), default=0), left) + 1)
        poses = np.array([piece.actor.poses(min(frame, left))[piece.body] for frame in frames])
        return PoseTrack(frames, (poses @ piece.offset)[:, None], open_ended=True)


def carriers_of(item: ShotObject) -> dict[ShotObject, str]:
    """Each object that carries this one, directly or through others, with the bone that does so."""
    found = dict[ShotObject, str]()
    while item.carrier and item.carrier not in found:
        found[item.carrier], item = item.carrier_bone, item.carrier
    return found


def _with(articulation: Articulation, index: int, body: RigidBody) -> tuple[RigidBody, ...]:
    return (*articulation.bodies[:index], body, *articulation.bodies[index + 1 :])
