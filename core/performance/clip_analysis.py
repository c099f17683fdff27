"""Makes performances of the artist's own clips. It finds their floor, contacts, phases and what they suit."""

import math
import re
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..body.figure import ARMS, LEGS, STANDARD
from ..body.retargeting import Capture
from ..dynamics.layout import FORWARD, LEFT
from ..errors import InputError
from ..math.curves import smoothed
from ..math.transforms import (
    from_rotation_vectors,
    smoothstep,
    yaw_of,
)
from ..math.vectors import LEVEL, UP, Array, Mask, length, unit
from ..model.performance import AUTO, ClipFace, ClipUse, OwnClip
from .builds import swung_clear
from .captured import REJOINING, hand_on_body, with_wrists
from .layers import with_pose
from .performer import RUNNING, WALKING
from .record import MUSCLES, RATE, Performance, Phase, Posture, Timing, Traits, spans

# Lengths are in metres on the standard figure, and times in seconds.
STILL = 0.015  # A body is still while no joint has moved further.
STIRRING = 0.025  # An actor who waits for the cue sways by less.
LONGEST_BEAT = 0.9  # A shorter wait at the start is acting.
JUMP = 0.1  # by which the joints move in one frame, on average, where a rest pose ends
SUNK = 0.04  # by which a limb may be in the floor, for being built unlike the actor's
LONGEST_FLIGHT = 0.9
TOUCHING, SLIPPING = 0.06, 0.06  # A hand or foot is planted while it is so low, until it has slid so far.
PLANTED_SPEED = 0.35
CRAWL = 1.0  # One who goes further than this, after two seconds on the ground, is not dying there.
CRAWLING = 4.0  # Nor is one who stays on hands and knees for longer.
HIT_TIME = 0.12
SINKING = 0.7  # m/s of the hips or the shoulders in a fall
SLACKENING = 0.7  # after the clip's end
FLAT = 0.7  # A body lies on its side unless its front points so steeply up or down.
ROLLS = {ClipFace.UP: 0.0, ClipFace.SIDE: math.pi / 2, ClipFace.DOWN: math.pi}
PURPOSES = {ClipUse.GET_UP: "get up"}
WOUNDS = {"head": ("head",), "chest": ("chest", "belly"), "belly": ("belly", "chest")}
SIDES = {"front": FORWARD, "back": -FORWARD, "left": LEFT, "right": -LEFT}


def cleaned(capture: Capture) -> Performance:
    """Trimmed, and on level ground at 0. Raises `InputError` if nothing moves in it."""
    rows = _moving_rows(STANDARD.joints(capture.hips, capture.turns), capture.rate)
    clip = Performance.of("", STANDARD, capture.hips[rows], capture.turns[rows], capture.rate)
    wrists = clip.shoulders[:, None] + capture.wrists[rows]
    clip = with_wrists(
        clip, {arm: (wrists[:, arm], hand_on_body(clip, arm, wrists[:, arm])[0]) for arm in ARMS}
    )
    hips = clip.hips - clip.hips[0] * LEVEL - UP * _floor(clip)[:, None]
    clip = replace(clip, hips=hips, small_joints=capture.small_joints[rows])
    ground = np.where(clip.hips[:, 2] < 0.3, -SUNK, -np.inf)
    for chain in (STANDARD.limbs[leg] for leg in 2 * LEGS):
        for body in (chain.upper, chain.lower):
            clip = swung_clear(clip, body, ground)
    return clip


def _moving_rows(joints: Array, rate: float) -> slice:
    """Without a leading rest pose, a long wait at the start, or stillness at the end."""
    first, steps = _still_for(joints), length(np.diff(joints, axis=0)).mean(1)
    is_cut = first < len(steps) and steps[first - 1] > max(JUMP, 4 * steps[first])
    first *= is_cut
    if _still_for(joints[first:]) == len(joints) - first or len(joints) - first < 4:
        raise InputError("has no animation: it holds one pose. Export it again with its motion.")
    margin, waits = round(0.2 * rate), _still_for(joints[first:], STIRRING)
    first += (waits - margin) * (LONGEST_BEAT * rate < waits < len(joints) - first)
    return slice(first, len(joints) - max(_still_for(joints[::-1]) - margin, 0))


