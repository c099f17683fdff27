"""Compares recorded motion with a pass over the shot, and finds the episodes that the artist has edited.

The first passes over a migrated scene instead divide the motion into episodes, and read their inputs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...body.blending import eased_from
from ...math.transforms import moved, translation
from ...math.vectors import LEVEL, Array, length
from ...rules import History, log
from ...saved.recorded import Episode, Inputs, box_corners, differing, divided, without_rest
from ...saved.skeleton import SkeletonFit
from ..scene_context import SceneContext
from .inputs import RISES, InputReader, motion_cues
from .state import Playing

FADE = 0.5  # s in which a movement that was cut off goes over into the animation
FADES_BACK = 0.2  # m. A body that is further from its animation takes that along.
NEIGHBOUR = "neighbour"
BAKE_FITS = 0.02  # m, which leaves room for a bake with reduced keys


def review(playing: Sequence[Playing], context: SceneContext, history: History, reader: InputReader) -> bool:
    """Returns whether anything has changed, so that the shot must be solved again."""
    is_changed = any([_check(each, context, history, reader) for each in playing])  # noqa: C419
    _spread(playing)
    if is_changed:
        return True
    for played in (each for each in playing if each.name):
        resumes = dict(_resumes(played, history))
        is_changed, played.resumes = is_changed or resumes != played.resumes, resumes
    return is_changed


def _check(played: Playing, context: SceneContext, history: History, reader: InputReader) -> bool:
    motion, timeline = played.motion, context.timeline(played.name) if played.name else None
    if played.name and not (timeline and played.fit and played.fit.is_same_skeleton):
        kept, played.edited = played.kept, {each.first: {"ragdoll"} for each in motion.episodes}
        return bool(kept)

    def read(episode: Episode) -> Inputs:
        if played.fit:
            return reader.character(played.name, motion, episode, played.fit)
        return reader.prop(played.stored.item, played.stored.debris, motion, episode)

    for episode in (each for each in played.kept if each.inputs):
        if changes := differing(episode.inputs, read(episode)):
            played.edited[episode.first] = changes
            return True
    if played.kept and not motion.is_divided:
        episodes = list(_divided(played, context, history))
        played.motion = replace(motion, episodes=episodes, is_divided=True)
        return True
    if not all(each.inputs for each in motion.episodes) and not played.edited:
        shaped = [_shaped(each, played.fit) for each in motion.episodes]
        played.motion = replace(motion, episodes=[replace(each, inputs=read(each)) for each in shaped])
        return True
    return False


def _divided(played: Playing, context: SceneContext, history: History) -> Iterator[Episode]:
    fit, name = played.fit, played.name
    if fit is None:
        yield from (without_rest(replace(each, inputs={})) for each in played.kept)
        return
    own, events = context.own_animation(name), motion_cues(history, name)
    rises = {each.frame for each in events if isinstance(each, RISES)}
    falls = [each.frame for each in events if isinstance(each, log.RagdollStarted)]

    def is_down(frame: int) -> bool:
        return history.status_on(name, frame).ragdoll

    def animated(frames: range) -> Array:
        return fit.as_recorded(own(frames))

    def is_up(frame: int) -> bool:
        return history.state(name, history.clock.time_at(frame)).alive and not is_down(frame)

    frames, placement = [each.frame for each in events], np.eye(4)
    interruptions = {each for each in frames if each in falls or is_up(each - 1)} - rises
    for run in played.kept:
        bones = animated(range(run.first, run.last + 1))
        if run.inputs and events and not _leads_in(run, bones, frames[0], fit):
            yield replace(run, inputs={"animation": np.zeros(0)})  # It was moved while it was baked.
            continue
        for each in divided(run, bones, frames, {*rises, *falls}, interruptions, is_down):
            begun = [frame for frame in falls if frame in each.frames]
            each = replace(each, falls=begun, begins_down=is_down(each.first) and not begun, inputs={})
            if each.is_moving and (each.last == each.end or is_up(each.last)):
                fade = range(each.last, each.last + round(FADE * history.clock.fps) + 2)
                each = _faded(each, animated(fade), placement, fit)
            placement = placement if each.placement is None else each.placement
            yield each


def _spread(playing: Sequence[Playing]) -> None:
    """What physics moved beside an edited episode is edited too."""
    solid = [
        (played, each)
        for played in playing
        for each in played.motion.episodes
        if not played.is_baked and each.inputs and (each.is_physical or not played.name)
    ]
    edited = [(played, each) for played, each in solid if each.first in played.edited]
    for source, cause in edited:
        for played, each in solid:
            if each.first in played.edited or any(map(played.is_locked, each.falls)):
                continue
            if played is source:
                follows = not played.name or (each.begins_down and each.first == cause.end)
            else:
                follows = each.is_moved_by(cause)
            if follows:
                played.edited[each.first] = {NEIGHBOUR}
                edited.append((played, each))


def _resumes(played: Playing, history: History) -> Iterator[tuple[int, int]]:
    """Physics takes a recorded fall over where it is cut off, or where a new event moves it."""
    events = motion_cues(history, played.name)
    for first, episodes in played.falls():
        tail, later = episodes[-1], [each for each in events if each.frame > first]
        end = min([each.frame for each in later if isinstance(each, RISES)] + [history.clock.last_frame + 1])
        frames = [each.frame for each in later if tail.frames.stop <= each.frame < end]
        frames += [tail.last - 1] if tail.is_moving and tail.last + 1 < end else []
        if frames and not played.is_locked(first):
            yield first, max(min(frames), first + 1)


def _shaped(episode: Episode, fit: SkeletonFit | None) -> Episode:
    """A character's episode, with the boxes of its bodies."""
    if fit is None:
        return episode
    binding, corners = fit.binding, np.full((episode.poses.shape[1], 8, 3), np.nan)
    for bone, in_bone, body in zip(binding.body_bones, binding.in_bones, binding.bodies, strict=True):
        if fit.columns[bone] >= 0:
            corners[fit.columns[bone]] = moved(fit.offsets[bone] @ in_bone, box_corners(body.points))
    return replace(episode, corners=corners)


def _leads_in(run: Episode, animated: Array, frame: int, fit: SkeletonFit) -> bool:
    """Whether the animation is where a bake has it, up to the frame of its first event."""
    row, pelvis = max(min(frame, run.last) - run.first, 0), fit.columns[fit.binding.body_bones[0]]
    return not np.abs(run.poses[row, pelvis] - animated[row, pelvis]).max() > BAKE_FITS


def _faded(episode: Episode, animated: Array, placement: Array, fit: SkeletonFit) -> Episode:
    """Continue an episode from its last pose into the animation, which is given from that frame on."""
    pelvis, last = fit.columns[fit.binding.body_bones[0]], episode.poses[-1]
    gap = (last - placement @ animated[0])[pelvis, :3, 3] * LEVEL
    placement = translation(gap) @ placement if length(gap) > FADES_BACK else placement
    start, track = fit.poses(last[None]), fit.poses(placement @ animated)
    bones = eased_from(fit.binding.tree, start, track, len(track) - 1)[1:]
    added = fit.as_recorded(bones)
    poses = np.concatenate([episode.poses, np.where(np.isnan(added), last, added)])
    return replace(episode, poses=poses, placement=placement, is_moving=False)
