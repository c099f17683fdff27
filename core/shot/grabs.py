"""Acts out grabs, and the artist's own rigid body constraints on a ragdoll's bodies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.actor import Actor, ActorLink
from ..dynamics.job import Change, Link, on_frame, without_still_end
from ..dynamics.links import BY_HAND, STRONGEST, breaking_row, plan_draw
from ..math.transforms import inverted, moved, rigid, translation
from ..math.vectors import UP, Array, length
from ..posing.timeline import PoseTimeline
from ..rules import Logged, cues, log
from .grips import carried_at, limb_end
from .holders import Holder, HolderMotion
from .object_motion import ObjectMotion
from .records import SceneReader, ShotObject
from .scene_context import SceneContext

PIN = (("type", "POINT"), ("disable_collisions", True))
BROKEN = (("enabled", False),)
LOWEST_HOLD = 0.25  # m above the ground, where a hold stops sliding
SLIPPED = 0.25  # m between a held part and its holder, above which the artist is told
_LEAVING = (log.Respawned, log.ActiveChanged)


@dataclass(eq=False)
class _Hold:
    """One part of a ragdoll, and what holds it."""

    actor: Actor
    holder: Holder
    offset: Array  # the link's frame in the holder
    current: ActorLink
    source: str | ShotObject  # the part as a grab names it, or the artist's constraint
    slipped: Array | None = None  # m down the holder, on each of the shot's frames


class GrabMotion:
    def __init__(self, scene_context: SceneContext, object_motion: ObjectMotion) -> None:
        self._context, self._objects, self._scheduler = scene_context, object_motion, scene_context.scheduler
        self._holds: list[_Hold] = []
        self._spans: list[tuple[_Hold, ActorLink, int]] = []  # links that have ended, with their last frames

    def follow(self, event: Logged) -> None:
        """Call this after the event has been acted out in every other way."""
        name, frame = event.target, event.frame
        if isinstance(event, log.Changed):
            return
        for hold in list(self._holds):
            is_holder = name in hold.holder.owners
            has_left = (
                is_holder and isinstance(event, _LEAVING)
            ) or hold.holder.item in self._objects.removed
            if has_left or hold.actor.gone is not None:
                self._end(hold, frame)
            elif is_holder:
                self._follow_holder(hold, frame)
        if not isinstance(event, cues.Grabbed | cues.Released | log.RagdollStarted):
            return
        timeline = self._context.live(name)
        actor = timeline.fallen(frame) if timeline else None
        if timeline is None or actor is None or actor.gone is not None:
            return
        if isinstance(event, log.RagdollStarted):
            self._tie(timeline, actor, frame)
            return
        body = _body_on(timeline, event.body)
        for hold in list(self._holds):
            if hold.actor is actor and hold.current.link.body == body and isinstance(hold.source, str):
                self._end(hold, frame)
        if isinstance(event, cues.Grabbed):
            self._grab(timeline, actor, body, event)

    def hand_over(self, old: Actor, new: Actor, frame: int) -> None:
        """Keep the holds of a fall that goes on as another actor, as it does after its kept frames."""
        for hold in self._holds:
            if hold.actor is old:
                hold.actor = new
                self._apply(new, frame)
            elif new.name in hold.holder.owners:
                self._follow_holder(hold, frame)

    def _grab(self, timeline: PoseTimeline, actor: Actor, body: int, event: cues.Grabbed) -> None:
        context, frame, item = self._context, event.frame, self._context.object(event.object)
        holder = Holder(context, self._objects, item, event.bone or "")
        self._scheduler.push(actor, frame, None)
        motion, state = holder.motion(frame), self._scheduler.starting_state(actor, frame)
        if motion.actor is actor and motion.body == body:
            context.warn(
                f"The grab on frame {frame} holds {event.hitbox} of {actor.name} to itself, so it is "
                "skipped. Choose another holder."
            )
            return
        articulation, pose, point = actor.articulation, state.poses[body], motion.track[0, :3, 3]
        layout = timeline.layout(timeline.bones(actor.first)) if articulation.joints else None
        end = limb_end(articulation, layout, body)
        held = np.zeros(3) if end is None else end
        offset = _near_side(motion, moved(pose, held)) if item.has_body else np.zeros(3)
        if carrier := holder.carrier(frame):
            held, place = carried_at(carrier, point, articulation, pose, body, end)
            offset = moved(inverted(motion.track[0]), place)
        start, in_body, offset = moved(pose, held), translation(held), translation(offset)
        velocity = state.linear[body] + np.cross(state.angular[body], start - pose[:3, 3])
        goal = (motion.track[0] @ offset)[:3, 3]
        draw = plan_draw(start, velocity, goal, event.blend, context.clock.fps)
        link = Link(body, in_body, PIN, motion.track, draw=draw, strength=BY_HAND if carrier else STRONGEST)
        hold = _Hold(actor, holder, offset, ActorLink(frame, link), event.hitbox)
        if event.slide:
            seconds = (np.array(context.frames) - frame - len(draw.shares)) / context.clock.fps
            height = goal[2] - actor.articulation.lowest(state.poses)
            hold.slipped = np.clip(event.slide * seconds, 0, max(height - LOWEST_HOLD, 0))
        self._begin(hold, motion, frame)

    def _tie(self, timeline: PoseTimeline, actor: Actor, frame: int) -> None:
        """Apply the artist's constraints on a body that has just fallen, as their ends stand now."""
        context, armature = self._context, self._context.objects[timeline.name]
        for constraint in context.read(SceneReader.body_constraints):
            item, own = constraint.item, constraint.ends_on(armature)
            if not own or any(hold.source == item for hold in self._holds):
                continue
            is_first, body = own[0] is constraint.ends[0], _body_on(timeline, own[0].item.parent_bone)
            holder = Holder(context, self._objects, constraint.ends[is_first].item)
            motion, pivot = holder.motion(frame), rigid(self._objects.matrix(item, frame))
            settings, changes = constraint.settings, constraint.changes
            in_body = inverted(actor.poses(frame)[body]) @ pivot
            link = Link(body, in_body, settings, motion.track, changes=changes, is_first=is_first)
            offset = inverted(motion.track[0]) @ pivot
            self._begin(_Hold(actor, holder, offset, ActorLink(frame, link), item), motion, frame)

    def _begin(self, hold: _Hold, motion: HolderMotion, frame: int) -> None:
        hold.current = self._placed(hold, motion, frame)
        self._holds.append(hold)
        self._apply(hold.actor, frame)

    def _placed(self, hold: _Hold, motion: HolderMotion, frame: int) -> ActorLink:
        """The hold's link from this frame on, with its other end on the holder."""
        track, actor = motion.track @ hold.offset, motion.actor
        in_holder = inverted(actor.poses(frame)[motion.body]) @ track[0] if actor and actor.moves else None
        if hold.slipped is not None and in_holder is None:
            slipped = hold.slipped[frame - self._context.frames.start :, None]
            track = without_still_end(translation(-UP * slipped) @ on_frame(track, np.arange(len(slipped))))
        link = replace(
            hold.current.from_frame(frame), track=track, holder_body=motion.body, in_holder=in_holder
        )
        if link.draw and not any(each.frame <= frame for each in link.changes):
            row = breaking_row(track[:, :3, 3], self._context.clock.fps)
            link = replace(link, changes=() if row is None else (Change(frame + row, 0, BROKEN),))
        return ActorLink(frame, link, actor)

    def _follow_holder(self, hold: _Hold, frame: int) -> None:
        """The holder may have flinched, fallen or got up, which changes its way from here on."""
        self._objects.simulate(frame, hold.holder.item)
        before, motion = hold.current, hold.holder.motion(frame)
        if before.holder is motion.actor and motion.actor and motion.actor.moves:
            return
        after, rows = self._placed(hold, motion, frame), np.arange(self._context.frames.stop - frame)
        old, new = on_frame(before.link.track, rows + frame - before.first), on_frame(after.link.track, rows)
        if before.holder is not after.holder or not np.allclose(old, new, atol=1e-6):
            self._spans.append((hold, before, frame))
            hold.current = after
            self._apply(hold.actor, frame)

    def _end(self, hold: _Hold, frame: int) -> None:
        self._holds.remove(hold)
        self._spans.append((hold, hold.current, frame))
        self._apply(hold.actor, frame)

    def _apply(self, actor: Actor, frame: int) -> None:
        if actor.gone is None:
            self._scheduler.push(actor, frame, None)
            for each in actor.links:
                if each.holder and each.holder.moves and each.holder.gone is None:
                    self._scheduler.push(each.holder, frame, None)
        actor.hold_changed_on = frame
        actor.links = tuple(hold.current for hold in self._holds if hold.actor is actor)

    def warnings(self) -> Iterator[str]:
        """Call this once all motion is settled."""
        last = self._context.frames[-1]
        for hold, placed, end in [*self._spans, *((hold, hold.current, last) for hold in self._holds)]:
            link, holder = placed.link, self._context.names.get(hold.holder.item, hold.holder.item.name)
            if link.draw is None or link.in_holder is not None:
                continue
            if link.changes and link.changes[0].frame <= end:
                end = link.changes[0].frame
                yield (
                    f"On frame {end}, {holder!r} jerks harder than a grip can bear, so "
                    f"{hold.source} of {hold.actor.name} slips from it. Ease the holder's motion there."
                )
            if hold.slipped is not None:  # It may stop on its way down, as on a knee.
                continue
            for frame in range(placed.first + len(link.draw.shares) - 1, end):
                part = hold.actor.poses(frame)[link.body] @ link.in_body
                if length((part - on_frame(link.track, frame - placed.first))[:3, 3]) > SLIPPED:
                    yield (
                        f"From frame {frame}, {hold.source} of {hold.actor.name} cannot keep up with "
                        f"{holder!r}, because the set, a hit or another grab pulls too hard. "
                        "Move the holder, or release the grab sooner."
                    )
                    break


def _body_on(timeline: PoseTimeline, bone: str) -> int:
    binding = timeline.binding
    return max(binding.carriers[binding.bone_names.index(bone)], 0)


def _near_side(motion: HolderMotion, point: Array) -> Array:
    """In a solid holder: the point of its bounding box that is nearest to the given one."""
    if motion.actor is None:
        return np.zeros(3)
    corners = motion.actor.articulation.bodies[motion.body].points
    return np.clip(moved(inverted(motion.track[0]), point), corners.min(0), corners.max(0))