def _still_for(joints: Array, distance: float = STILL) -> int:
    has_moved = length(joints - joints[0]).max(1) > distance
    return int(has_moved.argmax()) if has_moved.any() else len(joints)


def _floor(clip: Performance) -> Array:
    """Its height on each frame. It follows a crash mat or a drifting capture, but not a leap."""
    lows = clip.figure.hulls(clip.joints, clip.turns)[..., 2].min(-1)
    for chain in (clip.figure.limbs[arm] for arm in ARMS):  # They are the least like the actor's.
        lows[:, [chain.upper, chain.lower, chain.end]] += 0.12
    # Nor does a foot that points into the ground hold up one who kneels or lies: the actor's toes bent.
    is_low = smoothstep((0.65 - clip.hips[:, 2] + lows.min(1)) / 0.15)
    for foot in (clip.figure.limbs[leg].end for leg in LEGS):
        lows[:, foot] += 0.12 * is_low * smoothstep((0.8 - clip.turns[:, foot, 2, 2]) / 0.4)
    # A leg that goes through the actor's floor, as in many keyed clips, does not hold up one who lies on it.
    trunk = lows[:, :4].min(1)
    is_lying = smoothstep((0.25 - trunk + lows[0].min()) / 0.1)
    lows += np.maximum(np.minimum(trunk, lows[0].min() - SUNK)[:, None] - lows, 0) * is_lying[:, None]
    reach = max(round(LONGEST_FLIGHT * clip.rate), 1)
    lowest = sliding_window_view(np.pad(lows.min(1), reach, "edge"), reach + 1).min(1)
    return smoothed(sliding_window_view(lowest, reach + 1).max(1), 0.1 * clip.rate)


def understood(motion: Performance, clip: OwnClip) -> Performance:
    """A `cleaned` motion with what is found in it, and with the artist's corrections."""
    found = motion.sampled(np.arange(max(round(motion.duration * RATE), 4) + 1) / RATE, RATE)
    use = _use(found, clip.name) if clip.use is ClipUse.AUTO else clip.use
    if use is ClipUse.GROUND:  # It goes on from a fall, so the actor's ways down and up are left out.
        if len(down := found.times[_is_down(found)]) > 4:
            found = found.sampled(np.arange(down[0], down[-1], 1 / RATE))
        found = replace(found, hips=found.hips - found.hips[0] * LEVEL)
    if use is ClipUse.REACTION:  # It answers a hit at once.
        found = found.since(found.times[_still_for(found.joints, STIRRING) - 1] - 0.05)
    if use is ClipUse.GET_UP:  # Nor does it wait on its feet.
        is_up = found.hips[:, 2] > 0.95 * found.hips[-1, 2]
        found = found.sampled(found.times[: found.row(found.times[is_up.argmax()] + REJOINING) + 1])
    found = _lying(found, clip.face, begins=use is ClipUse.GET_UP)
    facing = found.turns[-1 if use is ClipUse.GET_UP else 0]
    found = found.moved(-yaw_of(facing[0] + facing[STANDARD.chest]), 0 * UP, 0 * UP)
    stance = Posture.LYING if use in (ClipUse.GROUND, ClipUse.GET_UP) else _stance(found)
    traits = Traits(
        title=clip.name,
        purpose=PURPOSES.get(use, use.value),
        stance=stance if clip.stance == AUTO else Posture(clip.stance.value),
        wounds=_wounds(found, clip),
        shot_from=(_shot_from(found, clip.name) if clip.shot_from == AUTO else clip.shot_from.value,),
        is_captured=True,
    )
    found = replace(found, name=clip.name, traits=traits)
    found = replace(
        found, cues={"lands": found.lands if clip.lands is None else min(clip.lands, found.duration)}
    )
    found = replace(found, resting=_resting(found), phases=_phases(found, clip.falls))
    if clip.plants:
        found = replace(found, planted=_planted(found))
    if use is ClipUse.GET_UP:
        return _with_closing_step(_stopping(found))
    return _stopping(found) if use is ClipUse.REACTION else _ending(found, clip.lets_go)


