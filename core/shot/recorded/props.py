"""Takes the props and debris that have recorded motion from physics, for one pass over a shot."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...dynamics.actor import Actor, ActorKind
from ...dynamics.contact import meet, touching
from ...dynamics.job import on_frame
from ...math.transforms import inverted, rigid
from ...posing.pose_track import PoseTrack
from ...saved.recorded import poses_on
from ..debris import Spawn
from ..records import PropBody, ShotObject
from ..scene_context import SceneContext
from .inputs import InputReader
from .state import Playing


class RecordedProps:
    """Bystanders are taken too: props that a recorded fall came near and did not move, and still must not."""

    def __init__(self, playing: Sequence[Playing], freed: set[ShotObject]) -> None:
        """`freed` has the bystanders that something new moves. `free_bystanders` adds to it."""
        self._playing, self._freed = playing, freed
        self._props = {
            each.stored.debris or each.stored.item: each for each in playing if not each.name and each.kept
        }
        self._seen: set[Actor] = set()
        self._bystanders: list[PropBody] = []
        self._due: list[tuple[int, Actor]] = []

    @property
    def is_needed(self) -> bool:
        return any(each.kept for each in self._playing)

    def hold(self, context: SceneContext, pieces: Iterable[PropBody], spawns: Sequence[Spawn]) -> None:
        """Call this whenever physics may have been given new bodies."""
        keys: dict[PropBody, ShotObject | str] = {piece: piece.item for piece in pieces}
        counts: Counter[str] = Counter()
        for spawn in spawns:
            kind = f"spawn {spawn.event.target} {spawn.event.object}"
            counts[kind] += 1
            keys |= {piece: f"{kind} {counts[kind]}\n{piece.item.full_name}" for piece in spawn.pieces}
        groups: dict[Actor, list[PropBody]] = {}
        for piece in (each for each in keys if each.actor not in self._seen):
            groups.setdefault(piece.actor, []).append(piece)
        self._seen.update(groups)
        for actor, members in groups.items():
            recorded = {each: self._props[keys[each]] for each in members if keys[each] in self._props}
            if not recorded and not self._is_bystander(context, members[0]):
                continue
            context.scheduler.remove(actor, actor.first)
            actor.kind, actor.gone = ActorKind.OBSTACLE, None
            if recorded:
                self._follow(actor, recorded, context.clock.last_frame)
            else:
                self._bystanders.append(members[0])

    def _follow(self, actor: Actor, recorded: Mapping[PropBody, Playing], last_frame: int) -> None:
        last = max(each.kept[-1].last for each in recorded.values())
        frames = range(actor.first, max(last, actor.first) + 1)
        actor.track = on_frame(actor.track, np.arange(len(frames)))
        for piece, played in recorded.items():
            poses = poses_on(played.kept, frames)[:, 0]
            actor.track[:, piece.body] = rigid(poses @ inverted(piece.offset))
            if played.kept[-1].is_moving and last == played.kept[-1].end - 1 <= last_frame:
                played.resumes = {actor.first: last - 1}
                self._due.append((last - 1, actor))

    def _is_bystander(self, context: SceneContext, piece: PropBody) -> bool:
        if piece.item in self._freed or piece.item in context.names or piece.actor.first > context.frames[0]:
            return False
        episodes = (episode for each in self._playing for episode in each.kept if episode.inputs)
        return any(
            touching(each.boxes(range(each.first, each.last + 1)), piece.actor.extent).any()
            for each in episodes
        )

    def advance(self, context: SceneContext, frame: float) -> None:
        """Hand back to physics the props that were still moving when the shorter shot ended."""
        for first, actor in [each for each in self._due if each[0] <= frame]:
            self._due.remove((first, actor))
            actor.kind, actor.disturbed, actor.start = ActorKind.PROP, True, None
            context.scheduler.push(actor, first, None)

    def free_bystanders(self, context: SceneContext, reader: InputReader) -> bool:
        """Call this after the pass. Returns whether it has to be solved again."""
        actors = context.scheduler.actors
        movers = [each for each in actors if each.moves and (each.release or each.disturbed)]

        def is_disturbed(actor: Actor) -> bool:
            is_met = any(meet(each.swept(each.first), actor.swept(each.first)) for each in movers)
            return is_met or any(reader.blasts(lambda _: actor.extent))

        freed = {piece.item for piece in self._bystanders if is_disturbed(piece.actor)}
        self._freed |= freed
        return bool(freed)

    def tracks(self) -> dict[ShotObject, PoseTrack]:
        """Debris needs none, since it shows what `hold` has made of its bodies."""
        tracks = {}
        for played in (each for each in self._props.values() if not each.resumes):
            if item := played.stored.item:
                frames = np.concatenate([np.arange(each.first, each.last + 1) for each in played.kept])
                poses = np.concatenate([each.poses for each in played.kept])
                tracks[item] = PoseTrack(
                    frames, poses, tuple(played.motion.cuts), played.kept[-1].placement is None
                )
        return tracks