def _is_down(clip: Performance) -> Mask:
    """It lies, sits on the ground, or is on hands and knees. One who crouches is not down."""
    hips, shoulders = clip.hips[:, 2], clip.shoulders[:, 2]
    knees = clip.joints[..., 2][:, [STANDARD.limbs[leg].lower for leg in LEGS]].min(1)
    return np.asarray((shoulders < 0.45) | (hips < 0.22) | ((shoulders < hips + 0.22) & (knees < 0.2)))


def face_of(clip: Performance, row: int = -1) -> ClipFace:
    """Which side is up, where it lies."""
    up = float(clip.turns[row, 0, 2] @ FORWARD)
    return ClipFace.SIDE if abs(up) < FLAT else ClipFace.UP if up > 0 else ClipFace.DOWN


def _lying(clip: Performance, face: ClipFace, *, begins: bool) -> Performance:
    """It rolls until that side is up: after it has landed, or else before it `begins` to get up."""
    row = 0 if begins else -1
    if face in (ClipFace.AUTO, face_of(clip, row)) or not _is_down(clip)[row]:
        return clip
    way = unit((clip.shoulders[row] - clip.hips[row]) * LEVEL)
    front = clip.turns[row, 0] @ FORWARD
    own = math.atan2(front @ np.cross(way, UP), front[2])
    angle = math.copysign(ROLLS[face], own) - own
    seconds = 0.4 + 0.35 * abs(angle)
    start, end = (-seconds, clip.duration) if begins else (0, max(clip.duration, clip.lands + seconds + 0.2))
    times = np.arange(start, end, 1 / RATE)
    shares = smoothstep(-times / seconds if begins else (times - clip.lands) / seconds)
    clip = clip.sampled(times)
    # Bent limbs would prop it up on the way, but on its side it needs its knees drawn up.
    pose = np.tile(np.eye(3), (len(STANDARD.parents), 1, 1))
    for chain in (STANDARD.limbs[leg] for leg in LEGS if face is ClipFace.SIDE):
        pose[chain.upper] = from_rotation_vectors(-LEFT)
    clip = with_pose(clip, pose, range(STANDARD.head + 1, len(pose)), 0.7 * shares)
    hips = clip.hips + np.outer(shares, 0.13 * angle * np.cross(way, UP))
    return replace(clip, hips=hips).with_turn(0, np.outer(shares, angle * way))


def _use(clip: Performance, name: str) -> ClipUse:
    """A punch or a wave moves a body as a hit does, so only its name can tell that a clip is a reaction."""
    is_down = _is_down(clip)
    if clip.hips[-1, 2] < 0.6 and re.search("death|dying|(?<![a-z])dies?(?![a-z])", name.lower()):
        return ClipUse.DEATH
    if is_down[0]:
        return ClipUse.GET_UP if clip.hips[-1, 2] > 0.55 and not is_down[-1] else ClipUse.GROUND
    later = clip.hips[clip.row(clip.times[is_down.argmax()] + 2) :]
    on_all_fours = (is_down & (clip.hips[:, 2] > 0.35)).sum() / RATE
    if on_all_fours > CRAWLING or (is_down[-1] and length(later - later[0]).max() > CRAWL):
        return ClipUse.GROUND
    if is_down[-1]:
        return ClipUse.DEATH
    is_reaction = re.search("(?<![a-z])hit|react|stumbl|stagger|impact|flinch", name.lower())
    return ClipUse.REACTION if is_reaction and not is_down.any() else ClipUse.OTHER


def _stance(clip: Performance) -> Posture:
    """A hit throws the hips too, but does not have them going forwards from the first moment."""
    speed = min((clip.hips[clip.row(time)] - clip.hips[0]) @ FORWARD / time for time in (2 / RATE, 0.25))
    if _is_down(clip)[0]:
        return Posture.LYING
    if clip.hips[0, 2] < 0.7 * STANDARD.hips_height:
        return Posture.CROUCHING
    return Posture.RUNNING if speed > RUNNING else Posture.WALKING if speed > WALKING else Posture.STANDING


def _shot_from(clip: Performance, name: str) -> str:
    """Against the ways that the hips and the shoulders first go, and that the shoulders go furthest."""
    if named := re.search(r"from[\W_]*(?:the[\W_]*)?(front|back|left|right)", name.lower()):
        return named[1]

    def way(track: Array, distance: float) -> Array:
        ways = (track - track[0]) * LEVEL
        far = length(ways)
        return unit(ways[(far >= min(distance, far.max())).argmax()])

    # A hit in the back throws the hips forwards while the shoulders arch back.
    push = 0.5 * way(clip.hips, 0.1) + 0.6 * way(clip.shoulders, 0.1) + 1.2 * way(clip.shoulders, np.inf)
    return min(SIDES, key=lambda side: float(SIDES[side] @ push))


def _wounds(clip: Performance, settings: OwnClip) -> tuple[str, ...]:
    """The part that its name tells, or that a hand goes to and stays on while it is up. Else it suits all."""
    if settings.wound != AUTO:
        return () if settings.wound == "any" else (settings.wound.value,)
    if named := re.search("head|chest|belly", settings.name.lower()):
        return WOUNDS[named[0]]
    seconds = np.zeros(4)
    for arm in ARMS:
        shares, weights, _ = hand_on_body(clip, arm, STANDARD.tip(arm, clip.joints, clip.turns))
        seconds += (shares * ~_is_down(clip) * (shares[0] < 0.5)) @ weights / RATE
    held = {"belly": seconds[:2].sum(), "chest": seconds[2], "head": seconds[3]}
    return WOUNDS[max(held, key=held.__getitem__)] if max(held.values()) > 0.5 else ()


def _resting(clip: Performance) -> Array:
    bodies = [*STANDARD.trunk, *(STANDARD.limbs[leg].upper for leg in LEGS)]
    lowest = STANDARD.hulls(clip.joints, clip.turns)[..., 2][:, bodies].min((1, 2))
    has_landed = (clip.times > clip.lands + 0.1) & (clip.traits.purpose == "death")
    return smoothed(np.maximum(smoothstep((0.14 - lowest) / 0.07), has_landed), 0.05 * RATE)


def _planted(clip: Performance) -> Mask:
    planted = np.zeros_like(clip.planted)
    for limb in STANDARD.limbs:
        grip = clip.grip(limb)
        speeds = length(np.gradient(smoothed(grip * LEVEL, 2), axis=0)) * RATE
        is_still = (speeds < PLANTED_SPEED) & (grip[:, 2] < TOUCHING)
        if clip.traits.purpose == "death":  # Limbs that lie on the ground bear nothing.
            is_still[clip.row(clip.lands) :] = False
        for start, stop in spans(is_still):
            while stop - start > 0.08 * RATE or start == 0:
                has_slid = length((grip[start:stop] - grip[start]) * LEVEL) > SLIPPING
                end = start + int(has_slid.argmax()) if has_slid.any() else stop
                planted[start:end, limb], start = True, end + round(0.15 * RATE)
    return planted


def _phases(clip: Performance, falls: float | None) -> tuple[Phase, ...]:
    """The hit, the time on its feet, and then by turns what falls and what does not."""
    heights = np.column_stack([clip.hips[:, 2], clip.shoulders[:, 2]])
    if clip.traits.stance is Posture.LYING:
        return (Phase("on the ground", clip.duration),)
    is_up = heights[:, 0] > max(0.85 * heights[0, 0], min(0.74 * STANDARD.hips_height, heights[0, 0] - 0.02))
    is_sinking = -np.gradient(smoothed(heights, 3), axis=0).min(1) * RATE > SINKING
    drops = int(is_up.argmin()) if not is_up.all() else len(is_up) - 1
    drops = next((start for start, stop in spans(is_sinking) if start <= drops <= stop), drops)
    hit = min(HIT_TIME, clip.duration / 3)
    held = float(np.clip(clip.times[drops] if falls is None else falls, 1.6 * hit, clip.duration))
    phases = [Phase("hit", hit), Phase("on its feet", held, Timing.HOLD)]
    for start, stop in (clip.times[[start, stop - 1]].tolist() for start, stop in spans(is_sinking)):
        if stop > max(start, phases[-1].end) + 0.1 and start < clip.lands:
            if start > phases[-1].end + 0.15:
                phases.append(Phase("sinking", start))
            phases.append(Phase("falling", stop, Timing.FALL))
    return (*phases, Phase("settling", clip.duration)) if phases[-1].end < clip.duration else tuple(phases)


def _stopping(clip: Performance) -> Performance:
    """It may end in any pose and at any speed, so it slows down and leaves time to rejoin the animation."""
    slowing = min(REJOINING, 0.3 * clip.duration)
    times = np.arange(len(clip.hips) + round(REJOINING * RATE)) / RATE
    late = np.clip(times - clip.duration + slowing, 0, 2 * slowing)
    return clip.sampled(np.minimum(times, clip.duration - slowing) + late - late**2 / (4 * slowing))


def _with_closing_step(clip: Performance) -> Performance:
    """The foot that came down last is lifted again, so that it can go to where the animation has it."""
    leg = max(LEGS, key=lambda each: np.flatnonzero(~clip.planted[:, each]).max(initial=0))
    shares = np.clip((clip.times - clip.duration + 1.7 * REJOINING) / (1.3 * REJOINING), 0, 1)
    planted = clip.planted.copy()
    planted[shares > 0, 2:], planted[shares > 0, leg] = True, shares[shares > 0] == 1
    ankle = STANDARD.tip(leg, clip.joints, clip.turns) + UP * 0.06 * np.sin(np.pi * shares)[:, None] ** 2
    return replace(clip, planted=planted).with_tips({leg: ankle})


def _ending(clip: Performance, lets_go: float | None) -> Performance:
    """It is played to its last movement. Then physics lays it on the ground, while the muscles fade.

    One that ends on its side would roll over meanwhile, so it is played to its end and stays so.
    """
    stays = lets_go is None and face_of(clip) is ClipFace.SIDE and _is_down(clip)[-1]
    speeds = length(np.diff(clip.joints, axis=0)).max(1) * RATE
    rests = float(clip.times[np.flatnonzero(speeds > 0.25).max(initial=0) + 1])
    lets_go = min(max(rests, clip.phases[:2][-1].end) if lets_go is None else lets_go, clip.duration)
    end = clip.duration
    cues = {**clip.cues, "physics": end if stays else lets_go, "drop": max(clip.lands - 0.3, 0.1)}
    longer = clip.sampled(np.arange(len(clip.hips) + round(SLACKENING * RATE)) / RATE)
    fading = 1 - smoothstep((longer.times - end) / SLACKENING)
    strengths = (1 - 0.4 * smoothstep((longer.times - clip.lands) / 0.2 + 1.0)) * fading
    if clip.traits.purpose != "death":
        strengths = fading
    muscles = np.outer(strengths, np.ones(len(MUSCLES)))
    if stays:
        return replace(clip, strengths=muscles[: len(clip.hips)], cues=cues)
    still = Phase("still", longer.duration, Timing.FALL)
    return replace(longer, strengths=muscles, phases=(*clip.phases, still), cues=cues)
